// Plain structs as components.
#include "support.hpp"

#include <any>
#include <map>
#include <memory>
#include <unordered_set>
#include <vector>

namespace ai {
struct State {
    int goal;
};
} // namespace ai
namespace anim {
struct State {
    int frame;
};
} // namespace anim
namespace sound {
struct State {
    int volume;
};
QN_NAME(State, "SoundState");
} // namespace sound

template <class T> struct Timer { float left = 3; };
QN_NAME(Timer<Enemy>, "EnemyTimer");

struct Burning {
    int heat = 5;
};
QN_OPTIONS(Burning, quoin::sparse);

struct Owner {
    std::unique_ptr<int> thing;
};
struct alignas(64) Wide {
    float lanes[16] = {9};
};
struct alignas(32) WideText {
    std::string text;
};
struct Needy {
    explicit Needy(std::string given) : text(std::move(given)) {
    }
    std::string text;
};
struct Touchy {
    explicit Touchy(bool throws = false) {
        if (throws) {
            throw std::runtime_error("touched");
        }
    }
    Touchy(const Touchy &) {
        throw std::runtime_error("copied");
    }
    Touchy(Touchy &&) noexcept = default;
    std::string text = "long enough to lie outside the string itself";
};

// The standard trait calls all of these copyable.
struct Crew {
    int size;
    std::string name;
    std::vector<std::unique_ptr<int>> members;
};
struct Fleet {
    std::map<int, Crew> crews;
};
struct Tree {
    std::vector<Tree> branches;
    std::any fruit;
};
static_assert(!quoin::detail::can_copy<Crew>() && !quoin::detail::can_copy<Fleet>());
static_assert(quoin::detail::can_copy<Tree>() && quoin::detail::can_copy<WideText>());

static void a_struct_is_named_without_its_namespace(void **) {
    struct Local {
        int value;
    };
    test_world world;
    quoin::entity e = world.spawn(ai::State{4}, sound::State{5}, Timer<Enemy>{}, Local{6});
    for (const char *name : {"State", "SoundState", "EnemyTimer", "Local"}) {
        CHECK(qn_has_id(world, e, qn_component_id(name, strlen(name))));
    }
    CHECK(world.get<ai::State>(e).goal == 4 && world.get<sound::State>(e).volume == 5);
    assert_string_equal(quoin::component_name<quoin::child_of>(), "ChildOf");
    CHECK(QN_ID(Health).id == qn_component_id("Health", 6).id);
}

static void two_types_of_one_name_are_refused_by_every_call(void **) {
    test_world world;
    // Twice, so that the inlined halves are ready to answer.
    world.spawn(ai::State{1});
    quoin::entity e = world.spawn(ai::State{1});
    const char *words = "two types are both named State: ai::State and anim::State";
    CHECK_REFUSED(words, world.get<anim::State>(e));
    CHECK_REFUSED(words, world.try_get_mut<anim::State>(e));
    CHECK_REFUSED(words, world.has<anim::State>(e));
    CHECK_REFUSED(words, world.set(e, anim::State{2}));
    CHECK_REFUSED(words, world.remove<anim::State>(e));
    CHECK_REFUSED(words, world.each([](anim::State &) {}));
    CHECK_REFUSED("QN_NAME(State, ", world.spawn(anim::State{2}));
    CHECK(world.get<ai::State>(e).goal == 1 && qn_world_get_stats(world).entities == 2);

    test_world other;
    CHECK(other.get<anim::State>(other.spawn(anim::State{3})).frame == 3);
}

static void reading_tells_absence_from_failure(void **) {
    test_world world;
    quoin::entity e = world.spawn(Position{1, 2});
    CHECK(!world.has<Velocity>(e) && world.try_get<Velocity>(e) == nullptr);
    CHECK_REFUSED("has no Velocity", world.get<Velocity>(e));
    world.get_mut<Position>(e).x = 5;
    CHECK(world.try_get<const Position>(e)->x == 5);
    world.despawn(e);
    CHECK(world.try_get<Position>(e) == nullptr && !world.alive(e));
    CHECK_REFUSED("not alive", world.get<Position>(e));
    try {
        world.set(e, Position{});
        CHECK(false);
    } catch (const quoin::error &failure) {
        CHECK(failure.status() == QN_ERROR_DEAD);
    }
    CHECK(std::unordered_set<quoin::entity>{e, e, quoin::entity()}.size() == 2);
}

static void member_initialisers_are_the_defaults_for_c_too(void **) {
    test_world world;
    world.component<Velocity, Position, Counted>();
    quoin::entity e = world.spawn();
    CHECK(qn_add_id(world, e, quoin::component_id<Velocity>()) == QN_OK);
    CHECK(world.get<Velocity>(e).x == 1 && world.get<Counted>(e).value == 7);
    world.add<Burning>(e);
    CHECK(world.get<Burning>(e).heat == 5);
    CHECK(qn_component_get_info(world, quoin::component_id<Burning>())->is.sparse);
    world.set(e, Burning{6});
    world.add<Burning>(e);
    CHECK(world.get<Burning>(e).heat == 6);
    world.remove<Burning>(e);
    CHECK(!world.has<Burning>(e));
    CHECK_REFUSED("without `sparse`", world.component<Velocity>(quoin::sparse));

    quoin::entity many[3];
    world.reserve<Wide>(3);
    world.spawn_many<Wide>(3, many);
    CHECK(world.get<Wide>(many[2]).lanes[0] == 9);
    world.despawn(many);
    CHECK(!world.alive(many[0]));
}

static void a_type_without_defaults_cannot_be_added_bare(void **) {
    test_world world;
    quoin::entity e = world.spawn(Needy("given"));
    quoin::entity bare = world.spawn();
    CHECK(qn_add_id(world, bare, quoin::component_id<Needy>()) == QN_ERROR_INVALID);
    CHECK_CONTAINS(world.last_error().message, "no default constructor");
    qn_value defaults = {quoin::component_id<Needy>(), sizeof(Needy), nullptr};
    CHECK(qn_spawn_values(world, &defaults, 1) == 0);
    CHECK(world.get<Needy>(world.clone(e)).text == "given");
}

static void values_are_built_in_place_and_never_copied(void **) {
    {
        test_world world;
        quoin::entity e = world.spawn(Position{});
        Counted::copies = 0;
        Counted::moves = 0;
        world.emplace<Counted>(e, 1);
        CHECK(Counted::moves == 1);
        world.set(e, Counted(2));
        world.deferred([&] { world.spawn(Counted(3), Position{}); });
        world.emplace_resource<Counted>(4);
        CHECK(Counted::copies == 0 && Counted::alive == 3);
        // The original lies in the table that this spawn makes grow.
        for (int i = 0; i < 100; i++) {
            world.spawn(world.get<Counted>(e), Position{});
        }
        CHECK(Counted::copies == 100);
        world.each([](const Counted &c) { CHECK(c.self == &c && c.value >= 2); });
        world.emplace<Position>(e, 1.0F, 2.0F);
        CHECK(world.get<Position>(e).y == 2);
    }
    CHECK(Counted::alive == 0);
}

static void move_only_and_over_aligned_values_survive_their_moves(void **) {
    test_world world;
    std::vector<quoin::entity> all;
    all.reserve(70);
    for (int i = 0; i < 70; i++) {
        all.push_back(world.spawn(Owner{std::make_unique<int>(i)}, Wide{}, WideText{"short"}));
    }
    for (size_t i = 0; i < all.size(); i += 2) {
        world.add<Frozen>(all[i]);
    }
    world.despawn(all[1]);
    world.each([&](quoin::entity e, const Owner &owner, const Wide &wide, const WideText &text) {
        CHECK(all[static_cast<size_t>(*owner.thing)] == e && text.text == "short");
        CHECK(reinterpret_cast<uintptr_t>(&wide) % 64 == 0);
        CHECK(reinterpret_cast<uintptr_t>(&text) % 32 == 0);
    });
    Owner kept{std::make_unique<int>(1)};
    CHECK_REFUSED("not alive", world.set(all[1], std::move(kept)));
    CHECK(kept.thing != nullptr); // NOLINT(bugprone-use-after-move): a refusal takes nothing
    CHECK_REFUSED("Owner", world.clone(all[0]));
    world.emplace<Fleet>(all[0]);
    world.get_mut<Fleet>(all[0]).crews[1].members.push_back(std::make_unique<int>());
}

static void a_constructor_that_throws_changes_nothing(void **) {
    test_world world;
    quoin::entity e = world.spawn(Position{});
    CHECK_THROWS(std::runtime_error, "touched", world.emplace<Touchy>(e, true));
    const Touchy original;
    CHECK_THROWS(std::runtime_error, "copied", world.spawn(Counted(), original));
    CHECK(!world.has<Touchy>(e) && Counted::alive == 0 && world.reports == 2);
    CHECK(qn_world_get_stats(world).entities == 1);
}

static void c_and_cpp_share_a_world(void **) {
    surroundings around;
    qn_world_desc desc = around.desc();
    qn_world *c = qn_world_create(&desc);
    quoin::world_ref world = c;

    // C++ registers what the macros declared, with its fields.
    quoin::entity e = world.spawn(Health{3, 1});
    CHECK(QN_REGISTER(c, Health) == QN_OK && qn_get(c, e, Health)->hp == 3);
    world.set_name(e, std::string("ann"));
    CHECK(world.lookup("ann") == e && world.path(e).size() == 3);
    assert_string_equal(world.get<quoin::name>(e).value, "ann");

    // And it takes the fields that C has given to a struct of which it knows only the size.
    qn_type described = *QN_TYPE(Place);
    described.name = "Position";
    const qn_type *types[] = {&described};
    CHECK(qn_component_register_types(c, types, 1) == QN_OK);
    world.set(e, Position{4, 0});
    CHECK(quoin::query<>(world, "Position.x == 4").first() == e);
    described.name = "Burning";
    CHECK(qn_component_register_types(c, types, 1) == QN_OK);
    CHECK_REFUSED("already registered with 8 bytes", world.try_get<Burning>(e));

    world.system("throws", [] { throw std::logic_error("to C"); });
    CHECK(qn_step(c, 1) == QN_ERROR_INVALID);
    assert_string_equal(qn_last_error(c)->message, "in system 'throws': to C");
    qn_world_destroy(c);
}

static void resources_and_toggles(void **) {
    test_world world;
    CHECK(world.try_resource<Velocity>() == nullptr);
    CHECK_REFUSED("no resource Velocity", world.resource<Velocity>());
    world.set_resource(Velocity{2, 3});
    world.resource_mut<Velocity>().y++;
    CHECK(world.resource<Velocity>().y == 4);
    world.remove_resource<Velocity>();
    CHECK(world.try_resource<Velocity>() == nullptr);

    quoin::entity e = world.spawn(Position{1, 1});
    world.toggle<Position>(e, false);
    CHECK(!world.is_on<Position>(e) && world.has<Position>(e));
    CHECK(quoin::query<const Position &>(world).count() == 0);
    CHECK(quoin::query<const Position &, quoin::allow<Position>>(world).count() == 1);
    world.toggle<Position>(e, true);
    CHECK(world.is_on<Position>(e));
}

static void every_allocation_may_fail(void **) {
    bool has_failed = true;
    for (size_t nth = 1; has_failed; nth++) {
        surroundings around;
        allocator_fail(&around.memory, nth, FAIL_ONCE);
        try {
            quoin::world world(around.desc());
            world.spawn(Position{}, Counted());
            world.on_add<Owner>([](const Owner &) {});
            world.module("game", [](quoin::world_ref inner) {
                inner.system("make", [](quoin::world_ref queue, const Counted &counted) {
                    queue.spawn(Owner{std::make_unique<int>()}, Velocity{}, counted);
                });
            });
            world.step(1);
            int made = 0;
            world.each([&](const Owner &, const Velocity &, const Counted &) { made++; });
            CHECK(made == 1);
        } catch (const quoin::error &failure) {
            CHECK(failure.status() == QN_ERROR_MEMORY);
        }
        CHECK(Counted::alive == 0);
        has_failed = around.memory.refusals > 0;
    }
}

static const CMUnitTest component_tests[] = {
    cmocka_unit_test(a_struct_is_named_without_its_namespace),
    cmocka_unit_test(two_types_of_one_name_are_refused_by_every_call),
    cmocka_unit_test(reading_tells_absence_from_failure),
    cmocka_unit_test(member_initialisers_are_the_defaults_for_c_too),
    cmocka_unit_test(a_type_without_defaults_cannot_be_added_bare),
    cmocka_unit_test(values_are_built_in_place_and_never_copied),
    cmocka_unit_test(move_only_and_over_aligned_values_survive_their_moves),
    cmocka_unit_test(a_constructor_that_throws_changes_nothing),
    cmocka_unit_test(c_and_cpp_share_a_world),
    cmocka_unit_test(resources_and_toggles),
    cmocka_unit_test(every_allocation_may_fail),
};
