// The components in which modules keep notes on an entity of the game's. The core knows their
// names, so that the game is not shown them.
#ifndef QUOIN_WORLD_COMPONENT_BOOKKEEPING_H
#define QUOIN_WORLD_COMPONENT_BOOKKEEPING_H

#include "world/component/origin.h"

// The link from an entity to the scene that is to save it.
QN_INLINE bool qn_is_adoption(uint64_t id) {
    return id == QN_HASH_("QuoinAdoptedBy");
}

QN_INLINE bool qn_is_bookkeeping(uint64_t id) {
    return id == QN_ID(QuoinOrigin).id || id == QN_HASH_("QuoinInstance") || qn_is_adoption(id);
}

#endif
