// Finding the nearest points. The best so far are kept in a heap, with the worst of them on top.
#include "index/found.h"
#include "index/space/search.h"

enum {
    SMALL_HEAP = 64
};

// How near an entity is. Distances that had to be scaled down have a smaller scale, and are
// farther than all others.
typedef struct nearness {
    double scale;
    double square;
    qn_entity entity;
} nearness;

typedef struct nearest_search {
    const qn_space *space;
    bool scans;          // in place of a search of the trees
    const qn_tree *tree; // that is being searched
    qn_search_filter filter;
    qn_point centre;
    nearness *best;
    size_t count;
    size_t wanted;
} nearest_search;

QN_INLINE nearness nearness_of(const double gaps[QN_MAX_AXES], qn_entity entity) {
    double square = qn_square_of(gaps, 1);
    if (QN_LIKELY(square >= QN_LEAST_PLAIN_DISTANCE * QN_LEAST_PLAIN_DISTANCE &&
                  square <= QN_MOST_PLAIN_DISTANCE * QN_MOST_PLAIN_DISTANCE)) {
        return (nearness){1, square, entity};
    }
    double scale = qn_scale_for(square < 1 ? 0 : HUGE_VAL);
    return (nearness){scale, qn_square_of(gaps, scale), entity};
}

QN_INLINE bool is_nearer(nearness a, nearness b) {
    if (a.scale != b.scale) {
        return a.scale > b.scale;
    }
    if (a.square != b.square) {
        return a.square < b.square;
    }
    return qn_entity_slot(a.entity) < qn_entity_slot(b.entity);
}

// None of a node's points is nearer.
static nearness bound_of(const nearest_search *search, const qn_tree_node *node) {
    double gaps[QN_MAX_AXES];
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        gaps[axis] = qn_gap_to_range(search->centre.at[axis], node->box.low[axis],
                                     node->box.high[axis], search->space->geometry.lengths[axis]);
    }
    return nearness_of(gaps, node->least_slot);
}

QN_INLINE bool would_improve(const nearest_search *search, nearness candidate) {
    return search->count < search->wanted || is_nearer(candidate, search->best[0]);
}

// Puts an item in place of the top of a heap.
static void replace_top(nearness *heap, size_t count, nearness item) {
    size_t place = 0;
    for (size_t child = 1; child < count; child = 2 * place + 1) {
        if (child + 1 < count && is_nearer(heap[child], heap[child + 1])) {
            child++;
        }
        if (!is_nearer(item, heap[child])) {
            break;
        }
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = item;
}

static void keep_candidate(nearest_search *search, nearness candidate) {
    nearness *heap = search->best;
    if (search->count == search->wanted) {
        replace_top(heap, search->count, candidate);
        return;
    }
    size_t place = search->count++;
    for (; place > 0 && is_nearer(heap[(place - 1) / 2], candidate); place = (place - 1) / 2) {
        heap[place] = heap[(place - 1) / 2];
    }
    heap[place] = candidate;
}

QN_INLINE void visit_point(nearest_search *search, const qn_point *point) {
    const double *lengths = search->space->geometry.lengths;
    double gaps[QN_MAX_AXES];
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        gaps[axis] = qn_gap(search->centre.at[axis], point->at[axis], lengths[axis]);
    }
    nearness candidate = nearness_of(gaps, point->entity);
    if (would_improve(search, candidate) &&
        qn_search_takes(search->space, search->tree, &search->filter, point->entity)) {
        keep_candidate(search, candidate);
    }
}

static void visit_every_point(nearest_search *search) {
    const qn_space *space = search->space;
    for (size_t word = 0; word < space->placed.capacity; word++) {
        QN_FOR_BITS(bit, space->placed.items[word]) {
            visit_point(search, &space->points.items[word * 64 + bit]);
        }
    }
}

// The nearer child goes first, since what it holds most often rules out the other.
static void visit_node(nearest_search *search, const qn_tree_node *node) {
    if (node->second == 0) {
        for (uint32_t i = 0; i < node->count; i++) {
            visit_point(search, &search->tree->points.items[node->first + i]);
        }
        return;
    }
    const qn_tree_node *children[] = {node + 1, &search->tree->nodes.items[node->second]};
    nearness bounds[] = {bound_of(search, children[0]), bound_of(search, children[1])};
    size_t nearer = is_nearer(bounds[1], bounds[0]);
    if (would_improve(search, bounds[nearer])) {
        visit_node(search, children[nearer]);
    }
    if (would_improve(search, bounds[1 - nearer])) {
        visit_node(search, children[1 - nearer]);
    }
}

static void visit_trees(nearest_search *search) {
    for (int number = 0; number < QN_SPACE_TREES; number++) {
        search->tree = &search->space->trees[number];
        if (search->tree->nodes.count > 0) {
            visit_node(search, search->tree->nodes.items);
        }
    }
}

static void find_nearest(nearest_search *search, qn_found *found) {
    if (search->scans) {
        visit_every_point(search);
    } else {
        visit_trees(search);
    }
    found->count = search->count;
    for (size_t left = search->count; left > 0; left--) {
        found->entities[left - 1] = search->best[0].entity;
        replace_top(search->best, left - 1, search->best[left - 1]);
    }
}

bool qn_search_nearest(qn_space *space, const double *point, size_t count, qn_search_filter filter,
                       qn_found *found) {
    const qn_heap *heap = &space->follower.core->store.heap;
    nearness small[SMALL_HEAP];
    nearest_search search = {
        .space = space, .filter = filter, .best = small, .wanted = QN_MIN(count, space->count)};
    found->count = 0;
    if (search.wanted == 0 || !qn_point_place(&space->geometry, point, &search.centre)) {
        return true;
    }
    search.scans = qn_space_prefers_scan(space);
    if ((!search.scans && !qn_space_build_trees(space)) ||
        !qn_found_reserve(heap, found, search.wanted)) {
        return false;
    }
    if (search.wanted <= SMALL_HEAP) {
        find_nearest(&search, found);
        return true;
    }
    search.best = qn_heap_resize(heap, NULL, search.wanted, sizeof *search.best);
    if (search.best == NULL) {
        return false;
    }
    find_nearest(&search, found);
    qn_heap_free(heap, search.best);
    return true;
}
