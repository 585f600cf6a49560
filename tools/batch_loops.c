// Loops over a batch as a user writes them, without `restrict` or pragmas, for check-vectors.
#include <quoin/quoin.h>

QN_COMPONENT(Position, (float, x), (float, y), (float, z));
QN_COMPONENT(Velocity, (float, x), (float, y), (float, z));
QN_COMPONENT(Health, (int32_t, points));
QN_COMPONENT(Damage, (int32_t, points));

void move_in_a_system(qn_iter *it, void *context) {
    (void)context;
    Position *position = qn_write(it, Position);
    const Velocity *velocity = qn_read(it, Velocity);
    const float dt = it->dt;
    for (size_t i = 0; i < it->count; i++) { // vectorised
        position[i].x += velocity[i].x * dt;
        position[i].y += velocity[i].y * dt;
        position[i].z += velocity[i].z * dt;
    }
}

void hurt_in_a_loop(qn_query *query) {
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        Health *health = qn_write(&it, Health);
        const Damage *damage = qn_read(&it, Damage);
        for (size_t i = 0; i < it.count; i++) { // vectorised
            health[i].points -= damage[i].points;
        }
    }
}
