// Each shard lists its groups: the keys, and then each measure's tally. All get all those lists,
// sort the groups by their keys, and add up those that are equal.
#include "summary/merge.h"

#include "base/bytes.h"
#include "base/sort.h"
#include "summary/groups.h"
#include "type/scalar.h"
#include "world/shard/shard.h"

#include <math.h>

typedef struct listed_group {
    qn_scalar *keys;
    const uint8_t *tallies;
} listed_group;

typedef struct group_merger {
    qn_summary *summary;
    const qn_heap *heap;
    QN_VECTOR(uint8_t) own;
    QN_VECTOR(listed_group) groups;
    bool out_of_memory;
} group_merger;

static void list_bytes(group_merger *merger, const void *bytes, size_t size) {
    if (!qn_reserve(merger->heap, &merger->own, merger->own.count + size)) {
        merger->out_of_memory = true;
        return;
    }
    memcpy(merger->own.items + merger->own.count, bytes, size);
    merger->own.count += (uint32_t)size;
}

static void list_key(group_merger *merger, qn_scalar key) {
    uint8_t kind = (uint8_t)key.kind;
    list_bytes(merger, &kind, sizeof kind);
    if (key.kind == QN_SCALAR_STRING) {
        list_bytes(merger, key.as.string, strlen(key.as.string) + 1);
        return;
    }
    if (key.kind == QN_SCALAR_ENTITY && (key.as.entity & QN_NAME) == 0) {
        key.as.entity = QN_NAME | qn_shard_key(merger->summary->query->world, key.as.entity);
    }
    list_bytes(merger, &key.as, sizeof key.as);
}

static void list_own_groups(group_merger *merger) {
    const qn_summary *summary = merger->summary;
    const qn_summary_term *terms = summary->terms.items;
    for (uint32_t group = 0; group < qn_groups_count(summary); group++) {
        if (summary->key_count > 0 && terms[summary->counter].tallies.items[group].rows == 0) {
            continue;
        }
        for (uint32_t key = 0; key < summary->key_count; key++) {
            list_key(merger, qn_groups_key(summary, group, key));
        }
        for (uint32_t i = summary->key_count; i < summary->terms.count; i++) {
            if (qn_summary_tallies(summary, i)) {
                list_bytes(merger, &terms[i].tallies.items[group], sizeof(qn_tally));
            }
            if (qn_summary_adds_exactly(summary, &terms[i])) {
                list_bytes(merger, &terms[i].exact.items[group], sizeof(qn_exact));
            }
        }
    }
}

static bool read_key(qn_summary *summary, qn_bytes *all, qn_scalar *key) {
    key->kind = (qn_scalar_kind)*qn_bytes_take(all, 1);
    if (key->kind != QN_SCALAR_STRING) {
        memcpy(&key->as, qn_bytes_take(all, sizeof key->as), sizeof key->as);
        return true;
    }
    const size_t size = strlen((const char *)all->data) + 1;
    char *text = qn_arena_take(qn_summary_heap(summary), &summary->strings, size, 1);
    key->as.string = text != NULL ? memcpy(text, qn_bytes_take(all, size), size) : NULL;
    return text != NULL;
}

static bool read_groups(group_merger *merger, qn_bytes all) {
    qn_summary *summary = merger->summary;
    size_t tally_bytes = 0;
    for (uint32_t i = summary->key_count; i < summary->terms.count; i++) {
        tally_bytes += qn_summary_tallies(summary, i) ? sizeof(qn_tally) : 0;
        tally_bytes +=
            qn_summary_adds_exactly(summary, &summary->terms.items[i]) ? sizeof(qn_exact) : 0;
    }
    while (all.length > 0) {
        listed_group group = {
            qn_arena_zeroed(merger->heap, &summary->strings, summary->key_count, sizeof(qn_scalar)),
            NULL};
        if (group.keys == NULL) {
            return false;
        }
        for (uint32_t key = 0; key < summary->key_count; key++) {
            if (!read_key(summary, &all, &group.keys[key])) {
                return false;
            }
        }
        group.tallies = qn_bytes_take(&all, tally_bytes);
        assert(group.tallies != NULL);
        if (!qn_push(merger->heap, &merger->groups, group)) {
            return false;
        }
    }
    return true;
}

// Null and NaN are each equal to themselves here.
static int class_of_key(qn_scalar key) {
    if (key.kind == QN_SCALAR_NULL) {
        return 2;
    }
    return key.kind == QN_SCALAR_REAL && isnan(key.as.real);
}

static int compare_listed(const void *a, const void *b, void *context) {
    const qn_summary *summary = context;
    const qn_scalar *first = ((const listed_group *)a)->keys;
    const qn_scalar *second = ((const listed_group *)b)->keys;
    int order = 0;
    for (uint32_t key = 0; key < summary->key_count && order == 0; key++) {
        order = class_of_key(first[key]) - class_of_key(second[key]);
        if (order == 0 && class_of_key(first[key]) == 0) {
            order = qn_scalar_order(first[key], second[key]);
        }
    }
    return order;
}

// Adds a measure's tallies of equal groups up, and moves each group on to its next measure.
static qn_tally merge_tallies(const qn_summary *summary, const qn_summary_term *measure,
                              listed_group *groups, size_t count) {
    const bool is_exact = qn_summary_adds_exactly(summary, measure);
    qn_tally whole = {0};
    qn_exact exact = {0};
    for (listed_group *group = groups; group < groups + count; group++) {
        qn_tally part;
        memcpy(&part, group->tallies, sizeof part);
        group->tallies += sizeof part;
        whole.rows += part.rows;
        whole.absent += part.absent;
        if (is_exact) {
            qn_exact other;
            memcpy(&other, group->tallies, sizeof other);
            group->tallies += sizeof other;
            qn_exact_merge(&exact, &other);
        } else if (measure->measure >= QN_MEASURE_MIN) {
            whole.as.extreme = QN_MAX(whole.as.extreme, part.as.extreme);
        } else {
            qn_sum_merge_integers(&whole.as.sum, &part.as.sum);
        }
    }
    if (is_exact) {
        whole.as.sum.real = qn_exact_value(&exact);
    }
    return whole;
}

static bool add_merged_group(group_merger *merger, listed_group *groups, size_t count) {
    qn_summary *summary = merger->summary;
    for (uint32_t i = summary->key_count; i < summary->terms.count; i++) {
        qn_summary_term *measure = &summary->terms.items[i];
        if (qn_summary_tallies(summary, i) &&
            !qn_push(merger->heap, &measure->tallies,
                     merge_tallies(summary, measure, groups, count))) {
            return false;
        }
    }
    return qn_push(merger->heap, &summary->merged, groups->keys);
}

static bool merge_groups(group_merger *merger) {
    qn_summary *summary = merger->summary;
    const size_t count = merger->groups.count;
    if (!qn_reserve(merger->heap, &merger->groups, 2 * count + 1) ||
        !qn_reserve(merger->heap, &summary->rows, 2 * count)) {
        return false;
    }
    listed_group *groups = merger->groups.items;
    qn_sort(&(qn_sorter){sizeof *groups, compare_listed, summary, groups + count}, groups, count);
    for (uint32_t i = summary->key_count; i < summary->terms.count; i++) {
        summary->terms.items[i].tallies.count = 0;
    }
    size_t end = 0;
    for (size_t first = 0; first < count; first = end) {
        while (end < count && compare_listed(&groups[first], &groups[end], summary) == 0) {
            end++;
        }
        if (!add_merged_group(merger, groups + first, end - first)) {
            return false;
        }
    }
    return true;
}

qn_status qn_summary_merge(qn_summary *summary) {
    const qn_world *world = summary->query->world;
    qn_shard *shard = world->core_->shard;
    group_merger merger = {.summary = summary, .heap = qn_summary_heap(summary)};
    list_own_groups(&merger);
    qn_bytes all = {0};
    qn_status status = QN_OK;
    if (!merger.out_of_memory &&
        !shard->calls->gather(shard, (qn_bytes){merger.own.items, merger.own.count}, &all)) {
        status = qn_shard_refuse(world, "%s", shard->failure.message);
    } else if (merger.out_of_memory || !read_groups(&merger, all) || !merge_groups(&merger)) {
        status = qn_shard_refuse(world, "out of memory for the groups of a summary");
    }
    qn_heap_free(merger.heap, merger.own.items);
    qn_heap_free(merger.heap, merger.groups.items);
    return status;
}
