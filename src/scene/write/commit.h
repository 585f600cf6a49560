// Bringing the scene's record, and where need be the world, up to date with the new text.
#ifndef QUOIN_SCENE_WRITE_COMMIT_H
#define QUOIN_SCENE_WRITE_COMMIT_H

#include "scene/apply/patch.h"
#include "scene/write/state.h"

// Fills a patch that is zero, for a reading that has been verified. Free it in any case.
bool qn_prepare_commit(qn_write_back *w, qn_file_reading *written, qn_scene_patch *patch);

#endif
