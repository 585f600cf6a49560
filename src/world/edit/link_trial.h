// Until its commit, an edit tries its links out on the index, so that each can be checked against
// those before it. The trial stamps nothing and raises no event, and is withdrawn before the
// transaction makes the links in earnest.
#ifndef QUOIN_WORLD_EDIT_LINK_TRIAL_H
#define QUOIN_WORLD_EDIT_LINK_TRIAL_H

#include "world/edit/edit_state.h"

// Whether the edit has made this link, or given it data.
bool qn_trial_has_touched(const qn_edit *edit, const qn_info *info, uint32_t link);
qn_status qn_trial_fail_touched(const qn_edit *edit, const qn_info *info);

qn_status qn_trial_cut(qn_edit *edit, qn_info *info, uint32_t link);

// The same for all links at either end of an entity.
qn_status qn_trial_cut_all(qn_edit *edit, qn_entity entity);

// Makes a link, for which the index must have space, or notes data for one that exists.
qn_status qn_trial_link(qn_edit *edit, qn_info *info, qn_link_change change, const void *data);

// Leaves the index as it was before the edit. A second time it does nothing.
void qn_trial_withdraw(qn_edit *edit);

#endif
