#include "state/snapshot/read/symmetry.h"

#include "state/snapshot/read/values.h"

#include <quoin/value.h>

typedef struct pairing {
    qn_snapshot_reader *r;
    qn_image_batch *batch;
    const qn_component_info *info;
    uint32_t *lone; // the rows that have no way back
    uint32_t lone_count;
} pairing;

static uint64_t key_of(qn_entity source, qn_entity target) {
    return qn_pair(qn_entity_slot(source), qn_entity_slot(target));
}

static char *value_at(const pairing *p, uint32_t row) {
    return p->batch->columns->values + (size_t)row * p->info->type->size;
}

static bool refuse(const pairing *p, uint32_t row, const char *why) {
    qn_entity source = p->batch->entities[row];
    qn_entity target = p->batch->targets[row];
    qn_fail(p->r->world, QN_ERROR_CONFLICT,
            "%s is symmetric, but the link from #%u.%u to #%u.%u %s", p->info->name,
            (unsigned)qn_entity_slot(source), (unsigned)qn_entity_generation(source),
            (unsigned)qn_entity_slot(target), (unsigned)qn_entity_generation(target), why);
    return false;
}

// `rows` is empty, with room for all links.
static bool find_lone(pairing *p, qn_map *rows) {
    const qn_image_batch *batch = p->batch;
    for (uint32_t row = 0; row < batch->count; row++) {
        qn_map_put(rows, key_of(batch->entities[row], batch->targets[row]), row);
    }
    for (uint32_t row = 0; row < batch->count; row++) {
        uint32_t back = qn_map_get(rows, key_of(batch->targets[row], batch->entities[row]));
        if (back == QN_NO_INDEX) {
            p->lone[p->lone_count++] = row;
        } else if (back < row &&
                   !qn_value_equal(p->info->type, value_at(p, row), value_at(p, back))) {
            return refuse(p, row, "has other data than its way back");
        }
    }
    return true;
}

// The reader has checked that no source has two targets, so only a way back can be a second.
static bool check_one_partner(const pairing *p) {
    qn_snapshot_reader *r = p->r;
    r->round++;
    for (uint32_t row = 0; row < p->batch->count; row++) {
        r->marks[qn_entity_slot(p->batch->entities[row])] = r->round;
    }
    for (uint32_t i = 0; i < p->lone_count; i++) {
        uint32_t *mark = &r->marks[qn_entity_slot(p->batch->targets[p->lone[i]])];
        if (*mark == r->round) {
            return refuse(p, p->lone[i], "gives the latter a second partner");
        }
        *mark = r->round;
    }
    return true;
}

// `ends`, followed by the `other_ends` of the lone rows. Null on failure.
static const qn_entity *extended(const pairing *p, const qn_entity *ends,
                                 const qn_entity *other_ends) {
    const size_t count = p->batch->count;
    qn_entity *all = qn_pool_take(&p->r->pool, count + p->lone_count, sizeof *all);
    if (all == NULL) {
        return NULL;
    }
    memcpy(all, ends, count * sizeof *all);
    for (uint32_t i = 0; i < p->lone_count; i++) {
        all[count + i] = other_ends[p->lone[i]];
    }
    return all;
}

// Copies all values anew, since those with hooks cannot be moved byte by byte.
static char *extended_values(const pairing *p, qn_entry *entry) {
    const qn_type *type = p->info->type;
    const uint32_t count = p->batch->count;
    qn_staged *all = qn_stage_values(p->r, entry, count + p->lone_count);
    if (all == NULL) {
        return NULL;
    }
    for (; all->count < count + p->lone_count; all->count++) {
        uint32_t row = all->count < count ? all->count : p->lone[all->count - count];
        if (qn_value_copy(p->r->world, type, all->values + all->count * type->size,
                          value_at(p, row)) != QN_OK) {
            return NULL;
        }
    }
    return all->values;
}

static bool add_ways_back(const pairing *p, qn_entry *entry, qn_staged *staged) {
    const qn_image_batch *old = p->batch;
    qn_image_batch batch = *old;
    batch.count += p->lone_count;
    batch.entities = extended(p, old->entities, old->targets);
    batch.targets = extended(p, old->targets, old->entities);
    if (batch.entities == NULL || batch.targets == NULL) {
        return false;
    }
    if (old->ordered_sources != NULL) {
        batch.ordered_sources = extended(p, old->ordered_sources, old->targets);
        batch.ordered_targets = extended(p, old->ordered_targets, old->entities);
        if (batch.ordered_sources == NULL || batch.ordered_targets == NULL) {
            return false;
        }
    }
    char *values = extended_values(p, entry);
    if (values == NULL) {
        return false;
    }
    // The world takes over whatever is still staged, and these it will not get.
    while (staged->count > 0) {
        qn_value_free(p->r->world, staged->type, value_at(p, --staged->count));
    }
    batch.columns->values = values;
    *p->batch = batch;
    return true;
}

bool qn_read_make_symmetric(qn_snapshot_reader *r, qn_entry *entry, qn_image_batch *batch,
                            qn_staged *staged) {
    pairing p = {.r = r, .batch = batch, .info = entry->info};
    p.lone = qn_pool_take(&r->pool, batch->count, sizeof *p.lone);
    if (p.lone == NULL) {
        return false;
    }
    qn_map rows = {0};
    if (!qn_map_reserve(qn_world_heap(r->world), &rows, batch->count)) {
        return qn_no_memory(r->world);
    }
    bool agree = find_lone(&p, &rows);
    qn_map_free(qn_world_heap(r->world), &rows);
    if (!agree || (!p.info->is.many && !check_one_partner(&p))) {
        return false;
    }
    // It is putting the targets in order that gives the sources the same one.
    if (p.info->is.many && batch->ordered_sources == NULL) {
        batch->ordered_sources = batch->entities;
        batch->ordered_targets = batch->targets;
    }
    return p.lone_count == 0 || add_ways_back(&p, entry, staged);
}
