// Writing an entity's links of one relation other than ChildOf.
#ifndef QUOIN_SCENE_WRITE_DRAFT_LINKS_H
#define QUOIN_SCENE_WRITE_DRAFT_LINKS_H

#include "scene/write/state.h"

// The list becomes the world's. Links that stay keep their text, and so does an unbound "@name".
void qn_write_links(qn_write_back *w, uint32_t index, const qn_component_info *relation);

#endif
