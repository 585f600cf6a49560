#include "cli/output/sheet.h"
#include "cli/output/csv.h"
#include "cli/output/table.h"
#include "sdk/core.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

sheet sheet_open(const qn_world *world, sheet_options options, FILE *stream) {
    return (sheet){
        .to = {.world = world, .json = options.format == SHEET_JSON, .out = text_writer()},
        .options = options,
        .stream = stream,
        .spare = text_writer()};
}

bool sheet_wants_row(const sheet *page) {
    if (page->options.sort != NULL) {
        return true;
    }
    // After an error nobody is reading, as with `| head`.
    return !ferror(page->stream) &&
           (!page->options.limited || page->row_count < page->options.limit);
}

static void end_cell(sheet *page) {
    assert(page->options.format != SHEET_JSON);
    if (page->options.format == SHEET_CSV) {
        qn_write_text(&page->to.out, ",");
    } else {
        table_end_cell(&page->to.out);
    }
    page->cell_count++;
}

static void add_text(sheet *page, const char *text) {
    if (page->options.format == SHEET_CSV) {
        csv_write_text(&page->to.out, text);
    } else {
        text_write_printable(&page->to.out, text);
    }
    end_cell(page);
}

void sheet_add_heading(sheet *page, const char *label) {
    add_text(page, label);
}

void sheet_add_absent(sheet *page) {
    qn_write_text(&page->to.out, page->options.format == SHEET_CSV ? "" : "-");
    end_cell(page);
}

void sheet_add_printed(sheet *page, size_t start) {
    qn_writer *out = &page->to.out;
    if (page->options.format != SHEET_CSV) {
        end_cell(page);
        return;
    }
    page->spare.length = 0;
    qn_write_bytes(&page->spare, out->buffer + start, out->length - start);
    out->length = start;
    add_text(page, page->spare.buffer);
}

// It lasts until the next use of `spare`.
static const char *path_of(sheet *page, qn_entity entity) {
    page->spare.length = 0;
    QN_WRITE_PRINTED(&page->spare, qn_path, page->to.world, entity);
    return page->spare.buffer;
}

void sheet_add_value(sheet *page, const qn_type *type, const void *value) {
    if (value == NULL) {
        sheet_add_absent(page);
        return;
    }
    const size_t start = page->to.out.length;
    const bool has_parts =
        type->kind == QN_KIND_STRUCT || type->kind == QN_KIND_ARRAY || type->kind == QN_KIND_LIST;
    if (page->options.format != SHEET_CSV || has_parts) {
        print_value(&page->to, type, value);
        sheet_add_printed(page, start);
        return;
    }
    const qn_scalar scalar = qn_scalar_read(type, value);
    if (scalar.kind == QN_SCALAR_NULL) {
        sheet_add_absent(page);
    } else if (scalar.kind == QN_SCALAR_STRING) {
        add_text(page, scalar.as.string);
    } else if (scalar.kind == QN_SCALAR_ENTITY) {
        add_text(page, path_of(page, scalar.as.entity));
    } else {
        // A number is no text, so its minus sign needs no guard.
        print_value(&page->to, type, value);
        end_cell(page);
    }
}

static void end_line(sheet *page) {
    qn_writer *out = &page->to.out;
    assert(page->cell_count == page->column_count);
    if (page->options.format == SHEET_JSON) {
        qn_write_text(out, "\n");
    } else if (page->options.format == SHEET_CSV) {
        // The last cell's comma goes. Readers skip an empty line, so a lone empty cell has quotes.
        out->length--;
        qn_write_text(out, out->length == page->row_start ? "\"\"\r\n" : "\r\n");
    }
    page->cell_count = 0;
}

void sheet_end_headings(sheet *page) {
    page->column_count = page->cell_count;
    end_line(page);
    page->headings_end = page->to.out.length;
    page->row_start = page->to.out.length;
}

static qn_scalar keep_key(sheet *page, qn_scalar key) {
    if (key.kind == QN_SCALAR_ENTITY) {
        key = qn_scalar_string(path_of(page, key.as.entity));
    }
    if (key.kind == QN_SCALAR_STRING) {
        key.as.string =
            qn_arena_string(command_heap(), &page->keys, key.as.string, strlen(key.as.string));
        if (key.as.string == NULL) {
            exit_out_of_memory();
        }
    }
    return key;
}

void sheet_end_row(sheet *page, qn_scalar key) {
    qn_writer *out = &page->to.out;
    end_line(page);
    page->row_count++;
    if (page->options.sort != NULL) {
        sheet_row row = {page->row_start, out->length, keep_key(page, key)};
        push_or_exit(&page->held, row);
    } else if (page->options.format != SHEET_TABLE) {
        // Only a table has to see all of its rows first, for their widths.
        (void)text_flush(out, page->stream);
    }
    page->row_start = out->length;
}

static int key_lateness(qn_scalar key) {
    if (key.kind == QN_SCALAR_NULL) {
        return 2;
    }
    return key.kind == QN_SCALAR_REAL && isnan(key.as.real);
}

#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))

// The keys are of one column, so their kinds differ only where a u64 is too large for an i64.
static int compare_keys(qn_scalar a, qn_scalar b) {
    if (a.kind != b.kind) {
        return a.kind == QN_SCALAR_UINT ? 1 : -1;
    }
    switch (a.kind) {
    case QN_SCALAR_BOOL:
        return ORDER_OF(a.as.boolean, b.as.boolean);
    case QN_SCALAR_INT:
        return ORDER_OF(a.as.integer, b.as.integer);
    case QN_SCALAR_REAL:
        return ORDER_OF(a.as.real, b.as.real);
    case QN_SCALAR_STRING:
        return strcmp(a.as.string, b.as.string);
    default:
        return ORDER_OF(a.as.natural, b.as.natural);
    }
}

static int compare_rows(const void *first, const void *second, void *context) {
    const sheet *page = context;
    const qn_scalar a = ((const sheet_row *)first)->key;
    const qn_scalar b = ((const sheet_row *)second)->key;
    if (key_lateness(a) != 0 || key_lateness(b) != 0) {
        return key_lateness(a) - key_lateness(b);
    }
    return page->options.descending ? compare_keys(b, a) : compare_keys(a, b);
}

// Leaves the printer with the headings, and the first of the rows in their order.
static void sort_rows(sheet *page) {
    size_t count = page->held.count;
    qn_sorter sorter = {sizeof(sheet_row), compare_rows, page,
                        resize_or_exit(NULL, count, sizeof(sheet_row))};
    qn_sort(&sorter, page->held.items, count);
    free(sorter.scratch);
    if (page->options.limited) {
        count = QN_MIN(count, page->options.limit);
    }
    const char *text = page->to.out.buffer;
    qn_writer sorted = text_writer();
    qn_write_bytes(&sorted, text, page->headings_end);
    for (size_t i = 0; i < count; i++) {
        const sheet_row *row = &page->held.items[i];
        qn_write_bytes(&sorted, text + row->start, row->end - row->start);
    }
    qn_writer_free(&page->to.out);
    page->to.out = sorted;
}

static void print_the_rest(sheet *page) {
    if (page->held.count > 0) {
        sort_rows(page);
    }
    if (page->options.format == SHEET_TABLE) {
        table_print(&page->to.out, page->column_count, page->stream);
    } else {
        (void)text_flush(&page->to.out, page->stream);
    }
}

void sheet_close(sheet *page, bool failed) {
    if (!failed) {
        print_the_rest(page);
    }
    value_printer_free(&page->to);
    free(page->held.items);
    qn_arena_free(command_heap(), &page->keys);
    qn_writer_free(&page->spare);
}
