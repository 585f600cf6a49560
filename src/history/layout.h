// The types of the values that a history holds, which may outlast a migration of their component.
//
// A type without hooks is copied, and its values are converted when they are needed. One with hooks
// is the world's own, as the old hooks may lie in a library that is gone. Its values are lost
// if the component gets a type that they do not suit.
#ifndef QUOIN_HISTORY_LAYOUT_H
#define QUOIN_HISTORY_LAYOUT_H

#include "world/core/core.h"

typedef struct qn_kept_layout {
    struct qn_kept_layout *next;
    const qn_type *type; // null once its values are lost
    uint64_t revision;   // the component's, while it had this type
    size_t users;
    bool copied;
} qn_kept_layout;

typedef struct qn_kept_layouts {
    qn_kept_layout *first; // the one that was asked for last
} qn_kept_layouts;

// That of the component as it is now, or null after reporting a failure. It has no new user yet.
qn_kept_layout *qn_layouts_find(qn_core *core, qn_kept_layouts *layouts, const qn_info *info);

// Frees those without users.
void qn_layouts_sweep(const qn_heap *heap, qn_kept_layouts *layouts);

// Whether values of the layout can be taken for values of the type just as they are.
bool qn_layout_suits(const qn_kept_layout *layout, const qn_type *type);

#endif
