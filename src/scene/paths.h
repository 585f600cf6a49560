// The paths of nested files. They are worked out from their text alone, so a symbolic link inside
// the scene root counts as inside.
#ifndef QUOIN_SCENE_PATHS_H
#define QUOIN_SCENE_PATHS_H

#include "load.h"

// `path` as seen from the folder of `file`, without needless `.` and `..`, and with `/` for `\`.
char *qn_path_beside(qn_load *load, qn_region *region, const char *file, const char *path);

// The same from the working folder, in the load's scratch memory.
char *qn_path_absolute(qn_load *load, const char *path);

// For two absolute paths.
bool qn_path_is_under(const char *path, const char *folder);

#endif
