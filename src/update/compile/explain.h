// Describing how a planned update runs.
#ifndef QUOIN_UPDATE_COMPILE_EXPLAIN_H
#define QUOIN_UPDATE_COMPILE_EXPLAIN_H

#include "update/program.h"

// A line for each pass.
void qn_update_describe(const qn_update *update, qn_writer *writer);

#endif
