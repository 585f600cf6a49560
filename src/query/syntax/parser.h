// What the parsers of the two spellings share: putting a syntax tree together.
#ifndef QUOIN_QUERY_SYNTAX_PARSER_H
#define QUOIN_QUERY_SYNTAX_PARSER_H

#include "query/syntax/syntax.h"

typedef struct qn_parser {
    qn_scanner *s;
    qn_syntax *syntax;
    int depth; // brackets that are open
    qn_fetch fetches[QN_MAX_FETCHES];
    qn_fetch_note notes[QN_MAX_FETCHES];
} qn_parser;

// Count a bracket, and fail past the limit.
bool qn_parser_enter(qn_parser *p);
bool qn_parser_leave(qn_parser *p, const char *symbol);

// Merges a repeated read, and refuses a repeated write.
bool qn_parser_add_fetch(qn_parser *p, qn_fetch fetch, qn_fetch_note note);
bool qn_parser_allow(qn_parser *p, qn_word name);

// These give null on failure, and pass a null argument on as a failure.
qn_clause *qn_clause_make(qn_parser *p, qn_term_kind kind, qn_word name);
qn_clause *qn_clause_negate(qn_parser *p, qn_clause *clause);

// Adds a finished clause to a group, flattening it.
bool qn_clause_append(qn_clause *group, qn_clause *clause);

// Finishes a clause. A group loses its repeats, and a group of one becomes that one.
qn_clause *qn_clause_finish(qn_clause *clause);

// After `Query<`.
bool qn_parse_bevy(qn_parser *p);

#endif
