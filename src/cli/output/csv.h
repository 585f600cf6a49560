// Fields of comma-separated values, as RFC 4180 has them.
#ifndef QUOIN_CLI_OUTPUT_CSV_H
#define QUOIN_CLI_OUTPUT_CSV_H

#include "cli/support/text.h"

// Quotes the text if need be. What a spreadsheet would run as a formula gets an apostrophe before
// it. Tabs and line breaks stay, and other control characters are escaped as in a table.
void csv_write_text(qn_writer *out, const char *text);

#endif
