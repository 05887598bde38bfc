/* From text to values. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lisp.h"

/* A token's text grows in the heap, so an error has nothing to free. */
struct token {
    char *text;
    size_t length, capacity;
};

static void add_character(struct token *token, int character)
{
    if (token->length == token->capacity) {
        token->capacity = 2 * token->capacity + 32;
        token->text =
            token->text ? wn_realloc(token->text, token->capacity) : wn_alloc_raw(token->capacity);
    }
    token->text[token->length++] = (char)character;
}

/* The next character that is neither space nor in a comment. It is left unread. */
static int peek(FILE *input)
{
    for (bool in_comment = false;;) {
        int character = getc(input);
        in_comment = character == ';' || (in_comment && character != '\n');
        if (character == EOF || !(in_comment || isspace(character)))
            return ungetc(character, input);
    }
}

static value read_string(FILE *input)
{
    struct token token = {0};
    for (int character; (character = getc(input)) != '"';) {
        if (character == '\\' && (character = getc(input)) == 'n')
            character = '\n';
        if (character == EOF)
            fail("the input ends inside a string", NIL);
        add_character(&token, character);
    }
    return make_string(token.text, token.length);
}

static value read_atom(FILE *input, int character)
{
    struct token token = {0};
    do {
        add_character(&token, character);
        character = getc(input);
    } while (character != EOF && !isspace(character) && !strchr("()'\";", character));
    ungetc(character, input);
    add_character(&token, '\0');

    char *end;
    errno = 0;
    long long number = strtoll(token.text, &end, 10);
    if (end != token.text && !*end) {
        if (errno || as_integer(integer(number)) != number)
            fail("integer overflow", make_string(token.text, token.length - 1));
        return integer(number);
    }
    if (strcmp(token.text, "#t") == 0 || strcmp(token.text, "#f") == 0)
        return boolean(token.text[1] == 't');
    return intern(token.text);
}

static value read_required(FILE *input)
{
    value item = read_value(input);
    if (item == END_OF_INPUT)
        fail("the input ends inside an expression", NIL);
    return item;
}

static value read_list(FILE *input)
{
    struct list list = EMPTY_LIST;
    while (peek(input) != ')') {
        value item = read_required(input);
        if (kind_of(item) != SYMBOL || item != intern(".") || list.head == NIL) {
            append(&list, item);
            continue;
        }
        set_cdr(list.tail, read_required(input));
        if (peek(input) != ')')
            fail("more than one value follows a dot", NIL);
    }
    getc(input);
    return list.head;
}

value read_value(FILE *input)
{
    check_depth();
    peek(input);
    int character = getc(input);
    switch (character) {
    case EOF:
        return END_OF_INPUT;
    case '(':
        return read_list(input);
    case ')':
        fail("unexpected )", NIL);
    case '"':
        return read_string(input);
    case '\'':
        return cons(intern("quote"), cons(read_required(input), NIL));
    default:
        return read_atom(input, character);
    }
}
