/* The only way a C++ workload touches the heap. One macro picks the back end:
 *
 *   USE_MAKE    winnow::make, with Members
 *   USE_REF     winnow::make_ref, with Refs
 *   USE_SHARED  std::make_shared, with shared_ptrs; a string is one allocation here too
 *
 * Field<T> is a pointer in the heap, and Local<T> one on the stack. */
#ifndef BENCH_CPP_MEMORY_HPP
#define BENCH_CPP_MEMORY_HPP

#include <winnow/winnow.hpp>

#include <cstring>
#include <vector>

#if defined(USE_MAKE)

template <class T> using Field = winnow::Member<T>;
template <class T> using Local = T *;
template <class T> using Table = winnow::Vector<Field<T>>;
using Bytes = winnow::Array<std::uint8_t>;

template <class T> inline Local<T> create()
{
    return winnow::make<T>();
}

template <class... Args> inline Local<Bytes> create_bytes(Args... args)
{
    return winnow::make_array<std::uint8_t>(args...);
}

#elif defined(USE_REF)

template <class T> using Field = winnow::Ref<T>;
template <class T> using Local = Field<T>;
template <class T> using Table = std::vector<Field<T>>;
using Bytes = winnow::Array<std::uint8_t>;

template <class T> inline Local<T> create()
{
    return winnow::make_ref<T>();
}

template <class... Args> inline Local<Bytes> create_bytes(Args... args)
{
    return winnow::make_ref_array<std::uint8_t>(args...);
}

#elif defined(USE_SHARED)

template <class T> using Field = std::shared_ptr<T>;
template <class T> using Local = Field<T>;
template <class T> using Table = std::vector<Field<T>>;

struct Bytes {
    std::size_t length;

    std::size_t size() const { return length; }
    std::uint8_t *data() { return reinterpret_cast<std::uint8_t *>(this + 1); }
    const std::uint8_t *data() const { return reinterpret_cast<const std::uint8_t *>(this + 1); }
};

template <class T> inline Local<T> create()
{
    return std::make_shared<T>();
}

inline Local<Bytes> uninitialised_bytes(std::size_t length)
{
    auto block =
        std::make_shared_for_overwrite<Bytes[]>(1 + (length + sizeof(Bytes) - 1) / sizeof(Bytes));
    Bytes *bytes = block.get();
    bytes->length = length;
    return {std::move(block), bytes};
}

inline Local<Bytes> create_bytes(std::size_t length, std::uint8_t fill)
{
    Local<Bytes> bytes = uninitialised_bytes(length);
    std::memset(bytes->data(), fill, length);
    return bytes;
}

inline Local<Bytes> create_bytes(const std::uint8_t *first, const std::uint8_t *last)
{
    Local<Bytes> bytes = uninitialised_bytes(static_cast<std::size_t>(last - first));
    std::memcpy(bytes->data(), first, bytes->size());
    return bytes;
}

#else
#error "define USE_MAKE, USE_REF or USE_SHARED"
#endif

/* The body of a trace, which objects that are not Winnow's do without. */
#ifdef USE_SHARED
#define TRACE(...)
#else
#define TRACE(...)                                                                                 \
    void trace(winnow::Visitor &visit)                                                             \
    {                                                                                              \
        visit(__VA_ARGS__);                                                                        \
    }
#endif

/* A constant-time summary of a non-empty Bytes. */
inline std::uint64_t sample(const Bytes &bytes)
{
    return bytes.size() + bytes.data()[0] + bytes.data()[bytes.size() - 1];
}

#endif
