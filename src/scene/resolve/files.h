// Reading each file of a scene once, and checking the size of the whole before any entity is
// listed.
#ifndef QUOIN_SCENE_RESOLVE_FILES_H
#define QUOIN_SCENE_RESOLVE_FILES_H

#include "scene/resolve/resolver.h"

// Parses the top file and all that it nests, and builds their types. Null if the top one is no use.
qn_scene_file *qn_files_read(qn_resolver *resolver);

#endif
