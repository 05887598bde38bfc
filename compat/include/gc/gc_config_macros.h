/* Feature switches and attributes shared by the gc.h family, for gcc and clang on Linux.
 * A program may define any attribute first. The library itself defines GC_BUILD. */
#ifndef GC_CONFIG_MACROS_H
#define GC_CONFIG_MACROS_H

/* Each of the three spellings asks for the thread interface. */
#if defined(GC_THREADS) || defined(GC_LINUX_THREADS) || defined(LINUX_THREADS)
#ifndef GC_THREADS
#define GC_THREADS
#endif
#ifndef GC_LINUX_THREADS
#define GC_LINUX_THREADS
#endif
#ifndef GC_PTHREADS
#define GC_PTHREADS
#endif
#ifndef _REENTRANT
#define _REENTRANT 1 /* NOLINT: libc's own switch, which makes pthread_sigmask visible */
#endif
#define GC_HAVE_PTHREAD_EXIT
#define GC_PTHREAD_EXIT_ATTRIBUTE __attribute__((__noreturn__))
#endif

#if defined(USE_LD_WRAP) && !defined(GC_USE_LD_WRAP)
#define GC_USE_LD_WRAP
#endif

#include <stddef.h>

#define GC_GNUC_PREREQ(major, minor)                                                               \
    (__GNUC__ > (major) || (__GNUC__ == (major) && __GNUC_MINOR__ >= (minor)))

#ifndef GC_API
#define GC_API extern __attribute__((__visibility__("default")))
#endif

/* Calling conventions: Linux has one, so these only let portable sources compile. */
#ifndef GC_CALL
#define GC_CALL
#endif
#ifndef GC_CALLBACK
#define GC_CALLBACK GC_CALL
#endif

/* Define GC_OOM_FUNC_RETURNS_ALIAS if the out-of-memory handler returns memory already in use. */
#ifndef GC_ATTR_MALLOC
#ifdef GC_OOM_FUNC_RETURNS_ALIAS
#define GC_ATTR_MALLOC
#else
#define GC_ATTR_MALLOC __attribute__((__malloc__))
#endif
#endif

#ifndef GC_ATTR_ALLOC_SIZE
#define GC_ATTR_ALLOC_SIZE(size) __attribute__((__alloc_size__(size)))
#endif
#ifndef GC_ATTR_CALLOC_SIZE
#define GC_ATTR_CALLOC_SIZE(count, size) __attribute__((__alloc_size__(count, size)))
#endif
#ifndef GC_ATTR_CONST
#define GC_ATTR_CONST __attribute__((__const__))
#endif
#ifndef GC_ATTR_DEPRECATED
#define GC_ATTR_DEPRECATED __attribute__((__deprecated__))
#endif

/* Empty inside the library, where it would let the compiler drop the checks for null. */
#ifndef GC_ATTR_NONNULL
#ifdef GC_BUILD
#define GC_ATTR_NONNULL(argument)
#else
#define GC_ATTR_NONNULL(argument) __attribute__((__nonnull__(argument)))
#endif
#endif

/* A call that returns a fresh object whose size is its first argument. */
#define GC_ALLOCATOR_API GC_API GC_ATTR_MALLOC GC_ATTR_ALLOC_SIZE(1)

#ifdef __cplusplus
#define GC_BEGIN_DECLS extern "C" {
#define GC_END_DECLS }
#ifndef GC_NOEXCEPT
#if __cplusplus >= 201103L
#define GC_NOEXCEPT noexcept
#else
#define GC_NOEXCEPT throw()
#endif
#endif
#ifndef GC_ATTR_EXPLICIT
#define GC_ATTR_EXPLICIT explicit
#endif
#else
#define GC_BEGIN_DECLS
#define GC_END_DECLS
#endif

#endif
