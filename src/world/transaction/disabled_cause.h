// Why an entity has Disabled; see world/change/enable.h.
#ifndef QUOIN_WORLD_TRANSACTION_DISABLED_CAUSE_H
#define QUOIN_WORLD_TRANSACTION_DISABLED_CAUSE_H

#include "world/core/core.h"

// `switched`: qn_enable switched off this very entity. `tagged`: it was given Disabled otherwise.
QN_COMPONENT(QuoinDisabled, (bool, switched), (bool, tagged));

// Null unless the component is registered with this layout.
QN_INLINE qn_info *qn_disabled_cause_info(const qn_core *core) {
    qn_info *info = qn_store_info(&core->store, QN_ID(QuoinDisabled));
    bool fits = info != NULL && info->links == NULL && info->size == sizeof(QuoinDisabled);
    return fits ? info : NULL;
}

// Null for an entity that is not off through qn_enable, and for none.
QN_INLINE const QuoinDisabled *qn_disabled_cause_of(const qn_core *core, qn_entity entity) {
    const qn_info *info = qn_disabled_cause_info(core);
    return info != NULL && entity != 0 ? qn_value_of(&core->store, info, entity) : NULL;
}

void qn_disabled_keep_tag(qn_core *core, qn_entity entity);

// Hears that an entity was given a component that it had. Disabled is then its own.
QN_INLINE void qn_disabled_note_kept(qn_core *core, const qn_info *info, qn_entity entity) {
    if (QN_UNLIKELY(info == core->built_in.disabled)) {
        qn_disabled_keep_tag(core, entity);
    }
}

#endif
