#include "schedule/order.h"

#include "query/compile/access.h"
#include "query/match/create.h"
#include "schedule/searches.h"
#include "schedule/system.h"

#include <assert.h>

static bool belongs(const qn_system *system, const qn_schedule *schedule) {
    return qn_system_is_present(system) && system->schedule == schedule;
}

static bool names(const qn_system *system, bool before, const qn_system *other) {
    for (uint32_t i = 0; i < system->edges.count; i++) {
        const qn_edge *edge = &system->edges.items[i];
        if (edge->before == before && strcmp(edge->name, other->desc.name) == 0) {
            return true;
        }
    }
    return false;
}

bool qn_system_precedes(const qn_system *first, const qn_system *second) {
    return names(first, true, second) || names(second, false, first);
}

// A system's `index` during the search is one of these, or else how far it has looked for what must
// come before it.
#define UNSEEN QN_NO_INDEX
#define PLACED (QN_NO_INDEX - 1)

static qn_status report_cycle(const qn_world *world, const qn_turn *stack, uint32_t depth,
                              const qn_system *start) {
    char text[QN_MAX_ERROR_TEXT];
    qn_writer writer = qn_writer_make(text, sizeof text);
    qn_write_format(&writer, "'%s'", start->desc.name);
    do {
        qn_write_format(&writer, " before '%s'", stack[--depth].system->desc.name);
    } while (stack[depth].system != start);
    return qn_fail(world, QN_ERROR_CYCLE, "the systems' order goes round in a cycle: %s", text);
}

// A depth-first search along `before` and `after`, backwards.
typedef struct order_search {
    qn_system *const *systems; // all of the scheduler's
    uint32_t system_count;
    qn_turn *placed;
    uint32_t placed_count;
    qn_turn *stack; // each must come before the one under it
} order_search;

// Places all that must come before a system, and then the system.
static qn_status place_with_predecessors(const qn_world *world, order_search *search,
                                         qn_system *start) {
    uint32_t depth = 0;
    start->index = 0;
    search->stack[depth++].system = start;
    while (depth > 0) {
        qn_system *system = search->stack[depth - 1].system;
        if (system->index == search->system_count) {
            // Every other system has been looked at, so those that precede it are placed.
            system->index = PLACED;
            search->placed[search->placed_count++] = (qn_turn){.system = system};
            depth--;
            continue;
        }
        qn_system *other = search->systems[system->index++];
        if (other->index == PLACED || !qn_system_precedes(other, system)) {
            continue;
        }
        // One that has been seen but not placed is on the stack, waiting for this one.
        if (other->index != UNSEEN) {
            return report_cycle(world, search->stack, depth, other);
        }
        assert(depth < search->system_count);
        other->index = 0;
        search->stack[depth++].system = other;
    }
    return QN_OK;
}

// Takes the systems in the order added, and puts before each what must come before it. `turns` has
// room for twice the scheduler's systems, the second half being the stack.
static qn_status sort_systems(const qn_world *world, const qn_schedule *schedule, qn_turn *turns,
                              uint32_t *count) {
    const qn_scheduler *scheduler = world->core_->schedule.scheduler;
    order_search search = {.systems = scheduler->systems.items,
                           .system_count = scheduler->systems.count,
                           .placed = turns,
                           .stack = turns + scheduler->systems.count};
    // The systems of other schedules count as placed, which keeps the search away from them.
    for (uint32_t i = 0; i < search.system_count; i++) {
        search.systems[i]->index = belongs(search.systems[i], schedule) ? UNSEEN : PLACED;
    }
    *count = 0;
    for (uint32_t i = 0; i < search.system_count; i++) {
        if (search.systems[i]->index != UNSEEN) {
            continue;
        }
        qn_status status = place_with_predecessors(world, &search, search.systems[i]);
        if (status != QN_OK) {
            return status;
        }
    }
    *count = search.placed_count;
    return QN_OK;
}

// Only a system with others on both sides can be in a cycle.
static bool stands_between(const qn_scheduler *scheduler, const qn_system *system) {
    bool follows = false;
    bool leads = false;
    for (uint32_t i = 0; i < scheduler->systems.count; i++) {
        const qn_system *other = scheduler->systems.items[i];
        follows |= belongs(other, system->schedule) && qn_system_precedes(other, system);
        leads |= belongs(other, system->schedule) && qn_system_precedes(system, other);
    }
    return follows && leads;
}

qn_status qn_system_check_order(const qn_world *world, const qn_system *system) {
    if (!stands_between(world->core_->schedule.scheduler, system)) {
        return QN_OK;
    }
    uint32_t count = world->core_->schedule.scheduler->systems.count;
    qn_turn *turns = qn_heap_zeroed(qn_heap_of(world), 2 * (size_t)count, sizeof *turns);
    if (turns == NULL) {
        return qn_fail_memory(world);
    }
    qn_status status = sort_systems(world, system->schedule, turns, &count);
    qn_heap_free(qn_heap_of(world), turns);
    return status;
}

qn_reason qn_systems_conflict(qn_core *core, const qn_system *a, const qn_system *b) {
    qn_reason reason = {NULL, ""};
    if (a->desc.spawns && b->desc.spawns) {
        reason.text = "both spawn";
    } else if (a->desc.main_thread && b->desc.main_thread) {
        // What is tied to the main thread has effects outside the world, whose order must hold too.
        reason.text = "both need the main thread";
    }
    // A conflict over a component is the most useful reason to give, so it overrides any other.
    const char *searched = qn_search_conflict(a, b);
    if (searched == NULL) {
        searched = qn_search_conflict(b, a);
    }
    if (searched != NULL) {
        return (qn_reason){"they conflict over searches of ", searched};
    }
    QN_FOR_BITS(i, a->used_matchers) {
        QN_FOR_BITS(j, b->used_matchers) {
            const qn_program *x = &a->matchers[i]->program;
            const qn_program *y = &b->matchers[j]->program;
            const char *name = qn_programs_conflict(core, x, y);
            if (name != NULL) {
                return (qn_reason){"they conflict over ", name};
            }
            name = reason.text == NULL ? qn_programs_interfere(core, x, y) : NULL;
            if (name != NULL) {
                reason = (qn_reason){"they share the storage of ", name};
            }
        }
    }
    return reason;
}

// Whether a sync point must come before a turn, for it to see what an earlier system has queued, or
// for an exclusive system to be alone.
static bool begins_segment(const qn_turn *turns, uint32_t place) {
    const qn_system *system = turns[place].system;
    const qn_turn *previous = &turns[place - 1];
    if (system->desc.exclusive || previous->system->desc.exclusive) {
        return true;
    }
    for (uint32_t i = place; i > 0 && turns[i - 1].segment == previous->segment; i--) {
        if (qn_system_precedes(turns[i - 1].system, system)) {
            return true;
        }
    }
    return false;
}

// Gives a turn its segment and its wave. The earlier ones must have theirs.
static void place_turn(qn_core *core, qn_turn *turns, uint32_t place) {
    qn_turn *turn = &turns[place];
    turn->wave = 0;
    if (place == 0) {
        turn->segment = 0;
        return;
    }
    turn->segment = turns[place - 1].segment;
    if (begins_segment(turns, place)) {
        turn->segment++;
        return;
    }
    for (uint32_t i = place; i > 0 && turns[i - 1].segment == turn->segment; i--) {
        const qn_turn *earlier = &turns[i - 1];
        // Comparing queries is costly, and says nothing new of a system in an earlier wave.
        if (earlier->wave >= turn->wave &&
            qn_systems_conflict(core, earlier->system, turn->system).text != NULL) {
            turn->wave = earlier->wave + 1;
        }
    }
}

// A name that was never found is most likely misspelt; one whose system was removed is not. So each
// is looked for only once.
static qn_status check_edge(const qn_world *world, const qn_schedule *schedule,
                            const qn_system *system, qn_edge *edge) {
    if (edge->settled) {
        return QN_OK;
    }
    edge->settled = true;
    qn_suggestion suggestion = {.wanted = edge->name, .length = strlen(edge->name)};
    for (uint32_t i = 0; i < schedule->turns.count; i++) {
        const char *name = schedule->turns.items[i].system->desc.name;
        if (strcmp(name, edge->name) == 0) {
            return QN_OK;
        }
        qn_suggestion_offer(&suggestion, name);
    }
    qn_error_unknown(qn_error_of(world), "system", &suggestion);
    return qn_fail(world, QN_ERROR_NOT_FOUND, "in `%s` of the system '%s': %s",
                   edge->before ? "before" : "after", system->desc.name,
                   qn_error_of(world)->message);
}

static qn_status check_edges(const qn_world *world, const qn_schedule *schedule,
                             qn_system *system) {
    qn_status status = QN_OK;
    for (uint32_t i = 0; i < system->edges.count; i++) {
        status =
            qn_first_failure(status, check_edge(world, schedule, system, &system->edges.items[i]));
    }
    return qn_module_contain(system->ownership.module, status, qn_error_of(world));
}

// A failure is reported under the system's name.
static bool rebind_queries(const qn_world *world, const qn_system *system) {
    const char *outer = world->scope_->system;
    world->scope_->system = system->desc.name;
    bool bound = true;
    for (size_t i = 0; i <= QN_WHEN; i++) {
        if (system->matchers[i] != NULL && !qn_matcher_rebind(system->matchers[i], world)) {
            bound = false;
            break;
        }
    }
    world->scope_->system = outer;
    return bound;
}

static qn_status rebind_system(const qn_world *world, qn_system *system) {
    if (system->checked_revision == qn_store_of(world)->infos.revision && !system->cannot_run) {
        return QN_OK;
    }
    system->cannot_run = true;
    if (!rebind_queries(world, system)) {
        return qn_failure(world);
    }
    system->checked_revision = qn_store_of(world)->infos.revision;
    system->cannot_run = qn_system_check(world, system) != QN_OK;
    return system->cannot_run ? QN_ERROR_CONFLICT : QN_OK;
}

static bool must_parts_take_turns(qn_core *core, const qn_system *system) {
    if (!system->divided) {
        return false;
    }
    for (size_t i = 1; i < system->query_count; i++) {
        const qn_matcher *other = system->matchers[i];
        if (other != NULL &&
            qn_programs_interfere(core, &system->matchers[0]->program, &other->program) != NULL) {
            return true;
        }
    }
    return false;
}

qn_status qn_schedule_place(const qn_world *world, qn_schedule *schedule) {
    qn_turn *turns = schedule->turns.items;
    qn_status status = QN_OK;
    schedule->has_broken_system = false;
    for (uint32_t i = 0; i < schedule->turns.count; i++) {
        qn_system *system = turns[i].system;
        qn_status bound = rebind_system(world, system);
        bound = qn_module_contain(system->ownership.module, bound, qn_error_of(world));
        status = qn_first_failure(status, bound);
        system->guarded |= system->cannot_run;
        schedule->has_broken_system |= system->cannot_run && qn_system_is_on(system);
    }
    for (uint32_t i = 0; i < schedule->turns.count; i++) {
        turns[i].system->parts_take_turns = must_parts_take_turns(world->core_, turns[i].system);
        place_turn(world->core_, turns, i);
    }
    schedule->revision = qn_store_of(world)->infos.revision;
    schedule->watching = qn_store_of(world)->infos.watching;
    return status;
}

qn_status qn_schedule_order(const qn_world *world, qn_schedule *schedule) {
    qn_core *core = world->core_;
    schedule->ordered = false;
    if (!qn_reserve(qn_heap_of(world), &schedule->turns,
                    2 * (size_t)core->schedule.scheduler->systems.count + 1)) {
        return qn_fail_memory(world);
    }
    qn_turn *turns = schedule->turns.items;
    qn_status status = sort_systems(world, schedule, turns, &schedule->turns.count);
    if (status != QN_OK) {
        return status;
    }
    for (uint32_t i = 0; i < schedule->turns.count; i++) {
        status = qn_first_failure(status, check_edges(world, schedule, turns[i].system));
    }
    schedule->ordered = true;
    return qn_first_failure(status, qn_schedule_place(world, schedule));
}
