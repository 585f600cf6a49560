// Text for a terminal: making any bytes safe to show, measuring them and writing them out.
//
// As in memory.h, running out of memory ends the command.
#ifndef QUOIN_CLI_SUPPORT_TEXT_H
#define QUOIN_CLI_SUPPORT_TEXT_H

#include "cli/support/memory.h"
#include "sdk/text.h"

#include <stdbool.h>
#include <stdio.h>

// An empty writer that grows as needed. It belongs to the calling thread; see qn_writer_free.
qn_writer text_writer(void);

// Escapes control characters and those that reorder a line, and replaces what is not UTF-8.
void text_write_printable(qn_writer *out, const char *string);
// The same, but it keeps line breaks, and ends in one.
void text_write_lines(qn_writer *out, const char *string);

#define TEXT_SPACES " \t\r\n"

// Cuts the spaces off the end, and returns where the text begins without those before it.
char *text_trim(char *words);

// Makes the C library's characters those of UTF-8, whatever the user's locale, if it can.
void text_use_unicode(void);

// The columns that printable text takes in a terminal.
size_t text_width(const char *string);

// Writes the text out and empties it.
bool text_flush(qn_writer *out, FILE *stream);

// Prints a message, which may quote the user's text, on standard error.
void text_print_message(const char *prefix, const char *message);

#endif
