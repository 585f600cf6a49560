// Adding, dropping, moving, renaming and ordering entities in the drafts, as the plan has it.
#ifndef QUOIN_SCENE_WRITE_DRAFT_ENTRIES_H
#define QUOIN_SCENE_WRITE_DRAFT_ENTRIES_H

#include "scene/write/state.h"

// Before any value is written. It gives each entity its Name, `from` and ChildOf too.
bool qn_write_entries(qn_write_back *w);

// After all else: settles the order.
bool qn_finish_entries(qn_write_back *w);

#endif
