// The space is cut in two again and again, across its widest axis. The cuts go by a sample of the
// positions that all ranks have, so each works out the same ones.
#include "mpi/settle/regions.h"

#include "mpi/core/bytes.h"
#include "mpi/core/entities.h"
#include "mpi/core/talk.h"

enum {
    SAMPLES_IN_ALL = 16384,
    LEAST_SAMPLES_A_RANK = 1024,
    LEAST_EXCHANGES_BETWEEN = 8 // two balances, in case the entities cannot be parted
};

#define MOST_IMBALANCE 1.1

typedef struct position_sample {
    double at[QN_MAX_AXES];
    double weight; // how many entities it stands for
} position_sample;

static bool write_samples(qn_cluster *cluster, const qn_space_view *space) {
    const size_t wanted = QN_MAX(SAMPLES_IN_ALL / cluster->size, (uint32_t)LEAST_SAMPLES_A_RANK);
    const size_t stride = cluster->owned / wanted + 1;
    cluster->scratch.length = 0;
    QN_FOR_ENTITIES(entity, cluster) {
        const qn_point *point = qn_point_of(space, entity);
        // By a hash, since a world that was spawned row by row would fool a fixed step.
        if (point == NULL || !qn_is_own(cluster, entity) ||
            qn_shard_mix(0, qn_key_of(cluster, entity)) % stride != 0) {
            continue;
        }
        const position_sample sample = {{point->at[0], point->at[1], point->at[2]}, (double)stride};
        if (!qn_append(&cluster->scratch, &sample, sizeof sample)) {
            return false;
        }
    }
    return true;
}

static uint32_t widest_axis(const position_sample *samples, size_t count) {
    uint32_t widest = 0;
    double most = 0;
    for (uint32_t axis = 0; axis < QN_MAX_AXES; axis++) {
        double low = HUGE_VAL;
        double high = -HUGE_VAL;
        for (size_t i = 0; i < count; i++) {
            low = QN_MIN(low, samples[i].at[axis]);
            high = QN_MAX(high, samples[i].at[axis]);
        }
        if (high - low > most) {
            most = high - low;
            widest = axis;
        }
    }
    return widest;
}

static int compare_samples(const void *a, const void *b, void *context) {
    const uint32_t axis = *(const uint32_t *)context;
    const double first = ((const position_sample *)a)->at[axis];
    const double second = ((const position_sample *)b)->at[axis];
    return (first > second) - (first < second);
}

// How many of the sorted samples make up that share of their weight.
static size_t find_share(const position_sample *samples, size_t count, double share) {
    double left = 0;
    for (size_t i = 0; i < count; i++) {
        left += samples[i].weight * share;
    }
    size_t taken = 0;
    while (taken + 1 < count && left >= samples[taken].weight) {
        left -= samples[taken++].weight;
    }
    return taken;
}

// A region of n ranks and all within it take 2n - 1 places.
static size_t second_half(const qn_region *region) {
    return 2 * (size_t)(region->rank_count / 2);
}

static void cut_region(qn_region *region, position_sample *samples, size_t count, void *scratch) {
    if (region->rank_count == 1) {
        return;
    }
    const uint32_t half = region->rank_count / 2;
    const uint32_t axis = widest_axis(samples, count);
    region->axis = axis;
    qn_sort(&(qn_sorter){sizeof *samples, compare_samples, &region->axis, scratch}, samples, count);
    const size_t taken = find_share(samples, count, (double)half / region->rank_count);
    const double cut = count > 0 ? samples[taken].at[axis] : 0;
    region->cut = QN_MIN(QN_MAX(cut, region->box.low[axis]), region->box.high[axis]);

    qn_region *first = region + 1;
    qn_region *second = region + second_half(region);
    *first = (qn_region){.box = region->box, .first_rank = region->first_rank, .rank_count = half};
    *second = (qn_region){.box = region->box,
                          .first_rank = region->first_rank + half,
                          .rank_count = region->rank_count - half};
    first->box.high[axis] = region->cut;
    second->box.low[axis] = region->cut;
    cut_region(first, samples, taken, scratch);
    cut_region(second, samples + taken, count - taken, scratch);
}

static bool lay_out_regions(qn_cluster *cluster, const qn_space_view *space) {
    if (!write_samples(cluster, space) || !qn_gather(cluster, qn_bytes_of(&cluster->scratch))) {
        return false;
    }
    cluster->scratch.length = 0;
    if (!qn_buffer_reserve(&cluster->scratch, cluster->received.length)) {
        return false;
    }
    cluster->regions[0] =
        (qn_region){.box = {{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}, {HUGE_VAL, HUGE_VAL, HUGE_VAL}},
                    .rank_count = cluster->size};
    cut_region(cluster->regions, (position_sample *)(void *)cluster->received.data,
               cluster->received.length / sizeof(position_sample), cluster->scratch.data);
    // Little else is as large as the samples, so their room would lie idle.
    qn_buffer_free(&cluster->scratch);
    qn_buffer_free(&cluster->received);
    cluster->stats.balances++;
    cluster->balanced_at = cluster->stats.exchanges;
    return true;
}

bool qn_balance(qn_cluster *cluster, const qn_space_view *space) {
    cluster->scratch.length = 0;
    if (!qn_append_u64(&cluster->scratch, cluster->owned) ||
        !qn_gather(cluster, qn_bytes_of(&cluster->scratch))) {
        return false;
    }
    uint64_t total = 0;
    uint64_t most = 0;
    qn_bytes loads = qn_bytes_of(&cluster->received);
    for (uint64_t load = 0; qn_take_u64(&loads, &load);) {
        total += load;
        most = QN_MAX(most, load);
    }
    const bool is_uneven = (double)most > MOST_IMBALANCE * (double)total / cluster->size + 1;
    const bool is_due = cluster->stats.exchanges >= cluster->balanced_at + LEAST_EXCHANGES_BETWEEN;
    // New entities are dealt out evenly, which says nothing of where they are about to go.
    const bool has_grown = total > 2 * cluster->balanced_count || cluster->stats.balances == 0;
    if (!has_grown && !(is_uneven && is_due)) {
        return true;
    }
    cluster->balanced_count = total;
    return lay_out_regions(cluster, space);
}

uint32_t qn_rank_at(const qn_cluster *cluster, const qn_point *point) {
    const qn_region *region = cluster->regions;
    while (region->rank_count > 1) {
        region += point->at[region->axis] < region->cut ? 1 : second_half(region);
    }
    return region->first_rank;
}

// The margin covers the rounding in a search.
static double reach_on(const qn_cluster *cluster, double length) {
    return cluster->shard.halo * (1 + 0x1p-20) + (isinf(length) ? 0 : length * 0x1p-40);
}

// On an axis that wraps, the outer regions end at its seam.
static void find_edges(const qn_box *box, int axis, double length, double *low, double *high) {
    *low = isinf(length) ? box->low[axis] : QN_MAX(box->low[axis], 0);
    *high = QN_MIN(box->high[axis], length);
}

static void list_near_regions(const qn_cluster *cluster, const qn_geometry *geometry,
                              const qn_region *region, const qn_point *point, qn_rank_list *ranks) {
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        const double length = geometry->lengths[axis];
        double low = 0;
        double high = 0;
        find_edges(&region->box, axis, length, &low, &high);
        if (qn_gap_to_range(point->at[axis], low, high, length) > reach_on(cluster, length)) {
            return;
        }
    }
    if (region->rank_count > 1) {
        list_near_regions(cluster, geometry, region + 1, point, ranks);
        list_near_regions(cluster, geometry, region + second_half(region), point, ranks);
    } else if (region->first_rank != cluster->rank) {
        qn_vector_append(ranks, region->first_rank);
    }
}

void qn_ranks_near(const qn_cluster *cluster, const qn_geometry *geometry, const qn_point *point,
                   qn_rank_list *ranks) {
    ranks->count = 0;
    list_near_regions(cluster, geometry, cluster->regions, point, ranks);
}

qn_box qn_interior(const qn_cluster *cluster, const qn_geometry *geometry) {
    const qn_region *region = cluster->regions;
    while (region->rank_count > 1) {
        region +=
            cluster->rank < region->first_rank + region->rank_count / 2 ? 1 : second_half(region);
    }
    qn_box interior = region->box;
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        // An axis that was never cut meets only itself at the seam.
        if (isinf(interior.low[axis]) && isinf(interior.high[axis])) {
            continue;
        }
        const double length = geometry->lengths[axis];
        find_edges(&region->box, axis, length, &interior.low[axis], &interior.high[axis]);
        interior.low[axis] += reach_on(cluster, length);
        interior.high[axis] -= reach_on(cluster, length);
    }
    return interior;
}
