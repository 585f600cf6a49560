// Printing what a query matches. A failure goes to the world's error handler.
#ifndef QUOIN_CLI_MATCHES_H
#define QUOIN_CLI_MATCHES_H

#include <quoin/quoin.h>

#include <stdio.h>

// One object a line.
void matches_print_json(const qn_world *world, qn_query *query, FILE *stream);

// One row a match, and one column for each field of a fetched value.
void matches_print_table(const qn_world *world, qn_query *query, FILE *stream);

#endif
