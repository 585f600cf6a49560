// The game, as a shared library. It is built twice: the second build gives ships fuel.
#include <quoin/quoin.h>

#ifdef WITH_FUEL
QN_COMPONENT(Ship, (float, fuel), (double, position), (float, speed));
#else
QN_COMPONENT(Ship, (float, position), (float, speed));
#endif

static void fly(qn_iter *it, void *context) {
    (void)context;
    Ship *ships = qn_write(it, Ship);
    for (size_t i = 0; i < it->count; i++) {
        float distance = ships[i].speed * it->dt;
#ifdef WITH_FUEL
        distance = distance < ships[i].fuel ? distance : ships[i].fuel;
        ships[i].fuel -= distance;
#endif
        ships[i].position += distance;
    }
}

static qn_status launch_ships(qn_world *world) {
    const Ship ships[] = {{.speed = 2}, {.speed = 10}};
    const qn_name names[] = {{"barge"}, {"scout"}};
    return qn_spawn_many(world, 2, NULL, QN_ARRAY(Ship, ships), QN_ARRAY(Name, names));
}

// The same calls serve the first load and every later one.
qn_status game_load(qn_world *world) {
    const bool is_new_game = qn_component_get_info(world, QN_ID(Ship)) == NULL;
    const qn_component_desc ship = {
        .type = QN_TYPE(Ship),
#ifdef WITH_FUEL
        .fields = {{.name = "fuel", QN_DEFAULT(float, 12)}},
#endif
    };
    qn_status status = qn_component_migrate(world, &ship);
    if (status == QN_OK) {
        status = qn_system_add(world,
                               &(qn_system_desc){.name = "fly", .query = "mut Ship", .batch = fly});
    }
    return status == QN_OK && is_new_game ? launch_ships(world) : status;
}
