#include "program.hpp"

#include <quoin/quoin.hpp>

#define ADD(n)                                                            \
    quoin::entity e##n = world.spawn(A##n{1, 2}, B##n{n, 1}, C##n{2, 3}); \
    world.system("move" #n, MOVE(n));
#define ADD_LONER(n) quoin::entity loner##n = world.spawn(D##n{n, 0});
#define READ(n) sum += world.get<A##n>(e##n).x;
#define READ_LONER(n) sum += world.get<D##n>(loner##n).x;

// It is not main, which compilers take to run once and so optimise less.
float play(quoin::world &world) {
    float sum = 0;
    EACH_SYSTEM(ADD)
    EACH_LONER(ADD_LONER)
    world.step(1);
    EACH_SYSTEM(READ)
    EACH_LONER(READ_LONER)
    return sum;
}

int main() {
    quoin::world world;
    std::printf("%.0f\n", play(world));
}
