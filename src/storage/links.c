#include "storage/links.h"

#include <assert.h>

bool qn_links_create(const qn_heap *heap, qn_info *info) {
    info->links = qn_heap_zeroed(heap, 1, sizeof(qn_links));
    if (info->links != NULL) {
        info->links->data = qn_column_make(info, (uint32_t)info->id);
    }
    return info->links != NULL;
}

void qn_links_free(const qn_heap *heap, qn_links *links) {
    if (links == NULL) {
        return;
    }
    for (int kind = 0; kind < QN_TRACK_KINDS; kind++) {
        qn_heap_free(heap, links->tracks[kind]);
    }
    qn_column_free(heap, &links->data);
    qn_map_free(heap, &links->pairs);
    qn_heap_free(heap, links->trail.slots);
    qn_heap_free(heap, links->pool.items);
    qn_heap_free(heap, links->ends.items);
    qn_heap_free(heap, links->visits.items);
    qn_heap_free(heap, links->scratch.arrivals);
    qn_heap_free(heap, links);
}

static bool is_free_link(const void *links, uint32_t link) {
    return link == 0 || qn_link_at(links, link)->source == 0;
}

qn_rows_in_use qn_links_in_use(const qn_links *links) {
    return (qn_rows_in_use){links->pool.count, is_free_link, links};
}

// It copies only what is in use, so a relation that is never spliced never touches this memory.
static bool grow_scratch(const qn_heap *heap, qn_splice_scratch *scratch, uint32_t capacity) {
    if (capacity <= scratch->capacity) {
        return true;
    }
    uint32_t *block = qn_heap_resize(heap, NULL, capacity, 2 * sizeof *block);
    if (block == NULL) {
        return false;
    }
    if (scratch->arrivals != NULL) {
        memcpy(block, scratch->arrivals, scratch->arrival_count * sizeof *block);
        memcpy(block + capacity, scratch->departures, scratch->departure_count * sizeof *block);
    }
    qn_heap_free(heap, scratch->arrivals);
    scratch->arrivals = block;
    scratch->departures = block + capacity;
    scratch->capacity = capacity;
    return true;
}

// In both of these the array whose capacity is tested grows last.
bool qn_links_grow_ends(qn_store *store, const qn_info *info, uint32_t slot) {
    const qn_heap *heap = &store->heap;
    qn_links *links = info->links;
    uint32_t capacity = qn_grown_capacity(links->ends.capacity, (size_t)slot + 1);
    for (int kind = 0; kind < QN_TRACK_KINDS; kind++) {
        if (info->watchers[kind] > 0 && !qn_track_reserve(heap, &links->tracks[kind], capacity)) {
            return false;
        }
    }
    bool searched = info->about.is.many && info->about.is.acyclic;
    return qn_reserve_zeroed(heap, &store->slots.members, capacity) &&
           (!searched || qn_reserve_zeroed(heap, &links->visits, capacity)) &&
           qn_reserve_zeroed(heap, &links->ends, (size_t)slot + 1);
}

bool qn_links_grow_pool(qn_store *store, const qn_info *info, size_t needed) {
    const qn_heap *heap = &store->heap;
    qn_links *links = info->links;
    uint32_t capacity = qn_grown_capacity(links->pool.capacity, needed);
    store->version++;
    if (capacity == 0) {
        return false;
    }
    // Each link of the pool has room in the map, which grows in smaller steps.
    if (info->about.is.many) {
        if (!qn_map_reserve(heap, &links->pairs, needed)) {
            return false;
        }
        capacity = QN_MIN(capacity, qn_map_capacity(&links->pairs));
    }
    if (!qn_column_reserve(heap, &links->data, qn_links_in_use(links), capacity) ||
        !grow_scratch(heap, &links->scratch, capacity)) {
        return false;
    }
    qn_link *pool = qn_heap_resize(heap, links->pool.items, capacity, sizeof *pool);
    if (pool == NULL) {
        return false;
    }
    pool[0] = (qn_link){0};
    links->pool.items = pool;
    links->pool.capacity = capacity;
    return true;
}

uint32_t qn_links_take_marks(qn_links *links, uint32_t count) {
    if (links->marks > UINT32_MAX - count) {
        for (uint32_t slot = 0; slot < links->ends.capacity; slot++) {
            links->ends.items[slot].mark = 0;
        }
        for (uint32_t slot = 0; slot < links->visits.capacity; slot++) {
            links->visits.items[slot].mark = 0;
        }
        links->marks = 0;
    }
    links->marks += count;
    return links->marks - count + 1;
}

// Tells the mirror of all that attaching or detaching a link writes to.
QN_NOINLINE static void touch_neighbours(const qn_links *links, uint32_t link) {
    const qn_link *middle = qn_link_at(links, link);
    qn_touch(&links->touched, link);
    for (int side = QN_SOURCES; side <= QN_TARGETS; side++) {
        qn_entity end = side == QN_SOURCES ? middle->target : middle->source;
        uint32_t next = middle->next[side];
        qn_touch(&links->touched, middle->previous[side]);
        qn_touch(&links->touched, next != 0 ? next : qn_ends_of(links, end)->first[side]);
        qn_touch(&links->touched_ends, qn_entity_slot(end));
    }
}

// Due after a link has been put into a list, and before it is taken out.
QN_INLINE void touch(const qn_links *links, uint32_t link) {
    if (QN_UNLIKELY(links->touched.blocks != NULL)) {
        touch_neighbours(links, link);
    }
}

QN_INLINE void put_in(qn_store *store, const qn_info *info, uint32_t link, uint32_t next_source,
                      uint32_t next_target) {
    qn_links *links = info->links;
    qn_link *pool = links->pool.items;
    qn_ends *ends = qn_ends_of(links, pool[link].target);
    qn_link_attach(pool, &ends->first[QN_SOURCES], QN_SOURCES, link, next_source);
    qn_link_attach(pool, &qn_ends_of(links, pool[link].source)->first[QN_TARGETS], QN_TARGETS, link,
                   next_target);
    touch(links, link);
    ends->source_count++;
    qn_link_leave_trail(links, &pool[link]);
    if (info->about.is.many) {
        qn_map_put(&links->pairs, qn_link_pair(&pool[link]), link);
    }
    links->version++;
    store->version++;
}

uint32_t qn_links_insert(qn_store *store, const qn_info *info, qn_entity source, qn_entity target) {
    assert(source != 0 && target != 0);
    qn_links *links = info->links;
    qn_link *pool = links->pool.items;
    uint32_t link = qn_link_take(links);
    pool[link].source = source;
    pool[link].target = target;
    put_in(store, info, link, 0, 0);
    store->slots.members.items[qn_entity_slot(source)] |= info->member_bit;
    store->slots.members.items[qn_entity_slot(target)] |= info->member_bit;
    links->count++;
    return link;
}

// Gives more sources to the target of the newest link, which is the last of the pool. Each is then
// its source's only link, and follows the one before it in both the pool and the target's list.
static void append_siblings(qn_store *store, const qn_info *info, const qn_entity *sources,
                            uint32_t count) {
    qn_links *links = info->links;
    qn_link *pool = links->pool.items;
    qn_ends *ends = links->ends.items;
    const uint32_t member_bit = info->member_bit;
    uint32_t link = links->pool.count - 1;
    const qn_entity target = pool[link].target;
    assert(link + count < links->pool.capacity);
    for (uint32_t i = 0; i < count; i++) {
        pool[link].next[QN_SOURCES] = link + 1;
        link++;
        pool[link] = (qn_link){sources[i], target,
                               .previous = {[QN_SOURCES] = link - 1, [QN_TARGETS] = link}};
        uint32_t slot = qn_entity_slot(sources[i]);
        assert(slot < links->ends.capacity && ends[slot].first[QN_TARGETS] == 0);
        ends[slot].first[QN_TARGETS] = link;
        store->slots.members.items[slot] |= member_bit;
    }
    qn_ends *siblings = qn_ends_of(links, target);
    pool[siblings->first[QN_SOURCES]].previous[QN_SOURCES] = link;
    siblings->source_count += count;
    links->pool.count = link + 1;
    links->count += count;
}

void qn_links_insert_all(qn_store *store, const qn_info *info, const qn_entity *sources,
                         const qn_entity *targets, uint32_t count) {
    qn_links *links = info->links;
    // Appending tells neither a checkpoint nor the trail.
    const bool can_append = !info->about.is.many && links->touched.blocks == NULL &&
                            !qn_trail_is_followed(&links->trail);
    for (uint32_t first = 0; first < count;) {
        // Free links are used up first, and those lie anywhere.
        bool is_last_of_pool = links->free_link == 0;
        qn_links_insert(store, info, sources[first], targets[first]);
        uint32_t end = first + 1;
        if (can_append && is_last_of_pool) {
            while (end < count && targets[end] == targets[first]) {
                end++;
            }
            append_siblings(store, info, sources + first + 1, end - first - 1);
        }
        first = end;
    }
}

QN_INLINE void take_out(qn_store *store, const qn_info *info, uint32_t link) {
    qn_links *links = info->links;
    qn_link *pool = links->pool.items;
    qn_ends *ends = qn_ends_of(links, pool[link].target);
    touch(links, link);
    qn_link_detach(pool, &ends->first[QN_SOURCES], QN_SOURCES, link);
    qn_link_detach(pool, &qn_ends_of(links, pool[link].source)->first[QN_TARGETS], QN_TARGETS,
                   link);
    assert(ends->source_count > 0);
    qn_link_leave_trail(links, &pool[link]);
    ends->source_count--;
    if (info->about.is.many) {
        qn_map_remove(&links->pairs, qn_link_pair(&pool[link]));
    }
    links->version++;
    store->version++;
}

QN_INLINE void release(qn_links *links, uint32_t link) {
    // The free list runs through the first `next`.
    links->pool.items[link].source = 0;
    links->pool.items[link].next[0] = links->free_link;
    links->free_link = link;
    links->count--;
}

void qn_links_erase(qn_store *store, const qn_info *info, uint32_t link) {
    take_out(store, info, link);
    release(info->links, link);
}

void qn_links_erase_subtrees(qn_store *store, const qn_info *info, const qn_entity *entities,
                             uint32_t count) {
    assert(!info->about.is.many && info->links->touched.blocks == NULL);
    qn_links *links = info->links;
    uint32_t *members = store->slots.members.items;
    // Without its bit, the despawn need not look into the relation again.
    const uint32_t kept_bits = qn_store_shares_member_bits(store) ? UINT32_MAX : ~info->member_bit;
    for (uint32_t i = 0; i < count; i++) {
        if (qn_entity_slot(entities[i]) >= links->ends.capacity) {
            continue;
        }
        qn_ends *ends = qn_ends_of(links, entities[i]);
        uint32_t link = ends->first[QN_TARGETS];
        if (link != 0) {
            // The list of a target that goes too is dropped whole, so it need not be mended.
            if ((members[qn_entity_slot(qn_link_at(links, link)->target)] & QN_MEMBER_MARK) == 0) {
                take_out(store, info, link);
            }
            release(links, link);
        }
        *ends = (qn_ends){0};
        members[qn_entity_slot(entities[i])] &= kept_bits;
    }
    links->version++;
    store->version++;
}

void qn_links_lift(qn_store *store, const qn_info *info, uint32_t link) {
    take_out(store, info, link);
}

void qn_links_lower(qn_store *store, const qn_info *info, uint32_t link) {
    const qn_link *lifted = qn_link_at(info->links, link);
    put_in(store, info, link, lifted->next[QN_SOURCES], lifted->next[QN_TARGETS]);
}

enum {
    RETHREAD_CHUNK = 64
};

// Threads all of a target's sources anew, where each has no other target.
static bool rethread(qn_links *links, qn_ends *target, const qn_entity *sources, size_t count) {
    qn_link *pool = links->pool.items;
    const qn_ends *ends = links->ends.items;
    uint32_t previous = ends[qn_entity_slot(sources[count - 1])].first[QN_TARGETS];
    uint32_t *pointer = &target->first[QN_SOURCES];
    uint32_t differs = 0;
    // Reading a chunk's links before writing to any lets their cache misses overlap.
    for (size_t done = 0; done < count; done += RETHREAD_CHUNK) {
        uint32_t chunk[RETHREAD_CHUNK];
        size_t length = QN_MIN(count - done, (size_t)RETHREAD_CHUNK);
        for (size_t i = 0; i < length; i++) {
            chunk[i] = ends[qn_entity_slot(sources[done + i])].first[QN_TARGETS];
            QN_PREFETCH(&pool[chunk[i]]);
        }
        for (size_t i = 0; i < length; i++) {
            uint32_t link = chunk[i];
            differs |= *pointer ^ link;
            *pointer = link;
            pool[link].previous[QN_SOURCES] = previous;
            pointer = &pool[link].next[QN_SOURCES];
            previous = link;
        }
    }
    *pointer = 0;
    return differs != 0;
}

// From the back, so that nothing moves if the order is right already.
static bool move_before(const qn_info *info, qn_entity entity, qn_side side,
                        const qn_entity *others, size_t count, uint32_t before) {
    qn_links *links = info->links;
    qn_link *pool = links->pool.items;
    bool changed = false;
    for (size_t i = count; i-- > 0;) {
        uint32_t link = qn_links_find_in(info, entity, side, others[i]);
        assert(link != 0);
        if (pool[link].next[side] != before) {
            uint32_t *first = &qn_ends_of(links, entity)->first[side];
            touch(links, link);
            qn_link_detach(pool, first, side, link);
            qn_link_attach(pool, first, side, link, before);
            touch(links, link);
            changed = true;
        }
        before = link;
    }
    return changed;
}

bool qn_links_order(qn_store *store, const qn_info *info, qn_entity entity, qn_side side,
                    const qn_entity *others, size_t count, uint32_t before) {
    qn_links *links = info->links;
    // A whole list is quicker to write anew, but that tells the mirror nothing.
    bool rewrites = side == QN_SOURCES && !info->about.is.many && links->touched.blocks == NULL &&
                    count > 0 && count == qn_ends_of(links, entity)->source_count;
    bool changed = rewrites ? rethread(links, qn_ends_of(links, entity), others, count)
                            : move_before(info, entity, side, others, count, before);
    if (changed) {
        links->version++;
        store->version++;
    }
    return changed;
}
