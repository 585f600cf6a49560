// One run of a summary's query.
#ifndef QUOIN_SUMMARY_RUN_H
#define QUOIN_SUMMARY_RUN_H

#include "summary/program.h"

// For a summary that has been checked. It reports a failure.
qn_status qn_summary_take_matches(qn_summary *summary);

#endif
