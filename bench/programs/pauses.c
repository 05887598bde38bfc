/* Heaps that are hard to collect in short pauses. For Winnow only; WINNOW_PAUSE sets the budget.
 *
 * usage: pauses HEAP [SIZE [SCALE]]     SCALE multiplies the work done after building the heap
 *
 *   idle        allocates nothing for SIZE seconds, to show the machine's own jitter
 *   frames      the frames workload, on as many worlds of 200 MiB as fit SIZE MiB
 *   list        a queue of SIZE nodes, in one chain
 *   array       an array of SIZE MiB of pointers, rewritten all the time
 *   weak        SIZE weak references
 *   finalizers  SIZE objects with finalizers
 *   fibers      SIZE fibers, each holding objects on its stack
 *
 * Building the heap is measured too. Each heap then replaces its contents, so that old objects die
 * and full collections come. */
#define _DEFAULT_SOURCE
#define METER_PAUSES
#include <sys/mman.h>
#include <ucontext.h>
#include <winnow/winnow.h>

#include "probe.h"

#define main frames_main
#include "frames.c" /* NOLINT(bugprone-suspicious-include): the workload itself, with ticks */
#undef main

typedef struct Link {
    OBJECT_HEADER
    struct Link *next;
    uint64_t value;
} Link;
POINTER_FIELDS(Link, next);

typedef struct {
    size_t size;
    Options options;
    Random random;
} Job;

static Link *make_link(uint64_t value, Link *next)
{
    Link *link = NEW(Link);
    link->value = value;
    STORE(link, next, next);
    return link;
}

/* Short-lived objects, of which every program has some. */
static uint64_t litter(uint64_t value)
{
    return make_link(0, make_link(value, NULL))->next->value;
}

static int64_t steps(const Job *job, int64_t for_each)
{
    return scaled(job->options, for_each * (int64_t)job->size);
}

static uint32_t any_slot(Job *job)
{
    return below(&job->random, (uint32_t)job->size);
}

static uint64_t run_idle(Job *job)
{
    for (double end = meter.wall + 1e3 * (double)job->size; meter.wall < end;)
        TICK();
    return 0;
}

static uint64_t run_frames(Job *job)
{
    int64_t count = job->size > 200 ? (int64_t)job->size / 200 : 1;
    Pointers *worlds = NEW_POINTERS((size_t)count);
    for (int64_t i = 0; i < count; i++) {
        Pointers *world = NEW_POINTERS(ENTITIES);
        STORE(worlds, at[i], world);
        for (size_t slot = 0; slot < ENTITIES; slot++)
            STORE(world, at[slot], spawn(&job->random));
    }
    uint64_t sum = 0;
    for (int64_t frame = 0; frame < scaled(job->options, FRAMES); frame++)
        sum = mix(sum, run_frame(worlds->at[frame % count], frame / count, &job->random));
    return sum;
}

static uint64_t run_list(Job *job)
{
    Link *head = make_link(0, NULL), *tail = head;
    uint64_t sum = 0;
    for (int64_t i = 1, end = (int64_t)job->size + steps(job, 2); i < end; i++) {
        STORE(tail, next, make_link(litter((uint64_t)i), NULL));
        tail = tail->next;
        if (i < (int64_t)job->size)
            continue;
        Link *oldest = head;
        head = oldest->next;
        STORE(oldest, next, NULL); /* or one stale pointer would keep all later nodes */
        sum = mix(sum, oldest->value);
    }
    return sum;
}

static uint64_t run_array(Job *job)
{
    job->size = (job->size << 20) / sizeof(void *);
    Pointers *array = NEW_POINTERS(job->size);
    for (size_t slot = 0; slot < job->size; slot++)
        STORE(array, at[slot], make_link(slot, NULL));
    for (int64_t i = 0, end = steps(job, 1); i < end; i++) {
        uint32_t slot = any_slot(job);
        STORE(array, at[slot], make_link(litter((uint64_t)i), NULL));
    }
    uint64_t sum = 0;
    for (size_t slot = 0; slot < job->size; slot++, TICK())
        sum = mix(sum, ((Link *)array->at[slot])->value);
    return sum;
}

/* The targets of the odd references are not kept. */
static uint64_t run_weak(Job *job)
{
    Pointers *targets = NEW_POINTERS(job->size), *references = NEW_POINTERS(job->size);
    uint64_t sum = 0;
    for (int64_t i = 0, end = (int64_t)job->size + steps(job, 5); i < end; i++) {
        size_t slot = i < (int64_t)job->size ? (size_t)i : any_slot(job);
        Link *kept = targets->at[slot], *target = make_link(litter((uint64_t)i), NULL);
        if (kept && wn_weak_get(references->at[slot]) != kept)
            errx(1, "a weak reference has lost its live target");
        sum = mix(sum, kept ? kept->value : 0);
        STORE(targets, at[slot], slot % 2 ? NULL : target);
        STORE(references, at[slot], memory_checked(wn_weak_new(target)));
    }
    return sum;
}

/* It does not tick: a call that runs many finalizers is one pause. */
static void finalize(void *object, void *count)
{
    ((Link *)object)->value = UINT64_MAX;
    ++*(size_t *)count;
}

static uint64_t run_finalizers(Job *job)
{
    static size_t finalized;
    Pointers *objects = NEW_POINTERS(job->size);
    uint64_t sum = 0;
    for (int64_t i = 0, end = (int64_t)job->size + steps(job, 4); i < end; i++) {
        size_t slot = i < (int64_t)job->size ? (size_t)i : any_slot(job);
        Link *old = objects->at[slot], *object = make_link(litter((uint64_t)i), NULL);
        if (old && old->value == UINT64_MAX)
            errx(1, "a live object has been finalized");
        sum = mix(sum, old ? old->value : 0);
        if (!wn_set_finalizer(object, finalize, &finalized))
            err(1, "wn_set_finalizer");
        STORE(objects, at[slot], object);
    }
    fprintf(stderr, "%zu finalizers ran\n", finalized);
    return sum;
}

enum { FIBER_STACK = 64 << 10, FIBER_LINKS = 200 };

static struct {
    ucontext_t *scheduler, *running;
    uint64_t sum;
} fibers;

static void enter_fiber(void *context)
{
    swapcontext(fibers.scheduler, context);
}

static void leave_fiber(void *context)
{
    swapcontext(context, fibers.scheduler);
}

/* In each turn, reads the chain that only its stack has kept since the last, and makes another. */
static void fiber_main(void)
{
    for (;;) {
        Link *chain = NULL;
        for (uint64_t i = 0; i < FIBER_LINKS; i++)
            chain = make_link(litter(fibers.sum + i), chain);
        wn_fiber_switch(NULL, leave_fiber, fibers.running);
        for (; chain; chain = chain->next, TICK())
            fibers.sum = mix(fibers.sum, chain->value);
    }
}

typedef struct {
    ucontext_t context;
    wn_fiber *registered;
} Fiber;

static void start_fiber(Fiber *fiber)
{
    void *stack = mmap(NULL, FIBER_STACK, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED || getcontext(&fiber->context))
        err(1, "cannot make a fiber");
    fiber->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = FIBER_STACK};
    makecontext(&fiber->context, fiber_main, 0);
    fiber->registered =
        memory_checked(wn_fiber_register(stack, FIBER_STACK, NULL, WN_FIBER_PRIVATE));
}

static uint64_t run_fibers(Job *job)
{
    Fiber *all = memory_checked(calloc(job->size + 1, sizeof *all));
    fibers.scheduler = &all[job->size].context;
    for (int64_t i = 0, end = (int64_t)job->size + steps(job, 6); i < end; i++) {
        Fiber *fiber = &all[i < (int64_t)job->size ? (size_t)i : any_slot(job)];
        if (!fiber->registered)
            start_fiber(fiber);
        fibers.running = &fiber->context;
        wn_fiber_switch(fiber->registered, enter_fiber, fibers.running);
    }
    return fibers.sum;
}

int main(int argc, char **argv)
{
    static const char *const names[] = {"idle", "frames",     "list",   "array",
                                        "weak", "finalizers", "fibers", NULL};
    static const struct {
        uint64_t (*run)(Job *);
        double size;
    } heaps[] = {{run_idle, 2},   {run_frames, 200},     {run_list, 1e7},  {run_array, 100},
                 {run_weak, 1e6}, {run_finalizers, 1e6}, {run_fibers, 1e4}};

    int heap = choice(argc, argv, names);
    double size = argument(argc, argv, 2, heaps[heap].size);
    Job job = {.size = size > 1 ? (size_t)size : 1,
               .options.scale = argument(argc, argv, 3, 1),
               .random = {1}};
    double start = clock_ms(CLOCK_MONOTONIC);
    memory_init();
    meter_start();
    uint64_t sum = heaps[heap].run(&job);
    meter_report();
    print_cost(start);
    print_checksum(names[heap], sum);
    return 0;
}
