#include "program.hpp"

#include <entt/entity/registry.hpp>

#define ADD(n)                             \
    entt::entity e##n = world.create();    \
    world.emplace<A##n>(e##n, A##n{1, 2}); \
    world.emplace<B##n>(e##n, B##n{n, 1}); \
    world.emplace<C##n>(e##n, C##n{2, 3});
#define ADD_LONER(n)                        \
    entt::entity loner##n = world.create(); \
    world.emplace<D##n>(loner##n, D##n{n, 0});
#define RUN(n) world.view<A##n, const B##n, const C##n>().each(MOVE(n));
#define READ(n) sum += world.get<A##n>(e##n).x;
#define READ_LONER(n) sum += world.get<D##n>(loner##n).x;

// It is not main, which compilers take to run once and so optimise less.
float play(entt::registry &world) {
    float sum = 0;
    EACH_SYSTEM(ADD)
    EACH_LONER(ADD_LONER)
    EACH_SYSTEM(RUN)
    EACH_SYSTEM(READ)
    EACH_LONER(READ_LONER)
    return sum;
}

int main() {
    entt::registry world;
    std::printf("%.0f\n", play(world));
}
