/* When collections and destructors run. */
#ifndef WINNOW_CPP_CONTROL_HPP
#define WINNOW_CPP_CONTROL_HPP

#include <winnow/winnow.h>

#include <chrono>

namespace winnow
{

namespace detail
{
/* At least 1, since 0 means "no limit" to the C calls. */
inline std::uint64_t some_time(std::chrono::nanoseconds time)
{
    return time.count() > 0 ? static_cast<std::uint64_t>(time.count()) : 1;
}
} // namespace detail

/* Collects everything, and runs the destructors of what died, on this thread. */
inline void collect()
{
    wn_collect();
}

/* As collect, and moves all that may move. */
inline void compact()
{
    wn_compact();
}

/* Spends up to this much idle time on collection. True while work remains. */
inline bool step(std::chrono::nanoseconds time)
{
    return wn_step(detail::some_time(time));
}

/* The longest that one pause should take. Zero, the default, gives the best throughput. */
inline void set_pause_budget(std::chrono::nanoseconds time)
{
    wn_set_pause_budget(time.count() ? detail::some_time(time) : 0);
}

/* Leaves the timing of collections to Winnow. This is the default. */
inline void collect_automatically()
{
    wn_set_trigger(WN_TRIGGER_AUTOMATIC, 0);
}

/* Collects each time that this many bytes have been allocated. */
inline void collect_every_bytes(std::size_t bytes)
{
    wn_set_trigger(WN_TRIGGER_BYTES, bytes);
}

/* Collects each time that this many objects have been allocated. */
inline void collect_every_objects(std::size_t objects)
{
    wn_set_trigger(WN_TRIGGER_OBJECTS, objects);
}

/* Collects at the first allocation or step after each period. */
inline void collect_every(std::chrono::nanoseconds period)
{
    wn_set_trigger(WN_TRIGGER_TIMER, detail::some_time(period));
}

/* Collects only on request, and at the memory limit. */
inline void collect_manually()
{
    wn_set_trigger(WN_TRIGGER_MANUAL, 0);
}

/* With true, the destructors of collected objects wait for run_destructors. */
inline void defer_destructors(bool deferred = true)
{
    wn_set_manual_finalization(deferred, nullptr);
}

/* Runs all due destructors on this thread. Returns how many ran. */
inline std::size_t run_destructors()
{
    return wn_run_finalizers(0);
}

/* Runs due destructors on this thread for about this long. Returns how many ran. */
inline std::size_t run_destructors(std::chrono::nanoseconds time)
{
    return wn_run_finalizers(detail::some_time(time));
}

/* Keeps an object alive, and its destructor from running, up to this point in the function. */
inline void keep_alive(const void *object)
{
    wn_keep_alive(object);
}

/* While it exists, no collection sees this thread's changes half made. A program with threads
 * changes the memory that a foreign trace reads only inside one. Keep it short. */
class ForeignGuard
{
public:
    ForeignGuard() noexcept { wn_hold_stops(); }
    ForeignGuard(const ForeignGuard &) = delete;
    ForeignGuard &operator=(const ForeignGuard &) = delete;
    ~ForeignGuard() { wn_allow_stops(); }
};

} // namespace winnow

#endif
