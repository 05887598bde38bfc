/* Errors, by longjmp. The frames that it skips have nothing to release or unregister. */
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "lisp.h"

static jmp_buf *catcher;
static const char *error_message;
static value error_culprit;
static uintptr_t stack_floor;

void fail(const char *message, value culprit)
{
    if (!catcher) {
        fprintf(stderr, "lisp: %s\n", message);
        exit(1);
    }
    error_message = message;
    error_culprit = culprit;
    longjmp(*catcher, 1);
}

bool attempt(value (*body)(value), value argument, value *result)
{
    jmp_buf here, *outer = catcher;
    if (setjmp(here)) {
        catcher = outer;
        *result = cons(make_string(error_message, strlen(error_message)), error_culprit);
        error_culprit = NIL;
        return false;
    }
    catcher = &here;
    *result = body(argument);
    catcher = outer;
    return true;
}

void check_depth(void)
{
    if ((uintptr_t)__builtin_frame_address(0) < stack_floor)
        fail("nested too deeply", NIL);
}

/* With this handler, no allocation gives NULL. */
static void *out_of_memory(size_t size)
{
    (void)size;
    fail("out of memory", NIL);
}

void errors_init(void)
{
    struct rlimit stack;
    size_t bytes = 8 << 20;
    if (getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur < bytes)
        bytes = stack.rlim_cur;
    stack_floor = (uintptr_t)__builtin_frame_address(0) - bytes / 2;
    wn_set_out_of_memory_handler(out_of_memory);
}
