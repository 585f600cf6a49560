// A query as it was written, with names that have not been looked up. Every spelling and the
// builder lead to this one tree.
#ifndef QUOIN_QUERY_SYNTAX_SYNTAX_H
#define QUOIN_QUERY_SYNTAX_SYNTAX_H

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
    struct qn_clause *last;  // child, while it is put together
    struct qn_clause *rival; // a sibling with a like hash, while repeats are dropped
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

// Reads the scanner's whole text. Even after a failure the parameters are the caller's to free.
bool qn_parse_query(qn_scanner *s, qn_syntax *syntax);

void qn_print_query(qn_writer *writer, const qn_syntax *syntax);
void qn_print_clause(qn_writer *writer, const qn_syntax *syntax, const qn_clause *clause);

// Without what it excepts.
void qn_print_fetch(qn_writer *writer, const qn_fetch *fetch);

// Writes the text of a built query. On failure it leaves a message.
struct qn_store;
bool qn_print_built(qn_writer *writer, const struct qn_store *store, const qn_query_desc *desc,
                    qn_error *error);

extern const char *const qn_compare_symbols[QN_COMPARE_GREATER_EQUAL + 1];

#endif
