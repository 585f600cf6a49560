// Letting a migration go on past values that do not fit their new type.
#ifndef QUOIN_WORLD_COMPONENT_WAIVER_H
#define QUOIN_WORLD_COMPONENT_WAIVER_H

#include <quoin/component.h>

// A value that does not fit the type that it is being migrated to.
typedef struct qn_unfit_value {
    qn_component component;
    qn_entity entity;
    qn_entity target; // of a link
    const qn_type *type;
    const void *value;
} qn_unfit_value;

// Says of such a value whether the edit will replace or remove it, so that the defaults may stand
// in.
typedef struct qn_waiver {
    bool (*covers)(const qn_unfit_value *unfit, void *context); // or null
    void *context;
} qn_waiver;

#endif
