/* A buffered file of the library's. After its first error it writes nothing more. */
#ifndef WN_INSPECT_OUTPUT_H
#define WN_INSPECT_OUTPUT_H

#include "platform/files.h"

struct wn_output {
    struct wn_file file;
    int error;
    uint64_t written;
    size_t used;
    char buffer[120 * 1024];
};

/* Opens the file that `name` stands for, with WN_FILE_ flags. If another process is writing that
 * file, or with WN_FILE_NEW, the process id goes before the extension. NULL on failure, which is
 * reported, and written to `error`. */
struct wn_output *wn_output_open(const char *name, unsigned flags, int *error);

/* Writes what is buffered and frees the output. Returns its first error, or 0. */
int wn_output_close(struct wn_output *output);

/* Frees the output, and writes nothing. NULL is ignored. */
void wn_output_abandon(struct wn_output *output);

/* Reports an error, if it is the first. */
void wn_output_fail(struct wn_output *output, int error);

void wn_output_flush(struct wn_output *output);
void wn_output_bytes(struct wn_output *output, const void *bytes, size_t size);
void wn_output_text(struct wn_output *output, const char *text);

/* As wn_format, for at most 1 KiB. */
__attribute__((format(printf, 2, 3))) void wn_output_format(struct wn_output *output,
                                                            const char *format, ...);

/* One character, and then a number in decimal. */
void wn_output_number(struct wn_output *output, char before, uint64_t number);

/* A JSON string. Bytes that are not UTF-8 become U+FFFD. */
void wn_output_string(struct wn_output *output, const char *text);

#endif
