// What modules own besides systems, observers and modules.
#ifndef QUOIN_SCHEDULE_MODULE_POSSESSIONS_H
#define QUOIN_SCHEDULE_MODULE_POSSESSIONS_H

#include "world/module/ownership.h"

// One module's hold on a thing. A thing that is kept has two holdings while the definition is open.
typedef struct qn_holding {
    qn_ownership ownership;
    struct qn_owned_thing *thing;
    bool retired;
} qn_holding;

typedef QN_VECTOR(qn_holding) qn_holdings;

qn_status qn_holdings_add(qn_world *world, qn_holdings *holdings, const qn_possession *possession);
void *qn_holdings_keep(qn_world *world, qn_holdings *holdings, const char *key);

void qn_holdings_sweep(qn_holdings *holdings, const qn_sweep *sweep);

// Cleans up the things whose last holding has been retired, or with `all` every thing.
void qn_holdings_tidy(qn_core *core, qn_holdings *holdings, bool all);

#endif
