/* Uses every header, to be compiled as old and new C and C++. */
#define GC_THREADS
#include <gc.h>
#include <gc/gc_disclaim.h>
#include <gc/gc_gcj.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>
#include <gc/javaxfc.h>

#ifdef __cplusplus
#include <gc/gc_allocator.h>
#include <gc_cpp.h>
#include <list>
template class std::list<gc_cleanup *, gc_allocator<gc_cleanup *> /* C++98 needs the gap */>;
#else
#include <gc/leak_detector.h>
#endif

int main(void)
{
    static void *lists[GC_TINY_FREELISTS];
    void *pair;
    GC_INIT();
    GC_CONS(pair, GC_NEW(int), GC_STRDUP("text"), lists);
    return !pair;
}
