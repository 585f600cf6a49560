// Putting lists of links in order after a reload.
//
// The file's members of a list take the file's order if the file has changed it, and otherwise keep
// theirs, with new ones after the member that they follow in the file. Every other member keeps its
// place after the file's member that it followed.
#ifndef QUOIN_SCENE_APPLY_ORDER_H
#define QUOIN_SCENE_APPLY_ORDER_H

#include "scene/apply/patch.h"

// What qn_patch_links has found out about each, for putting them in order.
typedef struct qn_scene_link_plan {
    uint32_t former; // the record's link that had the same two ends, or QN_NO_INDEX
    bool wanted;     // it is yet to be made
    bool made;
    bool detached; // the file has taken its source out of all parents
} qn_scene_link_plan;

bool qn_patch_link_order(qn_scene_patch *patch, const qn_scene_link_plan *plans);

#endif
