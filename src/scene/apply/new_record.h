// Remembering what the files say now, for the next reload to compare with.
#ifndef QUOIN_SCENE_APPLY_NEW_RECORD_H
#define QUOIN_SCENE_APPLY_NEW_RECORD_H

#include "scene/apply/patch.h"

// Makes the new record, but for its handles. It must come before references are translated.
bool qn_patch_make_record(qn_scene_patch *patch);

#endif
