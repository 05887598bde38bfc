/* Coroutines on wn_fiber_switch, which any thread may resume. */
#ifndef TESTS_THREADS_TASKS_H
#define TESTS_THREADS_TASKS_H

#include "context.h"

#include <winnow/winnow.h>

struct task {
    wn_fiber *fiber;
    void *context, *resumer_context;
    wn_fiber *resumer;
    void (*run)(struct task *);
    uint64_t seed;
};

static _Thread_local struct task *entered_task;

static void task_main(void)
{
    entered_task->run(entered_task);
    __builtin_trap();
}

static inline bool task_create(struct task *task, void *stack, size_t bytes, unsigned flags,
                               void (*run)(struct task *))
{
    task->run = run;
    task->context = context_make(stack, bytes, task_main);
    task->fiber = wn_fiber_register(stack, bytes, NULL, flags);
    return task->fiber;
}

static void swap_in(void *argument)
{
    struct task *task = entered_task = argument;
    context_swap(&task->resumer_context, task->context);
}

static void swap_out(void *argument)
{
    struct task *task = argument;
    context_swap(&task->context, task->resumer_context);
}

static inline void task_resume(struct task *task)
{
    task->resumer = wn_fiber_current();
    wn_fiber_switch(task->fiber, swap_in, task);
}

static inline void task_yield(struct task *task)
{
    wn_fiber_switch(task->resumer, swap_out, task);
}

#endif
