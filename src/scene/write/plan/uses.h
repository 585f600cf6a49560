// Which uses of nested files a write-back ends. A use ends with the entity that has its `from`. It
// also ends once all its own entities are despawned, and that entity then loses the `from`.
#ifndef QUOIN_SCENE_WRITE_PLAN_USES_H
#define QUOIN_SCENE_WRITE_PLAN_USES_H

#include "scene/write/state.h"

// Sets `leaves_with_file` and `ends_uses`.
void qn_find_ended_uses(qn_write_back *w);

bool qn_use_ends(qn_write_back *w, const qn_file_scope *scope);

// Takes each `from` out of the drafts that ends while its entity stays.
void qn_remove_ended_uses(qn_write_back *w);

#endif
