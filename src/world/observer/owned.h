// The observers that modules own.
#ifndef QUOIN_WORLD_OBSERVER_OWNED_H
#define QUOIN_WORLD_OBSERVER_OWNED_H

#include "world/observer/observer_list.h"

// Calls such an observer with its module in charge, unless that is switched off.
void qn_observer_call_owned(qn_core *core, const qn_observer *observer, const qn_event *event);

// Notes where a module's observers stand in the order. False if memory runs out.
bool qn_observers_note_place(qn_core *core, const qn_module *module, qn_old_place *place);

#endif
