#include "cli/output/table.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    GAP = 2,
    // A longer cell is printed whole, but pushes only its own row to the right.
    WIDEST_COLUMN = 120,
};

void table_end_cell(qn_writer *cells) {
    qn_write_bytes(cells, "", 1);
}

static void measure(const qn_writer *cells, size_t column_count, size_t *widths) {
    memset(widths, 0, column_count * sizeof *widths);
    size_t column = 0;
    for (size_t at = 0; at < cells->length; at += strlen(cells->buffer + at) + 1) {
        size_t width = text_width(cells->buffer + at);
        if (width > widths[column] && width <= WIDEST_COLUMN) {
            widths[column] = width;
        }
        column = (column + 1) % column_count;
    }
}

void table_print(const qn_writer *cells, size_t column_count, FILE *stream) {
    size_t *widths = resize_or_exit(NULL, column_count, sizeof *widths);
    measure(cells, column_count, widths);
    size_t column = 0;
    for (size_t at = 0; at < cells->length; at += strlen(cells->buffer + at) + 1) {
        const char *cell = cells->buffer + at;
        if (column + 1 == column_count) {
            (void)fprintf(stream, "%s\n", cell);
        } else {
            size_t width = text_width(cell);
            size_t padding = GAP + (width < widths[column] ? widths[column] - width : 0);
            (void)fprintf(stream, "%s%*s", cell, (int)padding, "");
        }
        column = (column + 1) % column_count;
    }
    assert(column == 0); // every row is whole
    free(widths);
}
