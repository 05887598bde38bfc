/* Writing JSON, through yajl. */
#include "json_writer.h"

#include <err.h>
#include <math.h>
#include <string.h>

static void print_json(void *stream, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '<')
            fputs("\\u003c", stream);
        else
            putc(text[i], stream);
    }
}

yajl_gen json_start(FILE *stream, bool indented)
{
    yajl_gen json = yajl_gen_alloc(NULL);
    if (!json)
        errx(EXIT_FAILURE, "out of memory");
    yajl_gen_config(json, yajl_gen_print_callback, print_json, stream);
    yajl_gen_config(json, yajl_gen_beautify, indented);
    yajl_gen_config(json, yajl_gen_indent_string, "  ");
    yajl_gen_config(json, yajl_gen_validate_utf8, true);
    return json;
}

void json_finish(yajl_gen json)
{
    yajl_gen_free(json);
}

static void put_string(yajl_gen json, const char *text)
{
    size_t length = strlen(text);
    if (yajl_gen_string(json, (const unsigned char *)text, length) != yajl_gen_invalid_string)
        return;
    unsigned char *ascii = allocate(length, 1);
    for (size_t i = 0; i < length; i++)
        ascii[i] = text[i] & 0x80 ? '?' : text[i];
    yajl_gen_string(json, ascii, length);
    free(ascii);
}

static yajl_gen keyed(yajl_gen json, const char *key)
{
    if (key)
        put_string(json, key);
    return json;
}

void json_object(yajl_gen json, const char *key)
{
    yajl_gen_map_open(keyed(json, key));
}

void json_array(yajl_gen json, const char *key)
{
    yajl_gen_array_open(keyed(json, key));
}

void json_text(yajl_gen json, const char *key, const char *text)
{
    if (text)
        put_string(keyed(json, key), text);
    else
        yajl_gen_null(keyed(json, key));
}

void json_integer(yajl_gen json, const char *key, int64_t value)
{
    yajl_gen_integer(keyed(json, key), value);
}

/* yajl_gen_double would write twenty digits. */
void json_real(yajl_gen json, const char *key, double value)
{
    char text[32];
    int length = snprintf(text, sizeof text, "%.15g", isfinite(value) ? value : 0);
    yajl_gen_number(keyed(json, key), text, (size_t)length);
}

void json_flag(yajl_gen json, const char *key, bool value)
{
    yajl_gen_bool(keyed(json, key), value);
}
