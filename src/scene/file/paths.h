// The paths of nested files. A path keeps its symbolic links, so one inside the scene root counts
// as inside. A `..` after a link leads to the parent of the link's target, as the system has it.
#ifndef QUOIN_SCENE_FILE_PATHS_H
#define QUOIN_SCENE_FILE_PATHS_H

#include "scene/common/load.h"

// `path` as seen from the folder of `file`, without needless `.` and `..`, and with `/` for `\`.
// It is relative if both are, so that a scene's record stays right when the game's folder moves.
char *qn_path_beside(qn_load *load, qn_arena *arena, const char *file, const char *path);

// An absolute path without any `..`, in the load's scratch memory. A failure is put at `asker`.
char *qn_path_absolute(qn_load *load, const char *path, qn_place asker);

// For two results of qn_path_absolute.
bool qn_path_is_under(const char *path, const char *folder);

// Whether the path ends, in any case, in an extension that is given in lower case with its dot.
bool qn_path_has_extension(const char *path, const char *extension);

#endif
