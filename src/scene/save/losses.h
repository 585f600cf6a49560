// What a person writes in a scene that no world holds, and that a save in its place would destroy.
#ifndef QUOIN_SCENE_SAVE_LOSSES_H
#define QUOIN_SCENE_SAVE_LOSSES_H

#include "scene/resolve/description.h"

// Records a problem at the first of each kind of such thing in the file, or one that says that the
// file is no scene. A file that is missing has none. `description` starts as zero; free it once the
// load has ended.
void qn_find_save_losses(qn_load *load, const char *path, qn_description *description);

#endif
