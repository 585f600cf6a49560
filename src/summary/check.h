// Finding a summary's fields among its query's fetches, and checking their types.
#ifndef QUOIN_SUMMARY_CHECK_H
#define QUOIN_SUMMARY_CHECK_H

#include "summary/program.h"

// On failure it leaves a message, without reporting it.
bool qn_summary_check(qn_summary *summary, qn_error *error);

#endif
