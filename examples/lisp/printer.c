/* From values to text. */
#include <inttypes.h>

#include "lisp.h"

static void print_string(FILE *output, const struct string *string, bool quoted)
{
    if (!quoted) {
        fwrite(string->text, 1, string->length, output);
        return;
    }
    putc('"', output);
    for (size_t i = 0; i < string->length; i++) {
        if (string->text[i] == '"' || string->text[i] == '\\')
            putc('\\', output);
        putc(string->text[i], output);
    }
    putc('"', output);
}

static void print_list(FILE *output, value list, bool quoted)
{
    for (char before = '('; kind_of(list) == PAIR; list = cdr(list), before = ' ') {
        putc(before, output);
        print_value(output, car(list), quoted);
    }
    if (list != NIL) {
        fputs(" . ", output);
        print_value(output, list, quoted);
    }
    putc(')', output);
}

static void print_vector(FILE *output, const struct vector *vector, bool quoted)
{
    fputs("#(", output);
    for (size_t i = 0; i < vector->length; i++) {
        fputs(i ? " " : "", output);
        print_value(output, vector->items[i], quoted);
    }
    putc(')', output);
}

void print_value(FILE *output, value any, bool quoted)
{
    check_depth();
    switch (kind_of(any)) {
    case INTEGER:
        fprintf(output, "%" PRIdPTR, as_integer(any));
        break;
    case CONSTANT:
        fputs(any == TRUE ? "#t" : any == FALSE ? "#f" : "()", output);
        break;
    case PAIR:
        print_list(output, any, quoted);
        break;
    case SYMBOL:
        print_value(output, ((struct symbol *)address_of(any))->name, false);
        break;
    case STRING:
        print_string(output, address_of(any), quoted);
        break;
    case VECTOR:
        print_vector(output, address_of(any), quoted);
        break;
    case CLOSURE:
    case BUILTIN:
        fputs("#<function>", output);
        break;
    case TABLE:
    case WEAK_TABLE:
        fputs("#<table>", output);
        break;
    }
}
