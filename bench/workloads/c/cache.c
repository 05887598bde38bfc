/* A server-side cache: a chained hash table of about 150 MiB with string keys,
 * values of mixed sizes and random eviction. Every request makes short-lived
 * garbage, and many write a young object somewhere into the old table. */
#include "workload.h"

enum {
    BUCKETS = 1 << 20,
    CAPACITY = 600000,
    KEYS = 750000,
    HOT_KEYS = 8192,
    REQUESTS = 1000000,
};

typedef struct Entry {
    OBJECT_HEADER
    struct Entry *next;
    Bytes *key, *value;
    uint32_t hash, hits;
} Entry;
POINTER_FIELDS(Entry, next, key, value);

typedef struct Field {
    OBJECT_HEADER
    struct Field *next;
    Bytes *text;
} Field;
POINTER_FIELDS(Field, next, text);

typedef struct {
    OBJECT_HEADER
    Bytes *key;
    Field *fields;
    Bytes *reply;
} Request;
POINTER_FIELDS(Request, key, fields, reply);

/* "key:" and the decimal digits of the id, last digit first. */
static Bytes *make_key(uint32_t id)
{
    uint8_t text[16] = "key:";
    size_t length = 4;
    do {
        text[length++] = (uint8_t)('0' + id % 10);
        id /= 10;
    } while (id);
    Bytes *key = NEW_BYTES(length);
    memcpy(key->data, text, length);
    return key;
}

/* Mostly small, sometimes medium, rarely several kilobytes. */
static Bytes *make_value(Random *random)
{
    uint32_t kind = below(random, 1000);
    uint32_t spread = kind < 850 ? 160 : kind < 997 ? 960 : 8192;
    uint32_t length = 16 + below(random, spread);
    return filled_bytes(length, (uint8_t)below(random, 128));
}

static Bytes *copy_bytes(const Bytes *source)
{
    Bytes *copy = NEW_BYTES(source->length);
    memcpy(copy->data, source->data, source->length);
    return copy;
}

static uint32_t hash_key(const Bytes *key)
{ /* FNV-1a */
    uint32_t hash = 2166136261u;
    for (size_t i = 0; i < key->length; i++)
        hash = (hash ^ key->data[i]) * 16777619u;
    return hash;
}

static Entry *find(const Pointers *table, const Bytes *key, uint32_t hash)
{
    for (Entry *entry = table->at[hash % BUCKETS]; entry; entry = entry->next)
        if (entry->hash == hash && entry->key->length == key->length &&
            !memcmp(entry->key->data, key->data, key->length))
            return entry;
    return NULL;
}

static Entry *insert(Pointers *table, Bytes *key, Bytes *value)
{
    Entry *entry = NEW(Entry);
    entry->hash = hash_key(key);
    uint32_t bucket = entry->hash % BUCKETS;
    STORE(entry, key, key);
    STORE(entry, value, value);
    STORE(entry, next, table->at[bucket]);
    STORE(table, at[bucket], entry);
    return entry;
}

static void evict(Pointers *table, Random *random)
{
    uint32_t bucket = below(random, BUCKETS);
    while (!table->at[bucket])
        bucket = (bucket + 1) % BUCKETS;
    Entry *victim = table->at[bucket];
    STORE(table, at[bucket], victim->next);
    if (EXPLICIT_FREE) {
        FREE(victim->key);
        FREE(victim->value);
        FREE(victim);
    }
}

static Request *make_request(Random *random)
{
    Request *request = NEW(Request);
    uint32_t range = below(random, 2) ? HOT_KEYS : KEYS;
    STORE(request, key, make_key(below(random, range)));
    for (uint32_t count = 3 + below(random, 6); count; count--) {
        Field *field = NEW(Field);
        STORE(field, text, filled_bytes(8 + below(random, 40), (uint8_t)count));
        STORE(field, next, request->fields);
        STORE(request, fields, field);
    }
    return request;
}

static void serve(Pointers *table, Request *request, Random *random)
{
    Entry *entry = find(table, request->key, hash_key(request->key));
    if (!entry) {
        evict(table, random);
        entry = insert(table, copy_bytes(request->key), make_value(random));
    } else if (below(random, 4) == 0) {
        Bytes *stale = entry->value;
        STORE(entry, value, make_value(random));
        FREE(stale);
    }
    entry->hits++;
    STORE(request, reply, copy_bytes(entry->value));
}

static uint64_t digest_request(const Request *request)
{
    uint64_t result = sample_bytes(request->reply);
    for (const Field *field = request->fields; field; field = field->next)
        result += sample_bytes(field->text);
    return result;
}

static void free_request(Request *request)
{
    for (Field *field = request->fields, *next; field; field = next) {
        next = field->next;
        FREE(field->text);
        FREE(field);
    }
    FREE(request->key);
    FREE(request->reply);
    FREE(request);
}

int main(int argc, char **argv)
{
    Options options = parse_options(argc, argv);
    Random random = {options.seed};
    memory_init();

    Pointers *table = NEW_POINTERS(BUCKETS);
    for (uint32_t id = 0; id < CAPACITY; id++)
        insert(table, make_key(id), make_value(&random));

    uint64_t sum = 0;
    for (int64_t left = scaled(options, REQUESTS); left; left--) {
        Request *request = make_request(&random);
        serve(table, request, &random);
        sum = mix(sum, digest_request(request));
        if (EXPLICIT_FREE)
            free_request(request);
    }

    for (size_t bucket = 0; bucket < BUCKETS; bucket++)
        for (Entry *entry = table->at[bucket]; entry; entry = entry->next)
            sum = mix(sum, entry->hits + sample_bytes(entry->key) + sample_bytes(entry->value));
    print_checksum("cache", sum);
    return 0;
}
