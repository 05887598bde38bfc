// Collected objects for C++:
//   class A : public gc {};          new A is collectable
//   class B : public gc_cleanup {};  and its destructor runs once it is unreachable
//   new (UseGC) T                    any type, in the placement given
// Link libgccpp, which also makes the plain `new` give scanned, uncollectable memory, or libgctba,
// which does not. Neither is needed with GC_INCLUDE_NEW or GC_NEW_ABORTS_ON_OOM.
#ifndef GC_CPP_H
#define GC_CPP_H

#include "gc.h"

// NOLINTBEGIN(modernize-*): this header also serves C++98.

#if defined(GC_NEW_ABORTS_ON_OOM) || defined(_LIBCPP_NO_EXCEPTIONS)
#define GC_OP_NEW_FAIL() GC_abort_on_oom()
#elif defined(GC_INCLUDE_NEW)
#include <new>
#define GC_OP_NEW_FAIL() throw std::bad_alloc()
#else
GC_API void GC_throw_bad_alloc();
#define GC_OP_NEW_FAIL() GC_throw_bad_alloc()
#endif

#define GC_OP_NEW_OOM_CHECK(object)                                                                \
    do {                                                                                           \
        if (!(object))                                                                             \
            GC_OP_NEW_FAIL();                                                                      \
    } while (0)

#define GC_cdecl GC_CALLBACK
#define GC_PLACEMENT_DELETE
#if !defined(GC_OPERATOR_NEW_ARRAY) && !defined(GC_NO_OPERATOR_NEW_ARRAY)
#define GC_OPERATOR_NEW_ARRAY
#endif

#ifdef GC_NAMESPACE
#define GC_NS_QUALIFY(name) boehmgc::name
namespace boehmgc
{
#else
#define GC_NS_QUALIFY(name) name
#endif

enum GCPlacement {
    UseGC = 0, // collectable and scanned
#ifndef GC_NAME_CONFLICT
    GC = 0,
#endif
#ifdef GC_ATOMIC_UNCOLLECTABLE
    PointerFreeNoGC = 3, // neither
#endif
    NoGC = 1,         // scanned only
    PointerFreeGC = 2 // collectable only
};

extern "C" {
typedef void (*GCCleanUpFunc)(void *object, void *data);
}

inline void *GC_allocate_placed(size_t size, GCPlacement placement)
{
    void *object;
    if (placement == UseGC)
        object = GC_MALLOC(size);
    else if (placement == PointerFreeGC)
        object = GC_MALLOC_ATOMIC(size);
    else if (placement == NoGC)
        object = GC_MALLOC_UNCOLLECTABLE(size);
    else
        object = GC_MALLOC_ATOMIC_UNCOLLECTABLE(size);
    GC_OP_NEW_OOM_CHECK(object);
    return object;
}

// `delete` is optional, and frees at once. The placed forms of it serve constructors that throw.
class gc
{
public:
    void *operator new(size_t size) { return GC_allocate_placed(size, UseGC); }
    void *operator new(size_t size, GCPlacement where) { return GC_allocate_placed(size, where); }
    void *operator new(size_t, void *place) GC_NOEXCEPT { return place; }
    void operator delete(void *object) GC_NOEXCEPT { GC_FREE(object); }
    void operator delete(void *object, GCPlacement) GC_NOEXCEPT { GC_FREE(object); }
    void operator delete(void *, void *) GC_NOEXCEPT {}

#ifdef GC_OPERATOR_NEW_ARRAY
    void *operator new[](size_t size)
    {
        return GC_allocate_placed(size, UseGC);
    }
    void *operator new[](size_t size, GCPlacement where)
    {
        return GC_allocate_placed(size, where);
    }
    void *operator new[](size_t, void *place) GC_NOEXCEPT
    {
        return place;
    }
    void operator delete[](void *array) GC_NOEXCEPT
    {
        GC_FREE(array);
    }
    void operator delete[](void *array, GCPlacement) GC_NOEXCEPT
    {
        GC_FREE(array);
    }
    void operator delete[](void *, void *) GC_NOEXCEPT {}
#endif
};

// An object is destroyed before those it points to, so a cycle of several is never destroyed.
class gc_cleanup : virtual public gc
{
public:
#ifdef GC_NO_FINALIZATION
    virtual ~gc_cleanup() {}
#else
    gc_cleanup()
    {
        char *start = static_cast<char *>(GC_base(this));
        if (!start)
            return;
        // The offset, not the address: a finalizer's data would keep the object alive.
        ptrdiff_t offset = reinterpret_cast<char *>(this) - start;
        GC_finalization_proc earlier = 0;
        void *earlier_data = 0;
        GC_register_finalizer_ignore_self(start, destroy_at, reinterpret_cast<void *>(offset),
                                          &earlier, &earlier_data);
        // An enclosing object came first, and its destructor will reach this member.
        if (earlier)
            GC_register_finalizer_ignore_self(start, earlier, earlier_data, 0, 0);
    }

    virtual ~gc_cleanup()
    {
        if (void *start = GC_base(this))
            GC_register_finalizer_ignore_self(start, 0, 0, 0, 0);
    }

private:
    static void destroy_at(void *start, void *offset)
    {
        void *self = static_cast<char *>(start) + reinterpret_cast<ptrdiff_t>(offset);
        static_cast<gc_cleanup *>(self)->~gc_cleanup();
    }
#endif
};

#ifdef GC_NAMESPACE
} // namespace boehmgc
#endif

// With UseGC, `cleanup(object, data)` runs once the object is unreachable.
inline void *operator new(size_t size, GC_NS_QUALIFY(GCPlacement) where,
                          GC_NS_QUALIFY(GCCleanUpFunc) cleanup = 0, void *data = 0)
{
    void *object = GC_allocate_placed(size, where);
#ifdef GC_NO_FINALIZATION
    (void)cleanup;
    (void)data;
#else
    if (cleanup && where == GC_NS_QUALIFY(UseGC))
        GC_REGISTER_FINALIZER_IGNORE_SELF(object, cleanup, data, 0, 0);
#endif
    return object;
}

inline void operator delete(void *object, GC_NS_QUALIFY(GCPlacement),
                            GC_NS_QUALIFY(GCCleanUpFunc) cleanup, void *) GC_NOEXCEPT
{
    // The constructor threw: the cleanup must not outlive the memory.
    if (cleanup)
        GC_REGISTER_FINALIZER_IGNORE_SELF(object, 0, 0, 0, 0);
    GC_FREE(object);
}

#ifdef GC_OPERATOR_NEW_ARRAY
inline void *operator new[](size_t size, GC_NS_QUALIFY(GCPlacement) where,
                            GC_NS_QUALIFY(GCCleanUpFunc) cleanup = 0, void *data = 0)
{
    return operator new(size, where, cleanup, data);
}

inline void operator delete[](void *array, GC_NS_QUALIFY(GCPlacement) where,
                              GC_NS_QUALIFY(GCCleanUpFunc) cleanup, void *data) GC_NOEXCEPT
{
    operator delete(array, where, cleanup, data);
}
#endif

// NOLINTEND(modernize-*)

#endif
