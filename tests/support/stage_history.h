// Checks what observers and logs were told of links against what the model says has changed.
#ifndef QUOIN_TESTS_STAGE_HISTORY_H
#define QUOIN_TESTS_STAGE_HISTORY_H

#include "stage.h"

// Adds the observers and logs.
void history_open(stage *on);
void history_close(stage *on);

// Due after a restore, since actors will be born again.
void history_forget(stage *on);

// These stand on either side of one operation, and do nothing unless the history is open. Each link
// that came or went must have raised one event and no other link any, the unlink events first, and
// replaying the logs on the old lists must give the new ones.
void history_begin(stage *on, const model *before, const operation *op);
void history_check(stage *on, const model *after);

#endif
