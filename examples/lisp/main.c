/* usage: lisp [FILE...]
 *
 * Runs the files, or else prints the value of each expression on standard input. */
#include <err.h>

#include "lisp.h"

static char prelude[] =
    "(define else #t)"
    "(define = eq?)"
    "(define (> a b) (< b a))"
    "(define (not x) (eq? x #f))"
    "(define (null? x) (eq? x '()))"
    "(define (list . items) items)"
    "(define (remainder a b) (- a (* b (quotient a b))))"
    "(define (fold f sum items)"
    "  (if (null? items) sum (fold f (f (car items) sum) (cdr items))))"
    "(define (length items) (fold (lambda (item count) (+ count 1)) 0 items))"
    "(define (reverse items) (fold cons '() items))"
    "(define (map f items) (reverse (fold (lambda (item done) (cons (f item) done)) '() items)))"
    "(define (times count f)"
    "  (let loop ((i 0)) (cond ((< i count) (f i) (loop (+ i 1))))))"
    "(define (equal? a b)"
    "  (if (and (pair? a) (pair? b))"
    "      (and (equal? (car a) (car b)) (equal? (cdr a) (cdr b)))"
    "      (eqv? a b)))";

static FILE *source;

/* Gives FALSE at the end of the source. */
static value run_next(value echo)
{
    value expression = read_value(source);
    if (expression == END_OF_INPUT)
        return FALSE;
    value outcome = eval(expression, NIL);
    if (echo == TRUE) {
        print_value(stdout, outcome, true);
        putchar('\n');
    }
    return TRUE;
}

static void report(const char *name, value error)
{
    fflush(stdout);
    fprintf(stderr, "lisp: %s: ", name);
    print_value(stderr, car(error), false);
    if (cdr(error) != NIL) {
        fputs(": ", stderr);
        print_value(stderr, cdr(error), true);
    }
    putc('\n', stderr);
}

/* A file stops at its first error; standard input goes on. False if there was any. */
static bool run(FILE *input, const char *name)
{
    if (!input)
        err(1, "%s", name);
    source = input;
    bool clean = true;
    for (value outcome = TRUE; outcome != FALSE && (clean || input == stdin);)
        if (!attempt(run_next, boolean(input == stdin), &outcome)) {
            report(name, outcome);
            clean = false;
        }
    if (ferror(input))
        err(1, "%s", name);
    fclose(input);
    return clean;
}

int main(int argc, char **argv)
{
    errors_init();
    objects_init();
    eval_init();
    builtins_init();

    bool clean = run(fmemopen(prelude, sizeof prelude - 1, "r"), "prelude");
    for (int i = 1; clean && i < argc; i++)
        clean = run(fopen(argv[i], "r"), argv[i]);
    if (clean && argc == 1)
        clean = run(stdin, "standard input");
    return clean ? 0 : 1;
}
