// Finding the fields that an update writes while its join may still read them.
#ifndef QUOIN_UPDATE_COMPILE_FIND_STAGED_H
#define QUOIN_UPDATE_COMPILE_FIND_STAGED_H

#include "update/program.h"

// Sets `is_staged` of each step, once the fields have been found.
void qn_update_find_staged(qn_update *update);

#endif
