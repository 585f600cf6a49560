// The call that summarises a query's matches.
#include "inspect/calls/calls.h"

// JavaScript holds every integer up to this one exactly.
#define MAX_SAFE_INTEGER ((INT64_C(1) << 53) - 1)

static const char *optional_text(qn_call *call, const char *key) {
    const json_t *given = qn_call_argument(call, key);
    return given != NULL ? qn_call_text(call, given, key) : NULL;
}

static qn_summary_desc read_description(qn_call *call) {
    qn_summary_desc desc = {0};
    desc.text = qn_call_text(call, qn_call_argument(call, "summary"), "summary");
    desc.by = optional_text(call, "by");
    desc.sort_by = optional_text(call, "sort");
    const json_t *descending = qn_call_argument(call, "descending");
    if (descending != NULL && !json_is_boolean(descending)) {
        qn_fail(call->world, QN_ERROR_INVALID, "descending must be true or false");
    }
    desc.descending = json_is_true(descending);
    return desc;
}

static json_t *describe_cell(qn_reply *reply, qn_kind kind, qn_scalar cell) {
    switch (cell.kind) {
    case QN_SCALAR_BOOL:
        return json_boolean(cell.as.boolean);
    case QN_SCALAR_INT:
        if (cell.as.integer >= -MAX_SAFE_INTEGER && cell.as.integer <= MAX_SAFE_INTEGER) {
            return json_integer(cell.as.integer);
        }
        return qn_reply_value(reply, qn_type_primitive(QN_KIND_I64), &cell.as.integer);
    case QN_SCALAR_UINT:
        return qn_reply_value(reply, qn_type_primitive(QN_KIND_U64), &cell.as.natural);
    case QN_SCALAR_REAL:
        if (kind == QN_KIND_F32) {
            return qn_reply_value(reply, qn_type_primitive(kind), &(float){(float)cell.as.real});
        }
        return qn_reply_real(reply, cell.as.real);
    case QN_SCALAR_STRING:
        return qn_reply_text(reply, cell.as.string);
    case QN_SCALAR_ENTITY:
        return qn_reply_reference(reply, cell.as.entity);
    default:
        return json_null();
    }
}

static void add_table(qn_reply *reply, const qn_summary *summary, size_t total, qn_window window) {
    size_t count = 0;
    const qn_summary_column *columns = qn_summary_columns(summary, &count);
    json_t *headings = json_array();
    for (size_t i = 0; i < count; i++) {
        qn_reply_append(reply, headings,
                        json_pack("{s:o, s:b}", "label", qn_reply_text(reply, columns[i].label),
                                  "key", columns[i].is_key));
    }
    json_t *rows = json_array();
    for (size_t row = window.first; row < QN_MIN(window.end, total); row++) {
        json_t *cells = json_array();
        for (size_t i = 0; i < count; i++) {
            qn_scalar cell = qn_summary_get(summary, row, i);
            qn_reply_append(reply, cells, describe_cell(reply, columns[i].kind, cell));
        }
        qn_reply_append(reply, rows, cells);
    }
    qn_reply_add(reply, "columns", headings);
    qn_reply_add(reply, "rows", rows);
    qn_reply_add(reply, "total", qn_reply_count(total));
}

void qn_call_summary(qn_call *call) {
    const qn_window window = qn_call_window(call);
    const char *text = qn_call_text(call, qn_call_argument(call, "query"), "query");
    const qn_summary_desc desc = read_description(call);
    if (qn_call_failed(call)) {
        return;
    }
    // A query of its own consumes none of the changes that the page's table is to show.
    qn_query *query = qn_query_of(call->world, text);
    qn_summary *summary = qn_summary_create(query, &desc);
    size_t total = 0;
    if (summary != NULL && qn_summary_run(summary, &total) == QN_OK) {
        add_table(call->reply, summary, total, window);
    }
    qn_query_destroy(query);
}
