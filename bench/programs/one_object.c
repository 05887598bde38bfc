/* Allocates one object and exits: all of its cost is starting and stopping. */
#include "memory.h"

int main(void)
{
    memory_init();
    Pointers *volatile object = NEW_POINTERS(1);
    return object->at[0] != NULL;
}
