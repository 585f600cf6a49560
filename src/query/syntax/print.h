// The standard spelling of a syntax tree, which parses to the same tree.
#ifndef QUOIN_QUERY_SYNTAX_PRINT_H
#define QUOIN_QUERY_SYNTAX_PRINT_H

#include "query/syntax/syntax.h"

void qn_print_query(qn_writer *writer, const qn_syntax *syntax);
void qn_print_clause(qn_writer *writer, const qn_syntax *syntax, const qn_clause *clause);

// Prints a tree that came from no one text, and makes its offsets those of what is printed.
void qn_print_and_locate(qn_writer *writer, qn_syntax *syntax);

// How a term on a space begins, with its bracket.
const char *qn_spatial_call(qn_term_kind kind);

extern const char *const qn_compare_symbols[QN_COMPARE_GREATER_EQUAL + 1];

#endif
