// Reading the parts of terms that name other entities or places: variables, the right sides of
// comparisons, and the arguments of terms on spaces.
#ifndef QUOIN_QUERY_SYNTAX_PARSE_OPERAND_H
#define QUOIN_QUERY_SYNTAX_PARSE_OPERAND_H

#include "query/syntax/parser.h"

// At the @.
bool qn_parse_variable(qn_parser *p, qn_word *variable);

// After the $.
bool qn_parse_parameter(qn_parser *p, qn_literal *literal, uint32_t *number);

// Passes `*:` if it comes right at the scanner's position.
bool qn_parse_accept_inherited(qn_scanner *s);

// The operator of a comparison, and its right side.
bool qn_parse_comparison(qn_parser *p, qn_clause *clause);

// All that follows the component's name in a term on a space.
bool qn_parse_arguments(qn_parser *p, qn_clause *clause);

#endif
