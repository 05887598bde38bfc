/* The heap's types, and how objects are made. No function here registers a root: a value in a C
 * variable keeps its object alive and in place. */
#include <string.h>

#include "lisp.h"

WN_DEFINE_TYPE(pair_type, struct pair, WN_MOVABLE | WN_TAGGED, car, cdr);
WN_DEFINE_TYPE(symbol_type, struct symbol, WN_MOVABLE | WN_TAGGED, name, global);
WN_DEFINE_TYPE(closure_type, struct closure, WN_MOVABLE | WN_TAGGED, parameters, body, environment);
WN_DEFINE_TYPE(builtin_type, struct builtin, WN_MOVABLE);
WN_DEFINE_TYPE(table_type, struct table, WN_MOVABLE | WN_TAGGED, buckets);
WN_DEFINE_TYPE(weak_table_type, struct weak_table, WN_MOVABLE, entries);

static const wn_field vector_item = {"items", 0, sizeof(value)};
static wn_type vector_type = {
    .name = "struct vector",
    .size = offsetof(struct vector, items),
    .flags = WN_MOVABLE | WN_TAGGED,
    .element_size = sizeof(value),
    .element_fields = &vector_item,
    .element_field_count = 1,
};

/* From names to symbols. Static data is a root. */
static value symbols;

void objects_init(void)
{
    /* Pairs (001) and other objects (011) are the tags with bit 0 set and bit 2 clear. */
    wn_set_tagging(5, 1, ~(uintptr_t)TAG_BITS);
    symbols = make_table();
}

void *as(enum kind kind, value object)
{
    static const char *const complaints[] = {
        [PAIR] = "not a pair",     [SYMBOL] = "not a symbol",    [STRING] = "not a string",
        [VECTOR] = "not a vector", [CLOSURE] = "not a function", [BUILTIN] = "not a function",
        [TABLE] = "not a table",   [WEAK_TABLE] = "not a table",
    };
    if (kind_of(object) != kind)
        fail(complaints[kind], object);
    return address_of(object);
}

intptr_t as_integer(value number)
{
    if (kind_of(number) != INTEGER)
        fail("not an integer", number);
    return (intptr_t)number >> 1;
}

value car(value pair)
{
    return ((struct pair *)as(PAIR, pair))->car;
}

value cdr(value pair)
{
    return ((struct pair *)as(PAIR, pair))->cdr;
}

void set_car(value pair, value item)
{
    WN_STORE(((struct pair *)as(PAIR, pair))->car, item);
}

void set_cdr(value pair, value rest)
{
    WN_STORE(((struct pair *)as(PAIR, pair))->cdr, rest);
}

value cons(value first, value rest)
{
    struct pair *pair = wn_new(&pair_type);
    WN_STORE(pair->car, first);
    WN_STORE(pair->cdr, rest);
    return (value)pair | TAG_PAIR;
}

void append(struct list *list, value item)
{
    value last = cons(item, NIL);
    if (list->head == NIL)
        list->head = last;
    else
        set_cdr(list->tail, last);
    list->tail = last;
}

static value finish(void *object, enum kind kind)
{
    *(enum kind *)object = kind;
    return (value)object | TAG_OBJECT;
}

value make_string(const char *text, size_t length)
{
    struct string *string = wn_alloc_raw_movable(sizeof *string + length + 1);
    string->length = length;
    if (text)
        memcpy(string->text, text, length);
    string->text[length] = '\0';
    return finish(string, STRING);
}

value make_vector(size_t length, value fill)
{
    struct vector *vector = wn_new_array(&vector_type, length);
    vector->length = length;
    wn_fill_refs(vector->items, (void *)fill, length);
    return finish(vector, VECTOR);
}

value make_closure(value parameters, value body, value environment)
{
    struct closure *closure = wn_new(&closure_type);
    WN_STORE(closure->parameters, parameters);
    WN_STORE(closure->body, body);
    WN_STORE(closure->environment, environment);
    return finish(closure, CLOSURE);
}

value make_builtin(const struct primitive *primitive)
{
    struct builtin *builtin = wn_new(&builtin_type);
    builtin->primitive = primitive;
    return finish(builtin, BUILTIN);
}

value make_table(void)
{
    struct table *table = wn_new(&table_type);
    WN_STORE(table->buckets, make_vector(8, NIL));
    return finish(table, TABLE);
}

value make_weak_table(void)
{
    struct weak_table *table = wn_new(&weak_table_type);
    WN_STORE(table->entries, wn_weak_table_new());
    return finish(table, WEAK_TABLE);
}

value intern(const char *name)
{
    value key = make_string(name, strlen(name)), found = table_get(symbols, key);
    if (found != UNBOUND)
        return found;
    struct symbol *symbol = wn_new(&symbol_type);
    WN_STORE(symbol->name, key);
    symbol->global = UNBOUND;
    found = finish(symbol, SYMBOL);
    table_set(symbols, key, found);
    return found;
}
