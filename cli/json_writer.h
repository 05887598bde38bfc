/* Writing JSON. It never holds a "<", so it can go into a page as it is.
 *
 * `key` is NULL for the outermost value, and for an item of an array. */
#ifndef WINNOW_CLI_JSON_WRITER_H
#define WINNOW_CLI_JSON_WRITER_H

#include "support.h"

#include <yajl/yajl_gen.h>

yajl_gen json_start(FILE *stream, bool indented);
void json_finish(yajl_gen json);

/* Each is ended by yajl_gen_map_close or yajl_gen_array_close. */
void json_object(yajl_gen json, const char *key);
void json_array(yajl_gen json, const char *key);

/* NULL is written as null. */
void json_text(yajl_gen json, const char *key, const char *text);
void json_integer(yajl_gen json, const char *key, int64_t value);
void json_real(yajl_gen json, const char *key, double value);
void json_flag(yajl_gen json, const char *key, bool value);

#endif
