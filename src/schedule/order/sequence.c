#include "schedule/order/sequence.h"

#include "base/sort.h"
#include "schedule/roster.h"

static bool takes_part(const qn_system *system, const qn_schedule *schedule) {
    return system != NULL && qn_system_is_present(system) && !system->stranded &&
           system->schedule == schedule;
}

static bool has_edge_to(const qn_system *system, bool before, const qn_system *other) {
    for (uint32_t i = 0; i < system->edges.count; i++) {
        const qn_edge *edge = &system->edges.items[i];
        if (edge->id == other->id && edge->before == before &&
            strcmp(edge->name, other->desc.name) == 0) {
            return true;
        }
    }
    return false;
}

bool qn_system_precedes(const qn_system *first, const qn_system *second) {
    return has_edge_to(first, true, second) || has_edge_to(second, false, first);
}

typedef enum sequence_mark {
    UNSEEN,
    ON_STACK,
    PLACED,
} sequence_mark;

// A system or a set. Nodes are numbered in the order added, and a system's `index` is its node's.
typedef struct sequence_node {
    qn_system *system;
    sequence_mark mark;
    uint32_t next_pair; // the first of its pairs that the search has not followed
    uint32_t waiter;    // the node under it on the stack, which must come after it
    // The members of each set form a list, in the order placed. The node after the last is the set
    // of those that have none.
    uint32_t first_member;
    uint32_t last_member;
    uint32_t next_member;
    uint32_t turn;
} sequence_node;

// An edge, and the two members of one set that it puts in order.
typedef struct sequence_pair {
    uint32_t earlier;
    uint32_t later;
    uint32_t earlier_member;
    uint32_t later_member;
} sequence_pair;

typedef struct sequencing {
    const qn_world *world;
    const qn_schedule *schedule;
    QN_VECTOR(sequence_node) nodes;
    QN_VECTOR(sequence_pair) pairs; // by `later_member`, and then by `earlier_member`
} sequencing;

static bool list_sequence_nodes(sequencing *all) {
    const qn_scheduler *scheduler = all->world->core_->schedule.scheduler;
    if (!qn_reserve(qn_heap_of(all->world), &all->nodes, (size_t)scheduler->systems.count + 1)) {
        return false;
    }
    const sequence_node blank = {.next_pair = QN_NO_INDEX,
                                 .waiter = QN_NO_INDEX,
                                 .first_member = QN_NO_INDEX,
                                 .next_member = QN_NO_INDEX,
                                 .turn = QN_NO_INDEX};
    for (uint32_t i = 0; i < scheduler->systems.count; i++) {
        qn_system *system = scheduler->systems.items[i];
        if (takes_part(system, all->schedule)) {
            system->index = all->nodes.count++;
            all->nodes.items[system->index] = blank;
            all->nodes.items[system->index].system = system;
        }
    }
    all->nodes.items[all->nodes.count] = blank;
    return true;
}

static qn_status add_sequence_pair(sequencing *all, const qn_system *earlier,
                                   const qn_system *later) {
    const qn_system *first = earlier;
    const qn_system *second = later;
    while (first->set != second->set) {
        if (first->depth >= second->depth) {
            first = first->set;
        } else {
            second = second->set;
        }
    }
    if (first == second && earlier != later) {
        return qn_fail(all->world, QN_ERROR_CYCLE,
                       "'%s' cannot come before '%s', as one lies within the other",
                       earlier->desc.name, later->desc.name);
    }
    sequence_pair pair = {earlier->index, later->index, first->index, second->index};
    return qn_push(qn_heap_of(all->world), &all->pairs, pair) ? QN_OK : qn_fail_memory(all->world);
}

static qn_status add_pairs_of(sequencing *all, const qn_system *system) {
    const qn_scheduler *scheduler = all->world->core_->schedule.scheduler;
    for (uint32_t i = 0; i < system->edges.count; i++) {
        const qn_edge *edge = &system->edges.items[i];
        const qn_system *other = qn_systems_find(scheduler, edge->name);
        if (!takes_part(other, all->schedule)) {
            continue;
        }
        qn_status status = edge->before ? add_sequence_pair(all, system, other)
                                        : add_sequence_pair(all, other, system);
        if (status != QN_OK) {
            return status;
        }
    }
    return QN_OK;
}

static int compare_sequence_pairs(const void *a, const void *b, void *context) {
    (void)context;
    const sequence_pair *x = a;
    const sequence_pair *y = b;
    uint64_t first = qn_pair(x->later_member, x->earlier_member);
    uint64_t second = qn_pair(y->later_member, y->earlier_member);
    return (first > second) - (first < second);
}

static qn_status list_sequence_pairs(sequencing *all) {
    for (uint32_t i = 0; i < all->nodes.count; i++) {
        qn_status status = add_pairs_of(all, all->nodes.items[i].system);
        if (status != QN_OK) {
            return status;
        }
    }
    uint32_t count = all->pairs.count;
    if (count == 0) {
        return QN_OK;
    }
    if (!qn_reserve(qn_heap_of(all->world), &all->pairs, 2 * (size_t)count)) {
        return qn_fail_memory(all->world);
    }
    sequence_pair *pairs = all->pairs.items;
    qn_sort(&(qn_sorter){sizeof *pairs, compare_sequence_pairs, NULL, pairs + count}, pairs, count);
    for (uint32_t i = count; i-- > 0;) {
        all->nodes.items[pairs[i].later_member].next_pair = i;
    }
    return QN_OK;
}

// `start` must come before `top`, and lies under it on the stack.
static qn_status report_cycle(const sequencing *all, uint32_t top, uint32_t start) {
    const sequence_node *nodes = all->nodes.items;
    char text[QN_MAX_ERROR_TEXT];
    qn_writer writer = qn_writer_make(text, sizeof text);
    qn_write_format(&writer, "'%s'", nodes[start].system->desc.name);
    bool any_set = false;
    for (uint32_t node = top; node != nodes[start].waiter; node = nodes[node].waiter) {
        qn_write_format(&writer, " before '%s'", nodes[node].system->desc.name);
        any_set |= nodes[node].system->is_set;
    }
    return qn_fail(all->world, QN_ERROR_CYCLE, "the systems' order goes round in a cycle: %s%s",
                   text, any_set ? " (a set stands for all its members, which run together)" : "");
}

static uint32_t node_of_set(const sequencing *all, uint32_t member) {
    const qn_system *set = all->nodes.items[member].system->set;
    return set != NULL ? set->index : all->nodes.count;
}

static void place_in_set(const sequencing *all, uint32_t member) {
    sequence_node *set = &all->nodes.items[node_of_set(all, member)];
    if (set->first_member == QN_NO_INDEX) {
        set->first_member = member;
    } else {
        all->nodes.items[set->last_member].next_member = member;
    }
    set->last_member = member;
    all->nodes.items[member].mark = PLACED;
}

// Places all that must come before a node, and then the node: a depth-first search, backwards.
static qn_status place_with_predecessors(const sequencing *all, uint32_t top) {
    sequence_node *nodes = all->nodes.items;
    nodes[top].mark = ON_STACK;
    while (top != QN_NO_INDEX) {
        uint32_t pair = nodes[top].next_pair;
        if (pair >= all->pairs.count || all->pairs.items[pair].later_member != top) {
            place_in_set(all, top);
            top = nodes[top].waiter;
            continue;
        }
        nodes[top].next_pair++;
        uint32_t earlier = all->pairs.items[pair].earlier_member;
        if (nodes[earlier].mark == ON_STACK) {
            return report_cycle(all, top, earlier);
        }
        if (nodes[earlier].mark == UNSEEN) {
            nodes[earlier].mark = ON_STACK;
            nodes[earlier].waiter = top;
            top = earlier;
        }
    }
    return QN_OK;
}

// Takes the nodes in the order added, and puts before each what must come before it.
static qn_status sort_sequence(sequencing *all) {
    if (!list_sequence_nodes(all)) {
        return qn_fail_memory(all->world);
    }
    qn_status status = list_sequence_pairs(all);
    for (uint32_t i = 0; i < all->nodes.count; i++) {
        if (status != QN_OK) {
            return status;
        }
        if (all->nodes.items[i].mark == UNSEEN) {
            status = place_with_predecessors(all, i);
        }
    }
    return status;
}

// It recurses no deeper than sets nest.
static void add_turns_of(const sequencing *all, const sequence_node *set, qn_schedule *schedule) {
    for (uint32_t member = set->first_member; member != QN_NO_INDEX;) {
        sequence_node *node = &all->nodes.items[member];
        node->turn = schedule->turns.count++;
        add_turns_of(all, node, schedule);
        schedule->turns.items[node->turn] =
            (qn_turn){.system = node->system, .set = set->turn, .end = schedule->turns.count};
        member = node->next_member;
    }
}

static void sync_before(qn_schedule *schedule, uint32_t turn, uint32_t after) {
    if (turn < schedule->turns.count) {
        schedule->turns.items[turn].synced = QN_MAX(schedule->turns.items[turn].synced, after);
    }
}

static void make_turns(const sequencing *all, qn_schedule *schedule) {
    const sequence_node *nodes = all->nodes.items;
    schedule->turns.count = 0;
    add_turns_of(all, &nodes[all->nodes.count], schedule);
    assert(schedule->turns.count == all->nodes.count);
    const qn_turn *turns = schedule->turns.items;
    for (uint32_t i = 0; i < all->pairs.count; i++) {
        const sequence_pair *pair = &all->pairs.items[i];
        sync_before(schedule, nodes[pair->later].turn, turns[nodes[pair->earlier].turn].end);
    }
    // The members of a fixed set are run again and again, so they share a segment with no others.
    for (uint32_t i = 0; i < schedule->turns.count; i++) {
        if (turns[i].system->fixed) {
            sync_before(schedule, i + 1, i + 1);
            sync_before(schedule, turns[i].end, turns[i].end);
        }
    }
}

static void free_sequencing(const sequencing *all) {
    qn_heap_free(qn_heap_of(all->world), all->nodes.items);
    qn_heap_free(qn_heap_of(all->world), all->pairs.items);
}

qn_status qn_schedule_sequence(const qn_world *world, qn_schedule *schedule) {
    sequencing all = {.world = world, .schedule = schedule};
    qn_status status = sort_sequence(&all);
    if (status == QN_OK && !qn_reserve(qn_heap_of(world), &schedule->turns, all.nodes.count)) {
        status = qn_fail_memory(world);
    }
    if (status == QN_OK) {
        make_turns(&all, schedule);
    }
    free_sequencing(&all);
    return status;
}

// How a new system is ordered against others.
typedef struct neighbours {
    bool follows;
    bool leads;
    bool in_other_set;
} neighbours;

static void note_neighbour(neighbours *found, const qn_system *system, const qn_system *other) {
    if (!takes_part(other, system->schedule)) {
        return;
    }
    bool follows = qn_system_precedes(other, system);
    bool leads = qn_system_precedes(system, other);
    found->follows |= follows;
    found->leads |= leads;
    found->in_other_set |= (follows || leads) && other->set != system->set;
}

// Among the members of one set, only a system with others on both sides can be in a cycle. Telling
// that is quick, and spares most additions a sort of the whole schedule.
static bool may_close_cycle(const qn_scheduler *scheduler, const qn_system *system) {
    neighbours found = {0};
    if (qn_map_get(&scheduler->mentions, system->id) != QN_NO_INDEX) {
        for (uint32_t i = 0; i < scheduler->systems.count; i++) {
            note_neighbour(&found, system, scheduler->systems.items[i]);
        }
    } else {
        for (uint32_t i = 0; i < system->edges.count; i++) {
            note_neighbour(&found, system, qn_systems_find(scheduler, system->edges.items[i].name));
        }
    }
    return system->is_set || found.in_other_set || (found.follows && found.leads);
}

qn_status qn_system_check_order(const qn_world *world, const qn_system *system) {
    if (!may_close_cycle(world->core_->schedule.scheduler, system)) {
        return QN_OK;
    }
    sequencing all = {.world = world, .schedule = system->schedule};
    qn_status status = sort_sequence(&all);
    free_sequencing(&all);
    return status;
}
