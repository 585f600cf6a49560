// Observers, relations, random streams, checkpoints and the history.
#include "support.hpp"

#include <algorithm>
#include <memory>
#include <vector>

struct Hit {
    std::unique_ptr<int> damage;
};
struct Note {
    std::string reason;
};
struct Owes {
    std::string reason;
};
QN_OPTIONS(Owes, quoin::many);

static void observers_take_what_they_ask_for(void **) {
    test_world world;
    std::string log;
    world.on_add<Frozen>([&](Frozen, quoin::entity e, quoin::world_ref queue) {
        queue.set(e, Health{1, 0});
    });
    quoin::handle sets = world.on_set<Health>([&](const Health &now, quoin::previous<Health> old) {
        log += std::to_string(old ? old->hp : 0) + ">" + std::to_string(now.hp) + " ";
    });
    quoin::entity e = world.spawn(Frozen{});
    world.set(e, Health{2, 0});
    sets.enable(false);
    world.set(e, Health{3, 0});
    world.on_remove<Health>(quoin::observer_options().only(e), [&] { log += "gone"; });
    world.despawn(world.spawn(Health{}));
    world.despawn(e);
    assert_string_equal(log.c_str(), "0>1 1>2 gone");
}

static void an_event_bubbles_until_it_is_stopped(void **) {
    test_world world;
    quoin::entity chain[3] = {world.spawn(), world.spawn(), world.spawn()};
    world.link<quoin::child_of>(chain[0], chain[1]);
    world.link<quoin::child_of>(chain[1], chain[2]);
    int total = 0;
    {
        quoin::scoped hearing =
            world.on<Hit>([&](quoin::entity e, const Hit &hit, quoin::event event) {
                total += *hit.damage;
                if (e == chain[1]) {
                    CHECK(event.target() == chain[0]);
                    event.stop();
                }
            });
        world.bubble(chain[0], Hit{std::make_unique<int>(1)});
        world.emit(Hit{std::make_unique<int>(10)});
    }
    world.emit(Hit{std::make_unique<int>(100)});
    CHECK(total == 12);
}

static void an_observers_exception_comes_from_the_call_that_raised_it(void **) {
    test_world world;
    quoin::entity e = world.spawn(Position{});
    world.on_set<Position>([](const Position &p) {
        if (p.x < 0) {
            throw std::domain_error("negative");
        }
    });
    CHECK_THROWS(std::domain_error, "negative", world.set(e, Position{-1, 0}));
    CHECK(world.get<Position>(e).x == -1 && world.reports == 1);
    for (int turn = 0; turn < 3; turn++) {
        CHECK_THROWS(std::domain_error, "negative", world.spawn(Position{-1, 0}));
        world.spawn(Position{});
    }
    CHECK_THROWS(std::domain_error, "negative", world.clone(e));
    world.system("set", [e](quoin::world_ref queue) { queue.set(e, Position{-2, 0}); });
    CHECK_THROWS(std::domain_error, "negative", world.step(1));
    CHECK(world.set(e, Position{}));
}

static void links_carry_data_and_are_walked(void **) {
    using quoin::child_of;
    test_world world;
    quoin::entity ann = world.spawn(Health{2, 0});
    quoin::entity bob = world.spawn(Health{1, 0});
    quoin::entity cat = world.spawn();
    CHECK(!world.target<Owes>(ann) &&
          !(world.targets<Owes>(ann).begin() != world.targets<Owes>(ann).end()));
    std::string log;
    world.on_link<Owes>([&](const Owes &owes) { log += "+" + owes.reason; });
    world.on_unlink<Owes>([&](const Owes &owes) { log += "-" + owes.reason; });
    world.link(ann, bob, Owes{"rent"});
    world.link(ann, cat, Owes{"fish"});
    world.link_data_mut<Owes>(ann, cat)->reason = "milk";
    for (auto creditor : world.targets<Owes>(ann)) {
        CHECK(creditor.data == world.link_data<Owes>(ann, creditor));
    }
    world.unlink<Owes>(ann, bob);
    world.unlink_all<Owes>(ann);
    assert_string_equal(log.c_str(), "+rent+fish-rent-milk");

    const quoin::entity children[] = {ann, bob};
    world.set_sources<child_of>(cat, children);
    world.sort_sources<child_of>(cat, [&](quoin::entity a, quoin::entity b) {
        return world.get<Health>(a).hp < world.get<Health>(b).hp;
    });
    std::vector<quoin::entity> below;
    for (quoin::entity e : world.descendants(cat)) {
        below.push_back(e);
    }
    CHECK(below == std::vector<quoin::entity>{bob, ann} && world.source_count<child_of>(cat) == 2);
    CHECK_THROWS(std::range_error, "no order",
                 world.sort_sources<child_of>(cat, [](quoin::entity, quoin::entity) -> bool {
                     throw std::range_error("no order");
                 }));
    CHECK_REFUSED("cycle", world.link<child_of>(cat, ann));
    CHECK_REFUSED("Health is not a relation", world.link<Health>(cat, ann));
    CHECK_REFUSED(
        "ChildOf", for (quoin::entity e
                        : world.sources<child_of>(cat)) { world.unlink_all<child_of>(e); });
}

static void random_streams_follow_the_seed(void **) {
    auto draw = [](uint64_t seed) {
        test_world world;
        quoin::set_seed(world, seed);
        std::vector<int> cards = {1, 2, 3, 4, 5, 6, 7, 8, 9};
        quoin::generator deck = quoin::generator::take(world, "deck");
        deck.shuffle(cards);
        std::shuffle(cards.begin(), cards.end(), deck);
        quoin::generator own =
            quoin::generator::of_step(world, "dice").for_entity(world, world.spawn());
        cards.push_back(own.between(10, 1000000));
        return cards;
    };
    CHECK(draw(1) == draw(1) && draw(1) != draw(2));
}

static void a_checkpoint_keeps_values_by_their_constructors(void **) {
    {
        test_world world;
        quoin::entity e = world.spawn(Counted(1), Note{"before"});
        quoin::checkpoint saved(world);
        world.get_mut<Counted>(e).value = 2;
        world.get_mut<Note>(e).reason = "after";
        world.despawn(e);
        saved.restore();
        CHECK(world.get<Counted>(e).value == 1 && world.get<Note>(e).reason == "before");
        world.spawn(Hit{});
        CHECK_REFUSED("Hit", quoin::checkpoint{world});
    }
    CHECK(Counted::alive == 0);
}

static void an_edit_that_is_not_committed_is_taken_back(void **) {
    test_world world;
    quoin::history history(world);
    quoin::entity e = world.spawn(Position{1, 0}, Counted(1));
    history.record("Move", [&] { world.set(e, Position{2, 0}, Counted(2)); });
    CHECK_THROWS(std::logic_error, "no", history.record("Spoil", [&](quoin::world_ref same) {
        same.set(e, Position{3, 0});
        throw std::logic_error("no");
    }));
    CHECK(world.get<Position>(e).x == 2 && history.info().count == 1);
    CHECK(history.undo() && !history.undo());
    CHECK(world.get<Position>(e).x == 1 && world.get<Counted>(e).value == 1);
    CHECK(history.redo() && world.get<Counted>(e).value == 2);

    quoin::edit removal(world, "Remove");
    world.despawn(e);
    removal.commit();
    history.undo();
    CHECK(world.get<Counted>(history.resolve(e)).value == 2);
    assert_string_equal(history.at(1).name, "Remove");
}

static const CMUnitTest feature_tests[] = {
    cmocka_unit_test(observers_take_what_they_ask_for),
    cmocka_unit_test(an_event_bubbles_until_it_is_stopped),
    cmocka_unit_test(an_observers_exception_comes_from_the_call_that_raised_it),
    cmocka_unit_test(links_carry_data_and_are_walked),
    cmocka_unit_test(random_streams_follow_the_seed),
    cmocka_unit_test(a_checkpoint_keeps_values_by_their_constructors),
    cmocka_unit_test(an_edit_that_is_not_committed_is_taken_back),
};
