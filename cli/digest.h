/* What the report shows of a trace. Its size does not grow with the length of the run. */
#ifndef WINNOW_CLI_DIGEST_H
#define WINNOW_CLI_DIGEST_H

#include "json_writer.h"
#include "trace.h"

/* Writes members of an object that is open. It reorders the trace's pauses. */
void digest_write(struct trace *trace, yajl_gen json);

#endif
