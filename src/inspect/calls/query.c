// The call that runs a query for a table.
#include "inspect/calls/calls.h"
#include "sdk/fetch_label.h"

#include <assert.h>

typedef struct query_table {
    qn_call *call;
    const qn_fetch *fetches;
    size_t fetch_count;
    qn_component *components;
    size_t component_capacity;
} query_table;

static json_t *describe_column(qn_reply *reply, const qn_fetch *fetch) {
    json_t *column = json_object();
    qn_reply_set(reply, column, "label", json_string(qn_label_fetch(fetch).text));
    qn_reply_set(reply, column, "component",
                 fetch->kind == QN_FETCH_VALUE ? json_string(fetch->name) : json_null());
    return column;
}

static bool is_excepted(const qn_fetch *fetch, qn_component component) {
    for (size_t i = 0; i < fetch->count; i++) {
        if (fetch->items[i].component.id == component.id) {
            return true;
        }
    }
    return false;
}

static json_t *describe_everything(const query_table *view, const qn_fetch *fetch,
                                   qn_entity entity) {
    const qn_world *world = view->call->world;
    qn_reply *reply = view->call->reply;
    size_t count = qn_components_of(world, entity, view->components, view->component_capacity);
    json_t *values = json_object();
    for (size_t i = 0; i < count; i++) {
        const qn_component_info *info = qn_component_get_info(world, view->components[i]);
        if (!is_excepted(fetch, info->component)) {
            qn_reply_set(reply, values, info->name, qn_reply_component(reply, entity, info));
        }
    }
    return values;
}

static json_t *describe_cell(const query_table *view, const qn_iter *it, size_t row,
                             size_t column) {
    const qn_fetch *fetch = &view->fetches[column];
    if (fetch->kind == QN_FETCH_ALL) {
        return describe_everything(view, fetch, it->entities[row]);
    }
    if (fetch->kind == QN_FETCH_HAS) {
        return json_boolean(qn_iter_item(it, column, row) != NULL);
    }
    if (fetch->kind == QN_FETCH_ENTITY) {
        const qn_entity *bound = qn_iter_item(it, column, row);
        return qn_reply_reference(view->call->reply, bound != NULL ? *bound : 0);
    }
    assert(fetch->kind == QN_FETCH_VALUE);
    const qn_component_info *info = qn_component_get_info(view->call->world, fetch->component);
    if (info->is.relation) {
        return qn_reply_component(view->call->reply, it->entities[row], info);
    }
    return qn_reply_value(view->call->reply, info->type, qn_iter_item(it, column, row));
}

static json_t *describe_row(const query_table *view, const qn_iter *it, size_t row) {
    qn_reply *reply = view->call->reply;
    json_t *values = json_array();
    for (size_t i = 0; i < view->fetch_count; i++) {
        if (qn_fetch_has_column(&view->fetches[i])) {
            qn_reply_append(reply, values, describe_cell(view, it, row, i));
        }
    }
    return json_pack("{s:o, s:o}", "entity", qn_reply_reference(reply, it->entities[row]), "values",
                     values);
}

void qn_call_query(qn_call *call) {
    qn_reply *reply = call->reply;
    query_table view = {.call = call};
    qn_window window = qn_call_window(call);
    view.components = qn_call_take_components(call, &view.component_capacity);
    const char *text = qn_call_text(call, qn_call_argument(call, "query"), "query");
    if (qn_call_failed(call)) {
        return;
    }
    qn_query *query = qn_kept_query_use(call->world, &call->inspector->table, text);
    if (query == NULL) {
        return;
    }
    view.fetches = qn_query_fetches(query, &view.fetch_count);
    json_t *columns = json_array();
    for (size_t i = 0; i < view.fetch_count; i++) {
        if (qn_fetch_has_column(&view.fetches[i])) {
            qn_reply_append(reply, columns, describe_column(reply, &view.fetches[i]));
        }
    }
    json_t *rows = json_array();
    size_t total = 0;
    for (qn_iter it = qn_query_iter(query); qn_next(&it); total += it.count) {
        size_t end = QN_MIN(total + it.count, window.end);
        for (size_t row = QN_MAX(total, window.first); row < end; row++) {
            if (reply->failed) {
                break;
            }
            qn_reply_append(reply, rows, describe_row(&view, &it, row - total));
        }
    }
    qn_reply_add(reply, "text", qn_reply_text(reply, qn_query_text(query)));
    qn_reply_add(reply, "columns", columns);
    qn_reply_add(reply, "rows", rows);
    qn_reply_add(reply, "total", qn_reply_count(total));
}
