// The types that the tests of QN_FIELDS share, and their checks.
#ifndef QUOIN_TESTS_FIELDS_BAG_HPP
#define QUOIN_TESTS_FIELDS_BAG_HPP

#include <quoin/quoin.hpp>

#include <array>
#include <csetjmp>
#include <cstdarg>
#include <cstdio>
#include <string>
#include <vector>
extern "C" {
#include <cmocka.h>
}

// Notices being handled as bytes, and being ended twice or never.
class Guard {
  public:
    static inline int living = 0;
    int note = 0;

    Guard() noexcept : self_(this) {
        living++;
    }
    Guard(const Guard &other) noexcept : Guard() {
        *this = other;
    }
    Guard &operator=(const Guard &other) noexcept { // NOLINT(*-unhandled-self-assignment,cert-*)
        assert_true(self_ == this && other.self_ == &other);
        note = other.note;
        return *this;
    }
    ~Guard() {
        assert_ptr_equal(self_, this);
        self_ = nullptr;
        living--;
    }

  private:
    const Guard *self_;
};

enum class Mood {
    calm,
    angry,
    sleepy
};

struct Point {
    float x = 0;
    float y = 1;
};
QN_FIELDS(Point, x, y);

struct Item {
    std::string label = "a default that is too long to lie in its string";
    int count = 1;
    quoin::entity maker = {};
    Guard guard = {};
};
QN_FIELDS(Item, label, count, maker, (guard, not_saved));

struct Bag {
    std::string owner;
    std::vector<int> coins;
    std::vector<Item> items;
    std::array<std::string, 2> tags;
    Mood mood = Mood::angry;
    Point home = {2, 3};
    Item held = {"sword"};
    quoin::entity foe;
    Guard guard;
};
QN_FIELDS(Bag, owner, coins, items, tags, mood, home, held, foe, (guard, not_saved));

inline Bag sample_bag() {
    Bag bag;
    bag.owner = "ann";
    bag.coins = {1, 2, 3};
    bag.items = {{"rope", 2}, {"a lantern that is too long to lie in its string", 1}};
    bag.tags[1] = "red";
    bag.mood = Mood::sleepy;
    return bag;
}

// Every listed member, read without the library. `name` gives a reference its text.
template <class Name> std::string spell(const Item &item, Name name) {
    return "(" + item.label + " " + std::to_string(item.count) + " " + name(item.maker) + ")";
}
template <class Name> std::string spell(const Bag &bag, Name name) {
    std::string text = bag.owner;
    for (int coin : bag.coins) {
        text += " " + std::to_string(coin);
    }
    for (const Item &item : bag.items) {
        text += spell(item, name);
    }
    for (const std::string &tag : bag.tags) {
        text += " #" + tag;
    }
    for (float number : {static_cast<float>(bag.mood), bag.home.x, bag.home.y}) {
        text += " " + std::to_string(static_cast<int>(number));
    }
    return text + spell(bag.held, name) + name(bag.foe);
}
inline std::string spell(const Bag &bag) {
    return spell(bag, [](quoin::entity entity) { return std::to_string(entity.id); });
}

#define assert_same(a, b) assert_string_equal(std::string(a).c_str(), std::string(b).c_str())

inline qn_world_desc quiet() {
    qn_world_desc desc = {};
    desc.on_error.report = [](const qn_error *, void *) {};
    return desc;
}

inline void write_file(const char *path, const std::string &text) {
    FILE *file = std::fopen(path, "w");
    assert_non_null(file);
    assert_true(std::fputs(text.c_str(), file) >= 0);
    assert_int_equal(std::fclose(file), 0);
}

// The message of the quoin::error that `call` throws.
template <class Call> std::string failure_of(Call call) {
    try {
        call();
    } catch (const quoin::error &failure) {
        return failure.what();
    }
    return "no failure";
}
#define assert_fails(call, part)                                \
    do {                                                        \
        const std::string message = failure_of([&] { call; });  \
        if (message.find(part) == std::string::npos) {          \
            fail_msg("'%s' lacks '%s'", message.c_str(), part); \
        }                                                       \
    } while (0)

#endif
