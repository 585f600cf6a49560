// What the two halves of binding a query share.
#ifndef QUOIN_QUERY_COMPILE_BINDER_H
#define QUOIN_QUERY_COMPILE_BINDER_H

#include "query/compile/program.h"

typedef struct qn_binder {
    qn_core *core;
    qn_program *program;
    const qn_program_source *source;
    qn_scanner s; // for its arena, and for pointing into the text
    qn_node **next_dynamic;
    uint64_t named;     // the mark of the components that the query names for the match itself
    bool tests_matches; // some term of the filter is about the match, and not about a resource
} qn_binder;

// Finds a component. For a late one that is not there yet, it succeeds with null.
bool qn_bind_name(qn_binder *b, qn_word name, bool must_be_relation, qn_info **info);

bool qn_bind_access(qn_binder *b, qn_access access);

// Null on failure. A leaf without a component is false.
qn_node *qn_bind_node(qn_binder *b, qn_node_kind kind, qn_info *info);
#endif
