// The calls on a symmetric relation, each as an edit, which keeps the rule; see edit/symmetry.h.
#ifndef QUOIN_WORLD_RELATION_SYMMETRIC_H
#define QUOIN_WORLD_RELATION_SYMMETRIC_H

#include "world/edit/edit_state.h"

// The entities are alive.
qn_status qn_symmetric_link(qn_core *core, qn_entity source, const qn_item *data, qn_entity target);
qn_status qn_symmetric_unlink(qn_core *core, qn_entity source, const qn_info *info,
                              qn_entity target);
qn_status qn_symmetric_unlink_all(qn_core *core, qn_entity source, const qn_info *info);

// Adds all that a splice changes to an edit, but for despawning the dropped.
qn_status qn_symmetric_splice(qn_edit *edit, const qn_source_splice *s);

#endif
