/* Pointers that do not keep their targets. */
#ifndef WINNOW_CPP_WEAK_HPP
#define WINNOW_CPP_WEAK_HPP

#include <winnow/cpp/ref.hpp>
#include <winnow/cpp/root.hpp>

namespace winnow
{

namespace detail
{
inline wn_weak *weak_cell(const void *target)
{
    return target ? allocated(wn_weak_new(untyped(target))) : nullptr;
}
} // namespace detail

/* Reads as null once its target has died, which is before the target's destructor runs. It may
 * live where a Member may, and trace must visit it. */
template <class T> class Weak
{
public:
    constexpr Weak() noexcept = default;
    Weak(T *target) : cell_(detail::weak_cell(target)) {}
    template <class U, detail::IfConvertible<U, T> = 0>
    Weak(const Member<U> &target) : Weak(target.get())
    {
    }

    /* The pointer that this returns keeps the target, as any other does. */
    T *get() const noexcept { return cell_ ? static_cast<T *>(wn_weak_get(cell_)) : nullptr; }
    bool expired() const noexcept { return !get(); }
    void reset() noexcept { cell_ = nullptr; }

    WN_FORCE_INLINE_ void trace(Visitor &visit) { visit(cell_); }

private:
    Member<wn_weak> cell_;
};

namespace detail
{
template <class T> inline constexpr bool is_one_reference<Weak<T>> = true;
}

/* To a Ref what std::weak_ptr is to std::shared_ptr. It may live anywhere, and is not visited. */
template <class T> class WeakRef
{
public:
    constexpr WeakRef() noexcept = default;
    template <class U, detail::IfConvertible<U, T> = 0>
    WeakRef(const Ref<U> &target) : cell_(detail::weak_cell(static_cast<T *>(target.get())))
    {
    }

    /* An owner of the target; empty once its destruction has begun. */
    Ref<T> lock() const noexcept { return ref_to(target()); }
    bool expired() const noexcept { return !target(); }
    void reset() noexcept { cell_ = Root<wn_weak>(); }

private:
    T *target() const noexcept { return cell_ ? static_cast<T *>(wn_weak_get(cell_)) : nullptr; }

    Root<wn_weak> cell_;
};

} // namespace winnow

#endif
