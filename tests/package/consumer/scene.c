#include <quoin/quoin.h>
#include <quoin/scene.h>

QN_COMPONENT(Score, (int, points));

int main(void) {
    qn_world *world = qn_world_create(NULL);
    QN_REGISTER(world, Score);
    qn_scene_load(world, &(qn_scene_desc){.text = "entities: {player: {Score: 42}}"}, NULL);
    const int points = qn_get(world, qn_lookup(world, 0, "player"), Score)->points;
    qn_world_destroy(world);
    return points == 42 ? 0 : 1;
}
