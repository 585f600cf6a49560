#include "state/snapshot/read/links.h"

#include "state/snapshot/read/symmetry.h"
#include "state/snapshot/read/values.h"

typedef struct linking {
    qn_snapshot_reader *r;
    qn_entry *entry;
    uint32_t count;
    qn_entity *sources;
    qn_entity *targets;
    uint32_t *firsts;  // by target's slot: its first link plus one, or zero
    uint32_t *degrees; // by source's slot: how many targets it has
    bool goes_up;      // some link does, to a slot that is no lower than its source's
} linking;

// The links to one target, from `*done` on.
static bool read_group(linking *l, qn_staged *staged, uint32_t *done) {
    qn_snapshot_reader *r = l->r;
    qn_entity target = qn_read_entity(r);
    uint32_t count = 0;
    if (target == 0 || !qn_read_count(r, 4, &count)) {
        return false;
    }
    if (count == 0 || count > l->count - *done ||
        (*done > 0 && qn_entity_slot(target) <= qn_entity_slot(l->targets[*done - 1]))) {
        return qn_read_damaged(r, "links are miscounted or out of order");
    }
    l->firsts[qn_entity_slot(target)] = *done + 1;
    r->round++;
    bool has_data = !l->entry->direct || staged->type->size > 0;
    for (uint32_t end = *done + count; *done < end; ++*done) {
        qn_entity source = qn_read_entity(r);
        if (source == 0 || (has_data && !qn_read_value(r, l->entry, staged, source))) {
            return false;
        }
        if (r->marks[qn_entity_slot(source)] == r->round) {
            return qn_read_damaged(r, "a link is there twice");
        }
        r->marks[qn_entity_slot(source)] = r->round;
        if (++l->degrees[qn_entity_slot(source)] > 1 && !l->entry->info->is.many &&
            !l->entry->info->is.transient) {
            qn_fail(r->world, QN_ERROR_CONFLICT, "%s allows one target, and #%u.%u has more",
                    l->entry->info->name, (unsigned)qn_entity_slot(source),
                    (unsigned)qn_entity_generation(source));
            return false;
        }
        l->goes_up |= qn_entity_slot(target) >= qn_entity_slot(source);
        l->sources[*done] = source;
        l->targets[*done] = target;
    }
    return true;
}

// The targets of one source, which must be the `count` in `targets`, in any order.
static bool read_targets(qn_snapshot_reader *r, qn_entity *targets, uint32_t count) {
    r->round++;
    for (uint32_t i = 0; i < count; i++) {
        r->marks[qn_entity_slot(targets[i])] = r->round;
    }
    for (uint32_t i = 0; i < count; i++) {
        targets[i] = qn_read_entity(r);
        if (targets[i] == 0) {
            return false;
        }
        if (r->marks[qn_entity_slot(targets[i])] != r->round) {
            return qn_read_damaged(r, "the two ends of a link disagree");
        }
        r->marks[qn_entity_slot(targets[i])] = 0;
    }
    return true;
}

static bool read_order(const linking *l, qn_image_batch *batch) {
    qn_snapshot_reader *r = l->r;
    qn_entity *sources = qn_pool_take(&r->pool, l->count, 2 * sizeof *sources);
    uint32_t *next =
        sources == NULL ? NULL : qn_pool_take(&r->pool, r->image.slot_count, sizeof *next);
    if (next == NULL) {
        return false;
    }
    qn_entity *targets = sources + l->count;
    // A counting sort brings the links of each source together.
    for (uint32_t slot = 0, sum = 0; slot < r->image.slot_count; sum += l->degrees[slot++]) {
        next[slot] = sum;
    }
    for (uint32_t i = 0; i < l->count; i++) {
        uint32_t place = next[qn_entity_slot(l->sources[i])]++;
        sources[place] = l->sources[i];
        targets[place] = l->targets[i];
    }
    batch->ordered_sources = sources;
    batch->ordered_targets = targets;
    // Each source's `next` is now where its targets end.
    for (uint32_t slot = 0; slot < r->image.slot_count; slot++) {
        uint32_t degree = l->degrees[slot];
        if (degree > 0 && !read_targets(r, targets + next[slot] - degree, degree)) {
            return false;
        }
    }
    return true;
}

// Takes away, again and again, the links to entities that have no targets left.
static bool check_acyclic(const linking *l) {
    // A cycle has to go up somewhere, and parents are mostly older than their children.
    if (!l->goes_up) {
        return true;
    }
    uint32_t slot_count = l->r->image.slot_count;
    uint32_t *stack = qn_pool_take(&l->r->pool, slot_count, sizeof *stack);
    if (stack == NULL) {
        return false;
    }
    uint32_t height = 0;
    for (uint32_t slot = 0; slot < slot_count; slot++) {
        if (l->firsts[slot] != 0 && l->degrees[slot] == 0) {
            stack[height++] = slot;
        }
    }
    uint32_t left = l->count;
    while (height > 0) {
        uint32_t slot = stack[--height];
        for (uint32_t i = l->firsts[slot] - 1;
             i < l->count && qn_entity_slot(l->targets[i]) == slot; i++, left--) {
            uint32_t source = qn_entity_slot(l->sources[i]);
            if (--l->degrees[source] == 0 && l->firsts[source] != 0) {
                stack[height++] = source;
            }
        }
    }
    if (left > 0) {
        qn_fail(l->r->world, QN_ERROR_CYCLE, "its %s links form a cycle", l->entry->info->name);
    }
    return left == 0;
}

bool qn_read_links(qn_snapshot_reader *r, qn_entry *entry, qn_image_batch *batch) {
    linking l = {.r = r, .entry = entry};
    qn_staged *staged = NULL;
    if (!qn_read_count(r, 4, &l.count) || (staged = qn_stage_values(r, entry, l.count)) == NULL ||
        (l.sources = qn_pool_take(&r->pool, l.count, 2 * sizeof(qn_entity))) == NULL ||
        (l.firsts = qn_pool_zeroed(&r->pool, r->image.slot_count, 2 * sizeof(uint32_t))) == NULL) {
        return false;
    }
    l.targets = l.sources + l.count;
    l.degrees = l.firsts + r->image.slot_count;
    for (uint32_t done = 0; done < l.count;) {
        if (!read_group(&l, staged, &done)) {
            return false;
        }
    }
    bool kept = !entry->info->is.transient;
    batch->count = l.count;
    batch->entities = l.sources;
    batch->targets = l.targets;
    batch->columns[0] = (qn_image_column){entry->info, staged->values};
    batch->column_count = kept;
    if (entry->is.many && !read_order(&l, batch)) {
        return false;
    }
    if (kept && entry->info->is.symmetric) {
        return qn_read_make_symmetric(r, entry, batch, staged);
    }
    return !kept || !entry->info->is.acyclic || check_acyclic(&l);
}
