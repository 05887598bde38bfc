/* Taking a cycle through its stages one at a time, so that a test can act between them.
 *
 * The tests turn conservative roots off, so a pointer in a local variable stands for one that the
 * program is moving from a place that the marker has yet to scan. */
#ifndef TESTS_RACES_CYCLE_H
#define TESTS_RACES_CYCLE_H

#include "../api/support.h"

#include "api/embed.h"

/* Exact roots, and no collection or helper that a test did not ask for. */
void take_control(void);

/* A new object of generation 2 that nothing refers to. */
void *old_orphan(void *object);

void begin_cycle(void);

/* Marks all that is reachable, and cleans the cycle's cards. */
void mark_everything(void);

/* Ends marking, and clears no more than one span of weak references. */
void end_marking(void);

/* Ends the cycle, and sweeps. */
void finish_cycle(void);

bool is_marked(const void *object);

#endif
