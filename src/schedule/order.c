#include "schedule/order.h"

#include "query/compile/access.h"
#include "query/match/create.h"
#include "schedule/system.h"

static bool belongs(const qn_system *system, const qn_schedule *schedule) {
    return !system->retired && system->schedule == schedule;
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

// Takes the systems in the order added, and puts before each what must come before it. `turns` has
// room for twice the scheduler's systems, the second half being the stack.
static qn_status sort_systems(const qn_world *world, const qn_schedule *schedule, qn_turn *turns,
                              uint32_t *count) {
    const qn_scheduler *scheduler = world->core_->schedule.scheduler;
    qn_system *const *systems = scheduler->systems.items;
    uint32_t all = scheduler->systems.count;
    qn_turn *stack = turns + all;
    for (uint32_t i = 0; i < all; i++) {
        systems[i]->index = belongs(systems[i], schedule) ? UNSEEN : PLACED;
    }
    *count = 0;
    for (uint32_t i = 0, depth = 0; i < all; i++) {
        if (systems[i]->index == UNSEEN) {
            systems[i]->index = 0;
            stack[depth++].system = systems[i];
        }
        while (depth > 0) {
            qn_system *system = stack[depth - 1].system;
            qn_system *other = system->index < all ? systems[system->index++] : NULL;
            if (other == NULL) {
                system->index = PLACED;
                turns[(*count)++] = (qn_turn){.system = system};
                depth--;
            } else if (other->index != PLACED && qn_system_precedes(other, system)) {
                if (other->index != UNSEEN) {
                    return report_cycle(world, stack, depth, other);
                }
                other->index = 0;
                stack[depth++].system = other;
            }
        }
    }
    return QN_OK;
}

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
    // What is tied to the main thread has effects outside the world, whose order must hold too.
    qn_reason reason = {a->desc.spawns && b->desc.spawns             ? "both spawn"
                        : a->desc.main_thread && b->desc.main_thread ? "both need the main thread"
                                                                     : NULL,
                        ""};
    for (size_t i = 0; i <= QN_WHEN; i++) {
        for (size_t j = 0; a->matchers[i] != NULL && j <= QN_WHEN; j++) {
            if (b->matchers[j] == NULL) {
                continue;
            }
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

static void place_turn(qn_core *core, qn_turn *turns, uint32_t place) {
    qn_turn *turn = &turns[place];
    if (place == 0) {
        return;
    }
    turn->segment = turn[-1].segment;
    turn->wave = 0;
    bool syncs = turn->system->desc.exclusive || turn[-1].system->desc.exclusive;
    for (uint32_t i = place; i-- > 0 && turns[i].segment == turn->segment && !syncs;) {
        syncs = qn_system_precedes(turns[i].system, turn->system);
        if (turns[i].wave >= turn->wave &&
            qn_systems_conflict(core, turns[i].system, turn->system).text != NULL) {
            turn->wave = turns[i].wave + 1;
        }
    }
    turn->segment += syncs;
    turn->wave = syncs ? 0 : turn->wave;
}

// A name that was never found is most likely misspelt; one whose system was removed is not.
static qn_status check_edges(const qn_world *world, const qn_schedule *schedule,
                             qn_system *system) {
    qn_status status = QN_OK;
    for (uint32_t i = 0; i < system->edges.count; i++) {
        qn_edge *edge = &system->edges.items[i];
        qn_suggestion suggestion = {.wanted = edge->name, .length = strlen(edge->name)};
        for (uint32_t j = 0; !edge->settled && j < schedule->turns.count; j++) {
            const char *name = schedule->turns.items[j].system->desc.name;
            edge->settled = strcmp(name, edge->name) == 0;
            qn_suggestion_offer(&suggestion, name);
        }
        if (!edge->settled) {
            edge->settled = true;
            qn_error_unknown(qn_error_of(world), "system", &suggestion);
            status = qn_fail(world, QN_ERROR_NOT_FOUND, "in `%s` of the system '%s': %s",
                             edge->before ? "before" : "after", system->desc.name,
                             qn_error_of(world)->message);
        }
    }
    return status;
}

// A failure is reported under the system's name.
static bool rebind_queries(const qn_world *world, const qn_system *system) {
    const char *outer = world->scope_->system;
    world->scope_->system = system->desc.name;
    bool bound = true;
    for (size_t i = 0; bound && i <= QN_WHEN; i++) {
        bound = system->matchers[i] == NULL || qn_matcher_rebind(system->matchers[i], world);
    }
    world->scope_->system = outer;
    return bound;
}

static qn_status rebind_system(const qn_world *world, qn_system *system) {
    if (system->checked_revision == qn_store_of(world)->infos.revision && !system->barred) {
        return QN_OK;
    }
    system->barred = true;
    if (!rebind_queries(world, system)) {
        return qn_failure(world);
    }
    system->checked_revision = qn_store_of(world)->infos.revision;
    system->barred = qn_system_check(world, system) != QN_OK;
    return system->barred ? QN_ERROR_CONFLICT : QN_OK;
}

static bool is_tangled(qn_core *core, const qn_system *system) {
    for (size_t i = 1; system->divided && i < system->query_count; i++) {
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
    schedule->has_barred = false;
    for (uint32_t i = 0; i < schedule->turns.count; i++) {
        status = qn_first_failure(status, rebind_system(world, turns[i].system));
        schedule->has_barred |= turns[i].system->barred && turns[i].system->enabled;
    }
    for (uint32_t i = 0; i < schedule->turns.count; i++) {
        turns[i].system->tangled = is_tangled(world->core_, turns[i].system);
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
