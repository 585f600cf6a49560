// Compiled with -fno-exceptions -fno-rtti, where a call that fails returns false or null.
#include "support.hpp"

static_assert(!QN_EXCEPTIONS_);

enum class Mode {
    menu,
    play
};
namespace rival {
struct Position {
    float x, y;
};
} // namespace rival

static void a_game_runs(void **) {
    test_world world;
    quoin::entity e = world.spawn(Position{}, Velocity{}, Counted(1), Health{1, 0});
    int heard = 0;
    CHECK(world.on_set<Counted>([&](const Counted &counted) { heard = counted.value; }));
    CHECK(world.module("game", [](quoin::world_ref game) {
        game.system("move", quoin::system_options().during(Mode::play),
                    [](quoin::world_ref queue, quoin::entity own, Position &p, const Velocity &v) {
                        p.x += v.x;
                        queue.emplace<Counted>(own, 2);
                    });
    }));
    quoin::checkpoint saved(world);
    CHECK(world.set_state(Mode::play) && world.step(1) && heard == 2);
    for (auto [position] : quoin::query<const Position &>(world)) {
        heard += static_cast<int>(position.x);
    }
    CHECK(heard == 3 && saved.restore() && world.get<Position>(e).x == 0 && world.reports == 0);
}

static void failures_are_returned(void **) {
    test_world world;
    quoin::entity e = world.spawn(Position{}, Health{1, 0});
    CHECK(!world.spawn(rival::Position{}) && world.try_get<rival::Position>(e) == nullptr);
    CHECK_CONTAINS(world.last_error().message, "two types");
    CHECK(!world.set(quoin::entity(), Counted()) && world.last_error().status == QN_ERROR_DEAD);
    CHECK(!world.link<quoin::child_of>(e, e));
    CHECK(!quoin::query<>(world, "Unknown") && !world.each("Unknown", [] {}));
    CHECK(!quoin::update<Health &>(world, "Health.hp ="));
    CHECK(!quoin::summary<const Health &>(world, "mean("));
    CHECK(!quoin::space<Position>::create(world));
    CHECK(!world.system("bad", "Unknown", [kept = Counted()] { (void)kept; }));
    CHECK(Counted::alive == 0);

    CHECK(!world.module("game", [](quoin::world_ref game) { return game.fail("no level"); }));
    assert_string_equal(world.last_error().message, "no level");
    CHECK(!quoin::history(world).record("Move", [&] {
        return world.set(e, Position{1, 1}) && world.despawn(quoin::entity());
    }));
    CHECK(world.get<Position>(e).x == 0);
    quoin::handle system =
        world.system("gives_up", [](quoin::world_ref own) { own.fail("tired"); });
    CHECK(!world.step(1));
    assert_string_equal(world.last_error().message, "in system 'gives_up': tired");
    CHECK(system.remove() && world.step(1));

    surroundings around;
    allocator_fail(&around.memory, 1, FAIL_ONCE);
    CHECK(!quoin::world(around.desc()));
}

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_game_runs),
        cmocka_unit_test(failures_are_returned),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
