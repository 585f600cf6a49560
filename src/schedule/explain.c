// Describing a schedule.
#include "schedule/order.h"

static void write_traits(qn_writer *writer, const qn_system *system) {
    const struct {
        bool has;
        const char *word;
    } traits[] = {
        {system->desc.exclusive, "exclusive"}, {system->divided && !system->tangled, "parallel"},
        {system->tangled, "parts take turns"}, {system->desc.main_thread, "main thread"},
        {system->desc.spawns, "spawns"},       {!system->enabled, "disabled"},
        {system->barred, "cannot run"}};
    for (size_t i = 0; i < QN_COUNT_OF(traits); i++) {
        qn_write_format(writer, "%s%s", traits[i].has ? ", " : "",
                        traits[i].has ? traits[i].word : "");
    }
}

static void write_turn(qn_writer *writer, qn_core *core, const qn_turn *turns, uint32_t place) {
    const qn_system *system = turns[place].system;
    qn_write_format(writer, "%s (wave %u", system->desc.name, (unsigned)turns[place].wave + 1);
    write_traits(writer, system);
    qn_write_text(writer, ")\n");
    for (size_t i = 0; i <= QN_WHEN; i++) {
        if (system->matchers[i] != NULL) {
            qn_write_format(writer, "  %s: %s\n", i == QN_WHEN ? "when" : "query",
                            system->matchers[i]->text);
        }
    }
    for (uint32_t i = 0; i < place; i++) {
        const qn_system *other = turns[i].system;
        qn_reason reason = {NULL, ""};
        if (qn_system_precedes(other, system)) {
            reason.text = "ordered by `before` or `after`";
        } else if (turns[i].segment == turns[place].segment) {
            reason = qn_systems_conflict(core, other, system);
        } else if (i + 1 == place && (other->desc.exclusive || system->desc.exclusive)) {
            reason.text = "an exclusive system runs alone";
        }
        if (reason.text != NULL) {
            qn_write_format(writer, "  after %s: %s%s\n", other->desc.name, reason.text,
                            reason.component);
        }
    }
}

size_t qn_schedule_explain(qn_world *world, const char *name, char *buffer, size_t capacity) {
    qn_writer writer = qn_writer_make(buffer, capacity);
    qn_schedule *schedule = qn_need_stepping_thread(world, "explain a schedule") == QN_OK
                                ? qn_scheduler_need(world, name)
                                : NULL;
    if (schedule == NULL) {
        return 0;
    }
    if (!schedule->running && qn_schedule_order(world, schedule) != QN_OK && !schedule->ordered) {
        return 0;
    }
    const qn_turn *turns = schedule->turns.items;
    for (uint32_t i = 0; i < schedule->turns.count; i++) {
        write_turn(&writer, world->core_, turns, i);
        if (i + 1 == schedule->turns.count || turns[i + 1].segment != turns[i].segment) {
            qn_write_text(&writer, "-- sync point: queued changes are applied\n");
        }
    }
    qn_write_text(&writer, schedule->turns.count == 0 ? "no systems\n" : "");
    return writer.length;
}
