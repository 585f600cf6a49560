// Finding the points within a radius, or inside a box.
#include "index/space/search.h"

#include "index/found.h"

static bool is_hidden(const void *follower, qn_entity entity) {
    return qn_follower_hides(follower, entity);
}

qn_search_filter qn_search_visible(const qn_space *space, qn_entity except) {
    const qn_follower *follower = &space->follower;
    return (qn_search_filter){except, follower->any_hidden ? is_hidden : NULL, follower};
}

typedef struct search_ball {
    const double *lengths;
    qn_point centre;
    double scale;
    double limit; // the square of the scaled radius
} search_ball;

static search_ball ball_around(const qn_space *space, qn_point centre, double radius) {
    double scale = qn_scale_for(radius);
    return (search_ball){space->geometry.lengths, centre, scale,
                         (radius * scale) * (radius * scale)};
}

QN_INLINE bool ball_holds(const void *shape, const qn_point *point) {
    const search_ball *ball = shape;
    double gaps[QN_MAX_AXES];
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        gaps[axis] = qn_gap(ball->centre.at[axis], point->at[axis], ball->lengths[axis]);
    }
    return qn_square_of(gaps, ball->scale) <= ball->limit;
}

// For a ball that reaches no seam, and needs no scaling. It gives what ball_holds would.
QN_INLINE bool plain_ball_holds(const void *shape, const qn_point *point) {
    const search_ball *ball = shape;
    double gaps[QN_MAX_AXES];
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        gaps[axis] = ball->centre.at[axis] - point->at[axis];
    }
    return qn_square_of(gaps, 1) <= ball->limit;
}

QN_INLINE bool ball_meets(const void *shape, const qn_box *box) {
    const search_ball *ball = shape;
    double gaps[QN_MAX_AXES];
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        gaps[axis] = qn_gap_to_range(ball->centre.at[axis], box->low[axis], box->high[axis],
                                     ball->lengths[axis]);
    }
    return qn_square_of(gaps, ball->scale) <= ball->limit;
}

bool qn_point_is_within(const qn_space *space, const qn_point *point, const qn_point *centre,
                        double radius) {
    search_ball ball = ball_around(space, *centre, radius);
    return radius >= 0 && ball_holds(&ball, point);
}

// On an axis where the searched box has `low` above `high`, it reaches across the seam.
QN_INLINE bool box_meets_range(const qn_box *box, const double *low, const double *high) {
    bool meets = true;
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        bool past_low = high[axis] >= box->low[axis];
        bool before_high = low[axis] <= box->high[axis];
        meets &= box->low[axis] > box->high[axis] ? past_low | before_high : past_low & before_high;
    }
    return meets;
}

QN_INLINE bool box_holds(const void *shape, const qn_point *point) {
    return box_meets_range(shape, point->at, point->at);
}

QN_INLINE bool box_meets(const void *shape, const qn_box *box) {
    return box_meets_range(shape, box->low, box->high);
}

typedef bool meets_test(const void *shape, const qn_box *box);
typedef bool holds_test(const void *shape, const qn_point *point);

// Every point is written, and only those that the shape holds are counted, which takes no branch.
QN_INLINE bool search_tree(const qn_heap *heap, const qn_tree *tree, const void *shape,
                           meets_test *meets, holds_test *holds, qn_found *found) {
    uint32_t waiting[QN_TREE_DEPTH + 2];
    waiting[0] = 0;
    size_t waiting_count = tree->nodes.count > 0;
    while (waiting_count > 0) {
        uint32_t number = waiting[--waiting_count];
        const qn_tree_node *node = &tree->nodes.items[number];
        if (node->second != 0) {
            assert(waiting_count + 1 < QN_COUNT_OF(waiting));
            waiting[waiting_count] = node->second;
            waiting_count += meets(shape, &tree->nodes.items[node->second].box);
            waiting[waiting_count] = number + 1;
            waiting_count += meets(shape, &node[1].box);
            continue;
        }
        if (!qn_found_reserve(heap, found, found->count + node->count)) {
            return false;
        }
        const qn_point *point = tree->points.items + node->first;
        qn_entity *next = found->entities + found->count;
        for (const qn_point *end = point + node->count; point < end; point++) {
            *next = point->entity;
            next += holds(shape, point);
        }
        found->count = (size_t)(next - found->entities);
    }
    return true;
}

QN_INLINE bool scan_points(const qn_space *space, const void *shape, holds_test *holds,
                           const qn_search_filter *filter, qn_found *found) {
    for (size_t word = 0; word < space->placed.capacity; word++) {
        QN_FOR_BITS(bit, space->placed.items[word]) {
            const qn_point *point = &space->points.items[word * 64 + bit];
            if (holds(shape, point) && qn_search_takes(space, NULL, filter, point->entity) &&
                !qn_found_add(&space->follower.core->store.heap, found, point->entity)) {
                return false;
            }
        }
    }
    return true;
}

QN_INLINE bool search_shape(qn_space *space, const void *shape, meets_test *meets,
                            holds_test *holds, const qn_search_filter *filter, qn_found *found) {
    if (qn_space_prefers_scan(space)) {
        return scan_points(space, shape, holds, filter, found);
    }
    if (!qn_space_build_trees(space)) {
        return false;
    }
    for (const qn_tree *tree = space->trees; tree < space->trees + QN_SPACE_TREES; tree++) {
        if (tree->nodes.count == 0) {
            continue;
        }
        size_t kept = found->count;
        if (!search_tree(&space->follower.core->store.heap, tree, shape, meets, holds, found)) {
            return false;
        }
        for (size_t j = kept; j < found->count; j++) {
            qn_entity entity = found->entities[j];
            found->entities[kept] = entity;
            kept += qn_search_takes(space, tree, filter, entity);
        }
        found->count = kept;
    }
    return true;
}

bool qn_search_within(qn_space *space, const double *point, double radius, qn_search_filter filter,
                      qn_found *found) {
    found->count = 0;
    qn_point centre = {0};
    if (!(radius >= 0) || !qn_point_place(&space->geometry, point, &centre)) {
        return true;
    }
    const search_ball ball = ball_around(space, centre, radius);
    if (ball.scale == 1 && !qn_is_near_seam(&space->geometry, centre.at, radius)) {
        return search_shape(space, &ball, ball_meets, plain_ball_holds, &filter, found);
    }
    return search_shape(space, &ball, ball_meets, ball_holds, &filter, found);
}

bool qn_search_inside(qn_space *space, const double *low, const double *high,
                      qn_search_filter filter, qn_found *found) {
    found->count = 0;
    qn_box box = {{0}, {0}};
    for (uint32_t axis = 0; axis < space->geometry.axes; axis++) {
        double length = space->geometry.lengths[axis];
        if (!(low[axis] <= high[axis]) || low[axis] == HUGE_VAL || high[axis] == -HUGE_VAL) {
            return true;
        }
        if (isinf(length)) {
            box.low[axis] = low[axis];
            box.high[axis] = high[axis];
        } else if (high[axis] - low[axis] >= length) {
            box.high[axis] = length;
        } else {
            box.low[axis] = qn_wrap(low[axis], length);
            box.high[axis] = qn_wrap(high[axis], length);
        }
    }
    return search_shape(space, &box, box_meets, box_holds, &filter, found);
}
