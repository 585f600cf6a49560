// Writing a world as a scene's text.
#ifndef QUOIN_SCENE_SAVE_WRITE_H
#define QUOIN_SCENE_SAVE_WRITE_H

#include "scene/save/saver.h"

// Chooses, orders and writes, into the saver's emitter. Problems are left in its load.
void qn_saver_write_scene(qn_saver *saver);

#endif
