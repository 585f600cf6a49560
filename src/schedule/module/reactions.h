// What a contained module's observer queues is applied by the call that raised the event, which it
// must not fail.
#ifndef QUOIN_SCHEDULE_MODULE_REACTIONS_H
#define QUOIN_SCHEDULE_MODULE_REACTIONS_H

#include "world/module/ownership.h"

// Makes the failures of the root's commands after `start` the module's. If memory runs out, it
// drops them and reports that.
void qn_contain_reactions(qn_core *core, qn_module *module, void *start);

#endif
