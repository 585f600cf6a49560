// Comparing two worlds by what they say, not by their handles or layouts.
#ifndef QUOIN_CLI_COMPARE_COMPARE_H
#define QUOIN_CLI_COMPARE_COMPARE_H

#include <quoin/quoin.h>

#include <stdio.h>

// Prints a line for each difference. Returns whether it could compare them and found none.
bool compare_worlds(qn_world *first, qn_world *second, FILE *stream);

#endif
