/* The summary that `winnow run` gives of a program. */
#ifndef WINNOW_CLI_SUMMARY_H
#define WINNOW_CLI_SUMMARY_H

#include "launch.h"
#include "records.h"

void summary_print(FILE *stream, const processes *list, const struct outcome *outcome);
void summary_write_json(FILE *stream, const processes *list, const struct outcome *outcome);

/* Why a program may not have loaded Winnow. */
#define NOT_LOADED_CAUSES                                                                          \
    "It may not use libgc.so.1 or libwinnow, may link libgc statically or find it by an\n"         \
    "RPATH, or may be set-user-ID or clear its environment."

#endif
