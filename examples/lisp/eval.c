/* The evaluator. An expression in tail position goes round its loop, and takes no stack. */
#include "lisp.h"

/* What is left of a form: its value, or an expression in tail position. */
struct step {
    value expression, environment;
    bool done;
};

static struct step result(value any)
{
    return (struct step){any, NIL, true};
}

static struct step tail(value expression, value environment)
{
    return (struct step){expression, environment, false};
}

static value complete(struct step step)
{
    return step.done ? step.expression : eval(step.expression, step.environment);
}

static enum form form_of(value expression)
{
    if (kind_of(expression) != PAIR || kind_of(car(expression)) != SYMBOL)
        return CALL;
    return ((struct symbol *)address_of(car(expression)))->form;
}

static value bind(value name, value any, value environment)
{
    ((struct symbol *)as(SYMBOL, name))->is_local = true;
    return cons(cons(name, any), environment);
}

/* Where a variable's value is kept: inside a binding, or inside the symbol. */
static value *place_of(value name, value environment)
{
    struct symbol *symbol = as(SYMBOL, name);
    for (; symbol->is_local && environment != NIL; environment = cdr(environment))
        if (car(car(environment)) == name)
            return &((struct pair *)address_of(car(environment)))->cdr;
    return &symbol->global;
}

static value *bound_place_of(value name, value environment)
{
    value *place = place_of(name, environment);
    if (*place == UNBOUND)
        fail("unbound variable", name);
    return place;
}

static struct step sequence(value body, value environment)
{
    if (body == NIL)
        return result(NIL);
    for (; cdr(body) != NIL; body = cdr(body))
        eval(car(body), environment);
    return tail(car(body), environment);
}

/* The name in (define name value) or (define (name parameter...) body...). */
static value defined_name(value operands)
{
    return kind_of(car(operands)) == PAIR ? car(car(operands)) : car(operands);
}

/* A body's definitions are local to it, and see each other. */
static struct step enter_body(value body, value environment)
{
    for (value rest = body; rest != NIL; rest = cdr(rest))
        if (form_of(car(rest)) == DEFINE)
            environment = bind(defined_name(cdr(car(rest))), UNBOUND, environment);
    return sequence(body, environment);
}

static struct step call_builtin(const struct primitive *primitive, value arguments)
{
    size_t count = 0;
    for (value rest = arguments; rest != NIL; rest = cdr(rest))
        count++;
    if (count < primitive->least || count > primitive->most)
        fail("wrong number of arguments", cons(intern(primitive->name), arguments));
    return result(primitive->call(arguments));
}

static struct step call(value function, value arguments)
{
    if (kind_of(function) == BUILTIN)
        return call_builtin(((struct builtin *)address_of(function))->primitive, arguments);

    const struct closure *closure = as(CLOSURE, function);
    value names = closure->parameters, rest = arguments, environment = closure->environment;
    for (; kind_of(names) == PAIR && rest != NIL; names = cdr(names), rest = cdr(rest))
        environment = bind(car(names), car(rest), environment);
    if (kind_of(names) == SYMBOL)
        environment = bind(names, rest, environment);
    else if (names != NIL || rest != NIL)
        fail("wrong number of arguments", arguments);
    return enter_body(closure->body, environment);
}

static struct step eval_call(value expression, value environment)
{
    value function = eval(car(expression), environment);
    struct list arguments = EMPTY_LIST;
    for (value rest = cdr(expression); rest != NIL; rest = cdr(rest))
        append(&arguments, eval(car(rest), environment));
    return call(function, arguments.head);
}

static struct step eval_cond(value clauses, value environment)
{
    for (; clauses != NIL; clauses = cdr(clauses))
        if (eval(car(car(clauses)), environment) != FALSE)
            return sequence(cdr(car(clauses)), environment);
    return result(NIL);
}

static struct step eval_logic(value operands, value environment, bool is_and)
{
    if (operands == NIL)
        return result(boolean(is_and));
    for (; cdr(operands) != NIL; operands = cdr(operands)) {
        value any = eval(car(operands), environment);
        if ((any == FALSE) == is_and)
            return result(any);
    }
    return tail(car(operands), environment);
}

static struct step eval_define(value operands, value environment)
{
    value target = car(operands), name = defined_name(operands);
    WN_STORE(*place_of(name, environment),
             target == name ? eval(car(cdr(operands)), environment)
                            : make_closure(cdr(target), cdr(operands), environment));
    return result(name);
}

/* (let ((name value)...) body...), or a loop: (let name ((name value)...) body...). */
static struct step eval_let(value operands, value environment)
{
    bool is_loop = kind_of(car(operands)) == SYMBOL;
    value inner = is_loop ? bind(car(operands), UNBOUND, environment) : environment;
    if (is_loop)
        operands = cdr(operands);

    struct list names = EMPTY_LIST, arguments = EMPTY_LIST;
    for (value rest = car(operands); rest != NIL; rest = cdr(rest)) {
        append(&names, car(car(rest)));
        append(&arguments, eval(car(cdr(car(rest))), environment));
    }
    value function = make_closure(names.head, cdr(operands), inner);
    if (is_loop)
        set_cdr(car(inner), function);
    return call(function, arguments.head);
}

static struct step eval_form(value expression, value environment)
{
    value operands = cdr(expression);
    switch (form_of(expression)) {
    case QUOTE:
        return result(car(operands));
    case IF:
        if (eval(car(operands), environment) != FALSE)
            return tail(car(cdr(operands)), environment);
        return sequence(cdr(cdr(operands)), environment);
    case COND:
        return eval_cond(operands, environment);
    case AND:
        return eval_logic(operands, environment, true);
    case OR:
        return eval_logic(operands, environment, false);
    case BEGIN:
        return sequence(operands, environment);
    case DEFINE:
        return eval_define(operands, environment);
    case SET:
        WN_STORE(*bound_place_of(car(operands), environment),
                 eval(car(cdr(operands)), environment));
        return result(NIL);
    case LAMBDA:
        return result(make_closure(car(operands), cdr(operands), environment));
    case LET:
        return eval_let(operands, environment);
    default:
        return eval_call(expression, environment);
    }
}

value eval(value expression, value environment)
{
    check_depth();
    while (kind_of(expression) == PAIR) {
        struct step step = eval_form(expression, environment);
        if (step.done)
            return step.expression;
        expression = step.expression;
        environment = step.environment;
    }
    return kind_of(expression) == SYMBOL ? *bound_place_of(expression, environment) : expression;
}

value apply(value function, value arguments)
{
    return complete(call(function, arguments));
}

void eval_init(void)
{
    static const char *const names[FORM_COUNT] = {
        [QUOTE] = "quote", [IF] = "if",    [COND] = "cond",     [AND] = "and", [OR] = "or",
        [BEGIN] = "begin", [SET] = "set!", [DEFINE] = "define", [LET] = "let", [LAMBDA] = "lambda",
    };
    for (enum form form = QUOTE; form < FORM_COUNT; form++)
        ((struct symbol *)address_of(intern(names[form])))->form = form;
}
