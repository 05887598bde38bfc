/* Callables that capture collected pointers. std::function would hide those in malloc's memory. */
#ifndef WINNOW_CPP_FUNCTION_HPP
#define WINNOW_CPP_FUNCTION_HPP

#include <winnow/cpp/make.hpp>
#include <winnow/cpp/root.hpp>

#include <functional>

namespace winnow
{

template <class Signature> class Function;

/* Like std::function, with the callable in a collected object that copies share. It may live where
 * a Member may, and trace must visit it. */
template <class Result, class... Args> class Function<Result(Args...)>
{
public:
    constexpr Function() noexcept = default;
    constexpr Function(std::nullptr_t) noexcept {}
    template <class Callable,
              std::enable_if_t<!std::is_same_v<Callable, Function> &&
                                   std::is_invocable_r_v<Result, Callable &, Args...>,
                               int> = 0>
    Function(Callable callable) : closure_(make<Closure<Callable>>(std::move(callable)))
    {
    }

    explicit operator bool() const noexcept { return closure_; }

    Result operator()(Args... args) const
    {
        Header *closure = closure_;
        if (!closure)
            detail::fail<std::bad_function_call>();
        detail::AtExit keep([closure] { keep_alive(closure); });
        return closure->call(closure, std::forward<Args>(args)...);
    }

    WN_FORCE_INLINE_ void trace(Visitor &visit) { visit(closure_); }

private:
    struct Header {
        Result (*call)(Header *, Args &&...);
    };

    template <class Callable> struct Closure : Header {
        explicit Closure(Callable &&from) : Header{invoke}, callable(std::move(from)) {}

        static Result invoke(Header *self, Args &&...args)
        {
            return static_cast<Result>(
                std::invoke(static_cast<Closure *>(self)->callable, std::forward<Args>(args)...));
        }

        Callable callable;
    };

    Member<Header> closure_;
};

namespace detail
{
template <class Signature> inline constexpr bool is_one_reference<Function<Signature>> = true;
}

/* Wraps a callable so that what it captures stays alive wherever the result is kept: in a
 * std::function, a std::thread, or a queue of tasks. Copies share the callable. */
template <class Callable> auto rooted(Callable callable)
{
    return [root = Root<Callable>(make<Callable>(std::move(callable)))](
               auto &&...args) -> std::invoke_result_t<Callable &, decltype(args)...> {
        return std::invoke(*root, std::forward<decltype(args)>(args)...);
    };
}

} // namespace winnow

#endif
