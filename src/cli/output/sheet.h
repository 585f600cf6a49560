// Rows on their way out as a table, JSON or CSV: sorted if need be, and no more than a limit.
//
// The headings come first, as a row of their own, except in JSON. There a row has no cells: its
// object is written straight to the printer.
#ifndef QUOIN_CLI_OUTPUT_SHEET_H
#define QUOIN_CLI_OUTPUT_SHEET_H

#include "cli/output/print.h"

typedef enum sheet_format {
    SHEET_TABLE,
    SHEET_JSON,
    SHEET_CSV,
} sheet_format;

typedef struct sheet_options {
    sheet_format format;
    const char *sort; // a column, or null
    bool descending;
    bool limited;
    size_t limit;
} sheet_options;

// Its text is in the printer's.
typedef struct sheet_row {
    size_t start;
    size_t end;
    qn_scalar key;
} sheet_row;

typedef struct sheet {
    value_printer to;
    sheet_options options;
    FILE *stream;
    size_t column_count;
    size_t cell_count; // in the row that is being added
    size_t row_count;
    size_t row_start;
    size_t headings_end;
    QN_VECTOR(sheet_row) held; // until they can be sorted
    qn_arena keys;
    qn_writer spare;
} sheet;

sheet sheet_open(const qn_world *world, sheet_options options, FILE *stream);

// Prints what it has held back, unless `failed`.
void sheet_close(sheet *page, bool failed);

// Whether another row could be printed.
bool sheet_wants_row(const sheet *page);

void sheet_add_heading(sheet *page, const char *label);
void sheet_end_headings(sheet *page);

// Each adds a cell. A null `value` is absent.
void sheet_add_value(sheet *page, const qn_type *type, const void *value);
void sheet_add_absent(sheet *page);
// This one is what has been written to the printer since it had the length `start`.
void sheet_add_printed(sheet *page, size_t start);

// With `sort`, rows go by their keys, with NaN and then null last. An entity goes by its path.
void sheet_end_row(sheet *page, qn_scalar key);

#endif
