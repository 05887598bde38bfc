/* A map that does not keep its keys. */
#ifndef WINNOW_CPP_WEAK_MAP_HPP
#define WINNOW_CPP_WEAK_MAP_HPP

#include <winnow/alloc.h>
#include <winnow/cpp/member.hpp>
#include <winnow/weak_table.h>

#include <stdexcept>

namespace winnow
{

/* Maps objects, by identity, to collected values, and keeps a value only while something else
 * keeps its key. Threads may share one. It may live where a Member may, and trace must visit it. */
template <class Key, class Value> class WeakMap
{
public:
    WeakMap() : table_(detail::allocated(wn_weak_table_new())) {}
    WeakMap(const WeakMap &) = delete;
    WeakMap &operator=(const WeakMap &) = delete;

    /* The key's value, or null. */
    Value *get(const Key *key) const
    {
        return static_cast<Value *>(wn_weak_table_get(table_, wn_object_start(key)));
    }
    bool contains(const Key *key) const { return get(key); }

    /* Adds or replaces the key's value; null removes it. Throws std::invalid_argument if the key
     * does not lie in a collected or counted object. */
    void set(const Key *key, Value *value)
    {
        void *start = wn_object_start(key);
        if (!start)
            detail::fail<std::invalid_argument>(
                "winnow::WeakMap: the key is not one of Winnow's objects");
        if (!wn_weak_table_set(table_, start, detail::untyped(value)))
            detail::fail<std::bad_alloc>();
    }

    /* True if the key was there. */
    bool erase(const Key *key) { return wn_weak_table_remove(table_, wn_object_start(key)); }

    /* Calls `function(Value *)` for each entry whose key is alive. It may change the map. */
    template <class Callable> void for_each_value(Callable function) const
    {
        for (wn_weak_walk walk{}; wn_weak_table_walk(table_, &walk);)
            for (std::size_t i = 0; i < walk.count; i++)
                function(static_cast<Value *>(walk.entries[i].value));
    }

    /* The number of entries whose keys are alive. It walks the whole map. */
    std::size_t count_live() const
    {
        std::size_t count = 0;
        for_each_value([&count](Value *) { count++; });
        return count;
    }

    WN_FORCE_INLINE_ void trace(Visitor &visit) { visit(table_); }

private:
    Member<wn_weak_table> table_;
};

} // namespace winnow

#endif
