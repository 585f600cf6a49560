// Seeded edits of Bags through every feature, beside plain C++ values that get the same edits.
// After each, the world, a reader of its diffs and a client of its server must agree with those.
#ifndef QUOIN_TESTS_FIELDS_MODEL_HPP
#define QUOIN_TESTS_FIELDS_MODEL_HPP

#include "ask.h"
#include "bag.hpp"

#include <quoin/diff.hpp>
#include <quoin/inspect.hpp>
#include <quoin/lua.hpp>
#include <quoin/net.hpp>
#include <quoin/prefab.hpp>
#include <quoin/save.hpp>
#include <quoin/snapshot.hpp>
#include <quoin/state.hpp>
#include <quoin/write_back.hpp>

struct Marked {};

class Model {
  public:
    explicit Model(uint64_t seed) {
        for (quoin::world_ref each : {world_.c_ptr(), mirror_.c_ptr(), remote_.c_ptr()}) {
            each.component<Bag>();
        }
        quoin::set_seed(mirror_, seed);
        random_ = quoin::generator::take(mirror_, "model");
        const quoin::names sent = {"Bag"};
        writer_ = quoin::diff_writer(world_, sent, "Bag");
        qn_server_desc desc = {};
        desc.filter = "Bag";
        desc.components = sent;
        server_ = quoin::server(world_, desc);
        peer_ = server_.add_peer({1e8, 0});

        write_level();
        level_ = quoin::load_scene(world_, level_path);
        prefab_ = quoin::prefab(world_, quoin::scene_text(prefab_text()).live());
        bags_.push_back({level_.find("hero"), filed_, false});
    }

    void step() {
        using Operation = void (Model::*)();
        static constexpr Operation operations[] = {
            &Model::spawn,     &Model::spawn,    &Model::despawn,      &Model::play,
            &Model::play,      &Model::script,   &Model::inspect,      &Model::update,
            &Model::undo,      &Model::rollback, &Model::snapshot,     &Model::reload,
            &Model::revert,    &Model::save,     &Model::spawn_prefab, &Model::reload_prefab,
            &Model::write_back};
        (this->*operations[pick(std::size(operations))])();
        check_world();
        check_copies();
    }

  private:
    struct Entry {
        quoin::entity entity;
        Bag bag;
        bool is_instance;
    };
    static constexpr const char *level_path = "fields-model.yaml";

    std::size_t pick(std::size_t count) {
        return static_cast<std::size_t>(random_.between(0, static_cast<int>(count) - 1));
    }
    // On either side of the length up to which a std::string holds its own text.
    std::string word() {
        return std::string(1 + pick(30), static_cast<char>('a' + pick(26))) + "z" +
               std::to_string(words_++);
    }
    Entry &any() {
        return bags_[pick(bags_.size())];
    }

    // The hero refers to nothing, since its file could not say so.
    void change(Bag &bag, bool may_refer) {
        const quoin::entity other = may_refer ? any().entity : quoin::entity();
        switch (pick(7)) {
        case 0:
            bag.owner = word();
            break;
        case 1:
            bag.coins.resize(pick(40), static_cast<int>(pick(100)));
            break;
        case 2:
            // Enough for the network to mend references one at a time.
            bag.items.resize(pick(pick(4) == 0 ? 80 : 5), Item{word(), 2, other});
            break;
        case 3:
            bag.tags[pick(2)] = word();
            break;
        case 4:
            bag.mood = static_cast<Mood>(pick(3));
            bag.home.x = static_cast<float>(pick(9));
            break;
        case 5:
            bag.held.label = word();
            break;
        default:
            bag.foe = other;
        }
    }

    void spawn() {
        Bag bag;
        change(bag, true);
        bags_.push_back({world_.spawn(bag), bag, false});
    }

    void despawn() {
        if (bags_.size() > 1) {
            const auto gone = bags_.begin() + 1 + static_cast<long>(pick(bags_.size() - 1));
            world_.despawn(gone->entity);
            bags_.erase(gone);
        }
    }

    void play() {
        Entry &entry = any();
        change(entry.bag, &entry != bags_.data());
        if (pick(2) == 0) {
            world_.set(entry.entity, entry.bag);
        } else {
            world_.get_mut<Bag>(entry.entity) = entry.bag;
        }
        // Which moves it to another table. The hero's file would keep the tag.
        if (&entry != bags_.data() && !entry.is_instance && pick(2) == 0) {
            world_.has<Marked>(entry.entity) ? world_.remove<Marked>(entry.entity)
                                             : world_.add<Marked>(entry.entity);
        }
    }

    void script() {
        Entry &entry = any();
        const std::string text = word();
        const std::string head = "local who, text = " + std::to_string(entry.entity.id) + ", '" +
                                 text + "'\nassert(world:get(who, 'Bag').owner == '" +
                                 entry.bag.owner + "')\n";
        if (pick(3) == 0) {
            lua_.run(head + "world:set(who, 'Bag', {owner = text, coins = {4, 5}, mood = 'calm'})");
            entry.bag = Bag();
            entry.bag.owner = text;
            entry.bag.coins = {4, 5};
            entry.bag.mood = Mood::calm;
            return;
        }
        lua_.run(head + R"(
            for entity, bag in world:query("mut Bag"):each() do
              if entity == who then
                bag.items[#bag.items + 1] = {count = 7}
                bag.held = {count = 3}
                bag.tags = {text, bag.tags[1]}
                bag.coins[#bag.coins] = nil
              end
            end
            world:field("Bag.owner")[who] = text)");
        entry.bag.items.emplace_back().count = 7;
        entry.bag.held = {"sword", 3};
        entry.bag.tags = {text, entry.bag.tags[0]};
        entry.bag.coins.resize(entry.bag.coins.empty() ? 0 : entry.bag.coins.size() - 1);
        entry.bag.owner = text;
    }

    void ask(const Entry &entry, const char *call, const std::string &rest, const char *part = "") {
        const std::string body = R"({"entity": "#)" + std::to_string(qn_entity_slot(entry.entity)) +
                                 "." + std::to_string(qn_entity_generation(entry.entity)) + "\"" +
                                 rest + "}";
        if (!ask_inspector(world_, inspector_.c_ptr(), call, body.c_str(), part)) {
            fail_msg("%s %s: %s", call, body.c_str(), world_.last_error().message);
        }
    }

    void inspect() {
        Entry &entry = any();
        const std::string text = word();
        ask(entry, "append",
            R"(, "component": "Bag", "path": ["items"], "value": {"label": ")" + text + "\"}");
        entry.bag.items.push_back({text});
        ask(entry, "get", "", text.c_str());
        ask(entry, "set", R"(, "component": "Bag", "path": ["tags", 1], "value": ")" + text + "\"");
        entry.bag.tags[1] = text;
        if (pick(2) == 0) {
            ask(entry, "erase", R"(, "component": "Bag", "path": ["items"], "index": 0)");
            entry.bag.items.erase(entry.bag.items.begin());
        }
    }

    void update() {
        const std::string owner = any().bag.owner;
        const std::string text = word();
        quoin::update<Bag &> renaming(world_,
                                      "Bag.held.label = Bag.owner, Bag.tags[0] = \"" + text + "\"",
                                      "Bag.owner == \"" + owner + "\"");
        std::size_t count = 0;
        for (Entry &entry : bags_) {
            if (entry.bag.owner == owner) {
                entry.bag.held.label = owner;
                entry.bag.tags[0] = text;
                count++;
            }
        }
        assert_int_equal(renaming.run(), count);
    }

    // An undo takes back the edit's fields, and leaves those that play has changed since.
    void undo() {
        Entry &entry = any();
        const quoin::history history(world_);
        Bag edited = entry.bag;
        edited.held.label = word();
        edited.items.push_back({word()});
        history.record("edit", [&](quoin::world_ref world) { world.set(entry.entity, edited); });
        edited.owner = entry.bag.owner = world_.get_mut<Bag>(entry.entity).owner = word();
        world_.get_mut<Bag>(entry.entity).guard.note = 5;
        assert_true(history.undo());
        assert_int_equal(world_.get<Bag>(entry.entity).guard.note, 5);
        if (pick(2) == 0) {
            check_world();
            assert_true(history.redo());
            entry.bag = edited;
        }
    }

    void rollback() {
        const std::vector<Entry> before = bags_;
        const uint64_t hash = quoin::state_hash(world_);
        const quoin::checkpoint checkpoint(world_);
        play();
        despawn();
        spawn();
        check_copies();
        assert_int_not_equal(quoin::state_hash(world_), hash);
        checkpoint.restore();
        bags_ = before;
        assert_int_equal(quoin::state_hash(world_), hash);
    }

    // By way of a world that knows no C++.
    void snapshot() {
        const quoin::bytes saved = quoin::snapshot_bytes(world_);
        quoin::world plain(quiet());
        quoin::load_snapshot(plain, saved);
        assert_null(qn_component_find(plain, "Bag", 3)->type->foreign);
        assert_int_equal(quoin::state_hash(plain), quoin::state_hash(world_));
        assert_same(quoin::compare(plain, world_).message, "");
        const quoin::bytes again = quoin::snapshot_bytes(plain);
        assert_int_equal(again.size(), saved.size());
        assert_memory_equal(again.data(), saved.data(), saved.size());
        quoin::load_snapshot(world_, again, quoin::on_load::replace);
    }

    void write_level() {
        std::string items;
        for (const Item &item : filed_.items) {
            items += "{label: " + item.label + "}, ";
        }
        write_file(level_path, "# a level\nentities:\n  hero:\n    Bag:\n      owner: '" +
                                   filed_.owner + "'\n      items: [" + items + "]\n");
    }

    // Only the field that the file changes is written.
    void reload() {
        if (pick(2) == 0) {
            bags_[0].bag.owner = filed_.owner = word();
        } else {
            filed_.items.push_back({word()});
            bags_[0].bag.items = filed_.items;
        }
        write_level();
        world_.get_mut<Bag>(bags_[0].entity).guard.note = 6;
        level_.reload();
        assert_int_equal(world_.get<Bag>(bags_[0].entity).guard.note, 6);
    }

    void revert() {
        quoin::revert<Bag>(level_, bags_[0].entity);
        bags_[0].bag = filed_;
    }

    static std::string spell_loaded(const quoin::scene_source &source) {
        quoin::world other(quiet());
        quoin::names_of<Bag, Marked>(other);
        return spell(other.get<Bag>(quoin::load_scene(other, source).find("hero")));
    }

    void write_back() {
        int changes = 0;
        quoin::each_change(level_, [&](const qn_scene_change &) { changes++; });
        assert_int_equal(changes, spell(bags_[0].bag) != spell(filed_));
        quoin::write_back(level_);
        assert_same(spell_loaded(level_path), spell(bags_[0].bag));
        write_level();
        level_.reload();
        bags_[0].bag = filed_;
    }

    void save() {
        qn_scene_save_desc desc = {};
        desc.root = bags_[0].entity;
        desc.json = pick(2) == 0;
        const quoin::owned_text text = quoin::save_scene_text(world_, desc);
        assert_same(spell_loaded(quoin::scene_text(text)), spell(bags_[0].bag));
        // The file describes Bag too, with its defaults.
        quoin::world plain(quiet());
        const quoin::entity hero = quoin::load_scene(plain, quoin::scene_text(text)).find("hero");
        assert_null(qn_component_find(plain, "Bag", 3)->type->foreign);
        assert_same(spell(plain.get<Bag>(hero)), spell(bags_[0].bag));
    }

    std::string prefab_text() const {
        return "entities: {chest: {Bag: {coins: [1], held: {label: " + prefab_label_ + "}}}}";
    }

    void spawn_prefab() {
        Bag bag = *prefab_.find<Bag>();
        assert_same(bag.held.label, prefab_label_);
        if (pick(2) == 0) {
            bags_.push_back({prefab_.spawn(world_), bag, true});
        } else {
            bag.owner = word();
            bags_.push_back({prefab_.spawn(world_, bag), bag, true});
        }
    }

    void reload_prefab() {
        prefab_label_ = word();
        prefab_.reload(quoin::scene_text(prefab_text()));
        for (Entry &entry : bags_) {
            if (entry.is_instance) {
                entry.bag.held.label = prefab_label_;
            }
        }
    }

    void check_world() const {
        std::size_t count = 0;
        world_.each([&](const Bag &) { count++; });
        assert_int_equal(count, bags_.size());
        for (const Entry &entry : bags_) {
            assert_same(spell(world_.get<Bag>(entry.entity)), spell(entry.bag));
        }
    }

    // A copy's references lead to copies, or are null.
    template <class Local> void check_copy(quoin::world_ref copy, Local local) const {
        auto own = [](quoin::entity entity) { return std::to_string(entity.id); };
        auto translated = [&](quoin::entity entity) {
            return own(world_.alive(entity) ? local(entity) : quoin::entity());
        };
        auto living = [&](quoin::entity entity) {
            return own(copy.alive(entity) ? entity : quoin::entity());
        };
        for (const Entry &entry : bags_) {
            assert_same(spell(copy.get<Bag>(local(entry.entity)), living),
                        spell(entry.bag, translated));
        }
    }

    void check_copies() {
        reader_.apply(writer_.write());
        check_copy(mirror_, [&](quoin::entity entity) { return reader_.local(entity); });
        for (int round = 0; round < 6; round++) {
            now_ += 0.1;
            server_.capture();
            client_.write(now_,
                          [&](quoin::byte_span sent) { assert_true(peer_.read(now_, sent)); });
            peer_.write(now_,
                        [&](quoin::byte_span sent) { assert_true(client_.read(now_, sent)); });
        }
        check_copy(remote_,
                   [&](quoin::entity entity) { return client_.local(peer_.remote(entity)); });
    }

    quoin::world world_;
    quoin::world mirror_;
    quoin::world remote_;
    quoin::generator random_;
    quoin::lua lua_{world_};
    quoin::inspector inspector_{world_};
    quoin::diff_writer writer_;
    quoin::diff_reader reader_{mirror_};
    quoin::server server_;
    quoin::peer peer_;
    quoin::client client_{remote_};
    quoin::scene level_;
    quoin::prefab prefab_;

    std::vector<Entry> bags_; // the hero first
    Bag filed_;               // as the level's file has the hero
    std::string prefab_label_ = "first";
    double now_ = 0;
    int words_ = 0;
};

#endif
