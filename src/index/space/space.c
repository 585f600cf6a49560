#include "index/space/space.h"

#include "type/scalar.h"

#include <float.h>

enum {
    // Past this share of the points, the recent trees cost too much of what a new settled one
    // would.
    MOVED_SHARE = 4,
    // Building a tree costs about what this many looks at every point do.
    SCANS_A_TREE = 16,
    // The most points in the first recent tree, and how many times more each later one takes.
    FIRST_RECENT = 16,
    RECENT_GROWTH = 8,
    POINTS_AHEAD = 16,
    // The homes of slots that are in no tree.
    HOME_WAITING = QN_SPACE_TREES,
    HOME_NONE
};

static const qn_heap *heap_of_space(const qn_space *space) {
    return &space->follower.core->store.heap;
}

qn_space *qn_space_of(const qn_core *core, const qn_info *info) {
    for (uint32_t i = 0; i < core->indexing.spaces.count; i++) {
        if (core->indexing.spaces.items[i]->follower.info == info) {
            return core->indexing.spaces.items[i];
        }
    }
    return NULL;
}

static bool find_fields(const qn_space *space, qn_fixed_field *fields, qn_error *error) {
    const qn_info *info = space->follower.info;
    for (uint32_t axis = 0; axis < space->geometry.axes; axis++) {
        const char *path = space->paths[axis];
        bool found = qn_fixed_field_find(info->about.type, path, &fields[axis], error);
        if (found && !qn_kind_is_number(fields[axis].type->kind)) {
            qn_error_set(error, QN_ERROR_INVALID, "it is not a number");
            found = false;
        }
        if (!found) {
            qn_error_set(error, error->status, "the coordinate '%.*s' of %s: %s",
                         qn_quoted_length(path, strlen(path)), path, info->name, error->message);
            return false;
        }
    }
    return true;
}

bool qn_space_has_fields(qn_space *space, qn_error *error) {
    if (QN_UNLIKELY(space->revision != space->follower.info->revision)) {
        space->revision = space->follower.info->revision;
        space->has_fields = find_fields(space, space->fields, error);
        space->follower.lost = true;
    } else if (QN_UNLIKELY(!space->has_fields)) {
        // Just for the message. Other threads may be here too.
        qn_fixed_field ignored[QN_MAX_AXES];
        find_fields(space, ignored, error);
    }
    return space->has_fields;
}

static void note_change(qn_space *space) {
    space->edition++;
    space->trees_ready = 0;
    if (++space->churn > space->count / MOVED_SHARE) {
        space->churn = 0;
        space->scans = 0;
    }
}

QN_INLINE void list_change(qn_space *space, uint32_t slot) {
    if (space->changes.count > 0) {
        space->changes.items[space->edition & (space->changes.count - 1)] = slot;
    }
}

// Without the memory to list it, the settled tree is given up.
static void note_move(qn_space *space, uint32_t slot) {
    uint8_t *home = &space->homes.items[slot];
    if (*home == HOME_WAITING) {
        return;
    }
    space->moved += *home == QN_SETTLED_TREE;
    *home = HOME_WAITING;
    if (space->moved > space->count / MOVED_SHARE ||
        !qn_push(heap_of_space(space), &space->waiting, slot)) {
        space->is_settled = false;
    }
}

static void forget_points(void *owner) {
    qn_space *space = owner;
    if (space->placed.items != NULL) {
        memset(space->placed.items, 0, space->placed.capacity * sizeof(uint64_t));
    }
    space->count = 0;
    space->is_settled = false;
    note_change(space);
    space->listed_from = space->edition;
}

QN_INLINE bool is_placed(const qn_space *space, uint32_t slot) {
    return qn_has_bit(space->placed.items[slot / 64], slot % 64);
}

static void remove_point(void *owner, uint32_t slot) {
    qn_space *space = owner;
    if (slot / 64 >= space->placed.capacity || !is_placed(space, slot)) {
        return;
    }
    space->placed.items[slot / 64] &= ~(UINT64_C(1) << slot % 64);
    space->count--;
    note_change(space);
    list_change(space, slot);
    if (space->is_settled) {
        note_move(space, slot);
    }
}

// Reads one coordinate of each row, and returns whether all are finite and within the wrap.
static bool read_axis(const qn_space *space, uint32_t axis, const qn_followed_rows *batch,
                      double *coordinates) {
    const qn_type *type = space->fields[axis].type;
    const char *fields = batch->column->data + space->fields[axis].offset;
    const size_t stride = batch->column->size;
    const double length = space->geometry.lengths[axis];
    const double least = isinf(length) ? -DBL_MAX : 0;
    bool plain = true;
    for (uint32_t i = 0; i < batch->count; i++) {
        const char *field = fields + batch->rows[i] * stride;
        if (type->kind == QN_KIND_F32) {
            coordinates[i] = (double)*(const float *)field;
        } else if (type->kind == QN_KIND_F64) {
            coordinates[i] = *(const double *)field;
        } else {
            coordinates[i] = qn_scalar_as_real(qn_scalar_load(type, field));
        }
        plain &= (coordinates[i] >= least) & (coordinates[i] < length);
    }
    return plain;
}

// Stamps also mark values that were handed out and left as they were, and those change nothing.
QN_INLINE void put_point(qn_space *space, qn_point point) {
    uint32_t slot = qn_entity_slot(point.entity);
    qn_point *kept = &space->points.items[slot];
    if (!is_placed(space, slot)) {
        space->placed.items[slot / 64] |= UINT64_C(1) << slot % 64;
        space->count++;
    } else if (kept->at[0] == point.at[0] && kept->at[1] == point.at[1] &&
               kept->at[2] == point.at[2]) {
        return;
    }
    *kept = point;
    note_change(space);
    list_change(space, slot);
    if (space->is_settled) {
        note_move(space, slot);
    }
}

static bool put_points(void *owner, const qn_followed_rows *batch) {
    qn_space *space = owner;
    const qn_store *store = &space->follower.core->store;
    size_t slots = store->index.record_count;
    if (!qn_reserve(&store->heap, &space->points, slots) ||
        !qn_reserve_zeroed(&store->heap, &space->placed, slots / 64 + 1) ||
        !qn_reserve_zeroed(&store->heap, &space->homes, slots)) {
        return false;
    }
    double coordinates[QN_MAX_AXES][QN_FOLLOWED_ROWS];
    bool plain = true;
    for (uint32_t axis = 0; axis < QN_MAX_AXES; axis++) {
        if (axis < space->geometry.axes) {
            plain &= read_axis(space, axis, batch, coordinates[axis]);
        } else {
            memset(coordinates[axis], 0, batch->count * sizeof(double));
        }
    }
    for (uint32_t i = 0; i < batch->count; i++) {
        // Where only some entities move, their points lie far apart.
        if (i + POINTS_AHEAD < batch->count) {
            qn_entity ahead = batch->entities[batch->rows[i + POINTS_AHEAD]];
            QN_PREFETCH(&space->points.items[qn_entity_slot(ahead)]);
        }
        qn_point point = {{coordinates[0][i], coordinates[1][i], coordinates[2][i]},
                          batch->entities[batch->rows[i]]};
        if (plain || qn_point_place(&space->geometry, point.at, &point)) {
            put_point(space, point);
        } else {
            remove_point(space, qn_entity_slot(point.entity));
        }
    }
    return true;
}

bool qn_space_update(qn_space *space) {
    static const qn_follower_calls calls = {forget_points, remove_point, put_points};
    assert(space->has_fields && space->revision == space->follower.info->revision);
    return qn_follower_catch_up(&space->follower, &calls, space);
}

static bool build_settled(qn_space *space) {
    qn_tree *tree = &space->trees[QN_SETTLED_TREE];
    space->is_settled = false;
    if (!qn_reserve(heap_of_space(space), &tree->points, space->count)) {
        return false;
    }
    tree->points.count = 0;
    for (size_t word = 0; word < space->placed.capacity; word++) {
        QN_FOR_BITS(bit, space->placed.items[word]) {
            tree->points.items[tree->points.count++] = space->points.items[word * 64 + bit];
        }
    }
    assert(tree->points.count == space->count);
    if (space->homes.items != NULL) {
        memset(space->homes.items, QN_SETTLED_TREE, space->homes.capacity);
    }
    space->waiting.count = 0;
    space->moved = 0;
    for (int number = QN_SETTLED_TREE + 1; number < QN_SPACE_TREES; number++) {
        space->trees[number].points.count = 0;
        space->trees[number].nodes.count = 0;
    }
    space->work += space->count;
    space->is_settled = qn_tree_build(heap_of_space(space), tree);
    return space->is_settled;
}

// Empties a tree into another, which may be the same, and drops the points that are out of date.
static void pour_tree(qn_space *space, uint8_t from, uint8_t to) {
    qn_tree *source = &space->trees[from];
    qn_tree *target = &space->trees[to];
    const uint32_t count = source->points.count;
    source->points.count = 0;
    source->nodes.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint8_t *home = &space->homes.items[qn_entity_slot(source->points.items[i].entity)];
        if (*home == from) {
            *home = to;
            target->points.items[target->points.count++] = source->points.items[i];
        }
    }
}

// Makes a recent tree anew, of its own points, those of the smaller ones and those that wait.
static bool build_recent(qn_space *space, uint8_t number, size_t most_points) {
    qn_tree *tree = &space->trees[number];
    if (!qn_reserve(heap_of_space(space), &tree->points, most_points)) {
        return false;
    }
    for (uint8_t from = number; from > QN_SETTLED_TREE; from--) {
        pour_tree(space, from, number);
    }
    for (uint32_t i = 0; i < space->waiting.count; i++) {
        uint32_t slot = space->waiting.items[i];
        space->homes.items[slot] = HOME_NONE;
        if (is_placed(space, slot)) {
            space->homes.items[slot] = number;
            tree->points.items[tree->points.count++] = space->points.items[slot];
        }
    }
    space->waiting.count = 0;
    space->work += tree->points.count;
    space->is_settled = qn_tree_build(heap_of_space(space), tree);
    return space->is_settled;
}

static bool build_smallest_that_fits(qn_space *space) {
    if (!space->is_settled) {
        return build_settled(space);
    }
    size_t points = space->waiting.count;
    size_t room = FIRST_RECENT;
    for (int number = QN_SETTLED_TREE + 1; number < QN_SPACE_TREES; number++) {
        points += space->trees[number].points.count;
        if (points <= room) {
            return build_recent(space, (uint8_t)number, points);
        }
        room *= RECENT_GROWTH;
    }
    return build_settled(space);
}

bool qn_space_prefers_scan(qn_space *space) {
    return qn_atomic_load(&space->scans) < SCANS_A_TREE &&
           qn_atomic_increment(&space->scans) < SCANS_A_TREE;
}

bool qn_space_build_trees(qn_space *space) {
    if (QN_LIKELY(qn_atomic_acquire(&space->trees_ready) != 0)) {
        return true;
    }
    qn_mutex_lock(&space->lock);
    bool built = qn_atomic_load(&space->trees_ready) != 0;
    if (!built) {
        built = build_smallest_that_fits(space);
        qn_atomic_release(&space->trees_ready, built);
    }
    qn_mutex_unlock(&space->lock);
    return built;
}

void qn_space_destroy(qn_space *space) {
    const qn_heap *heap = heap_of_space(space);
    qn_follower_end(&space->follower);
    qn_mutex_destroy(&space->lock);
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        qn_heap_free(heap, space->paths[axis]);
    }
    for (int number = 0; number < QN_SPACE_TREES; number++) {
        qn_tree_free(heap, &space->trees[number]);
    }
    qn_heap_free(heap, space->points.items);
    qn_heap_free(heap, space->placed.items);
    qn_heap_free(heap, space->changes.items);
    qn_heap_free(heap, space->homes.items);
    qn_heap_free(heap, space->waiting.items);
    qn_heap_free(heap, space);
}
