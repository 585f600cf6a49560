// Giving an entity back what the scene's record says of it.
#ifndef QUOIN_SCENE_WRITE_REVERT_H
#define QUOIN_SCENE_WRITE_REVERT_H

#include "scene/write/state.h"

// Adds to an edit what undoes the changes of one of the record's live entities, or with QN_NO_INDEX
// of the resources. `only` is null for all components and relations.
bool qn_revert(qn_write_back *w, qn_edit *edit, uint32_t index, const qn_component_info *only);

#endif
