// Replaces the global new and delete, so that pointers in ordinary C++ objects are roots.
#include <gc/gc_cpp.h>

#include <new>

void *operator new(size_t size)
{
    return GC_allocate_placed(size, NoGC);
}

void *operator new[](size_t size)
{
    return GC_allocate_placed(size, NoGC);
}

void operator delete(void *object) noexcept
{
    GC_free(object);
}

void operator delete[](void *array) noexcept
{
    GC_free(array);
}

void operator delete(void *object, size_t /* size */) noexcept
{
    GC_free(object);
}

void operator delete[](void *array, size_t /* size */) noexcept
{
    GC_free(array);
}
