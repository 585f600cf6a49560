// Deciding which components, resources and entities a save holds.
#ifndef QUOIN_SCENE_SAVE_CHOOSE_H
#define QUOIN_SCENE_SAVE_CHOOSE_H

#include "scene/save/saver.h"

// Fills in the kinds and the slots.
bool qn_saver_choose(qn_saver *saver);

#endif
