// Applying a planned update to one batch.
#ifndef QUOIN_UPDATE_RUN_RUN_H
#define QUOIN_UPDATE_RUN_RUN_H

#include "update/program.h"

// Adds the number of its selected rows to `matches`. False if memory ran out, which it reports.
bool qn_update_batch(qn_update *update, qn_iter *it, size_t *matches);

#endif
