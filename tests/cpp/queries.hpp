// Queries from a lambda's parameters.
#include "support.hpp"

#include <vector>

struct Likes {
    float weight = 1;
};
QN_OPTIONS(Likes, quoin::many);
struct other;

static void parameters_and_filters_become_the_query(void **) {
    using namespace quoin;
    test_world world;
    query<entity, Position &, const Velocity *, res<const Health>, without<Frozen, Enemy>> plain(
        world);
    assert_string_equal(plain.c_str(),
                        "Entity mut Position ?Velocity res Health, !(Frozen | Enemy)");

    entity fast = world.spawn(Position{}, Velocity{5, 0});
    world.spawn(Position{}, Frozen{});
    world.spawn(Position{}, Enemy{}, Health{1, 0});
    world.each([](Position &p, const Velocity *v) { p.x += v != nullptr ? v->x : -1; });
    CHECK(world.get<Position>(fast).x == 5);

    int count = 0;
    auto counter = [&](const Position &) { count++; };
    world.each<without<Frozen>>(counter);
    CHECK(std::exchange(count, 0) == 2);
    world.each<without<Frozen>>(std::string("Frozen | Velocity"), counter);
    CHECK(std::exchange(count, 0) == 1);
    world.each<any_of<with<Frozen>, all_of<with<Enemy, Health>, none_of<with<Velocity>>>>>(counter);
    CHECK(std::exchange(count, 0) == 2);
    world.each([&](Frozen, const Enemy *enemy, has<Velocity> moves, with<Position>) {
        count += enemy == nullptr && !moves;
    });
    CHECK(count == 1);
    CHECK_REFUSED("did you mean 'Frozen'", world.each("!Frozn", counter));
}

static void a_loop_may_change_the_world_through_any_reference(void **) {
    struct Fresh {
        std::string note;
    };
    struct Inner {
        int unused;
    };
    test_world world;
    for (int i = 0; i < 10; i++) {
        world.spawn(Health{i, 0});
        world.spawn(Health{i, 0}, Enemy{});
    }
    int seen = 0;
    world.each([&](quoin::entity e, const Health &health, quoin::world_ref queue) {
        seen++;
        world.each([](const Inner &) { CHECK(false); });
        if (health.hp < 5) {
            world.despawn(e);
            CHECK(world.alive(e));
        }
        queue.set(e, Fresh{"first used in a loop"});
    });
    CHECK(seen == 20 && quoin::query<const Fresh &>(world).count() == 10);

    CHECK_THROWS(std::logic_error, "left", world.each([&](quoin::entity e, const Health &) {
        world.despawn(e);
        throw std::logic_error("left");
    }));
    CHECK(!qn_is_deferred(world) && quoin::query<const Health &>(world).count() == 9);
}

static void range_for_gives_references(void **) {
    test_world world;
    quoin::entity slow = world.spawn(Position{});
    quoin::entity fast = world.spawn(Position{}, Velocity{});
    world.spawn(Position{}, Frozen{});
    quoin::query<quoin::entity, quoin::without<Frozen>, Position &, const Velocity *> moving(world);
    for (auto [e, position, velocity] : moving) {
        position.x = velocity != nullptr ? 2 : 1;
        world.add<Enemy>(e);
    }
    CHECK(world.get<Position>(slow).x == 1 && world.get<Position>(fast).x == 2);
    CHECK(world.has<Enemy>(slow) && world.has<Enemy>(fast));
    for (auto [e, position, velocity] : moving) {
        world.despawn(e);
        break;
    }
    CHECK(moving.count() == 1);

    size_t rows = 0;
    for (auto [positions] : quoin::query<quoin::span<const Position>>(world)) {
        rows += positions.size();
    }
    CHECK(rows == 2);
}

static void spans_give_whole_batches(void **) {
    using quoin::span;
    test_world world;
    world.spawn_many<Position, Velocity>(100);
    world.spawn_many<Position>(5);
    std::vector<size_t> sizes;
    world.each([&](span<const quoin::entity> entities, span<Position> positions,
                   quoin::optional<span<const Velocity>> velocities) {
        CHECK(entities.size() == positions.size());
        CHECK(&world.get<Position>(entities[4]) == &positions[4]);
        sizes.push_back(positions.size() + velocities.size());
    });
    CHECK(sizes == std::vector<size_t>{200, 5});
}

static void a_query_remembers_changes_and_parameters(void **) {
    test_world world;
    quoin::entity weak = world.spawn(Health{1, 0});
    quoin::entity strong = world.spawn(Health{9, 0});
    quoin::query<const Health &, quoin::changed<Health>> changes(world);
    changes.each([] {});
    world.each([](quoin::tracked<Health> health) {
        if (health->hp < 5) {
            health.write().hp++;
        }
    });
    CHECK(changes.count() == 1 && changes.first() == weak);
    for (int turn = 0; turn < 2; turn++) {
        int count = 0;
        world.each<quoin::added<Health>>([&](quoin::entity) { count++; });
        CHECK(count == 2);
    }

    quoin::query<Health &> above(world, "Health.hp > $least",
                                 quoin::query_options().sort_by("Health.hp").descending());
    CHECK_REFUSED("least", above.count());
    above.bind("least", 0);
    CHECK(above.first() == strong);
    above.bind("least", 5.5);
    CHECK(!above.contains(weak) && !above.match(weak, [](Health &) { CHECK(false); }));
    CHECK(above.match(strong, [](Health &health) { health.hp = 20; }));
    CHECK(world.get<Health>(strong).hp == 20 && !above.explain().empty());
    above.despawn();
    CHECK(!world.alive(strong));
}

static void each_keeps_few_queries_and_then_allocates_nothing(void **) {
    test_world world;
    world.spawn(Health{1, 0});
    auto run = [&](int least) {
        world.each("Health.hp > " + std::to_string(least), [](const Health &) {});
    };
    // The query of the outer loop is the stalest, but is in use.
    world.each([&](const Health &) {
        for (int i = 0; i < 100; i++) {
            run(i);
        }
    });
    size_t blocks = world.memory.live_blocks;
    for (int i = 100; i < 300; i++) {
        run(i);
    }
    size_t allocations = world.memory.allocations;
    run(299);
    CHECK(world.memory.allocations == allocations && world.memory.live_blocks < blocks + 20);
}

static void objects_and_their_world_end_in_either_order(void **) {
    surroundings around;
    quoin::query<Position &> query;
    quoin::checkpoint checkpoint;
    quoin::scoped system;
    quoin::world first(around.desc());
    first.spawn(Position{});
    query = quoin::query<Position &>(first);
    checkpoint = quoin::checkpoint(first);
    system = first.system("holder", [held = quoin::query<>(first)] { (void)held; });
    quoin::world second = std::move(first);
    CHECK(query.count() == 1);
    second = quoin::world(around.desc());
    CHECK(around.reports == 0);
}

static void values_come_from_targets_and_ancestors(void **) {
    using namespace quoin;
    test_world world;
    entity leaf = world.spawn(Position{1, 0});
    entity middle = world.spawn(Position{10, 0});
    entity root = world.spawn(Position{100, 0}, Health{5, 0});
    world.link<child_of>(leaf, middle);
    world.link<child_of>(middle, root);
    using parent_position = optional<target<child_of, Position>>;
    query<Position &, parent_position> down(world, query_options().parents_first());
    down.each([](parent_position parent, Position &own) { own.x += parent ? parent->x : 0; });
    CHECK(world.get<Position>(leaf).x == 111);

    int sum = 0;
    world.each([&](ancestor<child_of, Health> health) { sum += health->hp; });
    world.each([&](inherited<child_of, Health> health) { sum += health->hp * 100; });
    CHECK(sum == 1510);
    world.each<linked<child_of, with<Health>>>([&](entity e, link_target<child_of> parent) {
        CHECK(e == middle && parent == root);
        sum = 0;
    });
    CHECK(sum == 0);
}

static void a_join_gives_a_row_for_each_result(void **) {
    using namespace quoin;
    test_world world;
    entity ann = world.spawn(Health{1, 0});
    entity bob = world.spawn(Health{10, 0}, Enemy{});
    entity cat = world.spawn(Health{100, 0}, Enemy{});
    world.link<Likes>(ann, bob);
    world.link<Likes>(ann, cat);
    world.link<Likes>(bob, ann);
    int sum = 0;
    world.each<links_to<Likes, other>, where<other, with<Enemy>>>(
        [&](entity e, variable<other> liked, joined<other, Health> health,
            optional<joined<other, Position>> position) {
            CHECK(e == ann && &world.get<Health>(liked) == health.get() && !position);
            sum += health->hp;
        });
    CHECK(sum == 110);
    int pairs = 0;
    world.each("Health.hp < @other:Health.hp", [&](variable<other>) { pairs++; });
    CHECK(pairs == 3);
}

static void updates_and_summaries_own_their_queries(void **) {
    test_world world;
    world.spawn(Health{1, 1});
    world.spawn(Health{3, 1});
    world.spawn(Health{5, 2}, Frozen{});
    quoin::update<Health &, quoin::without<Frozen>> heal(world, "Health.hp += $amount");
    heal.bind("amount", 10);
    CHECK(heal.run() == 2);
    quoin::summary<const Health &> teams(world, "count, mean(Health.hp)",
                                         quoin::summary_options().by("Health.team"));
    CHECK(teams.run() == 2 && teams.columns().size() == 3);
    CHECK(teams.at(0, 1).number<int>() == 2 && teams.at(0, 2).number() == 12);
    CHECK_REFUSED("row", teams.at(2, 0));
    CHECK_REFUSED("mut", quoin::update<const Health &>(world, "Health.hp = 0"));
}

static void spaces_and_indexes_find_entities(void **) {
    test_world world;
    quoin::entity a = world.spawn(Place{0, 0}, Health{0, 7});
    quoin::entity b = world.spawn(Place{3, 4}, Health{0, 8});
    quoin::entity far = world.spawn(Place{50, 0}, Health{0, 8});
    auto space = quoin::space<Place>::create(world);
    quoin::found near = space.within(a, 5);
    CHECK(near.size() == 1 && near[0] == b && space.offset(a, b).y == 4);
    near = space.nearest({49, 0}, 1, std::move(near));
    CHECK(near[0] == far && space.inside({-1, -1}, {9, 9}).size() == 2);
    quoin::pairs pairs = space.all_pairs(5);
    CHECK(pairs[pairs.neighbours(pairs.number_of(b))[0]] == a);
    CHECK_REFUSED("radius", space.within(a, -1));

    world.system("crowding", [](quoin::entity e, Health &health, quoin::space<Place> around) {
        health.hp = static_cast<int>(around.within(e, 5).size());
    });
    world.step(1);
    CHECK(world.get<Health>(b).hp == 1 && world.get<Health>(far).hp == 0);

    quoin::field_index<Health> teams(world, "team");
    CHECK(teams.first(world, 7) == a && !teams.first(world, 9));
    CHECK(teams.find(world, 8).size() == 2);
    CHECK_REFUSED("team", teams.first(world, "eight"));
}

static const CMUnitTest query_tests[] = {
    cmocka_unit_test(parameters_and_filters_become_the_query),
    cmocka_unit_test(a_loop_may_change_the_world_through_any_reference),
    cmocka_unit_test(range_for_gives_references),
    cmocka_unit_test(spans_give_whole_batches),
    cmocka_unit_test(a_query_remembers_changes_and_parameters),
    cmocka_unit_test(each_keeps_few_queries_and_then_allocates_nothing),
    cmocka_unit_test(objects_and_their_world_end_in_either_order),
    cmocka_unit_test(values_come_from_targets_and_ancestors),
    cmocka_unit_test(a_join_gives_a_row_for_each_result),
    cmocka_unit_test(updates_and_summaries_own_their_queries),
    cmocka_unit_test(spaces_and_indexes_find_entities),
};
