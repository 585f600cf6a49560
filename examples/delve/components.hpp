// All that Delve's world holds. The one line after each struct lets level.yaml write it, and a
// saved game keep it.
#ifndef DELVE_COMPONENTS_HPP
#define DELVE_COMPONENTS_HPP

#include <quoin/quoin.hpp>

#include <string>
#include <vector>

struct Position {
    int x = 0;
    int y = 0;
};
QN_FIELDS(Position, x, y);

struct Look {
    std::string glyph = "?";
};
QN_FIELDS(Look, glyph);

struct Fighter {
    int health = 1;
    int attack = 1;
};
QN_FIELDS(Fighter, health, attack);

struct Hero {};

struct Monster {
    int sight = 4;
    quoin::entity prey; // null while it sleeps
};
QN_FIELDS(Monster, sight, prey);

enum class Kind {
    potion,
    weapon,
    amulet
};

struct Item {
    std::string name;
    Kind kind = Kind::potion;
    int power = 0;
};
QN_FIELDS(Item, name, kind, power);

// What someone carries, or without a Fighter, what lies on the floor.
struct Pack {
    std::vector<Item> items;
};
QN_FIELDS(Pack, items);

// Resources.

struct Map {
    std::vector<std::string> rows;

    char at(Position place) const {
        const auto x = static_cast<std::size_t>(place.x);
        const auto y = static_cast<std::size_t>(place.y);
        return y < rows.size() && x < rows[y].size() ? rows[y][x] : '#';
    }
};
QN_FIELDS(Map, rows);

// What the player has yet to be told.
struct Journal {
    std::vector<std::string> lines;
};
QN_FIELDS(Journal, lines);

// Events, which nothing keeps.

struct Walk {
    int x;
    int y;
};
struct Drink {};

#endif
