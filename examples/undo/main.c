// Undo and redo in an editor whose game keeps running. The lamp burns oil between the edits, and
// no undo gives that back.
#include <quoin/quoin.h>

#include <stdio.h>
#include <stdlib.h>

QN_COMPONENT(Position, (float, x));
QN_COMPONENT(Lamp, (int32_t, oil), (int32_t, brightness));
QN_COMPONENT(Switch, (qn_entity, lamp));

static void show(qn_world *world, const char *title, qn_entity light_switch) {
    printf("%-22s", title);
    // The switch refers to the lamp. When an undo brings the lamp back, it mends that reference.
    qn_entity lamp = qn_get(world, light_switch, Switch)->lamp;
    if (!qn_alive(world, lamp)) {
        printf("no lamp\n");
        return;
    }
    const Lamp *state = qn_get(world, lamp, Lamp);
    printf("table at %g, brightness %d, oil %d\n",
           (double)qn_get(world, qn_target(world, lamp, ChildOf), Position)->x,
           (int)state->brightness, (int)state->oil);
}

static void burn(qn_iter *it, void *context) {
    (void)context;
    Lamp *lamps = qn_write(it, Lamp);
    for (size_t i = 0; i < it->count; i++) {
        lamps[i].oil--;
    }
}

static void give_up(const qn_error *error, void *context) {
    (void)context;
    (void)fprintf(stderr, "%s\n", error->message);
    exit(1);
}

int main(void) {
    qn_world *world = qn_world_create(&(qn_world_desc){.on_error.report = give_up});
    QN_REGISTER(world, Position, Lamp, Switch);
    qn_system_add(world, &(qn_system_desc){.name = "burn", .query = "mut Lamp", .batch = burn});
    qn_entity table = qn_spawn(world, QN(Position, {1}));
    qn_entity lamp = qn_spawn(world, QN(Lamp, {.oil = 100, .brightness = 1}));
    qn_link(world, lamp, ChildOf, table);
    qn_entity light_switch = qn_spawn(world, QN(Switch, {lamp}));
    show(world, "At first", light_switch);

    qn_history_begin(world, &(qn_history_desc){.name = "Brighten"});
    qn_get_mut(world, lamp, Lamp)->brightness = 5;
    qn_history_end(world);

    // The frames of a drag merge into one edit.
    for (int frame = 0; frame < 3; frame++) {
        qn_history_begin(world, &(qn_history_desc){.name = "Move", .merge = frame > 0});
        qn_get_mut(world, table, Position)->x += 2;
        qn_history_end(world);
        qn_step(world, 1.0F / 60);
    }
    show(world, "After two edits", light_switch);

    qn_history_begin(world, &(qn_history_desc){.name = "Delete"});
    qn_despawn(world, table);
    qn_history_end(world);
    show(world, "Without the table", light_switch);

    qn_history_entry entry;
    while (qn_history_at(world, qn_history_get_info(world).done - 1, &entry)) {
        printf("Undo %s\n", entry.name);
        qn_history_undo(world);
        qn_step(world, 1.0F / 60);
        show(world, "", light_switch);
    }
    qn_history_redo(world);
    show(world, "After a redo", light_switch);

    // A handle that is kept outside the world, such as a selection, has to be brought up to date.
    table = qn_history_resolve(world, table);
    printf("The table is %s\n", qn_alive(world, table) ? "back" : "gone");
    qn_world_destroy(world);
    return 0;
}
