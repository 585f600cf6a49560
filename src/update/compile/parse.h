// Reading an update's text into steps, operands first.
#ifndef QUOIN_UPDATE_COMPILE_PARSE_H
#define QUOIN_UPDATE_COMPILE_PARSE_H

#include "update/program.h"

// On failure it leaves a message, without reporting it.
bool qn_update_parse(qn_update *update, qn_scanner *s);

#endif
