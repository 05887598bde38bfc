/* Fibers on makecontext. Each builds a list that only its own stack refers to, and yields after
 * every node, while the scheduler collects. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#include <winnow/winnow.h>

enum { TASKS = 100, NODES = 50, STACK_BYTES = 256 << 10 };

struct node {
    struct node *next;
    long value;
};

static struct task {
    ucontext_t context;
    wn_fiber *fiber;
    char *mapping;
    long sum;
    bool finished;
} tasks[TASKS];

static ucontext_t scheduler;

static void *checked(void *result, const char *what)
{
    if (!result || result == MAP_FAILED) {
        perror(what);
        exit(EXIT_FAILURE);
    }
    return result;
}

static void swap_to_task(void *task)
{
    swapcontext(&scheduler, &((struct task *)task)->context);
}

static void swap_to_scheduler(void *task)
{
    swapcontext(&((struct task *)task)->context, &scheduler);
}

static void build_list(int index)
{
    struct task *task = &tasks[index];
    struct node *list = NULL;
    for (long value = 1; value <= NODES; value++) {
        struct node *node = checked(wn_alloc(sizeof *node), "wn_alloc");
        *node = (struct node){list, value};
        list = node;
        wn_fiber_switch(NULL, swap_to_scheduler, task); /* NULL: the thread's own stack */
    }
    for (; list; list = list->next)
        task->sum += list->value;
    task->finished = true; /* and returns through uc_link, which needs no call */
}

static void create_task(int index, size_t guard)
{
    struct task *task = &tasks[index];
    task->mapping = checked(mmap(NULL, guard + STACK_BYTES, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0),
                            "mmap");
    mprotect(task->mapping, guard, PROT_NONE);
    char *stack = task->mapping + guard;

    getcontext(&task->context);
    task->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    task->context.uc_link = &scheduler;
    makecontext(&task->context, (void (*)(void))build_list, 1, index);

    /* Private: nothing writes to this stack while the fiber is suspended. */
    task->fiber =
        checked(wn_fiber_register(stack, STACK_BYTES, NULL, WN_FIBER_PRIVATE), "wn_fiber_register");
}

int main(void)
{
    size_t guard = (size_t)sysconf(_SC_PAGESIZE);
    for (int i = 0; i < TASKS; i++)
        create_task(i, guard);

    long total = 0;
    for (int running = TASKS; running > 0; wn_collect())
        for (struct task *task = tasks; task < tasks + TASKS; task++) {
            if (task->finished)
                continue;
            wn_fiber_switch(task->fiber, swap_to_task, task);
            if (task->finished) {
                wn_fiber_drop(task->fiber);
                munmap(task->mapping, guard + STACK_BYTES);
                total += task->sum;
                running--;
            }
        }
    printf("%d fibers summed %ld\n", TASKS, total);
    return 0;
}
