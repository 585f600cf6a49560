// Runs that hand out values for writing while the world's history records an edit.
//
// There are many ways from a batch to its values, and a script marks a value only after it has
// written it. So the history is shown all that a batch allows to be written, as it is handed out.
#ifndef QUOIN_QUERY_RUN_RECORDED_H
#define QUOIN_QUERY_RUN_RECORDED_H

#include <quoin/iter.h>

// Each is false after reporting a failure. A run may ask for its resources before its first batch.
bool qn_recorded_keep_resources(const qn_iter *it);
bool qn_recorded_keep_batch(const qn_iter *it);

#endif
