/* The options that stand for the collector's environment variables. */
#ifndef WINNOW_CLI_SETTINGS_H
#define WINNOW_CLI_SETTINGS_H

#include "support.h"

#include <argp.h>

typedef ARRAY(char *) settings;

/* A child parser, whose input is a `settings`. It adds "NAME=value" for each option. */
extern const struct argp settings_parser;

#endif
