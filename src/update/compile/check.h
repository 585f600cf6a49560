// Finding an update's fields among its query's fetches, and checking their types.
//
// A function that fails leaves a message, without reporting it.
#ifndef QUOIN_UPDATE_COMPILE_CHECK_H
#define QUOIN_UPDATE_COMPILE_CHECK_H

#include "update/program.h"

bool qn_update_check(qn_update *update, qn_error *error);

#endif
