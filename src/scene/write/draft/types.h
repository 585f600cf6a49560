// Describing the types that a write-back brings into a file, so that it still loads by itself.
#ifndef QUOIN_SCENE_WRITE_DRAFT_TYPES_H
#define QUOIN_SCENE_WRITE_DRAFT_TYPES_H

#include "scene/write/state.h"

// Notes that the scope's file is getting a key for the component or relation.
void qn_note_type_in_use(qn_write_back *w, qn_file_scope *scope, const qn_component_info *info);

// Adds those that the files never named to `types` and `relations`. A file that describes no types
// is taken to rely on the program's.
bool qn_write_types(qn_write_back *w);

#endif
