// A fetch as a query spells it, so that no two columns of a tool's table share a label.
#ifndef QUOIN_SDK_FETCH_LABEL_H
#define QUOIN_SDK_FETCH_LABEL_H

#include <quoin/builder.h>

#include <stdio.h>

typedef struct qn_fetch_label {
    char text[2 * QN_MAX_NAME + 16];
} qn_fetch_label;

// Whether it has a column. `Entity` has none, since every row begins with its match.
QN_INLINE bool qn_fetch_has_column(const qn_fetch *fetch) {
    return fetch->kind != QN_FETCH_ENTITY || fetch->variable != NULL;
}

// For one of qn_query_fetches. It leaves out `mut`, `?` and the exceptions of `*`.
QN_INLINE qn_fetch_label qn_label_fetch(const qn_fetch *fetch) {
    qn_fetch_label label;
    const size_t size = sizeof label.text;
    if (fetch->kind == QN_FETCH_ALL) {
        (void)snprintf(label.text, size, "*");
    } else if (fetch->variable != NULL && fetch->kind == QN_FETCH_ENTITY) {
        (void)snprintf(label.text, size, "@%s", fetch->variable);
    } else if (fetch->variable != NULL) {
        (void)snprintf(label.text, size, "@%s:%s", fetch->variable, fetch->name);
    } else if (fetch->inherited) {
        (void)snprintf(label.text, size, "%s*:%s", fetch->relation_name, fetch->name);
    } else if (fetch->kind == QN_FETCH_ENTITY) {
        (void)snprintf(label.text, size, "Entity");
    } else if (fetch->kind == QN_FETCH_HAS) {
        (void)snprintf(label.text, size, "has(%s)", fetch->name);
    } else if (fetch->relation_name != NULL) {
        (void)snprintf(label.text, size, "%s%s:%s", fetch->relation_name,
                       fetch->ancestor ? "+" : "", fetch->name);
    } else {
        (void)snprintf(label.text, size, "%s%s", fetch->resource ? "res " : "", fetch->name);
    }
    return label;
}

#endif
