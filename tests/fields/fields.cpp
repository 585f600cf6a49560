// QN_FIELDS and the modules' C++ headers. It is one file, since each would compile them all anew.
#include "in_c.h"
#include "model.hpp"

#include <quoin/mod.hpp>
#include <quoin/transport.hpp>
#include <quoin/watch.hpp>

#include <cstdlib>
#include <unistd.h>

// Unless negative, the number of allocations before one fails.
static long allocations_left = -1;

void *operator new(std::size_t size) {
    const bool fails = allocations_left >= 0 && allocations_left-- == 0;
    void *block = fails ? nullptr : std::malloc(size > 0 ? size : 1);
    if (block == nullptr) {
        throw std::bad_alloc();
    }
    return block;
}
void *operator new(std::size_t size, const std::nothrow_t &) noexcept {
    return std::malloc(size > 0 ? size : 1);
}
QN_OUT_OF_LINE_ void operator delete(void *block) noexcept {
    std::free(block);
}
QN_OUT_OF_LINE_ void operator delete(void *block, std::size_t) noexcept {
    std::free(block);
}

namespace {

std::string format_of(quoin::world_ref world, const char *name) {
    const qn_type *type = qn_component_find(world, name, strlen(name))->type;
    return quoin::owned_text::printed(
               [&](char *to, std::size_t size) { return qn_type_format(type, to, size); })
        .c_str();
}

// ---- Descriptions ----

enum class Level : int {
    low = -2,
    high = 100
};
enum class Narrow : uint8_t {
    one = 1
};
enum Key {
    escape = 27,
    left = 1000
};
QN_ENUMERATORS(Key, escape, left);

struct Base {
    double weight = 0.5;
    char letter = 'q';
};

class Various : public Base {
  public:
    Level level = Level::high;
    Narrow narrow = Narrow::one;
    Key key = left;
    std::string names[2] = {"a", "b"};
    std::vector<std::vector<Point>> paths;
    uint16_t grid[2][3] = {};

    bool is_secret() const {
        return secret;
    }

  private:
    bool secret = true;
    friend QN_FIELDS(Various, (weight, step(0.25), was("mass")), letter, level, narrow, key, names,
                     paths, grid, (secret, not_saved, not_replicated));
};

void members_of_every_kind_are_described(void **) {
    quoin::world world;
    world.component<Various>();
    assert_same(
        format_of(world, "Various"),
        "{weight: f64, letter: i8, level: {enum: [low, high]}, narrow: {enum: [one]} as u8, "
        "key: {enum: [escape, left]}, names: [string, 2], paths: [[Point]], "
        "grid: [[u16, 3], 2], secret: bool}");
    const qn_field *fields = qn_component_find(world, "Various", 7)->type->fields;
    assert_true(fields[0].step == 0.25 && fields[8].not_saved && fields[8].not_replicated);
    assert_same(fields[0].was, "mass");

    const quoin::scene scene = quoin::load_scene(
        world, quoin::scene_text("entities: {one: {Various: {level: low, paths: [[{x: 4}]]}}}"));
    quoin::lua(world).run(R"(
        for _, various in world:query("mut Various"):each() do
          various.names = {various.names[2], various.key}
          various.secret = false
        end)");
    quoin::load_snapshot(world, quoin::snapshot_bytes(world), quoin::on_load::replace);
    const Various &loaded = world.get<Various>(scene.find("one"));
    assert_true(loaded.level == Level::low && loaded.letter == 'q' && loaded.is_secret());
    assert_true(loaded.paths[0][0].x == 4 && loaded.paths[0][0].y == 1);
    assert_same(loaded.names[0] + loaded.names[1], "bleft");
}

enum class Team : uint8_t {
    red,
    blue,
    none = 255
};
enum class Slope : int16_t {
    down = -1,
    flat
};
struct Unit {
    Team team = Team::red;
    uint8_t rank = 7; // a write that is too wide would reach it
    Slope slope = Slope::flat;
};
QN_FIELDS(Unit, team, rank, slope);

void narrow_enums_have_names(void **) {
    quoin::world world(quiet());
    world.component<Unit>();
    const quoin::entity one =
        quoin::load_scene(world, quoin::scene_text("entities: {one: {Unit: {team: blue}}}"))
            .find("one");
    assert_true(world.get<Unit>(one).team == Team::blue);
    quoin::lua(world).run(R"(
        assert(world:get(world:lookup("one"), "Unit").team == "blue")
        assert(world:query("Entity, Unit.team == blue"):count() == 1)
        world:query("mut Unit"):update("Unit.slope = down")
        for _, unit in world:query("mut Unit"):each() do
          assert(unit.slope == "down")
          assert(not pcall(function() unit.team = 256 end))
          unit.team = "none"
        end)");
    const auto is_as_written = [](const Unit &unit) {
        return unit.team == Team::none && unit.rank == 7 && unit.slope == Slope::down;
    };
    assert_true(is_as_written(world.get<Unit>(one)));

    // A world that has never seen the struct learns the names.
    quoin::world loaded;
    quoin::load_snapshot(loaded, quoin::snapshot_bytes(world));
    assert_same(format_of(loaded, "Unit"), format_of(world, "Unit"));
    assert_true(is_as_written(loaded.get<Unit>(one)));

    quoin::world mirror;
    mirror.component<Unit>();
    quoin::diff_writer writer(world, quoin::names_of<Unit>(world));
    quoin::diff_reader reader(mirror);
    reader.apply(writer.write());
    assert_true(is_as_written(mirror.get<Unit>(reader.local(one))));

    const auto text = quoin::save_scene_text(world);
    assert_non_null(strstr(text.c_str(), "team: none"));
    quoin::world later;
    later.component<Unit>();
    assert_true(is_as_written(
        later.get<Unit>(quoin::load_scene(later, quoin::scene_text(text.c_str())).find("one"))));

    quoin::world old;
    quoin::load_scene(old, quoin::scene_text(R"(
        types: {Unit: {team: {enum: [none, red]}, slope: i8}}
        entities: {one: {Unit: {team: none, slope: -1}}})"));
    quoin::load_snapshot(world, quoin::snapshot_bytes(old), quoin::on_load::replace);
    assert_true(is_as_written(world.get<Unit>(world.lookup("one"))));
}

struct Cached {
    int value = 3;
    const char *source = "nowhere";
};
QN_FIELDS(Cached, value, (source, not_saved));

void a_plain_struct_keeps_the_defaults_of_what_it_hides(void **) {
    quoin::world world;
    const quoin::entity one = world.spawn(Cached{4, "here"});
    assert_null(qn_component_find(world, "Cached", 6)->type->foreign);
    quoin::load_snapshot(world, quoin::snapshot_bytes(world), quoin::on_load::replace);
    assert_int_equal(world.get<Cached>(one).value, 4);
    assert_same(world.get<Cached>(one).source, "nowhere");
}

// ---- Saves ----

void c_and_cpp_open_each_others_saves(void **) {
    quoin::world in_c;
    quoin::world in_cpp;
    const quoin::entity ann(spawn_bag_in_c(in_c));
    assert_int_equal(in_cpp.spawn(sample_bag()), ann);
    assert_int_equal(quoin::state_hash(in_c), quoin::state_hash(in_cpp));

    quoin::load_snapshot(in_cpp, quoin::snapshot_bytes(in_c), quoin::on_load::replace);
    assert_same(spell(in_cpp.get<Bag>(ann)), spell(sample_bag()));
    in_cpp.get_mut<Bag>(ann).items[1].label = "torch";
    assert_non_null(strstr(quoin::compare(in_c, in_cpp).message, "Bag.items[1].label"));
    quoin::save_snapshot(in_cpp, "fields.qns", quoin::compression::zstd);
    quoin::load_snapshot(in_c, std::string("fields.qns"), quoin::on_load::replace);
    assert_same(second_label_in_c(in_c, ann), "torch");
}

void a_save_converts_to_a_newer_struct_and_tells_what_it_drops(void **) {
    quoin::world old;
    const quoin::scene scene = quoin::load_scene(old, quoin::scene_text(R"(
        types: {Bag: {owner: string, coins: [u8, 2], age: i32}}
        entities: {one: {Bag: {owner: ann, coins: [5, 6]}}})"));
    quoin::world world;
    world.component<Bag>();
    std::string warning;
    quoin::load_snapshot(world, quoin::snapshot_bytes(old), quoin::on_load::need_empty,
                         [&](const char *message) { warning = message; });
    Bag expected;
    expected.owner = "ann";
    expected.coins = {5, 6};
    assert_same(spell(world.get<Bag>(scene.find("one"))), spell(expected));
    assert_non_null(strstr(warning.c_str(), "Bag.age was dropped"));

    // Live values would lose it without a word, so that has to be asked for.
    qn_world_set_error_handler(old, quiet().on_error);
    assert_fails(old.component<Bag>(), "another layout");
    old.migrate<Bag>();
    assert_same(spell(old.get<Bag>(scene.find("one"))), spell(expected));
}

struct Unlisted {
    std::vector<int> numbers;
};

void what_cannot_be_saved_is_refused(void **) {
    quoin::world world(quiet());
    const quoin::entity one = world.spawn(Unlisted{{1, 2}});
    assert_fails(quoin::snapshot_bytes(world), "Unlisted is opaque");
    assert_fails(quoin::save_scene_text(world), "Unlisted");
    world.despawn(one);

    world.component<Bag>();
    write_file("fields.yaml", "entities: {one: {Bag: {}}}");
    const quoin::scene scene = quoin::load_scene(world, "fields.yaml");
    world.get_mut<Bag>(scene.find("one")).items.push_back({std::string("a\0b", 3)});
    assert_fails(quoin::snapshot_bytes(world), "Bag: a string holds a zero byte");
    assert_fails(quoin::save_scene_text(world), "a string holds a zero byte");
    assert_fails(quoin::write_back(scene), "a string holds a zero byte");

    const auto components = quoin::names_of<Bag>(world);
    qn_server_desc desc = {};
    desc.components = components;
    quoin::server server(world, desc);
    server.add_peer();
    quoin::diff_writer writer(world, components);
    assert_fails(writer.write(), "Bag: a string holds a zero byte");
    assert_fails(server.capture(), "Bag: a string holds a zero byte");

    // An undo sees what comes after the zero.
    const auto label = [&]() -> auto & {
        return world.get_mut<Bag>(scene.find("one")).items[0].label;
    };
    const quoin::history history(world);
    history.record("edit", [&] { label()[2] = 'c'; });
    assert_true(history.undo() && label() == std::string("a\0b", 3));

    label() = "mended";
    quoin::world mirror;
    mirror.component<Bag>();
    quoin::diff_reader reader(mirror);
    assert_true(server.capture() && reader.apply(writer.write()));
    assert_same(mirror.get<Bag>(reader.local(scene.find("one"))).items[0].label, "mended");
}

void a_type_from_a_file_may_hold_a_cpp_struct(void **) {
    quoin::world world;
    world.component<Bag>();
    quoin::load_scene(world, quoin::scene_text(R"(
        types: {Shop: {bag: Bag, more: [Bag]}}
        entities: {one: {Shop: {more: [{items: [{count: 2}]}]}}})"));
    quoin::lua(world).run(R"(
        local shop = world:get(world:lookup("one"), "Shop")
        assert(shop.bag.held.label == "sword" and shop.bag.mood == "angry")
        assert(shop.more[1].items[1].label:find("^a default") and shop.more[1].home.y == 3))");
}

// ---- Values that cannot be copied, links and messages ----

struct Handle {
    Guard guard;
    Handle() = default;
    Handle(Handle &&) = default;
};

struct Body {
    std::string shape;
    int mass = 1;
    Handle handle;
};
QN_FIELDS(Body, shape, mass, (handle, not_saved));

void a_struct_that_cannot_be_copied_is_loaded_reloaded_and_sent(void **) {
    quoin::world world;
    quoin::world mirror;
    mirror.component<Body>();
    quoin::diff_writer writer(world, quoin::names_of<Body>(world));
    const quoin::scene scene =
        quoin::load_scene(world, quoin::scene_text("entities: {one: {Body: {shape: box}}}"));
    const quoin::entity one = scene.find("one");
    world.get_mut<Body>(one).mass = 9;
    scene.reload(quoin::scene_text("entities: {one: {Body: {shape: ball}}}"));
    quoin::load_snapshot(world, quoin::snapshot_bytes(world), quoin::on_load::replace);
    quoin::diff_reader reader(mirror);
    reader.apply(writer.write());
    const Body &copy = mirror.get<Body>(reader.local(one));
    assert_true(copy.shape == "ball" && copy.mass == 9);
    quoin::revert(scene, one);
    assert_int_equal(world.get<Body>(one).mass, 1);
}

struct Gave {
    std::vector<std::string> notes;
    Guard guard = {};
};
QN_FIELDS(Gave, notes, (guard, not_saved));
QN_OPTIONS(Gave, quoin::many);

void links_and_messages_cross_udp(void **) {
    quoin::world world;
    quoin::world remote;
    quoin::names_of<Bag, Gave, Item>(remote);
    const auto components = quoin::names_of<Bag, Gave>(world);
    const auto messages = quoin::names_of<Item>(world);
    qn_server_desc desc = {};
    desc.components = components;
    desc.messages = messages;
    quoin::server server(world, desc);
    quoin::client client(remote);
    const qn_secret key = quoin::make_key(world);
    const qn_secret token = quoin::make_token(world, key, "ann");
    qn_transport_desc keyed = {};
    qn_transport_desc invited = {};
    keyed.key = key.text;
    invited.token = token.text;
    std::string asked;
    quoin::transport listener =
        quoin::transport::listen(server, "0", keyed, [&](const qn_caller &caller) {
            asked += caller.user;
            return nullptr;
        });
    quoin::transport link =
        quoin::transport::connect(client, std::to_string(listener.port()), invited);
    const quoin::entity ann = world.spawn(sample_bag());
    const quoin::entity bob = world.spawn(Bag());
    world.link(ann, bob, Gave{{"a ring", "a kiss"}});

    quoin::peer peer;
    quoin::message received;
    bool has_sent = false;
    for (int round = 0; round < 1000 && !received; round++) {
        const double now = round * 0.01;
        server.capture();
        listener.send(now);
        link.receive(now);
        if (client.stats().state == QN_NET_JOINED && !has_sent) {
            has_sent = client.send(Item{"thanks", 2, client.local(bob)});
        }
        link.send(now);
        usleep(200);
        listener.receive(now);
        if (const quoin::transport::event joined = listener.next_event()) {
            peer = joined.peer;
        }
        received = peer ? peer.receive() : quoin::message();
    }
    assert_null(received.as<Bag>());
    const Item *item = received.as<Item>();
    assert_true(item != nullptr && item->label == "thanks" && item->maker == bob);
    assert_same(remote.link_data<Gave>(client.local(ann), client.local(bob))->notes[1], "a kiss");
    qn_bracket bracket = {};
    assert_true(qn_client_bracket_id(client.c_ptr(), client.local(ann), quoin::component_id<Bag>(),
                                     sizeof(Bag), 1, &bracket));
    assert_same(spell(*static_cast<const Bag *>(bracket.to)), spell(sample_bag()));

    assert_same(asked + listener.caller(peer).user, "annann");
    peer.send(Item{"late", 1, bob});
    listener.dismiss(peer, "enough");
    assert_same(peer.undelivered().as<Item>()->label, "late");
    for (int round = 0; round < 1000 && link.stats().state != QN_TRANSPORT_ENDED; round++) {
        usleep(200);
        link.receive(0);
    }
    assert_same(link.stats().reason, "enough");
}

struct Holds {
    std::string grip;
    Handle handle = {};
};
QN_FIELDS(Holds, grip, (handle, not_saved));
QN_OPTIONS(Holds, quoin::acyclic);

void a_link_that_a_client_refuses_as_a_cycle_leaks_nothing(void **) {
    quoin::world world;
    quoin::world remote;
    remote.component<Holds>();
    const auto components = quoin::names_of<Holds>(world);
    qn_server_desc desc = {};
    desc.components = components;
    quoin::server server(world, desc);
    quoin::client client(remote);
    const quoin::peer peer = server.add_peer();
    double now = 0;
    const auto exchange = [&] {
        for (int round = 0; round < 10; round++) {
            now += 0.05;
            server.capture();
            client.write(now, [&](quoin::byte_span datagram) { peer.read(now, datagram); });
            peer.write(now, [&](quoin::byte_span datagram) { client.read(now, datagram); });
        }
    };
    const quoin::entity ann = world.spawn();
    const quoin::entity bob = world.spawn();
    exchange();
    remote.link(client.local(bob), client.local(ann), Holds{"the game's own"});
    world.link(ann, bob, Holds{"firm"});
    const int living = Guard::living;
    exchange();
    assert_false(remote.has<Holds>(client.local(ann)));
    assert_int_equal(Guard::living, living);
}

struct Spot {
    float x;
    float y;
};
QN_FIELDS(Spot, x, y);

void a_peer_sees_what_is_near_and_knows_it_by_an_alias(void **) {
    quoin::world world;
    quoin::world remote;
    remote.component<Spot>();
    const quoin::entity eye = world.spawn(Spot{0, 0});
    const quoin::entity near = world.spawn(Spot{3, 0});
    const quoin::entity far = world.spawn(Spot{30, 0});
    qn_space_desc space = {};
    space.component = quoin::component_id<Spot>();
    qn_space_create(world, &space);
    qn_server_desc desc = {};
    desc.space = "Spot";
    quoin::server server(world, desc);
    quoin::client client(remote);
    const quoin::peer peer = server.add_peer();
    server.set_owner(eye, peer);
    server.set_sight(eye, 10);
    for (int round = 1; round < 10; round++) {
        const double now = 0.05 * round;
        server.capture();
        client.write(now, [&](quoin::byte_span datagram) { peer.read(now, datagram); });
        peer.write(now, [&](quoin::byte_span datagram) { client.read(now, datagram); });
    }
    assert_true(peer.local(client.remote(client.local(peer.remote(near)))) == near);
    assert_true(peer.remote(far) == quoin::entity());
}

// ---- Queries ----

void strings_are_indexed_grouped_and_joined(void **) {
    quoin::world world;
    const quoin::entity ann = world.spawn(sample_bag());
    const quoin::entity bob = world.spawn(Bag());
    world.get_mut<Bag>(bob).owner = "bob";
    world.get_mut<Bag>(bob).foe = ann;
    world.get_mut<Bag>(ann).foe = bob;
    assert_int_equal(quoin::field_index<Bag>(world, "owner").first(world, "bob"), bob);
    quoin::lua(world).run(R"(
        assert(world:query('Entity, Bag.items[0].label == "rope"'):count() == 1)
        local groups = world:query("Bag"):summary("count", {by = "Bag.owner"})
        assert(#groups == 2)
        world:query("mut Bag @other:Bag, Bag.foe == @other"):update("Bag.owner = @other:Bag.owner"))");
    assert_same(world.get<Bag>(ann).owner + world.get<Bag>(bob).owner, "bobann");
}

// ---- The owning types ----

void owners_may_outlast_their_world(void **) {
    quoin::bytes saved;
    quoin::scoped_scene level;
    quoin::lua lua;
    quoin::watcher watcher;
    quoin::checkpoint checkpoint;
    {
        quoin::world world(quiet());
        world.component<Bag>();
        write_file("fields.yaml", "entities: {one: {Bag: {owner: ann}}}");
        level = quoin::scoped_scene(world, "fields.yaml");
        const quoin::entity first = level.find("one");
        level = quoin::scoped_scene(world, "fields.yaml");
        assert_false(world.alive(first));

        watcher = quoin::watcher(world);
        write_file("fields.yaml", "entities: {one: {Bag: {owner: bobby}}}");
        assert_true(watcher.poll(1) && watcher.poll(2) && watcher.poll(3));
        assert_same(world.get<Bag>(level.find("one")).owner, "bobby");

        lua = quoin::lua(world);
        assert_fails(lua.run("error('sprung')"), "script:1: sprung");
        assert_fails(lua.run_file("absent.lua"), "absent.lua");
        quoin::load_mod(world, "gift", "world:spawn{Bag = {owner = 'mod'}}",
                        quoin::names_of<>(world), quoin::names_of<Bag>(world));
        assert_int_equal(quoin::query<const Bag &>(world, "Bag.owner == \"mod\"").count(), 1);

        world.get_mut<Bag>(level.find("one")).coins = {8};
        std::string diff;
        quoin::preview(level, [&](const qn_scene_file_edit &edit) { diff = edit.diff; });
        assert_non_null(strstr(diff.c_str(), "coins: [8]"));
        assert_fails(quoin::each_change(level,
                                        [](const qn_scene_change &) {
                                            throw quoin::error({QN_ERROR_IO, "thrown"});
                                        }),
                     "thrown");
        saved = quoin::snapshot_bytes(world);
        checkpoint = quoin::checkpoint(world);
    }
    assert_fails(checkpoint.restore(), "the world has been destroyed");
    quoin::world later;
    quoin::load_snapshot(later, saved);
    assert_same(later.get<Bag>(later.lookup("one")).owner, "bobby");
}

// ---- Everything together ----

void every_feature_agrees_with_plain_values(void **) {
    for (uint64_t seed = 1; seed <= 4; seed++) {
        Model model(seed);
        for (int step = 0; step < 120; step++) {
            model.step();
        }
    }
}

// Fails each allocation of the call in turn. An exception that left through the library would leak
// or leave the world stuck.
template <class Call> void sweep(quoin::world_ref world, const char *name, Call call) {
    const uint64_t before = quoin::state_hash(world);
    for (long allowed = 0;; allowed++) {
        allocations_left = allowed;
        try {
            call();
            const bool has_hidden_failure = std::exchange(allocations_left, -1) < 0;
            if (has_hidden_failure || allowed == 0) {
                fail_msg("%s succeeded with %ld allocations", name, allowed);
            }
            return;
        } catch (const quoin::error &failure) {
            assert_true(allocations_left < 0);
            assert_non_null(strstr(failure.what(), "memory"));
        }
        assert_int_equal(quoin::state_hash(world), before);
    }
}

void a_failed_allocation_is_an_error_and_changes_nothing(void **) {
    quoin::world world(quiet());
    quoin::world source;
    source.spawn(sample_bag());
    const quoin::bytes saved = quoin::snapshot_bytes(source);
    quoin::diff_writer writer(source, quoin::names_of<Bag>(source));
    const quoin::byte_span diff = writer.write();
    world.component<Bag>();
    const char *const first = "entities: {one: {Bag: {items: [{}, {}], coins: [1]}}}";
    const char *const second = "entities: {one: {Bag: {items: [{count: 2}], coins: [1]}}}";

    quoin::scene scene;
    quoin::checkpoint checkpoint;
    quoin::diff_reader reader(world);
    quoin::lua lua(world);
    sweep(world, "snapshot", [&] { quoin::load_snapshot(world, saved, quoin::on_load::replace); });
    sweep(world, "load", [&] { scene = quoin::load_scene(world, quoin::scene_text(first)); });
    sweep(world, "reload", [&] { scene.reload(quoin::scene_text(second)); });
    sweep(world, "diff", [&] { reader.apply(diff); });
    sweep(world, "checkpoint", [&] { checkpoint = quoin::checkpoint(world); });
    sweep(world, "script",
          [&] { lua.run("world:set(world:lookup('one'), 'Bag', {items = {{}}})"); });
    sweep(world, "revert", [&] { quoin::revert(scene, scene.find("one")); });
    sweep(world, "restore", [&] { checkpoint.restore(); });
    const quoin::history history(world);
    history.record("edit", [&](quoin::world_ref edited) { edited.set(scene.find("one"), Bag()); });
    sweep(world, "undo", [&] { history.undo(); });
}

// Each type's default value lives on, and all are made by then.
int count_guards(void **state) {
    quoin::world world;
    quoin::names_of<Bag, Body, Gave, Holds, Item>(world);
    static int living;
    living = Guard::living;
    *state = &living;
    return 0;
}

int check_guards(void **state) {
    return Guard::living == *static_cast<int *>(*state) ? 0 : 1;
}

} // namespace

#define TEST(name) cmocka_unit_test_setup_teardown(name, count_guards, check_guards)

int main() {
    const CMUnitTest tests[] = {
        TEST(members_of_every_kind_are_described),
        TEST(narrow_enums_have_names),
        TEST(a_plain_struct_keeps_the_defaults_of_what_it_hides),
        TEST(c_and_cpp_open_each_others_saves),
        TEST(a_save_converts_to_a_newer_struct_and_tells_what_it_drops),
        TEST(what_cannot_be_saved_is_refused),
        TEST(a_type_from_a_file_may_hold_a_cpp_struct),
        TEST(a_struct_that_cannot_be_copied_is_loaded_reloaded_and_sent),
        TEST(links_and_messages_cross_udp),
        TEST(a_link_that_a_client_refuses_as_a_cycle_leaks_nothing),
        TEST(a_peer_sees_what_is_near_and_knows_it_by_an_alias),
        TEST(strings_are_indexed_grouped_and_joined),
        TEST(owners_may_outlast_their_world),
        TEST(every_feature_agrees_with_plain_values),
        TEST(a_failed_allocation_is_an_error_and_changes_nothing),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
