/* Micro-benchmarks through <gc.h>: repeats one operation, so that the process's time is its cost.
 *
 * usage: operations NAME COUNT [BYTES]
 */
#define GC_THREADS /* also makes pthread_create register the new thread */
#include <err.h>
#include <gc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE_BYTES = 4096,
    LINKS = 1 << 16, /* disappearing links in use at once */
};

/* Writes to each page, as a user of the object would, so that fresh memory is paid for. */
static void *used(void *object, size_t from, size_t bytes)
{
    if (!object)
        errx(1, "out of memory");
    for (size_t at = from; at < bytes; at += PAGE_BYTES)
        ((volatile char *)object)[at] = 1;
    return object;
}

static void *allocate(size_t bytes)
{
    return used(GC_MALLOC(bytes), 0, bytes);
}

/* Guards against timing a collector that skips the work. A conservative one may keep a few. */
static void require_most(size_t done, size_t count, const char *what)
{
    if (done < count - count / 10)
        errx(1, "only %zu of %zu %s", done, count, what);
}

static void run_alloc(size_t count, size_t bytes)
{
    while (count--)
        allocate(bytes);
}

static void run_atomic(size_t count, size_t bytes)
{
    while (count--)
        used(GC_MALLOC_ATOMIC(bytes), 0, bytes);
}

static void run_free(size_t count, size_t bytes)
{
    while (count--)
        GC_FREE(allocate(bytes));
}

/* Grows a buffer by half at a time, up to `bytes`. */
static void run_realloc(size_t count, size_t bytes)
{
    while (count--) {
        size_t size = 16;
        char *buffer = allocate(size);
        for (size_t grown; (grown = size + size / 2) <= bytes; size = grown)
            buffer = used(GC_REALLOC(buffer, grown), size, grown);
        if (buffer[0] != 1)
            errx(1, "GC_realloc lost the contents");
    }
}

/* Each link is reused after LINKS others, whether or not it has disappeared by then. */
static void run_links(size_t count, size_t bytes)
{
    void **links = calloc(LINKS, sizeof *links);
    if (!links)
        errx(1, "out of memory");
    for (size_t i = 0; i < count; i++) {
        void **link = &links[i % LINKS];
        GC_unregister_disappearing_link(link);
        void *object = allocate(bytes);
        *link = object;
        if (GC_general_register_disappearing_link(link, object) != GC_SUCCESS)
            errx(1, "cannot register a link");
    }
    GC_gcollect();

    size_t cleared = 0;
    for (size_t i = 0; i < LINKS; i++) {
        GC_unregister_disappearing_link(&links[i]);
        cleared += !links[i];
    }
    require_most(cleared, LINKS, "links disappeared");
    free(links);
}

static void count_finalized(void *object, void *counter)
{
    (void)object;
    ++*(size_t *)counter;
}

static void run_finalizers(size_t count, size_t bytes)
{
    static size_t finalized;
    for (size_t i = 0; i < count; i++)
        GC_REGISTER_FINALIZER(allocate(bytes), count_finalized, &finalized, NULL, NULL);
    GC_gcollect();
    GC_invoke_finalizers();
    require_most(finalized, count, "finalizers ran");
}

static void *allocate_in_thread(void *bytes)
{
    return allocate(*(size_t *)bytes);
}

static void run_threads(size_t count, size_t bytes)
{
    while (count--) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, allocate_in_thread, &bytes) || pthread_join(thread, NULL))
            errx(1, "cannot run a thread");
    }
}

static const struct {
    const char *name;
    void (*run)(size_t count, size_t bytes);
} operations[] = {
    {"alloc", run_alloc},     {"atomic", run_atomic}, {"free", run_free},
    {"realloc", run_realloc}, {"links", run_links},   {"finalizers", run_finalizers},
    {"threads", run_threads},
};

static size_t positive(const char *text)
{
    char *end;
    long long value = strtoll(text, &end, 10);
    if (*end || value <= 0)
        errx(2, "'%s' is not a positive whole number", text);
    return (size_t)value;
}

int main(int argc, char **argv)
{
    if (argc < 3 || argc > 4)
        errx(2,
             "usage: operations alloc|atomic|free|realloc|links|finalizers|threads COUNT [BYTES]");
    GC_INIT();
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        if (!strcmp(argv[1], operations[i].name)) {
            operations[i].run(positive(argv[2]), argc > 3 ? positive(argv[3]) : 16);
            return 0;
        }
    errx(2, "no operation is named '%s'", argv[1]);
}
