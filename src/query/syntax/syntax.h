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

enum {
    QN_MAX_ARGUMENTS = 6 // the corners of a box with three axes
};

// A number in a term on a space.
typedef struct qn_clause_argument {
    qn_literal literal;
    uint32_t parameter; // in place of the literal's value, unless it is QN_NO_INDEX
} qn_clause_argument;

// The right side of a comparison, as qn_operand. A word that was not written has no text.
typedef struct qn_clause_operand {
    qn_word variable;
    qn_word relation;
    qn_word name;
    qn_word path;
} qn_clause_operand;

// QN_TERM_NONE has one child here, and QN_TERM_ALLOW stands only in qn_syntax.allowed. A variable's
// text is without the @, and its offset is that of the @.
typedef struct qn_clause {
    qn_term_kind kind;
    bool transitive;
    bool inherited; // and then it is transitive too
    bool joins;     // it has a variable or compares two fields, or one within it does
    qn_compare compare;
    qn_word name; // has no text in QN_TERM_VARIABLE and QN_TERM_IDENTITY
    qn_word path;
    qn_literal literal;
    uint32_t parameter; // in place of the literal's value, unless it is QN_NO_INDEX
    qn_word variable;
    qn_word relation;         // of Relation*:Name
    qn_clause_operand *other; // in place of the literal, unless it is null
    qn_clause_argument *arguments;
    uint32_t argument_count;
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
    uint32_t relation_at; // or of its variable
    uint32_t any;         // numbers the any(...) that it stands in, from one
    qn_clause *excepted;  // a list, of `*`
} qn_fetch_note;

typedef struct qn_syntax {
    qn_fetch *fetches; // without QN_FETCH_ANY
    qn_fetch_note *notes;
    uint32_t fetch_count;
    uint32_t any_count;
    qn_clause *filter; // null if there is none
    qn_clause *allowed;
    QN_VECTOR(const char *) parameters;      // on the heap
    const char *variables[QN_MAX_VARIABLES]; // without `this`
    uint32_t variable_count;
} qn_syntax;

QN_INLINE bool qn_clause_is_group(const qn_clause *clause) {
    return clause->kind == QN_TERM_ALL || clause->kind == QN_TERM_ANY;
}

QN_INLINE bool qn_clause_is_spatial(const qn_clause *clause) {
    return clause->kind >= QN_TERM_WITHIN && clause->kind <= QN_TERM_INSIDE;
}

#endif
