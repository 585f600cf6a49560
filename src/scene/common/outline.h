// Fitting a forest of named things into a scene's `entities`: their keys, and which of them nest.
#ifndef QUOIN_SCENE_COMMON_OUTLINE_H
#define QUOIN_SCENE_COMMON_OUTLINE_H

#include "scene/common/load.h"

// A tree of more levels is laid flat. This leaves enough for the deepest value at the last level.
#define QN_OUTLINE_LEVELS 100

typedef struct qn_outline_item {
    const char *key; // the one wanted, until it has its own
    uint32_t parent; // an index before this one's, or QN_NO_INDEX
    bool stand_in;   // the key is not its name, and gives way to any that is
    // Filled in by qn_outline_arrange.
    uint32_t holder; // under whose `children` it stands: its parent, or QN_NO_INDEX at the top
    uint32_t first;  // of those that it holds, or QN_NO_INDEX
    uint32_t next;   // with the same holder, or QN_NO_INDEX
} qn_outline_item;

// Takes the items depth first, and makes the keys unique under each holder by adding `~2`, `~3`.
// The top begins with the first item. One whose holder is not its parent needs a ChildOf link.
bool qn_outline_arrange(qn_load *load, qn_outline_item *items, uint32_t count);

// Adds a key to the reference in a list of bytes, which may be empty. A zero byte follows,
// uncounted.
bool qn_outline_add_step(qn_load *load, qn_char_list *path, const char *key);

#endif
