/* Lets a program write <gc.h> for <gc/gc.h>. */
#include "gc/gc.h"
