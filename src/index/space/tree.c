#include "index/space/tree.h"

#include "base/map.h"

enum {
    SAMPLES = 7,
    // From this depth on the points are just halved, which ends within 32 more levels.
    DEEPEST_CUT = QN_TREE_DEPTH - 33,
    // In place of an axis, for points that all lie in one place.
    BY_SLOT = QN_MAX_AXES
};

static qn_box box_around(const qn_point *points, uint32_t count) {
    qn_box box;
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        double low = points[0].at[axis];
        double high = low;
        for (uint32_t i = 1; i < count; i++) {
            low = QN_MIN(low, points[i].at[axis]);
            high = QN_MAX(high, points[i].at[axis]);
        }
        box.low[axis] = low;
        box.high[axis] = high;
    }
    return box;
}

static int widest_axis(qn_box box) {
    int widest = BY_SLOT;
    double width = 0;
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        if (box.high[axis] - box.low[axis] > width) {
            width = box.high[axis] - box.low[axis];
            widest = axis;
        }
    }
    return widest;
}

QN_INLINE double coordinate_on(const qn_point *point, int axis) {
    return axis == BY_SLOT ? (double)qn_entity_slot(point->entity) : point->at[axis];
}

static double median_on(const qn_point samples[SAMPLES], int axis) {
    double sorted[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        double coordinate = coordinate_on(&samples[i], axis);
        int place = i;
        for (; place > 0 && sorted[place - 1] > coordinate; place--) {
            sorted[place] = sorted[place - 1];
        }
        sorted[place] = coordinate;
    }
    return sorted[SAMPLES / 2];
}

// Moves the points below `limit` to the front, and returns how many they are. Every point is
// swapped, since which side it is on cannot be predicted.
static uint32_t partition_below(qn_point *points, uint32_t count, int axis, double limit) {
    uint32_t below = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t is_below = coordinate_on(&points[i], axis) < limit;
        qn_point point = points[i];
        points[i] = points[below];
        points[below] = point;
        below += is_below;
    }
    return below;
}

// Returns how many points go to the first child, which is neither none nor all.
static uint32_t cut_in_two(qn_point *points, uint32_t count, uint32_t seed) {
    qn_point samples[SAMPLES];
    uint32_t stride = count / SAMPLES;
    for (uint32_t i = 0; i < SAMPLES; i++) {
        samples[i] = points[i * stride + qn_map_hash(qn_pair(seed, i)) % stride];
    }
    int axis = widest_axis(box_around(samples, SAMPLES));
    if (axis == BY_SLOT) {
        axis = widest_axis(box_around(points, count));
    }
    double median = median_on(samples, axis);
    uint32_t below = partition_below(points, count, axis, median);
    if (below == 0) {
        // The median is the least, and the points differ on this axis, so some are above it.
        below = partition_below(points, count, axis, nextafter(median, HUGE_VAL));
    }
    assert(below > 0 && below < count);
    return below;
}

static void fill_leaf(qn_tree_node *leaf, const qn_point *points) {
    leaf->box = box_around(points, leaf->count);
    leaf->least_slot = QN_NO_INDEX;
    for (uint32_t i = 0; i < leaf->count; i++) {
        leaf->least_slot = QN_MIN(leaf->least_slot, qn_entity_slot(points[i].entity));
    }
}

static void fill_parent(qn_tree_node *parent, const qn_tree_node *a, const qn_tree_node *b) {
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        parent->box.low[axis] = QN_MIN(a->box.low[axis], b->box.low[axis]);
        parent->box.high[axis] = QN_MAX(a->box.high[axis], b->box.high[axis]);
    }
    parent->least_slot = QN_MIN(a->least_slot, b->least_slot);
}

static bool add_subtree(const qn_heap *heap, qn_tree *tree, uint32_t first, uint32_t count,
                        uint32_t depth) {
    uint32_t number = tree->nodes.count;
    if (!qn_push(heap, &tree->nodes, ((qn_tree_node){.first = first, .count = count}))) {
        return false;
    }
    qn_point *points = tree->points.items + first;
    if (count <= QN_TREE_LEAF) {
        fill_leaf(&tree->nodes.items[number], points);
        return true;
    }
    uint32_t below = depth < DEEPEST_CUT ? cut_in_two(points, count, number) : count / 2;
    if (!add_subtree(heap, tree, first, below, depth + 1)) {
        return false;
    }
    uint32_t second = tree->nodes.count;
    if (!add_subtree(heap, tree, first + below, count - below, depth + 1)) {
        return false;
    }
    qn_tree_node *nodes = tree->nodes.items;
    nodes[number].second = second;
    fill_parent(&nodes[number], &nodes[number + 1], &nodes[second]);
    return true;
}

bool qn_tree_build(const qn_heap *heap, qn_tree *tree) {
    tree->nodes.count = 0;
    return tree->points.count == 0 || add_subtree(heap, tree, 0, tree->points.count, 0);
}

void qn_tree_free(const qn_heap *heap, qn_tree *tree) {
    qn_heap_free(heap, tree->points.items);
    qn_heap_free(heap, tree->nodes.items);
}
