// The steps that change a relation's lists, inline for the shortcuts that make a link without a
// transaction.
#ifndef QUOIN_STORAGE_LINKS_LIST_H
#define QUOIN_STORAGE_LINKS_LIST_H

#include "storage/layout/store.h"
#include "storage/tracking/trail.h"

#include <assert.h>

QN_INLINE qn_link *qn_link_at(const qn_links *links, uint32_t link) {
    assert(link < links->pool.capacity);
    return &links->pool.items[link];
}

// Its slot must have been covered.
QN_INLINE qn_ends *qn_ends_of(const qn_links *links, qn_entity entity) {
    assert(qn_entity_slot(entity) < links->ends.capacity);
    return &links->ends.items[qn_entity_slot(entity)];
}

// Puts a link into a list, before another or, if that is zero, last.
QN_INLINE void qn_link_attach(qn_link *pool, uint32_t *first, qn_side side, uint32_t link,
                              uint32_t before) {
    assert(link != 0 && link != before);
    pool[link].next[side] = before;
    if (*first == 0) {
        assert(before == 0);
        pool[link].previous[side] = link;
        *first = link;
        return;
    }
    // Backwards the list is a ring, so the first link stands in as the successor of the last.
    qn_link *successor = &pool[before != 0 ? before : *first];
    uint32_t previous = successor->previous[side];
    pool[link].previous[side] = previous;
    if (before == *first) {
        *first = link;
    } else {
        pool[previous].next[side] = link;
    }
    successor->previous[side] = link;
}

// Leaves the link's own `next` as it is, which qn_links_lower relies on.
QN_INLINE void qn_link_detach(qn_link *pool, uint32_t *first, qn_side side, uint32_t link) {
    uint32_t previous = pool[link].previous[side];
    uint32_t next = pool[link].next[side];
    uint32_t head = *first;
    // Where the link stands is known only once its cache miss is over, so a wrong guess at a branch
    // would cost that whole wait. These choose by masks.
    uint32_t if_first = 0U - (link == head);
    uint32_t if_last = 0U - (next == 0);
    qn_link *successor = &pool[next | (head & if_last)];
    assert(successor->previous[side] == link);
    successor->previous[side] = previous;
    *first = (next & if_first) | (head & ~if_first);
    // Before the first link stands the last, whose `next` stays zero.
    pool[previous].next[side] = next & ~if_first;
}

// Due while the link counts among its target's sources: after it has come, and before it goes.
QN_INLINE void qn_link_leave_trail(qn_links *links, const qn_link *link) {
    if (qn_trail_is_followed(&links->trail)) {
        qn_trail_add(&links->trail, link->source);
        if (qn_ends_of(links, link->target)->source_count == 1) {
            qn_trail_add(&links->trail, link->target);
        }
    }
}

// A link that is not in use, for which there must be room.
QN_INLINE uint32_t qn_link_take(qn_links *links) {
    uint32_t link = links->free_link;
    if (link != 0) {
        links->free_link = qn_link_at(links, link)->next[0];
        return link;
    }
    // Number zero stands for no link, so its place is skipped.
    link = QN_MAX(links->pool.count, 1);
    assert(link < links->pool.capacity);
    links->pool.count = link + 1;
    return link;
}

// The next two are for a relation with one target that nobody watches. They share this step.
QN_INLINE void qn_link_count_in(qn_store *store, const qn_info *info, qn_link *link,
                                qn_entity target) {
    assert(!info->about.is.many && info->links->touched.blocks == NULL);
    qn_links *links = info->links;
    links->version++;
    store->version++;
    link->target = target;
    // Whoever has sources is a member already.
    if (qn_ends_of(links, target)->source_count++ == 0) {
        store->slots.members.items[qn_entity_slot(target)] |= info->member_bit;
    }
    qn_link_leave_trail(links, link);
}

// As qn_links_insert, for a source that has no link.
QN_INLINE void qn_links_insert_only(qn_store *store, const qn_info *info, qn_entity source,
                                    qn_entity target) {
    qn_links *links = info->links;
    qn_link *pool = links->pool.items;
    qn_ends *to = qn_ends_of(links, target);
    uint32_t link = qn_link_take(links);
    links->count++;
    store->slots.members.items[qn_entity_slot(source)] |= info->member_bit;
    qn_ends_of(links, source)->first[QN_TARGETS] = link;
    pool[link] = (qn_link){.source = source, .previous[QN_TARGETS] = link};
    qn_link_count_in(store, info, &pool[link], target);
    qn_link_attach(pool, &to->first[QN_SOURCES], QN_SOURCES, link, 0);
}

// Gives a link another target, as erasing it and inserting one would.
//
// A processor may hold a load back until it knows where all earlier stores go, and the neighbours
// are known only after several cache misses in a row. So they are written last.
QN_INLINE void qn_links_retarget(qn_store *store, const qn_info *info, uint32_t link,
                                 qn_entity target) {
    qn_links *links = info->links;
    qn_link *pool = links->pool.items;
    qn_entity former = pool[link].target;
    assert(former != target);
    qn_ends *from = qn_ends_of(links, former);
    qn_ends *to = qn_ends_of(links, target);
    uint32_t first = to->first[QN_SOURCES];
    uint32_t last = pool[first].previous[QN_SOURCES];
    if (QN_UNLIKELY(--from->source_count == 0)) {
        qn_trail_add(&links->trail, former);
    }
    qn_link_count_in(store, info, &pool[link], target);

    qn_link_detach(pool, &from->first[QN_SOURCES], QN_SOURCES, link);
    pool[link].next[QN_SOURCES] = 0;
    if (QN_LIKELY(first != 0)) {
        pool[link].previous[QN_SOURCES] = last;
        pool[last].next[QN_SOURCES] = link;
        pool[first].previous[QN_SOURCES] = link;
    } else {
        pool[link].previous[QN_SOURCES] = link;
        to->first[QN_SOURCES] = link;
    }
}

#endif
