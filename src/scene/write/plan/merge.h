// Allowing for files that have been edited since they were applied.
#ifndef QUOIN_SCENE_WRITE_PLAN_MERGE_H
#define QUOIN_SCENE_WRITE_PLAN_MERGE_H

#include "scene/write/state.h"

// Tells which of the files' entities are the record's, as a reload would, and fails on each chosen
// change that an edit of the files contradicts.
bool qn_merge_with_files(qn_write_back *w);

#endif
