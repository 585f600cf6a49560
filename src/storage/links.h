// Reading and changing the link index of a relation, which storage/layout/links.h describes.
#ifndef QUOIN_STORAGE_LINKS_H
#define QUOIN_STORAGE_LINKS_H

#include "storage/cell.h"
#include "storage/links_list.h"

#include <assert.h>

bool qn_links_create(const qn_heap *heap, qn_info *info);
void qn_links_free(const qn_heap *heap, qn_links *links);
qn_rows_in_use qn_links_in_use(const qn_links *links);

// The first link of a live entity's list, or zero.
QN_INLINE uint32_t qn_links_first(const qn_links *links, qn_entity entity, qn_side side) {
    uint32_t slot = qn_entity_slot(entity);
    return slot < links->ends.capacity ? links->ends.items[slot].first[side] : 0;
}

// Its key in `pairs`.
QN_INLINE uint64_t qn_link_pair(const qn_link *link) {
    return qn_pair(qn_entity_slot(link->source), qn_entity_slot(link->target));
}

// Loops over one of a live entity's lists, which the body must not change.
#define QN_FOR_LINKS(link, links, entity, side)                            \
    for (uint32_t link = qn_links_first(links, entity, side); (link) != 0; \
         (link) = qn_link_at(links, link)->next[side])

// A live entity's first target, or null.
QN_INLINE qn_entity qn_links_target(const qn_links *links, qn_entity source) {
    uint32_t link = qn_links_first(links, source, QN_TARGETS);
    return link == 0 ? 0 : qn_link_at(links, link)->target;
}

QN_INLINE uint32_t qn_links_source_count(const qn_links *links, qn_entity target) {
    if (qn_entity_slot(target) >= links->ends.capacity) {
        return 0;
    }
    return qn_ends_of(links, target)->source_count;
}

// The link between two live entities, or zero.
QN_INLINE uint32_t qn_links_find(const qn_info *info, qn_entity source, qn_entity target) {
    const qn_links *links = info->links;
    if (info->about.is.many) {
        uint32_t link =
            qn_map_get(&links->pairs, qn_pair(qn_entity_slot(source), qn_entity_slot(target)));
        return link == QN_NO_INDEX ? 0 : link;
    }
    uint32_t link = qn_links_first(links, source, QN_TARGETS);
    return link != 0 && qn_link_at(links, link)->target == target ? link : 0;
}

// The link that puts `other` in one of an entity's lists, or zero.
QN_INLINE uint32_t qn_links_find_in(const qn_info *info, qn_entity entity, qn_side side,
                                    qn_entity other) {
    return side == QN_SOURCES ? qn_links_find(info, other, entity)
                              : qn_links_find(info, entity, other);
}

// Whether a live entity has the component, or a link of the relation.
QN_INLINE bool qn_entity_has(const qn_info *info, qn_entity entity, const qn_record_ *record) {
    return info->links != NULL ? qn_links_first(info->links, entity, QN_TARGETS) != 0
                               : qn_cell_of(info, entity, record).column != NULL;
}

bool qn_links_grow_ends(qn_store *store, const qn_info *info, uint32_t slot);

// Gives the entity its ends.
QN_INLINE bool qn_links_cover(qn_store *store, const qn_info *info, qn_entity entity) {
    return qn_entity_slot(entity) < info->links->ends.capacity ||
           qn_links_grow_ends(store, info, qn_entity_slot(entity));
}

bool qn_links_grow_pool(qn_store *store, const qn_info *info, size_t needed);

// Claims room for `more` links.
QN_INLINE bool qn_links_claim(qn_store *store, const qn_info *info, size_t more) {
    qn_links *links = info->links;
    size_t needed = 1 + links->count + qn_claim_add(store, &links->claim, more);
    return needed <= links->pool.capacity || qn_links_grow_pool(store, info, needed);
}

// Returns the first of `count` marks that no qn_ends or qn_visit holds. It voids those taken before
// only when the counter wraps, so take all that one job needs at once.
uint32_t qn_links_take_marks(qn_links *links, uint32_t count);

// Makes a link, last at both ends, and leaves its data to the caller.
uint32_t qn_links_insert(qn_store *store, const qn_info *info, qn_entity source, qn_entity target);

// The same for many links without data, at once. No source may have its link yet. It is quickest
// if those of one target follow each other.
void qn_links_insert_all(qn_store *store, const qn_info *info, const qn_entity *sources,
                         const qn_entity *targets, uint32_t count);

// Removes a link whose data has been ended.
void qn_links_erase(qn_store *store, const qn_info *info, uint32_t link);

// Removes all links of entities that are about to be despawned. They must bear QN_MEMBER_MARK, as
// must all their sources and no others. Only for plain data and one target, while nobody watches.
void qn_links_erase_subtrees(qn_store *store, const qn_info *info, const qn_entity *entities,
                             uint32_t count);

// Takes a link out of both its lists, but keeps its number and data. Lowering puts it back where it
// stood, once all that was done to the links since has been undone.
void qn_links_lift(qn_store *store, const qn_info *info, uint32_t link);
void qn_links_lower(qn_store *store, const qn_info *info, uint32_t link);

// In one of an entity's lists, puts the links of these others, in this order, before the link
// `before`, which is not one of theirs, or last if that is zero. Returns whether the order changed.
bool qn_links_order(qn_store *store, const qn_info *info, qn_entity entity, qn_side side,
                    const qn_entity *others, size_t count, uint32_t before);

#endif
