#include "program.hpp"

#include <flecs.h>

#define ADD(n)                                                                           \
    flecs::entity e##n = world.entity().set(A##n{1, 2}).set(B##n{n, 1}).set(C##n{2, 3}); \
    world.system<A##n, const B##n, const C##n>("move" #n).each(MOVE(n));
#define ADD_LONER(n) flecs::entity loner##n = world.entity().set(D##n{n, 0});
#define READ(n) sum += e##n.get<A##n>().x;
#define READ_LONER(n) sum += loner##n.get<D##n>().x;

// It is not main, which compilers take to run once and so optimise less.
float play(flecs::world &world) {
    float sum = 0;
    EACH_SYSTEM(ADD)
    EACH_LONER(ADD_LONER)
    world.progress(1);
    EACH_SYSTEM(READ)
    EACH_LONER(READ_LONER)
    return sum;
}

int main() {
    flecs::world world;
    std::printf("%.0f\n", play(world));
}
