// Aligning cells in columns.
#ifndef QUOIN_CLI_OUTPUT_TABLE_H
#define QUOIN_CLI_OUTPUT_TABLE_H

#include "cli/support/text.h"

// Ends the cell whose printable text was last added to `cells`.
void table_end_cell(qn_writer *cells);

// Prints the cells, row by row.
void table_print(const qn_writer *cells, size_t column_count, FILE *stream);

#endif
