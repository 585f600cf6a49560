// The calls that run a query: for a table, and for a plot.
#include "inspect/part.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    DEFAULT_POINTS = 5000,
    MAX_POINTS = 100000,
};

static qn_query *keep_query(qn_call *call, qn_kept_query *kept, const char *text) {
    if (text == NULL || qn_call_failed(call)) {
        return NULL;
    }
    if (kept->query == NULL || strcmp(kept->text, text) != 0) {
        qn_kept_query_drop(call->world, kept);
        kept->text = qn_memory_resize(call->world, NULL, strlen(text) + 1);
        if (kept->text == NULL) {
            return NULL;
        }
        memcpy(kept->text, text, strlen(text) + 1);
        kept->query = qn_query_create(call->world, &(qn_query_desc){.text = text});
    }
    kept->used = time(NULL);
    return kept->query;
}

typedef struct table {
    qn_call *call;
    const qn_fetch *fetches;
    size_t fetch_count;
    qn_component *components;
    size_t component_capacity;
} table;

static void write_column(qn_reply *reply, const qn_fetch *fetch) {
    char label[2 * QN_MAX_NAME + 8] = "*";
    if (fetch->kind == QN_FETCH_HAS) {
        (void)snprintf(label, sizeof label, "has(%s)", fetch->name);
    } else if (fetch->kind == QN_FETCH_VALUE && fetch->relation.id != 0) {
        (void)snprintf(label, sizeof label, "%s%s:%s", fetch->relation_name,
                       fetch->ancestor ? "+" : "", fetch->name);
    } else if (fetch->kind == QN_FETCH_VALUE) {
        (void)snprintf(label, sizeof label, "%s%s", fetch->resource ? "res " : "", fetch->name);
    }
    qn_reply_open(reply, NULL, "{");
    qn_reply_text(reply, "label", label);
    qn_reply_text(reply, "component", fetch->kind == QN_FETCH_VALUE ? fetch->name : NULL);
    qn_reply_close(reply, "}");
}

static void write_everything(const table *view, const qn_fetch *fetch, qn_entity entity) {
    const qn_world *world = view->call->world;
    size_t count = qn_components_of(world, entity, view->components, view->component_capacity);
    qn_reply_open(view->call->reply, NULL, "{");
    for (size_t i = 0; i < count; i++) {
        const qn_component_info *info = qn_component_get_info(world, view->components[i]);
        bool is_excepted = false;
        for (size_t j = 0; j < fetch->count; j++) {
            is_excepted |= fetch->items[j].component.id == info->component.id;
        }
        if (!is_excepted) {
            qn_reply_component(view->call->reply, info->name, entity, info);
        }
    }
    qn_reply_close(view->call->reply, "}");
}

static void write_row(const table *view, const qn_iter *it, size_t row) {
    qn_reply *reply = view->call->reply;
    qn_reply_open(reply, NULL, "{");
    qn_reply_reference(reply, "entity", it->entities[row]);
    qn_reply_open(reply, "values", "[");
    for (size_t i = 0; i < view->fetch_count; i++) {
        const qn_fetch *fetch = &view->fetches[i];
        const qn_component_info *info = qn_component_get_info(view->call->world, fetch->component);
        if (fetch->kind == QN_FETCH_ALL) {
            write_everything(view, fetch, it->entities[row]);
        } else if (fetch->kind == QN_FETCH_HAS) {
            qn_reply_flag(reply, NULL, qn_iter_item(it, i, row) != NULL);
        } else if (fetch->kind == QN_FETCH_VALUE && info->is.relation) {
            qn_reply_component(reply, NULL, it->entities[row], info);
        } else if (fetch->kind == QN_FETCH_VALUE) {
            qn_reply_value(reply, NULL, info->type, qn_iter_item(it, i, row));
        }
    }
    qn_reply_close(reply, "]");
    qn_reply_close(reply, "}");
}

void qn_call_query(qn_call *call) {
    qn_reply *reply = call->reply;
    table view = {.call = call};
    qn_window window = qn_call_window(call);
    view.components = qn_call_borrow_components(call, &view.component_capacity);
    qn_query *query = keep_query(call, &call->inspector->table,
                                 qn_call_text(call, qn_call_argument(call, "query"), "query"));
    if (query == NULL) {
        return;
    }
    view.fetches = qn_query_fetches(query, &view.fetch_count);
    qn_reply_open(reply, "columns", "[");
    for (size_t i = 0; i < view.fetch_count; i++) {
        if (view.fetches[i].kind != QN_FETCH_ENTITY) {
            write_column(reply, &view.fetches[i]);
        }
    }
    qn_reply_close(reply, "]");
    qn_reply_open(reply, "rows", "[");
    size_t total = 0;
    for (qn_iter it = qn_query_iter(query); qn_next(&it); total += it.count) {
        size_t row = window.first > total ? window.first - total : 0;
        for (; row < it.count && total + row < window.end && !reply->failed; row++) {
            write_row(&view, &it, row);
        }
    }
    qn_reply_close(reply, "]");
    qn_reply_count(reply, "total", total);
}

// A component's name, and then the path to a number in it.
typedef struct axis {
    const qn_component_info *info;
    const json_t *path;
} axis;

static axis read_axis(qn_call *call, const char *key) {
    axis chosen = {.path = qn_call_argument(call, key)};
    chosen.info = qn_call_component(call, json_array_get(chosen.path, 0), "an axis's first item");
    if (chosen.info == NULL) {
        return chosen;
    }
    const qn_type *type =
        qn_part_follow(call, (qn_value_part){chosen.info->type, NULL}, chosen.path, 1).type;
    if (type != NULL &&
        (type->kind < QN_KIND_I8 || type->kind > QN_KIND_F64 || chosen.info->is.relation)) {
        qn_fail(call->world, QN_ERROR_INVALID, "%s must lead to a number in a component", key);
    }
    return chosen;
}

// NaN if the entity lacks the number.
static double read_number(qn_call *call, axis along, qn_entity entity) {
    const qn_type *type = along.info->type;
    const void *value = qn_get_id(call->world, entity, along.info->component, type->size);
    qn_value_part part = qn_part_follow(call, (qn_value_part){type, (void *)value}, along.path, 1);
    if (part.value == NULL) {
        return (double)NAN;
    }
    qn_scalar number = qn_scalar_read(part.type, part.value);
    return number.kind == QN_SCALAR_REAL  ? number.as.real
           : number.kind == QN_SCALAR_INT ? (double)number.as.integer
                                          : (double)number.as.natural;
}

// Evenly spread from 0 to 1 over any run of slots. A sample chosen by it keeps its members from one
// request to the next.
static double lot_of(qn_entity entity) {
    return (double)(uint32_t)(qn_entity_slot(entity) * UINT32_C(2654435769)) / 4294967296.0;
}

void qn_call_plot(qn_call *call) {
    axis x = read_axis(call, "x");
    axis y = read_axis(call, "y");
    size_t limit = qn_call_count(call, "limit", DEFAULT_POINTS, MAX_POINTS);
    const json_t *text = qn_call_argument(call, "query");
    if (x.info == NULL || y.info == NULL) {
        return;
    }
    qn_query *query = keep_query(call, &call->inspector->plot,
                                 text != NULL ? qn_call_text(call, text, "query") : x.info->name);
    qn_entity *matches =
        query != NULL ? qn_call_borrow(call, qn_query_count(query), sizeof *matches) : NULL;
    if (matches == NULL || qn_call_failed(call)) {
        return;
    }
    size_t total = 0;
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        bool has_both = false;
        for (size_t i = 0; i < it.count; i++) {
            // A batch is of one table.
            if (i == 0 || x.info->is.sparse || y.info->is.sparse) {
                has_both = qn_has_id(call->world, it.entities[i], x.info->component) &&
                           qn_has_id(call->world, it.entities[i], y.info->component);
            }
            if (has_both) {
                matches[total++] = it.entities[i];
            }
        }
    }
    qn_reply_count(call->reply, "total", total);
    qn_reply_open(call->reply, "points", "[");
    for (size_t i = 0, count = 0; i < total && count < limit; i++) {
        if (lot_of(matches[i]) * (double)total >= (double)limit) {
            continue;
        }
        double across = read_number(call, x, matches[i]);
        double up = read_number(call, y, matches[i]);
        if (isfinite(across) && isfinite(up)) {
            qn_reply_open(call->reply, NULL, "[");
            qn_reply_handle(call->reply, NULL, matches[i]);
            qn_reply_rough(call->reply, NULL, across);
            qn_reply_rough(call->reply, NULL, up);
            qn_reply_close(call->reply, "]");
            count++;
        }
    }
    qn_reply_close(call->reply, "]");
}
