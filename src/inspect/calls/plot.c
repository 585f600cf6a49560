// The call that samples two numbers of many entities, for a plot.
#include "inspect/calls/calls.h"
#include "inspect/core/path.h"
#include "sdk/text.h"

#include <math.h>

enum {
    DEFAULT_POINTS = 5000,
    MAX_POINTS = 100000,
};

// A component's name, and then the path to a number in it.
typedef struct plot_axis {
    const qn_component_info *info;
    const json_t *path;
    bool is_single; // the number is an f32
} plot_axis;

static plot_axis read_axis(qn_call *call, const char *key) {
    plot_axis chosen = {.path = qn_call_argument(call, key)};
    chosen.info = qn_call_component(call, json_array_get(chosen.path, 0), "an axis's first item");
    if (chosen.info == NULL) {
        return chosen;
    }
    const qn_type *type =
        qn_follow_path(call, (qn_value_at){chosen.info->type, NULL}, chosen.path, 1).type;
    if (type != NULL &&
        (type->kind < QN_KIND_I8 || type->kind > QN_KIND_F64 || chosen.info->is.relation)) {
        qn_fail(call->world, QN_ERROR_INVALID, "%s must lead to a number in a component", key);
    }
    chosen.is_single = type != NULL && type->kind == QN_KIND_F32;
    return chosen;
}

// NaN if the entity lacks the number.
static double read_number(qn_call *call, plot_axis along, qn_entity entity) {
    const qn_type *type = along.info->type;
    const void *value = qn_get_id(call->world, entity, along.info->component, type->size);
    qn_value_at number_at = qn_follow_path(call, (qn_value_at){type, (void *)value}, along.path, 1);
    if (number_at.value == NULL) {
        return (double)NAN;
    }
    // A narrow enum passes for a number, and must not be read as its name.
    qn_scalar number = qn_scalar_read(qn_type_primitive(number_at.type->kind), number_at.value);
    if (number.kind == QN_SCALAR_REAL) {
        return number.as.real;
    }
    return number.kind == QN_SCALAR_INT ? (double)number.as.integer : (double)number.as.natural;
}

// Evenly spread from 0 to 1 over any run of slots. A sample chosen by it keeps its members from one
// request to the next.
static double lot_of(qn_entity entity) {
    return (double)(uint32_t)(qn_entity_slot(entity) * UINT32_C(2654435769)) / 4294967296.0;
}

// The query's entities that have both components. Null on failure.
static qn_entity *list_matches(qn_call *call, qn_query *query, plot_axis x, plot_axis y,
                               size_t *count) {
    qn_entity *matches = qn_call_take(call, qn_query_count(query), sizeof *matches);
    if (qn_call_failed(call)) {
        return NULL;
    }
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        bool has_both = false;
        for (size_t i = 0; i < it.count; i++) {
            // A batch is of one table.
            if (i == 0 || x.info->is.sparse || y.info->is.sparse) {
                has_both = qn_has_id(call->world, it.entities[i], x.info->component) &&
                           qn_has_id(call->world, it.entities[i], y.info->component);
            }
            if (has_both) {
                matches[(*count)++] = it.entities[i];
            }
        }
    }
    return matches;
}

// The page asks for thousands of points again and again, on the thread that steps the game. Jansson
// takes several times as long over them as the core's printer, so they go in as one printed value.
static json_t *print_points(qn_call *call, plot_axis x, plot_axis y, const qn_entity *matches,
                            size_t total, size_t limit) {
    qn_writer *out = &call->reply->printed;
    size_t start = out->length;
    qn_write_text(out, "[");
    size_t count = 0;
    for (size_t i = 0; i < total && count < limit; i++) {
        if (lot_of(matches[i]) * (double)total >= (double)limit) {
            continue;
        }
        double across = read_number(call, x, matches[i]);
        double up = read_number(call, y, matches[i]);
        if (!isfinite(across) || !isfinite(up)) {
            continue;
        }
        qn_write_text(out, count++ > 0 ? ",[\"" : "[\"");
        qn_write_entity(out, matches[i]);
        qn_write_text(out, "\",");
        qn_write_real(out, across, x.is_single);
        qn_write_text(out, ",");
        qn_write_real(out, up, y.is_single);
        qn_write_text(out, "]");
    }
    qn_write_text(out, "]");
    return qn_reply_keep_printed(call->reply, start);
}

void qn_call_plot(qn_call *call) {
    qn_reply *reply = call->reply;
    plot_axis x = read_axis(call, "x");
    plot_axis y = read_axis(call, "y");
    size_t limit = qn_call_count(call, "limit", DEFAULT_POINTS, MAX_POINTS);
    if (x.info == NULL || y.info == NULL) {
        return;
    }
    const json_t *given = qn_call_argument(call, "query");
    const char *text = given != NULL ? qn_call_text(call, given, "query") : x.info->name;
    if (qn_call_failed(call)) {
        return;
    }
    qn_query *query = qn_kept_query_use(call->world, &call->inspector->plot, text);
    size_t total = 0;
    const qn_entity *matches = query != NULL ? list_matches(call, query, x, y, &total) : NULL;
    if (matches == NULL) {
        return;
    }
    qn_reply_add(reply, "total", qn_reply_count(total));
    qn_reply_add(reply, "points", print_points(call, x, y, matches, total, limit));
}
