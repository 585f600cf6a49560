// The rule of symmetric relations: each link has its way back, with equal data, and an entity's two
// lists are the same. A link from an entity to itself is its own way back.
//
// Both directions are ordinary links of the index, so nothing that reads links knows of the rule.
// Whatever makes or cuts such a link does it in an edit, which keeps the rule with these calls.
// Only a despawn and a restore need none, as they take or bring both directions anyway.
//
// A cut takes both directions at once. The way back of a new link waits for the commit, so that a
// file or a stream which states both gets each entity's list in the order that it states.
#ifndef QUOIN_WORLD_EDIT_SYMMETRY_H
#define QUOIN_WORLD_EDIT_SYMMETRY_H

#include "world/edit/edit_state.h"

qn_status qn_symmetry_cut(qn_edit *edit, qn_info *info, uint32_t link);

// Before a new link: with one target, parts each of the two from any other partner.
qn_status qn_symmetry_make_way(qn_edit *edit, qn_info *info, qn_entity source, qn_entity target);

// Makes every way back that is missing, and the data equal. Due before the trial is withdrawn.
qn_status qn_symmetry_complete(qn_edit *edit);

#endif
