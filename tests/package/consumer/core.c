#include <quoin/quoin.h>

QN_COMPONENT(Score, (int, points));

static void award(qn_iter *it, void *context) {
    (void)context;
    Score *score = qn_write(it, Score);
    for (size_t i = 0; i < it->count; i++) {
        score[i].points += 2;
    }
}

int main(void) {
    qn_world *world = qn_world_create(&(qn_world_desc){.threads = 2});
    QN_REGISTER(world, Score);
    qn_entity player = qn_spawn(world, QN(Score, {40}));
    qn_system_add(world, &(qn_system_desc){.name = "award", .query = "mut Score", .batch = award});
    qn_step(world, 1);
    const int points = qn_get(world, player, Score)->points;
    qn_world_destroy(world);
    return points == 42 ? 0 : 1;
}
