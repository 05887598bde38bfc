// Allocators that put the storage of standard containers where the collector sees it:
//   gc_allocator                  collectable, and unscanned if the element holds no pointers
//   gc_allocator_ignore_off_page  the same, through the _ignore_off_page calls
//   traceable_allocator           scanned, and kept until the container frees it
#ifndef GC_ALLOCATOR_H
#define GC_ALLOCATOR_H

#include "gc.h"

// NOLINTBEGIN(modernize-*): this header also serves C++98.

#include <new>

#if defined(GC_NEW_ABORTS_ON_OOM) || !defined(__cpp_exceptions)
#define GC_ALLOCATOR_THROW_OR_ABORT() GC_abort_on_oom()
#else
#define GC_ALLOCATOR_THROW_OR_ABORT() throw std::bad_alloc()
#endif

struct GC_true_type {
};
struct GC_false_type {
};

template <class T> struct GC_type_traits {
    GC_false_type GC_is_ptr_free;
};

// Use at global scope to say that a type holds no pointers.
#define GC_DECLARE_PTRFREE(T)                                                                      \
    template <> struct GC_type_traits<T> {                                                         \
        GC_true_type GC_is_ptr_free;                                                               \
    }

GC_DECLARE_PTRFREE(char);
GC_DECLARE_PTRFREE(signed char);
GC_DECLARE_PTRFREE(unsigned char);
GC_DECLARE_PTRFREE(short);
GC_DECLARE_PTRFREE(unsigned short);
GC_DECLARE_PTRFREE(int);
GC_DECLARE_PTRFREE(unsigned);
GC_DECLARE_PTRFREE(long);
GC_DECLARE_PTRFREE(unsigned long);
GC_DECLARE_PTRFREE(float);
GC_DECLARE_PTRFREE(double);
GC_DECLARE_PTRFREE(long double);

namespace GC_detail
{

// The three sources of memory. The second argument tells whether the elements are pointer-free.
struct collectable {
    static void *get(size_t size, GC_false_type) { return GC_MALLOC(size); }
    static void *get(size_t size, GC_true_type) { return GC_MALLOC_ATOMIC(size); }
};

struct held_by_start {
    static void *get(size_t size, GC_false_type) { return GC_MALLOC_IGNORE_OFF_PAGE(size); }
    static void *get(size_t size, GC_true_type) { return GC_MALLOC_ATOMIC_IGNORE_OFF_PAGE(size); }
};

struct uncollectable {
    template <class Any> static void *get(size_t size, Any)
    {
        return GC_MALLOC_UNCOLLECTABLE(size);
    }
};

// What an allocator of void has too.
template <class T, template <class> class Family> struct allocator_types {
    typedef T value_type;
    typedef T *pointer;
    typedef const T *const_pointer;
    typedef size_t size_type;
    typedef ptrdiff_t difference_type;

    template <class U> struct rebind {
        typedef Family<U> other;
    };
};

template <class T, template <class> class Family, class Source>
struct allocator : allocator_types<T, Family> {
    typedef T &reference;
    typedef const T &const_reference;

    T *allocate(size_t count, const void * /* hint */ = 0)
    {
        void *storage = 0;
        if (count <= max_size())
            storage = Source::get(count * sizeof(T), GC_type_traits<T>().GC_is_ptr_free);
        if (!storage)
            GC_ALLOCATOR_THROW_OR_ABORT();
        return static_cast<T *>(storage);
    }

    void deallocate(T *storage, size_t /* count */) GC_NOEXCEPT { GC_FREE(storage); }
    size_t max_size() const GC_NOEXCEPT { return ~size_t(0) / sizeof(T); }
    T *address(T &element) const { return &element; }
    const T *address(const T &element) const { return &element; }
    void destroy(T *element) { element->~T(); }

#if __cplusplus >= 201103L
    template <class U, class... Arguments> void construct(U *place, Arguments &&...arguments)
    {
        ::new (static_cast<void *>(place)) U(static_cast<Arguments &&>(arguments)...);
    }
#else
    void construct(T *place, const T &value)
    {
        ::new (static_cast<void *>(place)) T(value);
    }
#endif
};

template <template <class> class Family, class Source>
struct allocator<void, Family, Source> : allocator_types<void, Family> {
};

} // namespace GC_detail

// Allocators have no state, so any two of a family are equal.
#define GC_DEFINE_ALLOCATOR(name, source)                                                          \
    template <class T> class name : public GC_detail::allocator<T, ::name, GC_detail::source>      \
    {                                                                                              \
    public:                                                                                        \
        name() GC_NOEXCEPT {}                                                                      \
        template <class U> name(const name<U> &) GC_NOEXCEPT {}                                    \
        template <class U> bool operator==(const name<U> &) const GC_NOEXCEPT { return true; }     \
        template <class U> bool operator!=(const name<U> &) const GC_NOEXCEPT { return false; }    \
    }

template <class T> class gc_allocator;
template <class T> class gc_allocator_ignore_off_page;
template <class T> class traceable_allocator;

GC_DEFINE_ALLOCATOR(gc_allocator, collectable);
GC_DEFINE_ALLOCATOR(gc_allocator_ignore_off_page, held_by_start);
GC_DEFINE_ALLOCATOR(traceable_allocator, uncollectable);

#undef GC_DEFINE_ALLOCATOR

// NOLINTEND(modernize-*)

#endif
