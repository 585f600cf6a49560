#include "cli/output/matches.h"
#include "cli/output/print.h"
#include "cli/output/table.h"

enum {
    MAX_LABEL = 2 * QN_MAX_NAME + 16
};

typedef enum column_kind {
    COLUMN_VALUE,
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
    char label[MAX_LABEL];
} match_column;

typedef struct match_columns {
    match_column columns[QN_MAX_FETCHES];
    size_t count;
} match_columns;

static bool reads_own_entity(const qn_fetch *fetch) {
    return fetch->kind == QN_FETCH_VALUE && !fetch->resource && fetch->relation_name == NULL;
}

// The label is the fetch as a query spells it, so that no two columns share one.
static void describe(const qn_world *world, const qn_fetch *fetch, match_column *made) {
    if (fetch->kind == QN_FETCH_ALL) {
        made->kind = COLUMN_ALL;
        (void)snprintf(made->label, MAX_LABEL, "*");
        return;
    }
    made->info = qn_component_get_info(world, fetch->component);
    if (fetch->kind == QN_FETCH_HAS) {
        made->kind = COLUMN_FLAG;
        (void)snprintf(made->label, MAX_LABEL, "has(%s)", fetch->name);
    } else if (fetch->relation_name != NULL) {
        (void)snprintf(made->label, MAX_LABEL, "%s%s:%s", fetch->relation_name,
                       fetch->ancestor ? "+" : "", fetch->name);
    } else {
        made->kind = made->info != NULL && made->info->is.relation ? COLUMN_LINKS : COLUMN_VALUE;
        (void)snprintf(made->label, MAX_LABEL, "%s%s", fetch->resource ? "res " : "", fetch->name);
    }
}

static void lay_out(const qn_world *world, const qn_query *query, match_columns *all) {
    size_t count = 0;
    const qn_fetch *fetches = qn_query_fetches(query, &count);
    all->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (fetches[i].kind != QN_FETCH_ENTITY) {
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
    print_key(to, column->label, false);
    if (column->kind == COLUMN_FLAG) {
        qn_write_text(&to->out, item != NULL ? "true" : "false");
    } else if (item == NULL) {
        qn_write_text(&to->out, "null");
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
        if (qn_query_match(rows->query, *rows->only++, it) == QN_MATCH_YES) {
            return true;
        }
    }
    return false;
}

void matches_print_json(const qn_world *world, matches rows, FILE *stream) {
    match_columns all;
    lay_out(world, rows.query, &all);
    value_printer to = {.world = world, .json = true, .out = text_writer()};
    qn_iter it = begin_rows(&rows);
    while (next_rows(&rows, &it)) {
        for (size_t row = 0; row < it.count; row++) {
            qn_write_text(&to.out, "{");
            print_key(&to, "entity", true);
            print_entity(&to, it.entities[row]);
            for (size_t i = 0; i < all.count; i++) {
                print_member(&to, &all.columns[i], &it, row);
            }
            qn_write_text(&to.out, "}\n");
            (void)text_flush(&to.out, stream);
        }
        if (ferror(stream)) {
            // Nobody is reading, as after `| head`.
            break;
        }
    }
    value_printer_free(&to);
}

// How many cells the column's fields take. With none, the column is one cell.
static size_t field_count(const match_column *column) {
    return column->kind == COLUMN_VALUE && column->info != NULL ? column->info->type->count : 0;
}

static size_t add_headings(qn_writer *cells, const match_columns *all) {
    size_t count = 1;
    qn_write_text(cells, "entity");
    table_end_cell(cells);
    for (size_t i = 0; i < all->count; i++) {
        const match_column *column = &all->columns[i];
        for (size_t field = 0; field == 0 || field < field_count(column); field++) {
            text_write_printable(cells, column->label);
            if (field_count(column) > 0) {
                qn_write_text(cells, ".");
                text_write_printable(cells, column->info->type->fields[field].name);
            }
            table_end_cell(cells);
            count++;
        }
    }
    return count;
}

static void add_cells(value_printer *to, const match_column *column, const qn_iter *it,
                      size_t row) {
    const char *item = qn_iter_item(it, column->position, row);
    for (size_t index = 0; index == 0 || index < field_count(column); index++) {
        if (column->kind == COLUMN_ALL) {
            bool none = print_components(to, it->entities[row], true, left_out_of_all, column);
            qn_write_text(&to->out, none ? "-" : "");
        } else if (column->kind == COLUMN_FLAG) {
            qn_write_text(&to->out, item != NULL ? "true" : "false");
        } else if (item == NULL) {
            qn_write_text(&to->out, "-");
        } else if (column->kind == COLUMN_LINKS) {
            print_component(to, it->entities[row], column->info->component);
        } else if (field_count(column) == 0) {
            qn_write_text(&to->out, "yes");
        } else {
            const qn_field *field = &column->info->type->fields[index];
            print_value(to, field->type, item + field->offset);
        }
        table_end_cell(&to->out);
    }
}

void matches_print_table(const qn_world *world, matches rows, FILE *stream) {
    match_columns all;
    lay_out(world, rows.query, &all);
    value_printer to = {.world = world, .out = text_writer()};
    size_t column_count = add_headings(&to.out, &all);
    qn_iter it = begin_rows(&rows);
    while (next_rows(&rows, &it)) {
        for (size_t row = 0; row < it.count; row++) {
            print_entity(&to, it.entities[row]);
            table_end_cell(&to.out);
            for (size_t i = 0; i < all.count; i++) {
                add_cells(&to, &all.columns[i], &it, row);
            }
        }
    }
    if (it.status == QN_OK) {
        table_print(&to.out, column_count, stream);
    }
    value_printer_free(&to);
}
