// Transform propagation: each entity's place in the world follows from its parent's, in one system.
#include <quoin/quoin.h>

#include <math.h>
#include <stdio.h>

QN_COMPONENT(Local, (float, x), (float, y), (float, degrees));
QN_COMPONENT(Global, (float, x), (float, y), (float, degrees));
QN_COMPONENT(Spin, (float, degrees));

static void spin(qn_iter *it, void *context) {
    (void)context;
    Local *local = qn_write(it, Local);
    const Spin *rate = qn_read(it, Spin);
    for (size_t i = 0; i < it->count; i++) {
        local[i].degrees += rate[i].degrees * it->dt;
    }
}

static Global compose(Global parent, Local local) {
    const float radians = parent.degrees * 3.14159265F / 180;
    return (Global){parent.x + local.x * cosf(radians) - local.y * sinf(radians),
                    parent.y + local.x * sinf(radians) + local.y * cosf(radians),
                    parent.degrees + local.degrees};
}

// Its query writes Global and reads the parent's, so the world hands it parents first.
static void propagate(qn_iter *it, void *context) {
    (void)context;
    Global *global = qn_write(it, Global);
    const Local *local = qn_read(it, Local);
    const Global *const *parent = qn_read_target(it, ChildOf, Global);
    for (size_t i = 0; i < it->count; i++) {
        global[i] = compose(parent[i] != NULL ? *parent[i] : (Global){0}, local[i]);
    }
}

static bool step_and_print(qn_world *world, qn_entity root, const char *title) {
    const qn_status status = qn_step(world, 1);
    printf("%s\n", title);
    for (qn_walk below = qn_descendants(world, root, ChildOf); qn_walk_next(&below);) {
        const Global *global = qn_get(world, below.entity, Global);
        printf("%*s%s at %ld, %ld\n", 2 * (int)below.depth, "",
               qn_get(world, below.entity, Name)->value, lroundf(global->x), lroundf(global->y));
    }
    return status == QN_OK;
}

int main(void) {
    qn_world *world = qn_world_create(NULL);
    if (world == NULL) {
        return 1;
    }
    QN_REGISTER(world, Global, Spin);
    qn_register(world, Local, .required = {QN_ID(Global)});
    qn_system_add(world,
                  &(qn_system_desc){.name = "spin", .query = "mut Local Spin", .batch = spin});
    qn_system_add(world, &(qn_system_desc){.name = "propagate",
                                           .query = "Local mut Global ?ChildOf:Global",
                                           .batch = propagate});

    // Children are spawned before their parents here, to show that this does not matter.
    const qn_entity probe = qn_spawn(world, QN(Name, {"probe"}), QN(Local, {.x = 1}));
    const qn_entity moon = qn_spawn(world, QN(Name, {"moon"}), QN(Local, {.x = 10}));
    const qn_entity earth =
        qn_spawn(world, QN(Name, {"earth"}), QN(Local, {.x = 100}), QN(Spin, {90}));
    const qn_entity sun = qn_spawn(world, QN(Local), QN(Spin, {90}));
    qn_link(world, probe, ChildOf, moon);
    qn_link(world, moon, ChildOf, earth);
    qn_link(world, earth, ChildOf, sun);
    bool fine = step_and_print(world, sun, "after a quarter turn");

    qn_link(world, probe, ChildOf, sun);
    fine &= step_and_print(world, sun, "after a half turn, with the probe moved to the sun");
    qn_world_destroy(world);
    return !fine;
}
