/* The port of workloads/c/cache.c. */
#include "memory.hpp"
#include "workload.hpp"

namespace
{

constexpr std::uint32_t buckets = 1 << 20, capacity = 600000, keys = 750000, hot_keys = 8192;
constexpr int requests = 1000000;

struct Entry {
    Field<Entry> next;
    Field<Bytes> key, value;
    std::uint32_t hash, hits;
    TRACE(next, key, value)
};

struct Header {
    Field<Header> next;
    Field<Bytes> text;
    TRACE(next, text)
};

struct Request {
    Field<Bytes> key;
    Field<Header> headers;
    Field<Bytes> reply;
    TRACE(key, headers, reply)
};

/* "key:" and the decimal digits of the id, last digit first. */
Local<Bytes> make_key(std::uint32_t id)
{
    std::uint8_t text[16] = "key:", *end = text + 4;
    do {
        *end++ = static_cast<std::uint8_t>('0' + id % 10);
        id /= 10;
    } while (id);
    return create_bytes(&text[0], end);
}

/* Mostly small, sometimes medium, rarely several kilobytes. */
Local<Bytes> make_value(Random &random)
{
    std::uint32_t kind = random.below(1000);
    std::uint32_t spread = kind < 850 ? 160 : kind < 997 ? 960 : 8192;
    std::size_t length = 16 + random.below(spread);
    return create_bytes(length, static_cast<std::uint8_t>(random.below(128)));
}

Local<Bytes> copy_of(const Bytes &source)
{
    return create_bytes(source.data(), source.data() + source.size());
}

/* FNV-1a */
std::uint32_t hash_of(const Bytes &key)
{
    std::uint32_t hash = 2166136261U;
    for (std::size_t i = 0; i < key.size(); i++)
        hash = (hash ^ key.data()[i]) * 16777619U;
    return hash;
}

Entry *find(const Table<Entry> &table, const Bytes &key, std::uint32_t hash)
{
    for (Entry *entry = table[hash % buckets].get(); entry; entry = entry->next.get())
        if (entry->hash == hash && entry->key->size() == key.size() &&
            !std::memcmp(entry->key->data(), key.data(), key.size()))
            return entry;
    return nullptr;
}

Entry *insert(Table<Entry> &table, Local<Bytes> key, Local<Bytes> value)
{
    Local<Entry> entry = create<Entry>();
    entry->hash = hash_of(*key);
    Field<Entry> &bucket = table[entry->hash % buckets];
    entry->key = std::move(key);
    entry->value = std::move(value);
    entry->next = std::move(bucket);
    bucket = std::move(entry);
    return bucket.get();
}

void evict(Table<Entry> &table, Random &random)
{
    std::uint32_t bucket = random.below(buckets);
    while (!table[bucket])
        bucket = (bucket + 1) % buckets;
    table[bucket] = std::move(table[bucket]->next);
}

Local<Request> make_request(Random &random)
{
    Local<Request> request = create<Request>();
    std::uint32_t range = random.below(2) ? hot_keys : keys;
    request->key = make_key(random.below(range));
    for (std::uint32_t count = 3 + random.below(6); count; count--) {
        Local<Header> header = create<Header>();
        header->text =
            create_bytes(std::size_t{8} + random.below(40), static_cast<std::uint8_t>(count));
        header->next = std::move(request->headers);
        request->headers = std::move(header);
    }
    return request;
}

void serve(Table<Entry> &table, Request &request, Random &random)
{
    Entry *entry = find(table, *request.key, hash_of(*request.key));
    if (!entry) {
        evict(table, random);
        entry = insert(table, copy_of(*request.key), make_value(random));
    } else if (random.below(4) == 0) {
        entry->value = make_value(random);
    }
    entry->hits++;
    request.reply = copy_of(*entry->value);
}

std::uint64_t digest(const Request &request)
{
    std::uint64_t result = sample(*request.reply);
    for (const Header *header = request.headers.get(); header; header = header->next.get())
        result += sample(*header->text);
    return result;
}

} // namespace

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape)
{
    Options options(argc, argv);
    Random random{options.seed()};

    Table<Entry> table(buckets);
    for (std::uint32_t id = 0; id < capacity; id++)
        insert(table, make_key(id), make_value(random));

    std::uint64_t sum = 0;
    for (std::int64_t left = options.scaled(requests); left; left--) {
        Local<Request> request = make_request(random);
        serve(table, *request, random);
        sum = mix(sum, digest(*request));
    }

    for (const Field<Entry> &bucket : table)
        for (const Entry *entry = bucket.get(); entry; entry = entry->next.get())
            sum = mix(sum, entry->hits + sample(*entry->key) + sample(*entry->value));
    finish("cache", sum);
}
