// Systems, sets, states and modules.
#include "support.hpp"

#include <memory>

enum class Mode {
    menu,
    play,
    over
};
namespace editor {
enum class Mode {
    select,
    paint
};
} // namespace editor

static void push(Position &position, const Velocity &velocity, quoin::delta_time dt) noexcept {
    position.x += velocity.x * dt;
}

static void a_system_is_called_for_each_match_or_once(void **) {
    test_world world;
    quoin::entity e = world.spawn(Position{}, Velocity{});
    quoin::entity statue = world.spawn(Position{}, Velocity{}, Frozen{});
    std::string order;
    world.system<quoin::without<Frozen>>("push", push);
    world.system("last", quoin::system_options().after("first"), [&] { order += "b"; });
    world.system("first", [&](quoin::world_ref, quoin::delta_time) { order += "a"; });
    world.system("frozen", "Frozen", quoin::system_options().after("last"), [&] { order += "c"; });
    world.system("score",
                 [](quoin::res<Health> health, quoin::optional<quoin::res<const Place>> place) {
                     health->hp += place ? 100 : 1;
                 });
    world.step(2);
    CHECK(order == "abc" && world.get<Position>(e).x == 2 && world.get<Position>(statue).x == 0);
    world.set_resource(Health{0, 0});
    world.step(1);
    CHECK(world.resource<Health>().hp == 1);
    CHECK_CONTAINS(world.explain_schedule().c_str(), "mut Position Velocity, !Frozen");
}

static void a_lambda_is_destroyed_with_its_system(void **) {
    test_world world;
    int runs = 0;
    auto add = [&](const char *filter) {
        return world.system("one", filter,
                            [&runs, kept = Counted()]() mutable { runs += kept.value; });
    };
    add("");
    quoin::handle system = add("");
    CHECK_REFUSED("Unknown", add("Unknown"));
    CHECK(Counted::alive == 1);
    system.enable(false);
    world.step(1);
    system.remove();
    CHECK(Counted::alive == 0 && runs == 0);
    {
        quoin::scoped owned = add("");
        owned = add("");
        world.step(1);
    }
    CHECK(Counted::alive == 0 && runs == 7);
    quoin::scoped(add("")).remove();
    CHECK(world.reports == 1);
}

static void a_view_is_a_further_query(void **) {
    using namespace quoin;
    test_world world;
    entity hunter = world.spawn(Velocity{0, 0});
    world.spawn(Position{3, 0}, Enemy{});
    world.spawn(Position{4, 0}, Enemy{}, Health{9, 0});
    world.spawn(Position{100, 0});
    handle hunt = world.system(
        "hunt", "Velocity !Health.hp > $most",
        [](Velocity &v, view<const Position &, with<Enemy>> prey, view<const Health &> healthy) {
            for (auto [position] : prey) {
                v.x += position.x;
            }
            healthy.each([&](const Health &health) { v.y += static_cast<float>(health.hp); });
        });
    hunt.bind("most", 1);
    world.system("count", [](view<Health &> all) { all.each([](Health &h) { h.team++; }); });
    world.step(1);
    CHECK(world.get<Velocity>(hunter).x == 7 && world.get<Velocity>(hunter).y == 9);
    CHECK(query<>(world, "Health.team == 1").count() == 1);
}

static void a_type_may_be_first_used_in_a_system(void **) {
    struct Loot {
        std::unique_ptr<int> gold;
    };
    struct alignas(64) Spark {
        int life;
    };
    struct Owns {};
    struct Gone {};
    test_world world;
    quoin::entity chest = world.spawn(Position{});
    quoin::entity made;
    world.system("open", [&](quoin::world_ref queue, quoin::entity e, const Position &) {
        CHECK(queue.try_get<Loot>(e) == nullptr);
        made = queue.spawn(Spark{3}, Loot{std::make_unique<int>(8)});
        queue.link<Owns>(e, made);
        queue.add<Gone>(e);
        queue.remove<Gone>(e);
        quoin::entity brief = queue.spawn();
        queue.despawn(brief);
        queue.emplace<Counted>(brief);
        queue.defer([e](quoin::world_ref direct) { direct.remove<Position>(e); });
    });
    world.step(1);
    CHECK(*world.get<Loot>(made).gold == 8 && world.get<Spark>(made).life == 3);
    CHECK(world.target<Owns>(chest) == made && !world.has<Gone>(chest));
    CHECK(!world.has<Position>(chest) && Counted::alive == 0 && world.reports == 0);
}

static void an_exception_fails_the_step_and_is_thrown_again(void **) {
    test_world world;
    world.spawn(Position{});
    world.spawn(Position{}, Enemy{});
    int calls = 0;
    int later = 0;
    quoin::handle trap = world.system("trap", [&](quoin::world_ref queue, const Position &) {
        calls++;
        queue.spawn(Frozen{});
        throw std::out_of_range("sprung");
    });
    quoin::handle second = world.system("second", [] { throw 5; });
    world.system("later", [&] { later++; });
    CHECK_THROWS(std::out_of_range, "sprung", world.step(1));
    CHECK(calls == 1 && later == 1 && world.reports == 2);
    CHECK(quoin::query<Frozen>(world).count() == 1);
    trap.remove();
    try {
        world.step(1);
    } catch (int number) {
        calls = number;
    }
    second.remove();
    CHECK(calls == 5 && world.step(1));

    world.reports = 0;
    world.system("trap", [](quoin::world_ref queue, quoin::entity e) { queue.get<Place>(e); });
    CHECK_REFUSED("in system 'trap': entity", world.step(1));
    CHECK(world.reports == 1);
    world.system("trap", [](quoin::world_ref queue) { queue.fail("gave up"); });
    CHECK_REFUSED("in system 'trap': gave up", world.step(1));
    world.system("second", [] { throw std::length_error("not hidden"); });
    CHECK_THROWS(std::length_error, "not hidden", world.step(1));
}

static void only_an_exclusive_system_may_change_a_captured_world(void **) {
    test_world world;
    auto spawner = [&] { world.spawn(Position{}); };
    world.system("spawn", spawner);
    CHECK_REFUSED("must use a quoin::world_ref parameter", world.step(1));
    world.system("spawn", [](quoin::world_ref queue) { queue.each([](const Position &) {}); });
    CHECK_REFUSED("give it a quoin::view", world.step(1));
    world.system("spawn", quoin::system_options().exclusive(), spawner);
    world.step(1);
    CHECK(quoin::query<const Position &>(world).count() == 1);
}

static void sets_and_states_decide_when_systems_run(void **) {
    using options = quoin::system_options;
    test_world world;
    std::string log;
    world.system_set("physics", quoin::set_options().fixed(0.25).during(Mode::play));
    world.system("tick", options().in_set("physics"), [&] { log += "t"; });
    world.system("enter", options().on_enter(Mode::play).on_enter(Mode::over), [&] { log += "+"; });
    world.system("leave", options().on_exit("Mode.play"), [&] { log += "-"; });
    world.system("draw", options().schedule("render"),
                 [&](quoin::res<const Mode> mode) { log += *mode == Mode::over ? "o" : "?"; });
    world.step(1);
    CHECK(world.state<Mode>() == Mode::menu);
    world.set_state(Mode::play);
    quoin::entity hero = world.spawn();
    world.tie(hero, Mode::play);
    world.step(0.5);
    world.system("lose", [](quoin::world_ref queue) { queue.set_state(Mode::over); });
    world.step(0.25);
    world.step(1);
    world.run_schedule("render", 0);
    assert_string_equal(log.c_str(), "+ttt-+o");
    CHECK(!world.alive(hero) && world.clock().steps == 4);
    CHECK_REFUSED("two types are both named Mode", world.add_state<editor::Mode>());
    CHECK_REFUSED("7 is no value", world.set_state(static_cast<Mode>(7)));
}

static void a_module_is_replaced_whole_or_not_at_all(void **) {
    test_world world;
    std::string log;
    auto define = [&](const char *mark, bool throws) {
        return world.module("game", [&log, mark, throws](quoin::world_ref inner) {
            inner.own(Counted());
            inner.system(mark, [&log, mark] { log += mark; });
            if (throws) {
                throw std::length_error("half done");
            }
        });
    };
    define("a", false);
    CHECK_THROWS(std::length_error, "half done", define("b", true));
    world.step(1);
    quoin::handle game = define("c", false);
    world.step(1);
    CHECK(log == "ac" && Counted::alive == 1);
    game.remove();
    CHECK(Counted::alive == 0);

    world.module("mod", quoin::module_options().contained(), [](quoin::world_ref inner) {
        inner.system("bad", [] { throw std::logic_error("mod broke"); });
    });
    world.step(1);
    qn_module_info info;
    CHECK(qn_module_find(world, "mod", &info) && !info.enabled);
    CHECK_CONTAINS(info.failure, "mod broke");
}

static const CMUnitTest system_tests[] = {
    cmocka_unit_test(a_system_is_called_for_each_match_or_once),
    cmocka_unit_test(a_lambda_is_destroyed_with_its_system),
    cmocka_unit_test(a_view_is_a_further_query),
    cmocka_unit_test(a_type_may_be_first_used_in_a_system),
    cmocka_unit_test(an_exception_fails_the_step_and_is_thrown_again),
    cmocka_unit_test(only_an_exclusive_system_may_change_a_captured_world),
    cmocka_unit_test(sets_and_states_decide_when_systems_run),
    cmocka_unit_test(a_module_is_replaced_whole_or_not_at_all),
};
