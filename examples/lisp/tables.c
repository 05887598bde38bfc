/* Hash tables and weak tables, whose keys may move. */
#include <string.h>

#include "lisp.h"

/* Strings are the same key if their text is; all else goes by identity. */
bool same_key(value a, value b)
{
    if (a == b || kind_of(a) != STRING || kind_of(b) != STRING)
        return a == b;
    const struct string *x = address_of(a), *y = address_of(b);
    return x->length == y->length && memcmp(x->text, y->text, x->length) == 0;
}

static uint64_t hash(value key)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    if (!is_object(key))
        return key * odd >> 32;
    if (kind_of(key) != STRING)
        return wn_identity_hash(address_of(key)); /* the address itself would not last */
    const struct string *string = address_of(key);
    uint64_t sum = 0;
    for (size_t i = 0; i < string->length; i++)
        sum = (sum + (unsigned char)string->text[i]) * odd;
    return sum >> 32;
}

/* A pointer into an object serves as well as one to its start. */
static value *bucket_of(value buckets, value key)
{
    struct vector *vector = address_of(buckets);
    return &vector->items[hash(key) % vector->length];
}

/* The link that leads to the key's entry, or that ends its bucket. */
static value *find(const struct table *table, value key)
{
    value *link = bucket_of(table->buckets, key);
    while (*link != NIL && !same_key(car(car(*link)), key))
        link = &((struct pair *)address_of(*link))->cdr;
    return link;
}

static void grow(value table, size_t length)
{
    value buckets = make_vector(length, NIL);
    for (value rest = table_entries(table); rest != NIL; rest = cdr(rest)) {
        value *bucket = bucket_of(buckets, car(car(rest)));
        WN_STORE(*bucket, cons(car(rest), *bucket));
    }
    WN_STORE(((struct table *)address_of(table))->buckets, buckets);
}

/* Winnow's weak table holds plain pointers. So its value here is a (key . value) pair, which
 * keeps both tags, and which does not keep the entry alive by referring to the key. */
static wn_weak_table *weak_entries(value table)
{
    return ((struct weak_table *)address_of(table))->entries;
}

static void *weak_key(value key)
{
    if (!is_object(key))
        fail("not an object", key);
    return address_of(key);
}

value table_get(value table, value key)
{
    if (kind_of(table) == WEAK_TABLE) {
        const struct pair *entry = wn_weak_table_get(weak_entries(table), weak_key(key));
        return entry ? entry->cdr : UNBOUND;
    }
    value found = *find(as(TABLE, table), key);
    return found == NIL ? UNBOUND : cdr(car(found));
}

void table_set(value table, value key, value item)
{
    if (kind_of(table) == WEAK_TABLE) {
        if (!wn_weak_table_set(weak_entries(table), weak_key(key), address_of(cons(key, item))))
            fail("the table is full", NIL);
        return;
    }
    struct table *strong = as(TABLE, table);
    value *link = find(strong, key);
    if (*link != NIL) {
        set_cdr(car(*link), item);
        return;
    }
    WN_STORE(*link, cons(cons(key, item), NIL));
    if (++strong->count > ((struct vector *)address_of(strong->buckets))->length)
        grow(table, 2 * strong->count);
}

bool table_remove(value table, value key)
{
    if (kind_of(table) == WEAK_TABLE)
        return wn_weak_table_remove(weak_entries(table), weak_key(key));
    struct table *strong = as(TABLE, table);
    value *link = find(strong, key);
    if (*link == NIL)
        return false;
    WN_STORE(*link, cdr(*link));
    strong->count--;
    return true;
}

/* A list of new (key . value) pairs. */
value table_entries(value table)
{
    value entries = NIL;
    if (kind_of(table) == WEAK_TABLE) {
        for (wn_weak_walk walk = {0}; wn_weak_table_walk(weak_entries(table), &walk);)
            for (size_t i = 0; i < walk.count; i++) {
                const struct pair *entry = walk.entries[i].value;
                entries = cons(cons(entry->car, entry->cdr), entries);
            }
        return entries;
    }
    const struct vector *buckets = address_of(((struct table *)as(TABLE, table))->buckets);
    for (size_t i = 0; i < buckets->length; i++)
        for (value rest = buckets->items[i]; rest != NIL; rest = cdr(rest))
            entries = cons(cons(car(car(rest)), cdr(car(rest))), entries);
    return entries;
}
