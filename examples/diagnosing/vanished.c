/* A bug: the only pointers to the sessions are in malloc's memory, which is not scanned.
 * With the argument "fixed", the table comes from wn_alloc, and they stay. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <winnow/winnow.h>

enum { SESSIONS = 20 };

struct session {
    long id;
    const char *user;
};
WN_DEFINE_TYPE(session_type, struct session, 0, user);

char *status;

int main(int argc, char **argv)
{
    bool fixed = argc > 1 && strcmp(argv[1], "fixed") == 0;
    status = wn_alloc_raw(64);
    size_t bytes = SESSIONS * sizeof(struct session *);
    struct session **table = fixed ? wn_alloc(bytes) : malloc(bytes);
    for (long id = 0; id < SESSIONS; id++) {
        table[id] = wn_new(&session_type);
        table[id]->id = id;
    }
    for (int request = 0; request < 100; request++)
        snprintf(status = wn_alloc_raw(64), 64, "serving request %d", request);

    for (long id = 0; id < SESSIONS; id++) {
        if (table[id]->id != id) {
            fprintf(stderr, "session %ld is corrupt\n", id);
            wn_why_dead(table[id]);
            exit(1);
        }
    }
    puts("all sessions are sound");
    exit(0);
}
