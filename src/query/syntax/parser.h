// What the parsers of the two spellings share: counting brackets, and adding to the tree.
#ifndef QUOIN_QUERY_SYNTAX_PARSER_H
#define QUOIN_QUERY_SYNTAX_PARSER_H

#include "query/syntax/assemble.h"

typedef struct qn_parser {
    qn_scanner *s;
    qn_assembler *tree;
    int depth; // brackets that are open
} qn_parser;

// Count a bracket, and fail past the limit.
bool qn_parser_enter(qn_parser *p);
bool qn_parser_leave(qn_parser *p, const char *symbol);

// qn_assemble_fetch, with a message that points at the fetch.
bool qn_parser_add_fetch(qn_parser *p, qn_fetch fetch, qn_fetch_note note);

#endif
