/* Repeats one of the native calls other than allocation, or the nearest that libgc has.
 *
 * usage: calls store|handle|pin|weak|finalizer|fiber [COUNT] */
#include "probe.h"

enum { SLOTS = 1 << 12, STACK_BYTES = 4096 };

#ifdef WN_VERSION
#define STORE_AND_TELL(slot, value) WN_STORE(slot, value)
#define new_handle wn_handle_new
#define free_handle wn_handle_free
#define new_weak wn_weak_new
#define read_weak wn_weak_get
#define set_finalizer(object, function) wn_set_finalizer(object, function, NULL)

static void pin_briefly(void *object)
{
    wn_pin(object);
    wn_unpin(object);
}

static void register_briefly(char *stack)
{
    wn_fiber_drop(memory_checked(wn_fiber_register(stack, STACK_BYTES, NULL, 0)));
}
#else
#define STORE_AND_TELL(slot, value) GC_ptr_store_and_dirty(&(slot), value)
#define free_handle GC_free
#define set_finalizer(object, function) GC_register_finalizer(object, function, NULL, NULL, NULL)

static void *new_handle(void *object)
{
    void **cell = memory_checked(GC_malloc_uncollectable(sizeof *cell));
    *cell = object;
    return cell;
}

static void *new_weak(void *target)
{
    void **cell = memory_checked(GC_malloc_atomic(sizeof *cell));
    *cell = target;
    GC_general_register_disappearing_link(cell, target);
    return cell;
}

static void *read_cell(void *cell)
{
    return *(void **)cell;
}

static void *read_weak(void *cell)
{
    return GC_call_with_alloc_lock(read_cell, cell);
}

/* Nothing moves, so a pin only has to keep its object. */
static void pin_briefly(void *object)
{
    free_handle(new_handle(object));
}

static void register_briefly(char *stack)
{
    GC_add_roots(stack, stack + STACK_BYTES);
    GC_remove_roots(stack, stack + STACK_BYTES);
}
#endif

static size_t finalized;

static void count_finalized(void *object, void *data)
{
    (void)object, (void)data;
    finalized++;
}

int main(int argc, char **argv)
{
    static const char *const names[] = {"store",     "handle", "pin", "weak",
                                        "finalizer", "fiber",  NULL};
    enum { STORING, HANDLE, PIN, WEAK, FINALIZER, FIBER } call = choice(argc, argv, names);
    size_t count = (size_t)argument(argc, argv, 2, 1e6);
    char *stack = memory_checked(calloc(1, STACK_BYTES));

    memory_init();
    Pointers *objects = NEW_POINTERS(SLOTS), *others = NEW_POINTERS(SLOTS);
    for (size_t i = 0; i < SLOTS; i++)
        STORE(objects, at[i], NEW_BYTES(8));
    collect();

    for (size_t i = 0; i < count; i++) {
        void *object = objects->at[i % SLOTS];
        switch (call) {
        case STORING:
            STORE_AND_TELL(others->at[i * 31 % SLOTS], object);
            break;
        case HANDLE:
            free_handle(memory_checked(new_handle(object)));
            break;
        case PIN:
            pin_briefly(object);
            break;
        case WEAK:
            STORE(others, at[i % SLOTS], memory_checked(new_weak(object)));
            if (read_weak(others->at[i % SLOTS]) != object)
                errx(1, "a weak reference has lost its live target");
            break;
        case FINALIZER:
            set_finalizer(NEW_BYTES(8), count_finalized);
            break;
        case FIBER:
            register_briefly(stack);
        }
    }
    collect();
    if (call == FINALIZER && finalized < count / 2)
        errx(1, "only %zu finalizers ran", finalized);
    free(stack);
    return 0;
}
