// The tags that say that a component is switched off; see quoin/toggle.h.
//
// A tag is known by its name alone, so it may come from a file or a sender, and before or after its
// component. While both are registered, each leads to the other.
#ifndef QUOIN_STORAGE_OFF_TAG_H
#define QUOIN_STORAGE_OFF_TAG_H

#include "storage/cell.h"

typedef struct qn_off_tag_name {
    char text[QN_MAX_NAME + 1];
} qn_off_tag_name;

// For a component that can be toggled.
qn_off_tag_name qn_off_tag_name_of(const qn_info *info);

// Why the component cannot be toggled, to follow its name in a message; or null.
const char *qn_toggle_obstacle(const qn_info *info);

// Whether a component of this name would be such a tag.
bool qn_is_off_tag_name(const char *name);

// Marks the component of a live entity that has just got or lost the tag. To queries, one that is
// switched on is new, and one that is switched off may uncover an ancestor's.
void qn_off_tag_stamp(const qn_store *store, const qn_info *tag, qn_entity entity, uint32_t tick);

// For a live entity. With a null tag nothing is off.
QN_INLINE bool qn_is_off(const qn_info *tag, qn_entity entity) {
    return QN_UNLIKELY(tag != NULL) && qn_sparse_row(tag->sparse, entity) != QN_NO_INDEX;
}

// As qn_value_of, but null if the entity has the tag.
QN_INLINE void *qn_value_if_on(const qn_store *store, const qn_info *info, const qn_info *tag,
                               qn_entity entity) {
    return qn_is_off(tag, entity) ? NULL : qn_value_of(store, info, entity);
}

#endif
