/* Makes and drops a million objects with destructors, and collects until those have run. USE_GC
 * picks libgc's gc_cleanup; otherwise the back end is memory.hpp's. */
#include "workload.hpp"

#ifdef USE_GC
#include <gc_cpp.h>

using Base = gc_cleanup;

template <class T> T *create()
{
    return new T;
}

static void reclaim()
{
    GC_gcollect();
    GC_invoke_finalizers();
}
#else
#include "memory.hpp"

struct Base {
};

static void reclaim()
{
#ifdef USE_MAKE
    winnow::collect();
#endif
}
#endif

namespace
{

std::int64_t destroyed;

struct Resource : Base {
    std::int64_t weight = 1;

    ~Resource() { destroyed += weight; }
#ifdef TRACE
    TRACE()
#endif
};

} // namespace

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape)
{
    std::int64_t count = Options(argc, argv).scaled(1000000);
    for (std::int64_t i = 0; i < count; i++) {
        auto resource = create<Resource>();
        __asm__ __volatile__("" : : "r"(&*resource) : "memory");
    }
    reclaim();
    /* Stale words on the stack may keep a few. */
    if (destroyed > count || destroyed < count - 100) {
        std::fprintf(stderr, "%" PRId64 " of %" PRId64 " destructors ran\n", destroyed, count);
        return 1;
    }
    std::puts("destroyed");
}
