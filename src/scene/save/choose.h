// Deciding which components, resources and entities a save holds.
#ifndef QUOIN_SCENE_SAVE_CHOOSE_H
#define QUOIN_SCENE_SAVE_CHOOSE_H

#include "scene/save/saver.h"

// Fills in the kinds and the slots.
bool qn_saver_choose(qn_saver *saver);

// The first half of that: it fills in the kinds alone.
bool qn_saver_choose_kinds(qn_saver *saver);

bool qn_filter_admits(const qn_world *world, const qn_scene_save_filter *filter,
                      qn_component component);

#endif
