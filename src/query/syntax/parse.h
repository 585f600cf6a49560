// Reading the text of a query into a tree. A failure leaves a message that points into the text.
#ifndef QUOIN_QUERY_SYNTAX_PARSE_H
#define QUOIN_QUERY_SYNTAX_PARSE_H

#include "query/syntax/assemble.h"
#include "query/syntax/lists.h"

// Reads the scanner's whole text, in either spelling.
bool qn_parse_query(qn_assembler *tree, qn_scanner *s);

bool qn_parse_lists(qn_assembler *tree, const qn_query_lists *lists);

#endif
