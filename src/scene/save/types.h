// Describing a save's types, so that a program which registered nothing can load it.
#ifndef QUOIN_SCENE_SAVE_TYPES_H
#define QUOIN_SCENE_SAVE_TYPES_H

#include "scene/save/saver.h"

// Writes the sections `types` and `relations`.
void qn_saver_write_types(qn_saver *saver);

#endif
