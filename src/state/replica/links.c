#include "state/replica/links.h"

#include <assert.h>

// What `ranks` says of a member of the list at hand.
enum {
    UNRANKED,
    RANKED,
};

const void *qn_replica_link_data(const qn_replica_edit *e, qn_entity source,
                                 const qn_component_info *relation, qn_entity target) {
    // An entity that the edit spawns is not alive yet.
    if (!qn_alive(e->world, source) || !qn_alive(e->world, target)) {
        return NULL;
    }
    return qn_get_link_id(e->world, source, relation->component, target, relation->type->size);
}

bool qn_replica_link(qn_replica_edit *e, qn_entity source, qn_value data, qn_entity target) {
    return source == 0 || target == 0 ||
           qn_edit_link_in_bulk(e->edit, source, data, target) == QN_OK;
}

static void pass_on_all_but_cycles(const qn_error *error, void *context) {
    const qn_error_handler *handler = context;
    if (error->status != QN_ERROR_CYCLE && handler->report != NULL) {
        handler->report(error, handler->context);
    }
}

qn_status qn_replica_try_link(qn_replica_edit *e, qn_entity source, qn_value data,
                              qn_entity target) {
    assert(source != 0 && target != 0);
    qn_error_handler handler;
    handler =
        qn_world_set_error_handler(e->world, (qn_error_handler){pass_on_all_but_cycles, &handler});
    qn_status status = qn_edit_link(e->edit, source, data, target);
    qn_world_set_error_handler(e->world, handler);
    // The commit takes every value that was made to have been set.
    if (status == QN_ERROR_CYCLE && e->made.count > 0 &&
        e->made.items[e->made.count - 1].value == data.data) {
        qn_replica_value refused = e->made.items[--e->made.count];
        qn_value_free(e->world, refused.type, refused.value);
    }
    return status;
}

// Fills `listed` with a list as the edit has made it so far.
static bool read_list(qn_replica_edit *e, qn_link_list list) {
    size_t count = qn_edit_list(e->edit, list, e->listed.items, e->listed.capacity);
    if (count > e->listed.capacity) {
        if (!qn_vector_reserve(e->world, &e->listed, count)) {
            return false;
        }
        qn_edit_list(e->edit, list, e->listed.items, count);
    }
    e->listed.count = (uint32_t)count;
    return true;
}

bool qn_replica_cut_links(qn_replica_edit *e, qn_entity source, qn_component relation,
                          bool (*is_stale)(qn_entity source, qn_entity target, const void *context),
                          const void *context) {
    if (!read_list(e, (qn_link_list){relation, source, false})) {
        return false;
    }
    for (uint32_t i = 0; i < e->listed.count; i++) {
        qn_entity target = e->listed.items[i];
        if (is_stale(source, target, context) &&
            qn_edit_unlink(e->edit, source, relation, target) != QN_OK) {
            return false;
        }
    }
    return true;
}

static uint32_t take_wanted(qn_replica_edit *e) {
    uint32_t count = e->wanted.count;
    e->wanted.count = 0;
    return count;
}

bool qn_replica_order_last(qn_replica_edit *e, qn_link_list list) {
    uint32_t count = take_wanted(e);
    if (list.entity == 0) {
        return true;
    }
    qn_entity *wanted = e->wanted.items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (qn_edit_lists(e->edit, list, wanted[i])) {
            wanted[kept++] = wanted[i];
        }
    }
    return kept == 0 || qn_edit_order(e->edit, list, wanted, kept) == QN_OK;
}

// Leaves in `wanted` each of those that are listed, once, and notes in `ranks` which they are.
static void rank_wanted(qn_replica_edit *e, uint32_t count) {
    assert(e->ranks.count == 0);
    for (uint32_t i = 0; i < e->listed.count; i++) {
        qn_map_put(&e->ranks, e->listed.items[i], UNRANKED);
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        qn_entity member = e->wanted.items[i];
        if (qn_map_get(&e->ranks, member) == UNRANKED) {
            qn_map_put(&e->ranks, member, RANKED);
            e->wanted.items[kept++] = member;
        }
    }
}

bool qn_replica_order_among(qn_replica_edit *e, qn_link_list list) {
    uint32_t count = take_wanted(e);
    if (count < 2) {
        return true;
    }
    if (!read_list(e, list)) {
        return false;
    }
    if (!qn_map_reserve(qn_world_heap(e->world), &e->ranks, e->listed.count)) {
        return qn_no_memory(e->world);
    }
    rank_wanted(e, count);
    bool differs = false;
    uint32_t next = 0;
    for (uint32_t i = 0; i < e->listed.count; i++) {
        qn_entity member = e->listed.items[i];
        if (qn_map_get(&e->ranks, member) == RANKED) {
            e->listed.items[i] = e->wanted.items[next++];
            differs |= e->listed.items[i] != member;
        }
        // Clearing the map at once would cost as much as the longest list there ever was.
        qn_map_remove(&e->ranks, member);
    }
    return !differs || qn_edit_order(e->edit, list, e->listed.items, e->listed.count) == QN_OK;
}

// The member goes next to the nearest that is in place. The search goes both ways at once, so that
// it costs the shorter side of the gap that it splits: n log n steps for a list, in any order.
bool qn_replica_place(qn_replica_edit *e, qn_link_list list, qn_entity member,
                      qn_neighbours neighbours) {
    assert(member != 0);
    for (int64_t distance = 1;; distance++) {
        qn_entity earlier = 0;
        bool has_earlier = neighbours.look(-distance, &earlier, neighbours.context);
        if (earlier != 0 && qn_edit_lists(e->edit, list, earlier)) {
            return qn_edit_place(e->edit, list, member, earlier, true) == QN_OK;
        }
        qn_entity later = 0;
        bool has_later = neighbours.look(distance, &later, neighbours.context);
        if (later != 0 && qn_edit_lists(e->edit, list, later)) {
            return qn_edit_place(e->edit, list, member, later, false) == QN_OK;
        }
        if (!has_earlier && !has_later) {
            return true;
        }
    }
}
