/* The functions that are written in C. The evaluator has checked the number of arguments. */
#include <inttypes.h>
#include <string.h>

#include "lisp.h"

static value second(value list)
{
    return car(cdr(list));
}

static value third(value list)
{
    return second(cdr(list));
}

/* ---- Integers ---- */

static value checked(intptr_t number, bool overflowed, value arguments)
{
    if (overflowed || as_integer(integer(number)) != number)
        fail("integer overflow", arguments);
    return integer(number);
}

static value lisp_add(value arguments)
{
    value sum = integer(0);
    for (value rest = arguments; rest != NIL; rest = cdr(rest))
        sum = checked(as_integer(sum) + as_integer(car(rest)), false, arguments);
    return sum;
}

static value lisp_subtract(value arguments)
{
    intptr_t first = as_integer(car(arguments));
    return checked(cdr(arguments) == NIL ? -first : first - as_integer(lisp_add(cdr(arguments))),
                   false, arguments);
}

static value lisp_multiply(value arguments)
{
    value product = integer(1);
    for (value rest = arguments; rest != NIL; rest = cdr(rest)) {
        intptr_t number;
        bool overflowed =
            __builtin_mul_overflow(as_integer(product), as_integer(car(rest)), &number);
        product = checked(number, overflowed, arguments);
    }
    return product;
}

static value lisp_quotient(value arguments)
{
    intptr_t divisor = as_integer(second(arguments));
    if (divisor == 0)
        fail("division by zero", arguments);
    return checked(as_integer(car(arguments)) / divisor, false, arguments);
}

static value lisp_less(value arguments)
{
    return boolean(as_integer(car(arguments)) < as_integer(second(arguments)));
}

/* An integer from 0 to `most`. */
static size_t bounded(value number, intptr_t most)
{
    if (as_integer(number) < 0 || as_integer(number) > most)
        fail("out of range", number);
    return (size_t)as_integer(number);
}

/* ---- Pairs and vectors ---- */

static value lisp_cons(value arguments)
{
    return cons(car(arguments), second(arguments));
}

static value lisp_car(value arguments)
{
    return car(car(arguments));
}

static value lisp_cdr(value arguments)
{
    return cdr(car(arguments));
}

static value lisp_set_car(value arguments)
{
    set_car(car(arguments), second(arguments));
    return NIL;
}

static value lisp_set_cdr(value arguments)
{
    set_cdr(car(arguments), second(arguments));
    return NIL;
}

static value lisp_make_vector(value arguments)
{
    return make_vector(bounded(car(arguments), INTPTR_MAX), second(arguments));
}

static value lisp_vector_length(value arguments)
{
    return integer((intptr_t)((struct vector *)as(VECTOR, car(arguments)))->length);
}

static value *item_of(value arguments)
{
    struct vector *vector = as(VECTOR, car(arguments));
    return &vector->items[bounded(second(arguments), (intptr_t)vector->length - 1)];
}

static value lisp_vector_ref(value arguments)
{
    return *item_of(arguments);
}

static value lisp_vector_set(value arguments)
{
    WN_STORE(*item_of(arguments), third(arguments));
    return NIL;
}

static value lisp_vector_resize(value arguments)
{
    const struct vector *from = as(VECTOR, car(arguments));
    value resized = lisp_make_vector(cdr(arguments));
    struct vector *to = address_of(resized);
    wn_move_refs(to->items, from->items, from->length < to->length ? from->length : to->length);
    return resized;
}

/* ---- Strings ---- */

static value lisp_string_length(value arguments)
{
    return integer((intptr_t)((struct string *)as(STRING, car(arguments)))->length);
}

static value lisp_string_append(value arguments)
{
    size_t length = 0;
    for (value rest = arguments; rest != NIL; rest = cdr(rest))
        length += (size_t)as_integer(lisp_string_length(rest));
    value joined = make_string(NULL, length);
    char *end = ((struct string *)address_of(joined))->text;
    for (value rest = arguments; rest != NIL; rest = cdr(rest)) {
        const struct string *part = address_of(car(rest));
        memcpy(end, part->text, part->length);
        end += part->length;
    }
    return joined;
}

static value lisp_substring(value arguments)
{
    const struct string *string = as(STRING, car(arguments));
    size_t end = bounded(third(arguments), (intptr_t)string->length);
    size_t start = bounded(second(arguments), (intptr_t)end);
    return make_string(string->text + start, end - start);
}

static value lisp_number_to_string(value arguments)
{
    char text[32];
    int length = snprintf(text, sizeof text, "%" PRIdPTR, as_integer(car(arguments)));
    return make_string(text, (size_t)length);
}

/* ---- Tables ---- */

static value lisp_make_table(value arguments)
{
    (void)arguments;
    return make_table();
}

static value lisp_make_weak_table(value arguments)
{
    (void)arguments;
    return make_weak_table();
}

static value lisp_table_ref(value arguments)
{
    value found = table_get(car(arguments), second(arguments));
    return found == UNBOUND ? third(arguments) : found;
}

static value lisp_table_set(value arguments)
{
    table_set(car(arguments), second(arguments), third(arguments));
    return NIL;
}

static value lisp_table_remove(value arguments)
{
    return boolean(table_remove(car(arguments), second(arguments)));
}

static value lisp_table_entries(value arguments)
{
    return table_entries(car(arguments));
}

/* ---- The rest ---- */

static value lisp_eq(value arguments)
{
    return boolean(car(arguments) == second(arguments));
}

static value lisp_eqv(value arguments)
{
    return boolean(same_key(car(arguments), second(arguments)));
}

static value lisp_is_pair(value arguments)
{
    return boolean(kind_of(car(arguments)) == PAIR);
}

static value lisp_apply(value arguments)
{
    return apply(car(arguments), second(arguments));
}

static value lisp_error(value arguments)
{
    fail(((struct string *)as(STRING, car(arguments)))->text, cdr(arguments));
}

static value call_thunk(value thunk)
{
    return apply(thunk, NIL);
}

/* (try thunk handler) calls (handler message culprit) if the thunk fails. */
static value lisp_try(value arguments)
{
    value outcome;
    if (attempt(call_thunk, car(arguments), &outcome))
        return outcome;
    return apply(second(arguments), cons(car(outcome), cons(cdr(outcome), NIL)));
}

static value lisp_print(value arguments)
{
    for (; arguments != NIL; arguments = cdr(arguments))
        print_value(stdout, car(arguments), false);
    putchar('\n');
    return NIL;
}

static value lisp_collect(value arguments)
{
    (void)arguments;
    wn_collect();
    return NIL;
}

static value lisp_compact(value arguments)
{
    (void)arguments;
    wn_compact();
    return NIL;
}

static const struct primitive primitives[] = {
    {"+", 0, SIZE_MAX, lisp_add},
    {"-", 1, SIZE_MAX, lisp_subtract},
    {"*", 0, SIZE_MAX, lisp_multiply},
    {"quotient", 2, 2, lisp_quotient},
    {"<", 2, 2, lisp_less},
    {"cons", 2, 2, lisp_cons},
    {"car", 1, 1, lisp_car},
    {"cdr", 1, 1, lisp_cdr},
    {"set-car!", 2, 2, lisp_set_car},
    {"set-cdr!", 2, 2, lisp_set_cdr},
    {"make-vector", 2, 2, lisp_make_vector},
    {"vector-length", 1, 1, lisp_vector_length},
    {"vector-ref", 2, 2, lisp_vector_ref},
    {"vector-set!", 3, 3, lisp_vector_set},
    {"vector-resize", 3, 3, lisp_vector_resize},
    {"string-length", 1, 1, lisp_string_length},
    {"string-append", 0, SIZE_MAX, lisp_string_append},
    {"substring", 3, 3, lisp_substring},
    {"number->string", 1, 1, lisp_number_to_string},
    {"make-table", 0, 0, lisp_make_table},
    {"make-weak-table", 0, 0, lisp_make_weak_table},
    {"table-ref", 3, 3, lisp_table_ref},
    {"table-set!", 3, 3, lisp_table_set},
    {"table-remove!", 2, 2, lisp_table_remove},
    {"table->list", 1, 1, lisp_table_entries},
    {"eq?", 2, 2, lisp_eq},
    {"eqv?", 2, 2, lisp_eqv},
    {"pair?", 1, 1, lisp_is_pair},
    {"apply", 2, 2, lisp_apply},
    {"error", 1, SIZE_MAX, lisp_error},
    {"try", 2, 2, lisp_try},
    {"print", 0, SIZE_MAX, lisp_print},
    {"collect", 0, 0, lisp_collect},
    {"compact", 0, 0, lisp_compact},
};

void builtins_init(void)
{
    for (size_t i = 0; i < sizeof primitives / sizeof *primitives; i++) {
        struct symbol *symbol = address_of(intern(primitives[i].name));
        WN_STORE(symbol->global, make_builtin(&primitives[i]));
    }
}
