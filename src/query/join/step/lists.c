#include "query/join/step/lists.h"

#include "base/sort.h"
#include "index/found.h"
#include "index/value/walk.h"
#include "query/join/step/values.h"
#include "type/scalar.h"

enum {
    ROWS_PER_STEP = 32 // a scan tests about so many rows in the time of one step of a join
};

static qn_verdict judge_table(const qn_operator *op, const qn_table *table) {
    if (op->info != NULL && !qn_info_is_outside_tables(op->info) &&
        qn_column_in(op->info, table->number) == NULL) {
        return QN_NO_ROW;
    }
    qn_verdict result = QN_EVERY_ROW;
    for (const qn_operator *child = op->first; child != NULL; child = child->next) {
        qn_verdict verdict = qn_filter_table(child->filter, table);
        if (verdict == QN_NO_ROW) {
            return QN_NO_ROW;
        }
        if (verdict == QN_SOME_ROWS) {
            result = QN_SOME_ROWS;
        }
    }
    return result;
}

// Listing counts against the budget too, so that a shortcut gives up before it costs much.
static bool spend(qn_execution *run, size_t steps) {
    if (run->budget < steps) {
        return qn_execution_fail(run, QN_ERROR_LIMIT);
    }
    run->budget -= steps;
    return true;
}

static bool list_table(qn_execution *run, const qn_operator *op, const qn_table *table) {
    const qn_store *store = &run->core->store;
    qn_verdict verdict = judge_table(op, table);
    if (verdict == QN_NO_ROW) {
        return true;
    }
    if (!spend(run, table->count / ROWS_PER_STEP)) {
        return false;
    }
    qn_found *found = &qn_state_of(run, op)->found;
    for (uint32_t first = 0; first < table->count; first += QN_BLOCK) {
        const qn_rows block = {store, table, first, run->since};
        uint64_t rows = qn_bit_range(0, QN_MIN(table->count - first, QN_BLOCK));
        for (const qn_operator *child = op->first; child != NULL; child = child->next) {
            if (verdict == QN_SOME_ROWS) {
                rows = qn_filter_rows(child->filter, &block, rows);
            }
        }
        QN_FOR_BITS(bit, rows) {
            if (!qn_found_add(&store->heap, found, table->entities[first + bit])) {
                return qn_execution_fail(run, QN_ERROR_MEMORY);
            }
        }
        if (found->count > run->budget) {
            return qn_execution_fail(run, QN_ERROR_LIMIT);
        }
    }
    return true;
}

static bool list_tables(qn_execution *run, const qn_operator *op) {
    const qn_store *store = &run->core->store;
    for (uint32_t i = 0; i < store->tables.listed.count; i++) {
        if (!list_table(run, op, store->tables.listed.items[i])) {
            return false;
        }
    }
    return true;
}

static bool passes_filters(const qn_execution *run, const qn_operator *op, qn_entity entity) {
    for (const qn_operator *child = op->first; child != NULL; child = child->next) {
        if (!qn_operator_passes(run, qn_state_of(run, child), child->filter, entity)) {
            return false;
        }
    }
    return true;
}

static bool list_equal(qn_execution *run, const qn_operator *op, const qn_index *index,
                       qn_scalar value) {
    const qn_store *store = &run->core->store;
    qn_equal_walk walk = qn_walk_equal(index, value);
    for (qn_entity entity; (entity = qn_equal_walk_next(&walk)) != 0;) {
        if (!spend(run, 1)) {
            return false;
        }
        if (passes_filters(run, op, entity) &&
            !qn_found_add(&store->heap, &qn_state_of(run, op)->found, entity)) {
            return qn_execution_fail(run, QN_ERROR_MEMORY);
        }
    }
    return true;
}

// The index that the last refresh has brought up to date, unless it has been dropped since.
static const qn_index *usable_index(const qn_execution *run, const qn_index *refreshed,
                                    const qn_info *info, const qn_field_path *field) {
    bool usable = refreshed != NULL && qn_index_at(run->core, info, field->offset) == refreshed;
    return usable ? refreshed : NULL;
}

static bool list_passing(qn_execution *run, const qn_operator *op) {
    for (const qn_operator *child = op->first; child != NULL; child = child->next) {
        const qn_node *term = child->goal != NULL ? qn_goal_equality(child->goal) : NULL;
        const qn_index *index =
            term != NULL ? usable_index(run, child->goal->indexes[0], term->info, &term->field)
                         : NULL;
        if (index != NULL) {
            return list_equal(run, op, index, term->value);
        }
    }
    return list_tables(run, op);
}

static bool sort_by_slot(qn_execution *run, qn_found *found) {
    return qn_found_sort(&run->core->store.heap, found) || qn_execution_fail(run, QN_ERROR_MEMORY);
}

// What passes depends on no variable, so it is listed once a run.
bool qn_step_scan(qn_execution *run, const qn_operator *op, bool again) {
    qn_operator_state *state = qn_state_of(run, op);
    if (!state->known.is_listed) {
        state->found.count = 0;
        if (!list_passing(run, op) || !sort_by_slot(run, &state->found)) {
            return false;
        }
        state->known.is_listed = true;
    }
    if (!again) {
        state->position = 0;
    }
    return qn_operator_take(run, op);
}

// The side of a lookup's comparison whose entities it finds.
static const qn_goal_value *sought_side(const qn_operator *op) {
    return op->backwards ? &op->goal->left : &op->goal->right;
}

// How the field that is sought must compare with the value that is known.
static qn_compare sought_compare(const qn_operator *op) {
    static const qn_compare mirrored[] = {[QN_COMPARE_EQUAL] = QN_COMPARE_EQUAL,
                                          [QN_COMPARE_LESS] = QN_COMPARE_GREATER,
                                          [QN_COMPARE_LESS_EQUAL] = QN_COMPARE_GREATER_EQUAL,
                                          [QN_COMPARE_GREATER] = QN_COMPARE_LESS,
                                          [QN_COMPARE_GREATER_EQUAL] = QN_COMPARE_LESS_EQUAL};
    qn_compare compare = op->goal->clause->compare;
    assert(compare != QN_COMPARE_NOT_EQUAL);
    return op->backwards ? compare : mirrored[compare];
}

static int compare_keyed(const void *a, const void *b, void *context) {
    (void)context;
    const qn_keyed_entity *x = a;
    const qn_keyed_entity *y = b;
    int order = qn_scalar_order(x->key, y->key);
    if (order != 0) {
        return order;
    }
    return qn_entity_slot(x->entity) < qn_entity_slot(y->entity) ? -1 : 1;
}

static bool add_keyed(qn_execution *run, const qn_operator *op, qn_entity entity) {
    const qn_heap *heap = &run->core->store.heap;
    qn_scalar key;
    run->entities[op->to] = entity;
    if (!qn_goal_read(run, op->goal, !op->backwards, &key) ||
        qn_scalar_order(key, key) == QN_UNORDERED) {
        return true;
    }
    // The loop may write the string while the list is in use.
    if (key.kind == QN_SCALAR_STRING) {
        key.as.string = qn_arena_string(heap, &run->texts, key.as.string, strlen(key.as.string));
        if (key.as.string == NULL) {
            return false;
        }
    }
    return qn_push(heap, &qn_state_of(run, op)->keyed, ((qn_keyed_entity){key, entity}));
}

// An index of its own, for one run.
static bool list_by_key(qn_execution *run, const qn_operator *op) {
    qn_operator_state *state = qn_state_of(run, op);
    state->found.count = 0;
    state->keyed.count = 0;
    if (!list_tables(run, op)) {
        return false;
    }
    for (size_t i = 0; i < state->found.count; i++) {
        if (!add_keyed(run, op, state->found.entities[i])) {
            return qn_execution_fail(run, QN_ERROR_MEMORY);
        }
    }
    size_t count = state->keyed.count;
    // The second half is scratch for the sort.
    if (!qn_reserve(&run->core->store.heap, &state->keyed, 2 * count + 1)) {
        return qn_execution_fail(run, QN_ERROR_MEMORY);
    }
    qn_keyed_entity *keyed = state->keyed.items;
    qn_sort(&(qn_sorter){sizeof *keyed, compare_keyed, NULL, keyed + count}, keyed, count);
    state->known.is_listed = true;
    return true;
}

// How many keys are below the value, or with `or_equal` not above it.
static uint32_t count_below(const qn_operator_state *state, qn_scalar value, bool or_equal) {
    uint32_t low = 0;
    uint32_t high = state->keyed.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        int order = qn_scalar_order(state->keyed.items[middle].key, value);
        if (order < 0 || (or_equal && order == 0)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void find_keys(qn_operator_state *state, qn_compare compare, qn_scalar value) {
    state->position = 0;
    state->end = state->keyed.count;
    if (compare != QN_COMPARE_LESS && compare != QN_COMPARE_LESS_EQUAL) {
        state->position = count_below(state, value, compare == QN_COMPARE_GREATER);
    }
    if (compare != QN_COMPARE_GREATER && compare != QN_COMPARE_GREATER_EQUAL) {
        state->end = count_below(state, value, compare != QN_COMPARE_LESS);
    }
}

// The entities are copied out, since a run within this one may update the index.
static bool ask_index(qn_execution *run, const qn_operator *op, const qn_index *index,
                      qn_scalar value) {
    qn_operator_state *state = qn_state_of(run, op);
    qn_compare compare = sought_compare(op);
    state->found.count = 0;
    state->position = 0;
    if (compare == QN_COMPARE_EQUAL) {
        return list_equal(run, op, index, value) && sort_by_slot(run, &state->found);
    }
    qn_range_walk walk = qn_walk_ordered(index);
    qn_range_walk_narrow(&walk, compare, value);
    for (qn_entity entity; (entity = qn_range_walk_next(&walk, false)) != 0;) {
        if (!qn_found_add(&run->core->store.heap, &state->found, entity)) {
            return qn_execution_fail(run, QN_ERROR_MEMORY);
        }
    }
    return true;
}

// Null where a list of its own is the better way: once more has been copied than that would hold.
static const qn_index *choose_index(const qn_execution *run, const qn_operator *op) {
    const qn_operator_state *state = qn_state_of(run, op);
    const qn_goal_value *side = sought_side(op);
    const qn_index *index =
        usable_index(run, op->goal->indexes[!op->backwards], side->info, &side->field);
    if (index == NULL || state->known.is_listed || state->known.copied > index->count) {
        return NULL;
    }
    return sought_compare(op) == QN_COMPARE_EQUAL || index->is_ordered ? index : NULL;
}

static bool begin_lookup(qn_execution *run, const qn_operator *op) {
    qn_operator_state *state = qn_state_of(run, op);
    qn_scalar value;
    if (!qn_goal_read(run, op->goal, op->backwards, &value) ||
        qn_scalar_order(value, value) == QN_UNORDERED) {
        return false;
    }
    const qn_index *index = choose_index(run, op);
    if (index != NULL) {
        bool found = ask_index(run, op, index, value);
        // Lone entities cost what a search of the list would.
        state->known.copied += state->found.count > 1 ? state->found.count - 1 : 0;
        return found;
    }
    if (!state->known.is_listed && !list_by_key(run, op)) {
        return false;
    }
    find_keys(state, sought_compare(op), value);
    return true;
}

// With an index and without, they come in order of value and then of slot.
bool qn_step_lookup(qn_execution *run, const qn_operator *op, bool again) {
    qn_operator_state *state = qn_state_of(run, op);
    if (!again && !begin_lookup(run, op)) {
        return false;
    }
    if (!state->known.is_listed) {
        return qn_operator_take(run, op);
    }
    if (state->position >= state->end) {
        return false;
    }
    run->entities[op->to] = state->keyed.items[state->position++].entity;
    return true;
}
