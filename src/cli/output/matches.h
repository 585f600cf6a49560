// Printing what a query matches. A failure goes to the world's error handler.
#ifndef QUOIN_CLI_OUTPUT_MATCHES_H
#define QUOIN_CLI_OUTPUT_MATCHES_H

#include "cli/output/sheet.h"

typedef struct matches {
    qn_query *query;
    // Unless null, just those of these rows that match, in this order. Each is an entity, and then
    // the entity of each of `variables`, which the query takes as a parameter of the same name.
    const qn_entity *only;
    size_t count;
    const char *variables[QN_MAX_VARIABLES];
    size_t variable_count;
} matches;

// One row a match. A table and CSV have a column for each field of a fetched value.
void matches_print(const qn_world *world, matches rows, sheet_options options, FILE *stream);

#endif
