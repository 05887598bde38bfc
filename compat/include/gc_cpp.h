/* Lets a program write <gc_cpp.h> for <gc/gc_cpp.h>. */
#include "gc/gc_cpp.h"
