// Reading a scene's files as they are now, and making their new text.
#ifndef QUOIN_SCENE_WRITE_DRAFT_DRAFTING_H
#define QUOIN_SCENE_WRITE_DRAFT_DRAFTING_H

#include "scene/write/state.h"

// Takes a write-back that has its changes.
bool qn_draft_files(qn_write_back *w);

#endif
