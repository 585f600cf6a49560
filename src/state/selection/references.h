// Noting what a selected value refers to, so that it is visited again when a target enters or
// leaves.
#ifndef QUOIN_STATE_SELECTION_REFERENCES_H
#define QUOIN_STATE_SELECTION_REFERENCES_H

#include "state/selection/readers.h"

bool qn_selection_note_references(qn_selection *selection, qn_referrer referrer, const void *value);

#endif
