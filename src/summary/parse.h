// Reading a summary's texts into terms and columns.
#ifndef QUOIN_SUMMARY_PARSE_H
#define QUOIN_SUMMARY_PARSE_H

#include "summary/program.h"

// On failure it leaves a message, without reporting it.
bool qn_summary_parse(qn_summary *summary, const qn_summary_desc *desc, qn_error *error);

#endif
