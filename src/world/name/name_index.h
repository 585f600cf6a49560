// An index from a parent and a name to entities, for worlds with many siblings.
//
// Nothing keeps it up to date. It is one more reader of the change stamps, catches up before each
// lookup, and gives candidates that the caller must check.
#ifndef QUOIN_WORLD_NAME_NAME_INDEX_H
#define QUOIN_WORLD_NAME_NAME_INDEX_H

#include "world/core/core.h"

// Makes the index if there is none. If memory runs out it returns false, and reports nothing.
// No system may be running.
bool qn_name_index_update(qn_core *core);

// The same for a lookup through any world.
bool qn_name_index_ready(const qn_world *world);

// A system's stamps all have one tick, so they cannot tell what it wrote after a lookup. One whose
// scope has `names_indexed` says here whose name it may be about to write; null for many.
void qn_name_index_doubt(const qn_world *world, qn_entity entity);

// `name_hash` is the qn_hash_text of the name. Both give a slot, or QN_NO_INDEX after the last.
uint32_t qn_name_index_first(const qn_core *core, qn_entity parent, uint64_t name_hash);
uint32_t qn_name_index_next(const qn_core *core, uint32_t slot);

// Tells the index of a string that was replaced in place. If it is a Name's, a lookup may have
// caught up with its stamp since the pointer to it was handed out.
void qn_name_index_notice(const qn_world *world, const void *string);

void qn_name_index_free(qn_core *core);

#endif
