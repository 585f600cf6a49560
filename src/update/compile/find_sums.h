// Finding the assignments of an update that add up a resource's field over the matches.
#ifndef QUOIN_UPDATE_COMPILE_FIND_SUMS_H
#define QUOIN_UPDATE_COMPILE_FIND_SUMS_H

#include "update/program.h"

// Sets `sum`, `sums_alone` and `is_old_total` throughout a checked update.
void qn_update_find_sums(qn_update *update);

#endif
