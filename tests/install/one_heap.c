/* Opens two libraries that contain the collector. Each must see, and keep, the other's objects. */
#include <winnow/winnow.h>

#undef NDEBUG
#include <assert.h>
#include <dlfcn.h>

#define CALL(library, function) ((__typeof__(function) *)dlsym(library, #function))

int main(int count, char **paths)
{
    assert(count == 3);
    void *first = dlopen(paths[1], RTLD_NOW | RTLD_LOCAL);
    assert(first);
    void **holder = CALL(first, wn_alloc)(2 * sizeof *holder);

    void *second = dlopen(paths[2], RTLD_NOW | RTLD_LOCAL);
    assert(second);
    assert(CALL(first, wn_collect) != CALL(second, wn_collect));
    assert(dlsym(first, "wn_local_v1") == dlsym(second, "wn_local_v1"));
    holder[0] = CALL(second, wn_alloc)(64);
#ifdef LINKED
    holder[1] = wn_alloc(64);
#else
    holder[1] = CALL(first, wn_alloc)(64);
#endif

    wn_stats before, after;
    CALL(first, wn_get_stats)(&before);
    CALL(second, wn_collect)();
    CALL(first, wn_collect)();
    CALL(second, wn_get_stats)(&after);
    assert(after.collections[2] == before.collections[2] + 2);
    for (int i = 0; i < 2; i++) {
        assert(CALL(first, wn_object_start)(holder[i]) == holder[i]);
        assert(CALL(second, wn_object_start)(holder[i]) == holder[i]);
    }
    return 0;
}
