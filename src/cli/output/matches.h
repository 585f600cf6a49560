// Printing what a query matches. A failure goes to the world's error handler.
#ifndef QUOIN_CLI_OUTPUT_MATCHES_H
#define QUOIN_CLI_OUTPUT_MATCHES_H

#include "cli/output/sheet.h"

typedef struct matches {
    qn_query *query;
    const qn_entity *only; // unless null, just those of these that match, in this order
    size_t count;
} matches;

// One row a match. A table and CSV have a column for each field of a fetched value.
void matches_print(const qn_world *world, matches rows, sheet_options options, FILE *stream);

#endif
