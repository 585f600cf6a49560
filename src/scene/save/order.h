// Putting the saved entities in the file's order.
//
// A load links sources to a target in the order in which they stand in the file. Children must keep
// their own order, so only whole trees can move to make that come out right. Otherwise they go by
// slot, which a load into a new world keeps.
#ifndef QUOIN_SCENE_SAVE_ORDER_H
#define QUOIN_SCENE_SAVE_ORDER_H

#include "scene/save/saver.h"

// Fills in the entities and their outline.
bool qn_saver_order(qn_saver *saver);

#endif
