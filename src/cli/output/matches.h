// Printing what a query matches. A failure goes to the world's error handler.
#ifndef QUOIN_CLI_OUTPUT_MATCHES_H
#define QUOIN_CLI_OUTPUT_MATCHES_H

#include <quoin/quoin.h>

#include <stdio.h>

typedef struct matches {
    qn_query *query;
    const qn_entity *only; // unless null, just those of these that match, in this order
    size_t count;
} matches;

// One object a line.
void matches_print_json(const qn_world *world, matches rows, FILE *stream);

// One row a match, and one column for each field of a fetched value.
void matches_print_table(const qn_world *world, matches rows, FILE *stream);

#endif
