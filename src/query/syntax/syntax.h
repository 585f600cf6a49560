// A query as it was written, with names that have not been looked up. Both spellings, the builder
// and lists all lead to this one tree.
//
// Each name and value has an offset, at which a message about it points. The offsets are in the
// text that was parsed, or in the standard spelling if the query was not given as one text.
#ifndef QUOIN_QUERY_SYNTAX_SYNTAX_H
#define QUOIN_QUERY_SYNTAX_SYNTAX_H

#include "base/compiler.h"
#include "query/syntax/scanner.h"

#include <quoin/query.h>

// QN_TERM_NONE has one child here, and QN_TERM_ALLOW stands only in qn_syntax.allowed.
typedef struct qn_clause {
    qn_term_kind kind;
    bool transitive;
    qn_compare compare;
    qn_word name;
    qn_word path;
    qn_literal literal;
    uint32_t parameter; // in place of the literal's value, unless it is QN_NO_INDEX
    uint64_t hash;
    struct qn_clause *first;
    struct qn_clause *next;
    struct qn_clause *last; // child, while it is put together
    struct qn_clause
        *next_in_bucket; // of the hash table of its siblings, while repeats are dropped
} qn_clause;

// What goes with a qn_fetch.
typedef struct qn_fetch_note {
    uint32_t at;
    uint32_t relation_at;
    uint32_t any;        // numbers the any(...) that it stands in, from one
    qn_clause *excepted; // a list, of `*`
} qn_fetch_note;

typedef struct qn_syntax {
    qn_fetch *fetches; // without QN_FETCH_ANY
    qn_fetch_note *notes;
    uint32_t fetch_count;
    uint32_t any_count;
    qn_clause *filter; // null if there is none
    qn_clause *allowed;
    QN_VECTOR(const char *) parameters; // on the heap
} qn_syntax;

QN_INLINE bool qn_clause_is_group(const qn_clause *clause) {
    return clause->kind == QN_TERM_ALL || clause->kind == QN_TERM_ANY;
}

#endif
