#include "update/run/written.h"

#include "world/command/command.h"

static bool queue_sets(qn_written *written, qn_world *world) {
    qn_early_sets *sets = qn_command_begin(world, sizeof *sets, NULL);
    if (sets == NULL) {
        return false;
    }
    qn_early_sets_init(sets, true);
    qn_command_submit(world, &sets->command);
    written->sets = sets;
    return true;
}

bool qn_written_note(qn_written *written, qn_world *world, qn_set_place place, const void *value,
                     bool once) {
    assert(!qn_is_at_rest(world));
    if (!once && qn_map_get(&written->noted, (uintptr_t)value) != QN_NO_INDEX) {
        return true;
    }
    if (written->sets == NULL && !queue_sets(written, world)) {
        return false;
    }
    size_t needed = (size_t)written->noted.count + 1;
    if ((!once && !qn_map_reserve(qn_heap_of(world), &written->noted, needed)) ||
        !qn_early_sets_add(world->core_, qn_command_arena(world), written->sets, place, value,
                           NULL)) {
        qn_report_memory(world);
        return false;
    }
    if (!once) {
        qn_map_put(&written->noted, (uintptr_t)value, 0);
    }
    return true;
}

bool qn_written_end(qn_written *written, const qn_world *world) {
    qn_early_sets *sets = written->sets;
    written->sets = NULL;
    if (written->noted.count > 0) {
        qn_map_clear(&written->noted);
    }
    if (sets != NULL && !qn_early_sets_seal(world->core_, sets)) {
        qn_report_memory(world);
        return false;
    }
    return true;
}
