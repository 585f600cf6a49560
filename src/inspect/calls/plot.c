// The call that samples two numbers of many entities, for a plot.
#include "inspect/calls/calls.h"
#include "inspect/core/path.h"
#include "sdk/text.h"

#include <assert.h>
#include <math.h>

enum {
    DEFAULT_POINTS = 5000,
    MAX_POINTS = 100000,
    MAX_NUMBER = 32, // bytes, printed
    MAX_POINT = 3 * MAX_NUMBER,
};

// A component's name, and then the path to a number in it.
typedef struct plot_axis {
    const qn_component_info *info;
    const json_t *path;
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
    qn_scalar number = qn_scalar_read(number_at.type, number_at.value);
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

// Writes it so that it ends at `end`, and gives its start.
static char *write_digits(char *end, uint64_t number) {
    do {
        *--end = (char)('0' + number % 10);
        number /= 10;
    } while (number != 0);
    return end;
}

// To about 15 digits, as a whole number and a power of ten. That is far cheaper than snprintf.
static void write_coordinate(qn_writer *out, double real) {
    char text[MAX_NUMBER];
    double size = fabs(real);
    if (size >= 1e15 || (size < 1e-200 && size > 0)) {
        size_t length = qn_scalar_format(qn_type_primitive(QN_KIND_F64), &real, text, sizeof text);
        qn_write_bytes(out, text, length);
        return;
    }
    int places = size > 0 ? 14 - (int)floor(log10(size)) : 0;
    uint64_t digits = (uint64_t)llround(size * pow(10, QN_MAX(places, 0)));
    for (; places > 0 && digits % 10 == 0; places--) {
        digits /= 10;
    }
    char *end = text + sizeof text;
    char *start = end;
    if (places > 0) {
        start = write_digits(start, (uint64_t)places);
        *--start = '-';
        *--start = 'e';
    }
    start = write_digits(start, digits);
    if (real < 0) {
        *--start = '-';
    }
    qn_write_bytes(out, start, (size_t)(end - start));
}

static void write_point(qn_writer *out, qn_entity entity, double x, double y) {
    qn_write_text(out, "[\"");
    qn_write_entity(out, entity);
    qn_write_text(out, "\",");
    write_coordinate(out, x);
    qn_write_text(out, ",");
    write_coordinate(out, y);
    qn_write_text(out, "]");
}

// The page asks for thousands of points again and again, on the thread that steps the game. Built
// in Jansson they make the call three times as costly, so they are printed here, as one value.
static json_t *print_points(qn_call *call, plot_axis x, plot_axis y, const qn_entity *matches,
                            size_t total, size_t limit) {
    size_t capacity = QN_MIN(total, limit) * MAX_POINT + sizeof "[]";
    char *text = qn_call_take(call, capacity, 1);
    if (text == NULL) {
        return NULL;
    }
    qn_writer out = qn_writer_make(text, capacity);
    qn_write_text(&out, "[");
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
        if (count++ > 0) {
            qn_write_text(&out, ",");
        }
        write_point(&out, matches[i], across, up);
    }
    qn_write_text(&out, "]");
    assert(out.length < capacity);
    return qn_reply_printed(call->reply, text, out.length);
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
