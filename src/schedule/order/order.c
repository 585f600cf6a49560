#include "schedule/order/order.h"

#include "query/compile/access.h"
#include "query/match/create.h"
#include "schedule/module/guests.h"
#include "schedule/order/sequence.h"
#include "schedule/roster.h"
#include "schedule/run/searches.h"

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

// The two lowest bits of a footprint are for what conflicts without any component.
enum {
    SPAWNS_BIT = 1 << 0,
    MAIN_THREAD_BIT = 1 << 1,
    FIRST_COMPONENT_BIT = 2,
    COMPONENT_BITS = 62
};

// `info` is null for all components.
static uint64_t footprint_bits(const qn_info *info) {
    if (info == NULL) {
        return UINT64_MAX << FIRST_COMPONENT_BIT;
    }
    return UINT64_C(1) << (FIRST_COMPONENT_BIT + qn_map_hash(info->id) % COMPONENT_BITS);
}

// It must take in all that qn_systems_conflict looks at.
static qn_footprint footprint_of(const qn_system *system) {
    qn_footprint footprint = {0};
    footprint.writes |= system->desc.spawns ? SPAWNS_BIT : 0;
    footprint.writes |= system->desc.main_thread ? MAIN_THREAD_BIT : 0;
    for (uint32_t i = 0; i < system->searched.count; i++) {
        footprint.touches |= footprint_bits(system->searched.items[i]);
    }
    QN_FOR_BITS(i, system->used_matchers) {
        const qn_program *program = &system->matchers[i]->program;
        for (uint32_t j = 0; j < program->accesses.count; j++) {
            uint64_t bits = footprint_bits(program->accesses.items[j].info);
            footprint.touches |= bits;
            footprint.writes |= program->accesses.items[j].writes ? bits : 0;
        }
        for (const qn_node *node = program->dynamic; node != NULL; node = node->next_dynamic) {
            footprint.touches |= node->area != NULL ? footprint_bits(node->info) : 0;
        }
    }
    footprint.touches |= footprint.writes;
    return footprint;
}

static bool footprints_clash(qn_footprint a, qn_footprint b) {
    return ((a.writes & b.touches) | (a.touches & b.writes)) != 0;
}

// The turns of a segment that have been placed so far.
typedef struct open_segment {
    uint32_t first;
    qn_footprint footprint;
} open_segment;

// Whether a sync point must come before a turn, for it to see what an earlier system has queued, or
// for an exclusive system to be alone.
static bool begins_segment(const qn_turn *turn, const open_segment *segment) {
    return turn->system->desc.exclusive || turn[-1].system->desc.exclusive ||
           turn->synced > segment->first;
}

static uint32_t choose_wave(qn_core *core, const qn_turn *turns, uint32_t place,
                            const open_segment *segment) {
    const qn_turn *turn = &turns[place];
    // A wave's systems are begun in order, so a member may share the wave in which its set is.
    bool set_is_here = turn->set != QN_NO_INDEX && turn->set >= segment->first;
    uint32_t wave = set_is_here ? turns[turn->set].wave : 0;
    if (!footprints_clash(turn->footprint, segment->footprint)) {
        return wave;
    }
    for (uint32_t i = place; i > segment->first && turns[i - 1].last_wave >= wave; i--) {
        const qn_turn *earlier = &turns[i - 1];
        // Comparing queries is costly, and says nothing new of a system in an earlier wave.
        if (earlier->wave >= wave && footprints_clash(earlier->footprint, turn->footprint) &&
            qn_systems_conflict(core, earlier->system, turn->system).text != NULL) {
            wave = earlier->wave + 1;
        }
    }
    return wave;
}

// Gives a turn its segment and its wave. The earlier ones must have theirs.
static void place_turn(qn_core *core, qn_turn *turns, uint32_t place, open_segment *segment) {
    qn_turn *turn = &turns[place];
    turn->footprint = footprint_of(turn->system);
    if (place == 0 || begins_segment(turn, segment)) {
        *segment = (open_segment){place, turn->footprint};
        turn->segment = place == 0 ? 0 : turn[-1].segment + 1;
        turn->wave = 0;
        turn->last_wave = 0;
        return;
    }
    turn->segment = turn[-1].segment;
    turn->wave = choose_wave(core, turns, place, segment);
    turn->last_wave = QN_MAX(turn[-1].last_wave, turn->wave);
    segment->footprint.touches |= turn->footprint.touches;
    segment->footprint.writes |= turn->footprint.writes;
}

static void note_segment_ends(qn_turn *turns, uint32_t count) {
    for (uint32_t i = count; i-- > 0;) {
        bool is_last = i + 1 == count || turns[i + 1].segment != turns[i].segment;
        turns[i].segment_end = is_last ? i + 1 : turns[i + 1].segment_end;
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
    const qn_system *found = qn_systems_find(world->core_->schedule.scheduler, edge->name);
    if (found != NULL && found->schedule == schedule) {
        return QN_OK;
    }
    qn_suggestion suggestion = {.wanted = edge->name, .length = strlen(edge->name)};
    for (uint32_t i = 0; i < schedule->turns.count; i++) {
        qn_suggestion_offer(&suggestion, schedule->turns.items[i].system->desc.name);
    }
    qn_error_unknown(qn_error_of(world), "system", &suggestion);
    return qn_fail(world, QN_ERROR_NOT_FOUND, "in `%s` of the %s '%s': %s",
                   edge->before ? "before" : "after", qn_system_noun(system), system->desc.name,
                   qn_error_of(world)->message);
}

static qn_status check_edges(const qn_world *world, const qn_schedule *schedule,
                             qn_system *system) {
    qn_error_handler handler = qn_guest_begin_check(world, system->ownership.module);
    qn_status status = QN_OK;
    for (uint32_t i = 0; i < system->edges.count; i++) {
        status =
            qn_first_failure(status, check_edge(world, schedule, system, &system->edges.items[i]));
    }
    return qn_guest_end_check(world, system->ownership.module, handler, status);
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
        qn_error_handler handler = qn_guest_begin_check(world, system->ownership.module);
        qn_status bound = rebind_system(world, system);
        bound = qn_guest_end_check(world, system->ownership.module, handler, bound);
        status = qn_first_failure(status, bound);
        system->guarded |= system->cannot_run;
        schedule->has_broken_system |= system->cannot_run && qn_system_is_on(system);
    }
    open_segment segment = {0};
    for (uint32_t i = 0; i < schedule->turns.count; i++) {
        turns[i].system->parts_take_turns = must_parts_take_turns(world->core_, turns[i].system);
        place_turn(world->core_, turns, i, &segment);
    }
    note_segment_ends(turns, schedule->turns.count);
    schedule->revision = qn_store_of(world)->infos.revision;
    schedule->watching = qn_store_of(world)->infos.watching;
    return status;
}

qn_status qn_schedule_order(const qn_world *world, qn_schedule *schedule) {
    schedule->ordered = false;
    qn_status status = qn_schedule_sequence(world, schedule);
    if (status != QN_OK) {
        return status;
    }
    for (uint32_t i = 0; i < schedule->turns.count; i++) {
        status =
            qn_first_failure(status, check_edges(world, schedule, schedule->turns.items[i].system));
    }
    schedule->ordered = true;
    return qn_first_failure(status, qn_schedule_place(world, schedule));
}
