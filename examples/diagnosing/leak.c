/* A server with a leak: each request subscribes to an event, and never unsubscribes.
 * It reads numbers, serves that many requests for each, and prints the total so far. */
#include <stdio.h>
#include <stdlib.h>
#include <winnow/winnow.h>

enum { BODY_BYTES = 400, RECENT = 50 };

struct request {
    char *body;
    long number;
};
WN_DEFINE_TYPE(request_type, struct request, 0, body);

struct listener {
    struct listener *next;
    struct request *request;
};
WN_DEFINE_TYPE(listener_type, struct listener, 0, next, request);

struct server {
    struct request *recent[RECENT];
    struct listener *on_shutdown;
};
WN_DEFINE_TYPE(server_type, struct server, 0, recent, on_shutdown);

struct server *server;

static void serve(long number)
{
    struct request *request = wn_new(&request_type);
    request->number = number;
    WN_STORE(request->body, wn_alloc_raw(BODY_BYTES));
    snprintf(request->body, BODY_BYTES, "GET /page/%ld", number);
    WN_STORE(server->recent[number % RECENT], request);

    struct listener *listener = wn_new(&listener_type);
    WN_STORE(listener->request, request);
    WN_STORE(listener->next, server->on_shutdown);
    WN_STORE(server->on_shutdown, listener);
}

int main(void)
{
    server = wn_new(&server_type);
    long served = 0;
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        for (long left = strtol(line, NULL, 10); left > 0; left--)
            serve(served++);
        printf("served %ld\n", served);
        fflush(stdout);
    }
    return 0;
}
