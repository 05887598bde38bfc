/* The HTML report. */
#ifndef WINNOW_CLI_REPORT_H
#define WINNOW_CLI_REPORT_H

#include <stdbool.h>

/* Writes the page, or just its data as JSON. `snapshot` may be NULL, and a NULL `output` is
 * standard output. False, after a message, on failure. */
bool report_write(const char *trace, const char *snapshot, const char *output, bool data_only);

#endif
