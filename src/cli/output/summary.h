// Printing a summary. A failure goes to the world's error handler.
#ifndef QUOIN_CLI_OUTPUT_SUMMARY_H
#define QUOIN_CLI_OUTPUT_SUMMARY_H

#include "cli/output/sheet.h"

// Runs it, and prints a row for each group, in the summary's own order.
void summary_print(const qn_world *world, qn_summary *summary, sheet_options options);

#endif
