#include "cli/output/summary.h"

static qn_kind kind_of_scalar(qn_scalar cell) {
    static const qn_kind kinds[] = {
        [QN_SCALAR_NULL] = QN_KIND_ENTITY,  [QN_SCALAR_BOOL] = QN_KIND_BOOL,
        [QN_SCALAR_INT] = QN_KIND_I64,      [QN_SCALAR_UINT] = QN_KIND_U64,
        [QN_SCALAR_REAL] = QN_KIND_F64,     [QN_SCALAR_STRING] = QN_KIND_STRING,
        [QN_SCALAR_ENTITY] = QN_KIND_ENTITY};
    return kinds[cell.kind];
}

static void add_cell(sheet *page, const qn_summary_column *column, qn_scalar cell) {
    const qn_type *type = qn_type_primitive(kind_of_scalar(cell));
    const void *value = cell.kind != QN_SCALAR_NULL ? &cell.as : NULL;
    // As a double, an f32 would show digits that it does not have.
    float single = 0;
    if (value != NULL && column->kind == QN_KIND_F32) {
        single = (float)cell.as.real;
        type = qn_type_primitive(QN_KIND_F32);
        value = &single;
    }
    if (!page->to.json) {
        sheet_add_value(page, type, value);
    } else if (value != NULL) {
        print_value(&page->to, type, value);
    } else {
        qn_write_text(&page->to.out, "null");
    }
}

static void add_group(sheet *page, const qn_summary *summary, size_t row) {
    const bool json = page->to.json;
    size_t count = 0;
    const qn_summary_column *columns = qn_summary_columns(summary, &count);
    qn_write_text(&page->to.out, json ? "{" : "");
    for (size_t i = 0; i < count; i++) {
        if (json) {
            print_key(&page->to, columns[i].label, i == 0);
        }
        add_cell(page, &columns[i], qn_summary_get(summary, row, i));
    }
    qn_write_text(&page->to.out, json ? "}" : "");
    sheet_end_row(page, (qn_scalar){.kind = QN_SCALAR_NULL});
}

void summary_print(const qn_world *world, qn_summary *summary, sheet_options options) {
    size_t rows = 0;
    if (qn_summary_run(summary, &rows) != QN_OK) {
        return;
    }
    options.sort = NULL;
    sheet page = sheet_open(world, options, stdout);
    if (options.format != SHEET_JSON) {
        size_t count = 0;
        const qn_summary_column *columns = qn_summary_columns(summary, &count);
        for (size_t i = 0; i < count; i++) {
            sheet_add_heading(&page, columns[i].label);
        }
        sheet_end_headings(&page);
    }
    for (size_t row = 0; row < rows && sheet_wants_row(&page); row++) {
        add_group(&page, summary, row);
    }
    sheet_close(&page, false);
}
