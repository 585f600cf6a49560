#include "cli/output/matches.h"
#include "cli/output/sort_key.h"
#include "sdk/fetch_label.h"

typedef enum column_kind {
    COLUMN_VALUE,
    COLUMN_VARIABLE,
    COLUMN_FLAG,
    COLUMN_LINKS,
    COLUMN_ALL,
} column_kind;

// One fetch, other than Entity.
typedef struct match_column {
    column_kind kind;
    size_t position; // among the query's fetches
    const qn_fetch *fetch;
    const qn_component_info *info;
    const struct match_columns *all;
    qn_fetch_label label;
} match_column;

typedef struct match_columns {
    match_column columns[QN_MAX_FETCHES];
    size_t count;
} match_columns;

static bool reads_own_entity(const qn_fetch *fetch) {
    return fetch->kind == QN_FETCH_VALUE && !fetch->resource && fetch->relation_name == NULL &&
           fetch->variable == NULL;
}

static void describe(const qn_world *world, const qn_fetch *fetch, match_column *made) {
    made->label = qn_label_fetch(fetch);
    if (fetch->kind == QN_FETCH_ALL) {
        made->kind = COLUMN_ALL;
        return;
    }
    if (fetch->kind == QN_FETCH_ENTITY) {
        made->kind = COLUMN_VARIABLE;
        return;
    }
    made->info = qn_component_get_info(world, fetch->component);
    if (fetch->kind == QN_FETCH_HAS) {
        made->kind = COLUMN_FLAG;
    } else if (reads_own_entity(fetch) && made->info != NULL && made->info->is.relation) {
        made->kind = COLUMN_LINKS;
    } else {
        made->kind = COLUMN_VALUE;
    }
}

static void lay_out(const qn_world *world, const qn_query *query, match_columns *all) {
    size_t count = 0;
    const qn_fetch *fetches = qn_query_fetches(query, &count);
    all->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (qn_fetch_has_column(&fetches[i])) {
            match_column *made = &all->columns[all->count++];
            *made = (match_column){.position = i, .fetch = &fetches[i], .all = all};
            describe(world, &fetches[i], made);
        }
    }
}

// Whether `*` leaves out the component, as an exception or because another column shows it.
static bool left_out_of_all(qn_component component, const void *context) {
    const match_column *star = context;
    for (size_t i = 0; i < star->fetch->count; i++) {
        if (star->fetch->items[i].component.id == component.id) {
            return true;
        }
    }
    for (size_t i = 0; i < star->all->count; i++) {
        const qn_fetch *other = star->all->columns[i].fetch;
        if (reads_own_entity(other) && other->component.id == component.id) {
            return true;
        }
    }
    return false;
}

static void print_member(value_printer *to, const match_column *column, const qn_iter *it,
                         size_t row) {
    if (column->kind == COLUMN_ALL) {
        print_components(to, it->entities[row], false, left_out_of_all, column);
        return;
    }
    const void *item = qn_iter_item(it, column->position, row);
    print_key(to, column->label.text, false);
    if (column->kind == COLUMN_FLAG) {
        qn_write_text(&to->out, item != NULL ? "true" : "false");
    } else if (item == NULL) {
        qn_write_text(&to->out, "null");
    } else if (column->kind == COLUMN_VARIABLE) {
        print_entity(to, *(const qn_entity *)item);
    } else if (column->kind == COLUMN_LINKS) {
        print_component(to, it->entities[row], column->info->component);
    } else {
        print_value(to, column->info->type, item);
    }
}

static qn_iter begin_rows(const matches *rows) {
    return rows->only == NULL ? qn_query_iter(rows->query) : (qn_iter){.status = QN_OK};
}

static bool next_rows(matches *rows, qn_iter *it) {
    if (rows->only == NULL) {
        return qn_next(it);
    }
    while (rows->count > 0) {
        rows->count--;
        const qn_entity entity = *rows->only++;
        for (size_t i = 0; i < rows->variable_count; i++) {
            qn_query_bind(rows->query, rows->variables[i], qn_scalar_entity(*rows->only++));
        }
        qn_iter_end(it);
        if (qn_query_match(rows->query, entity, it) == QN_MATCH_YES) {
            return true;
        }
    }
    return false;
}

static void add_object(value_printer *to, const match_columns *all, const qn_iter *it, size_t row) {
    qn_write_text(&to->out, "{");
    print_key(to, "entity", true);
    print_entity(to, it->entities[row]);
    for (size_t i = 0; i < all->count; i++) {
        print_member(to, &all->columns[i], it, row);
    }
    qn_write_text(&to->out, "}");
}

// How many cells the column's fields take. With none, the column is one cell.
static size_t field_count(const match_column *column) {
    return column->kind == COLUMN_VALUE && column->info != NULL ? column->info->type->count : 0;
}

static void add_headings(sheet *page, const match_columns *all) {
    sheet_add_heading(page, "entity");
    for (size_t i = 0; i < all->count; i++) {
        const match_column *column = &all->columns[i];
        if (field_count(column) == 0) {
            sheet_add_heading(page, column->label.text);
        }
        for (size_t field = 0; field < field_count(column); field++) {
            char heading[sizeof column->label.text + 1 + QN_MAX_NAME];
            (void)snprintf(heading, sizeof heading, "%s.%s", column->label.text,
                           column->info->type->fields[field].name);
            sheet_add_heading(page, heading);
        }
    }
    sheet_end_headings(page);
}

// For a column without fields. Returns false if the row has nothing to show there.
static bool print_whole(value_printer *to, const match_column *column, const qn_iter *it,
                        size_t row) {
    if (column->kind == COLUMN_ALL) {
        return !print_components(to, it->entities[row], true, left_out_of_all, column);
    }
    const bool present = qn_iter_item(it, column->position, row) != NULL;
    if (column->kind == COLUMN_FLAG) {
        qn_write_text(&to->out, present ? "true" : "false");
        return true;
    }
    if (present && column->kind == COLUMN_LINKS) {
        print_component(to, it->entities[row], column->info->component);
    } else if (present) {
        qn_write_text(&to->out, "yes");
    }
    return present;
}

static void add_cells(sheet *page, const match_column *column, const qn_iter *it, size_t row) {
    if (column->kind == COLUMN_VARIABLE) {
        sheet_add_value(page, qn_type_primitive(QN_KIND_ENTITY),
                        qn_iter_item(it, column->position, row));
        return;
    }
    if (field_count(column) > 0) {
        const char *item = qn_iter_item(it, column->position, row);
        for (size_t i = 0; i < field_count(column); i++) {
            const qn_field *field = &column->info->type->fields[i];
            sheet_add_value(page, field->type, item != NULL ? item + field->offset : NULL);
        }
        return;
    }
    const size_t start = page->to.out.length;
    if (print_whole(&page->to, column, it, row)) {
        sheet_add_printed(page, start);
    } else {
        sheet_add_absent(page);
    }
}

static void add_match(sheet *page, const match_columns *all, const qn_iter *it, size_t row) {
    if (page->options.format == SHEET_JSON) {
        add_object(&page->to, all, it, row);
        return;
    }
    sheet_add_value(page, qn_type_primitive(QN_KIND_ENTITY), &it->entities[row]);
    for (size_t i = 0; i < all->count; i++) {
        add_cells(page, &all->columns[i], it, row);
    }
}

void matches_print(const qn_world *world, matches rows, sheet_options options, FILE *stream) {
    sort_key key = {0};
    if (options.sort != NULL && !sort_key_find(world, rows.query, options.sort, &key)) {
        return;
    }
    match_columns all;
    lay_out(world, rows.query, &all);
    sheet page = sheet_open(world, options, stream);
    if (options.format != SHEET_JSON) {
        add_headings(&page, &all);
    }
    // It runs to the end whatever the limit, which consumes the query's changes.
    qn_iter it = begin_rows(&rows);
    while (next_rows(&rows, &it)) {
        for (size_t row = 0; row < it.count && sheet_wants_row(&page); row++) {
            add_match(&page, &all, &it, row);
            const qn_scalar none = {.kind = QN_SCALAR_NULL};
            sheet_end_row(&page,
                          options.sort != NULL ? sort_key_read(world, &key, &it, row) : none);
        }
    }
    sheet_close(&page, it.status != QN_OK);
}
