// The throw that gc_cpp.h leaves out of line, so that it need not include <new>.
#include <gc/gc_cpp.h>

#include <new>

void GC_throw_bad_alloc()
{
    throw std::bad_alloc();
}
