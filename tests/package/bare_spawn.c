// Under link-time optimisation, an argument that is the same in every call becomes a constant
// inside the library. So this program spawns only without components, which no larger test can do.
#include <quoin/quoin.h>

int main(void) {
    qn_world *world = qn_world_create(NULL);
    const qn_entity first = qn_spawn(world);
    const qn_entity second = qn_spawn(world);
    const bool both_live = first != second && qn_alive(world, first) && qn_alive(world, second);
    qn_world_destroy(world);
    return both_live ? 0 : 1;
}
