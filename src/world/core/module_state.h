// What a world keeps of its modules, so that whatever is added can find its owner. The modules
// themselves are listed by the scheduler; see world/module/ownership.h.
#ifndef QUOIN_WORLD_CORE_MODULE_STATE_H
#define QUOIN_WORLD_CORE_MODULE_STATE_H

#include <quoin/base.h>

// Which module is in charge. An observer that no module owns does not trouble to say so, and
// therefore a charge holds only among as many deliveries of events as it began in.
typedef struct qn_charge {
    struct qn_module *module;
    uint32_t deliveries;
} qn_charge;

typedef struct qn_module_state {
    qn_charge charge;
    struct qn_definition *definition; // the innermost that is open, or null
} qn_module_state;

#endif
