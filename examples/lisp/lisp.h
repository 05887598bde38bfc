/* A small Lisp on Winnow: its values, and what its files share. docs/embedding.md is the guide. */
#ifndef LISP_H
#define LISP_H

#include <stdio.h>
#include <winnow/winnow.h>

/* The low bits say what a value is:
 *
 *   ..0  an integer of 63 bits
 *   001  a pair, which needs no header
 *   011  any other object, which begins with its kind
 *   101  a constant */
typedef uintptr_t value;

enum { TAG_BITS = 7, TAG_PAIR = 1, TAG_OBJECT = 3, TAG_CONSTANT = 5 };
enum { NIL = 0x05, FALSE = 0x0d, TRUE = 0x15, UNBOUND = 0x1d, END_OF_INPUT = 0x25 };

enum kind { INTEGER, CONSTANT, PAIR, SYMBOL, STRING, VECTOR, CLOSURE, BUILTIN, TABLE, WEAK_TABLE };

enum form { CALL, QUOTE, IF, COND, AND, OR, BEGIN, DEFINE, SET, LAMBDA, LET, FORM_COUNT };

struct pair {
    value car, cdr;
};

struct symbol {
    enum kind kind;
    uint8_t form;  /* what a list that starts with it means */
    bool is_local; /* it has been bound in some environment */
    value name, global;
};

struct string {
    enum kind kind;
    size_t length;
    char text[]; /* with a closing zero */
};

struct vector {
    enum kind kind;
    size_t length;
    value items[];
};

/* An environment is a list of (symbol . value) pairs. */
struct closure {
    enum kind kind;
    value parameters, body, environment;
};

struct primitive {
    const char *name;
    size_t least, most; /* arguments */
    value (*call)(value arguments);
};

struct builtin {
    enum kind kind;
    const struct primitive *primitive;
};

struct table {
    enum kind kind;
    size_t count;
    value buckets; /* a vector of lists of (key . value) pairs */
};

struct weak_table {
    enum kind kind;
    wn_weak_table *entries;
};

static inline void *address_of(value object)
{
    return (void *)(object & ~(value)TAG_BITS);
}

static inline enum kind kind_of(value any)
{
    switch (any & TAG_BITS) {
    case TAG_PAIR:
        return PAIR;
    case TAG_OBJECT:
        return *(enum kind *)address_of(any);
    case TAG_CONSTANT:
        return CONSTANT;
    default:
        return INTEGER;
    }
}

static inline bool is_object(value any)
{
    return kind_of(any) > CONSTANT;
}

static inline value integer(intptr_t number)
{
    return (value)number << 1;
}

static inline value boolean(bool truth)
{
    return truth ? TRUE : FALSE;
}

/* errors.c */
_Noreturn void fail(const char *message, value culprit);
/* Calls `body`. If it fails, gives false and a (message . culprit) pair as the result. */
bool attempt(value (*body)(value), value argument, value *result);
/* Fails if the C stack is nearly used up. */
void check_depth(void);
void errors_init(void);

/* objects.c. Each accessor fails on a value of the wrong kind. */
void objects_init(void);
void *as(enum kind kind, value object);
intptr_t as_integer(value number);
value car(value pair);
value cdr(value pair);
void set_car(value pair, value item);
void set_cdr(value pair, value rest);
value cons(value first, value rest);
value make_string(const char *text, size_t length); /* NULL leaves the text to the caller */
value make_vector(size_t length, value fill);
value make_closure(value parameters, value body, value environment);
value make_builtin(const struct primitive *primitive);
value make_table(void);
value make_weak_table(void);
value intern(const char *name);

/* Builds a list from its front. */
struct list {
    value head, tail;
};
#define EMPTY_LIST ((struct list){NIL, NIL})
void append(struct list *list, value item);

/* tables.c, for both kinds of table. An absent key's value is UNBOUND. */
bool same_key(value a, value b);
value table_get(value table, value key);
void table_set(value table, value key, value item);
bool table_remove(value table, value key);
value table_entries(value table);

/* reader.c, printer.c */
value read_value(FILE *input);
void print_value(FILE *output, value any, bool quoted);

/* eval.c, builtins.c */
void eval_init(void);
value eval(value expression, value environment);
value apply(value function, value arguments);
void builtins_init(void);

#endif
