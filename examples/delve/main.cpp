// Delve, a game for a terminal. Run it in this folder, and type keys and then Enter:
//
//     w a s d  walk, or attack what is there      k  keep the game in delve.qns
//     p        drink a potion                     l  load that
//     u        take a turn back                   q  quit
//
// Arguments are played in place of typed lines.
#include "components.hpp"

#include <quoin/scene.hpp>
#include <quoin/snapshot.hpp>

#include <cstdio>
#include <cstdlib>

namespace {

void tell(quoin::world_ref world, std::string line) {
    world.resource_mut<Journal>().lines.push_back(std::move(line));
}

std::string name_of(quoin::world_ref world, quoin::entity who) {
    return world.path(who).c_str();
}

const Item *find_item(const Pack *pack, Kind kind) {
    for (std::size_t i = 0; pack != nullptr && i < pack->items.size(); i++) {
        if (pack->items[i].kind == kind) {
            return &pack->items[i];
        }
    }
    return nullptr;
}

// ---- Rules ----

void attack(quoin::world_ref world, quoin::entity attacker, quoin::entity victim) {
    const Item *weapon = find_item(world.try_get<Pack>(attacker), Kind::weapon);
    const int damage =
        world.get<Fighter>(attacker).attack + (weapon != nullptr ? weapon->power : 0);
    world.get_mut<Fighter>(victim).health -= damage;
    tell(world, name_of(world, attacker) + " hit " + name_of(world, victim) + " for " +
                    std::to_string(damage) + ".");
}

void pick_up(quoin::world_ref world, quoin::entity hero, quoin::entity heap) {
    for (const Item &item : world.get<Pack>(heap).items) {
        tell(world, "You find " + item.name + ".");
        world.get_mut<Pack>(hero).items.push_back(item);
    }
    world.despawn(heap);
}

// Walks are made one after another, so no two end on one square.
void walk(quoin::world_ref world, quoin::entity walker, const Walk &way) {
    const Position from = world.get<Position>(walker);
    const Position to = {from.x + way.x, from.y + way.y};
    if (world.resource<Map>().at(to) == '#') {
        return;
    }
    quoin::entity fighter;
    std::vector<quoin::entity> heaps;
    world.each(
        [&](quoin::entity there, const Position &at, const Fighter *fights, const Pack *pack) {
            if (at.x == to.x && at.y == to.y && fights != nullptr) {
                fighter = there;
            } else if (at.x == to.x && at.y == to.y && pack != nullptr) {
                heaps.push_back(there);
            }
        });
    const bool is_hero = world.has<Hero>(walker);
    if (fighter) {
        if (is_hero || world.has<Hero>(fighter)) {
            attack(world, walker, fighter);
        }
        return;
    }
    world.get_mut<Position>(walker) = to;
    for (std::size_t i = 0; is_hero && i < heaps.size(); i++) {
        pick_up(world, walker, heaps[i]);
    }
}

void drink(quoin::world_ref world, quoin::entity hero, const Drink &) {
    Pack &pack = world.get_mut<Pack>(hero);
    const Item *potion = find_item(&pack, Kind::potion);
    if (potion == nullptr) {
        tell(world, "You have nothing to drink.");
        return;
    }
    world.get_mut<Fighter>(hero).health += potion->power;
    tell(world, "You drink " + potion->name + ".");
    pack.items.erase(pack.items.begin() + (potion - pack.items.data()));
}

using Heroes = quoin::view<quoin::entity, const Position &, quoin::with<Hero>>;

void hunt(quoin::world_ref world, quoin::entity self, Monster &monster, const Position &at,
          const Fighter &fighter, Heroes heroes) {
    heroes.each([&](quoin::entity hero, const Position &there) {
        const int x = there.x - at.x;
        const int y = there.y - at.y;
        if (std::abs(x) + std::abs(y) <= monster.sight) {
            monster.prey = hero;
        }
        if (monster.prey != hero || fighter.health <= 0) {
            return;
        }
        if (std::abs(x) > std::abs(y)) {
            world.emit(self, Walk{x > 0 ? 1 : -1, 0});
        } else {
            world.emit(self, Walk{0, y > 0 ? 1 : -1});
        }
    });
}

// The dead leave their packs behind.
void bury(quoin::world_ref world, quoin::entity dead, const Position &at, const Pack *pack,
          const Fighter &fighter, quoin::res<Journal> journal) {
    if (fighter.health > 0) {
        return;
    }
    journal->lines.emplace_back("It dies.");
    if (pack != nullptr) {
        world.spawn(at, Look{"*"}, *pack);
    }
    world.despawn(dead);
}

// ---- The game ----

class Game {
  public:
    Game() {
        quoin::names_of<Position, Look, Fighter, Hero, Monster, Pack, Map, Journal>(world_);
        world_.on<Walk>(walk);
        world_.on<Drink>(drink);
        world_.system("hunt", hunt);
        world_.system("bury", "Monster", bury);
        level_ = quoin::load_scene(world_, "level.yaml");
    }

    // False once the game is over.
    bool play(const std::string &keys) {
        try {
            level_.reload();
            for (std::size_t i = 0; i < keys.size() && ending() == nullptr; i++) {
                press(keys[i]);
            }
        } catch (const quoin::error &failure) {
            // A mistake in the level, or a missing save. Nothing has changed, so the game goes on.
            std::puts(failure.what());
        }
        draw();
        return ending() == nullptr;
    }

  private:
    quoin::entity hero() const {
        return level_.find("you");
    }

    const char *ending() const {
        if (has_quit_) {
            return "Goodbye.";
        }
        if (!hero() || world_.get<Fighter>(hero()).health <= 0) {
            return "You die.";
        }
        const bool on_stairs = world_.resource<Map>().at(world_.get<Position>(hero())) == '>';
        const bool has_amulet = find_item(world_.try_get<Pack>(hero()), Kind::amulet) != nullptr;
        return on_stairs && has_amulet ? "You win." : nullptr;
    }

    template <class Action> void take_turn(Action action) {
        turns_.emplace_back(world_);
        world_.emit(hero(), action);
        world_.step(1);
    }

    void press(char key) {
        if (key == 'w' || key == 's') {
            take_turn(Walk{0, key == 'w' ? -1 : 1});
        } else if (key == 'a' || key == 'd') {
            take_turn(Walk{key == 'a' ? -1 : 1, 0});
        } else if (key == 'p') {
            take_turn(Drink{});
        } else if (key == 'u' && !turns_.empty()) {
            turns_.back().restore();
            turns_.pop_back();
        } else if (key == 'k') {
            quoin::save_snapshot(world_, save_path());
        } else if (key == 'l') {
            quoin::load_snapshot(world_, save_path(), quoin::on_load::replace);
            turns_.clear();
        } else if (key == 'q') {
            has_quit_ = true;
        }
    }

    static const char *save_path() {
        const char *chosen = std::getenv("DELVE_SAVE");
        return chosen != nullptr ? chosen : "delve.qns";
    }

    void draw() const {
        Map screen = world_.resource<Map>();
        auto put = [&](const Position &at, const Look &look) {
            if (screen.at(at) != '#' && !look.glyph.empty()) {
                screen.rows[static_cast<std::size_t>(at.y)][static_cast<std::size_t>(at.x)] =
                    look.glyph[0];
            }
        };
        world_.each("!Fighter", put);
        world_.each("Fighter", put);
        std::vector<std::string> news = std::exchange(world_.resource_mut<Journal>().lines, {});
        for (const std::vector<std::string> *part : {&news, &screen.rows}) {
            for (const std::string &line : *part) {
                std::puts(line.c_str());
            }
        }
        if (ending() != nullptr) {
            std::puts(ending());
        } else {
            std::printf("Health %d\n\n", world_.get<Fighter>(hero()).health);
        }
    }

    quoin::world world_;
    quoin::scene level_;
    std::vector<quoin::checkpoint> turns_;
    bool has_quit_ = false;
};

} // namespace

int main(int count, char **arguments) try {
    Game game;
    bool goes_on = game.play("");
    for (int i = 1; goes_on && i < count; i++) {
        goes_on = game.play(arguments[i]);
    }
    char line[256];
    while (goes_on && count == 1 && std::fgets(line, sizeof line, stdin) != nullptr) {
        goes_on = game.play(line);
    }
} catch (const std::exception &failure) {
    std::puts(failure.what());
    return 1;
}
