/* growth JOB SIZE: sets up a heap, then collects it inside measured(), for check-growth. */
#include <winnow/winnow.h>

#include <stdlib.h>
#include <string.h>

/* Not static, so that the profiler finds it by this name. */
__attribute__((noinline)) void measured(int generation)
{
    wn_collect_generation(generation);
    WN_COMPILER_FENCE();
}

/* Each value is the next key, and the links lie in memory in a random order. */
static bool resolve_ephemeron_chain(size_t length)
{
    void **keys = wn_new_refs(length + 1), **links = wn_new_refs(length);
    size_t *order = calloc(length, sizeof *order);
    for (size_t i = 0; i <= length; i++)
        WN_STORE(keys[i], wn_new_refs(1));
    for (size_t i = 0; i < length; i++) {
        size_t other = (size_t)random() % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = 0; i < length; i++)
        WN_STORE(links[i], wn_ephemeron_new(keys[order[i]], keys[order[i] + 1]));
    free(order);
    void *last = keys[length];
    wn_handle_new(links);
    wn_handle_new(keys[0]);
    measured(2);
    return wn_object_start(last) && !wn_object_start(keys);
}

static void do_nothing(void *object, void *data)
{
    (void)object, (void)data;
}

static bool collect_young_beside_old(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        void **old = wn_new_refs(8);
        wn_handle_new(old);
        wn_set_finalizer(old, do_nothing, NULL);
        WN_STORE(old[0], wn_weak_new(old));
        WN_STORE(old[1], wn_ephemeron_new(old, old));
    }
    for (int i = 0; i < 3; i++)
        wn_collect();
    while (wn_step(UINT32_MAX))
        continue;
    wn_handle *list = wn_handle_new(NULL);
    for (int i = 0; i < 2000; i++) {
        void **young = wn_new_refs(2);
        WN_STORE(young[0], wn_handle_get(list));
        wn_handle_set(list, young);
    }
    measured(0);
    return wn_generation(wn_handle_get(list)) == 1;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    wn_set_conservative_roots(false);
    wn_set_trigger(WN_TRIGGER_MANUAL, 0);
    size_t size = strtoul(argv[2], NULL, 10);
    return strcmp(argv[1], "ephemerons") == 0 ? !resolve_ephemeron_chain(size)
                                              : !collect_young_beside_old(size);
}
