// Aligning cells in columns.
#ifndef QUOIN_CLI_OUTPUT_TABLE_H
#define QUOIN_CLI_OUTPUT_TABLE_H

#include "cli/support/text.h"

// Ends the cell whose printable text was last added to `cells`.
void table_end_cell(text_buffer *cells);

// Prints the cells, row by row.
void table_print(const text_buffer *cells, size_t column_count, FILE *stream);

#endif
