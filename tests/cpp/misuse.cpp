// Wrong uses. Each must give one error, which has the words of the comment before it; see
// test-misuse. No two have the same types, as a compiler complains of each template only once.
#include <quoin/quoin.hpp>

using namespace quoin;

struct Position {
    float x;
};
struct Velocity {
    float x;
};
struct Tag {};
struct Pinned {
    Pinned() = default;
    Pinned(const Pinned &) = delete;
    int value;
};
struct Unique {
    Unique(int);
    Unique(Unique &&) noexcept;
    int value;
};
struct alignas(128) Page {
    char bytes[128];
};
struct Huge {
    char bytes[1 << 25];
};
struct A_name_that_is_a_good_deal_longer_than_the_sixty_four_bytes_that_fit {};
template <class T> struct Box { T value; };
enum Loose {
    first
};

void misuse(world &w, entity e, Unique &unique, query<const Position &, const Velocity *> &q) {
    // must be a struct, a class or an enum
    w.spawn(5);
    // must be movable
    w.add<Pinned>(e);
    // aligned to at most 64
    w.spawn(Page{});
    // at most 16 MiB
    w.add<Huge>(e);
    // give it one with QN_NAME
    w.set(e, Box<int>{});
    // name can have at most 64 bytes
    w.add<A_name_that_is_a_good_deal_longer_than_the_sixty_four_bytes_that_fit>(e);
    // pass it with std::move
    w.set(e, unique);
    // given twice
    w.spawn(Position{}, Position{});
    // no default constructor; use set or emplace
    w.add<Unique>(e);
    // cannot be made from these arguments
    w.emplace<Position>(e, "text");
    // a tag has no value to get
    w.get<Tag>(e);
    // taken by value would be a copy
    w.each([](Position) {});
    // take a quoin::delta_time
    w.system("a", [](Position &, float) {});
    // cannot be taken as T &&
    w.each([](Position &&) {});
    // take this parameter by value
    w.each([](entity &) {});
    // in place of the quoin::world
    w.system("a", [](world &) {});
    // for an optional component, take a pointer
    w.each([](optional<Position>) {});
    // no values for a span
    w.each([](span<Tag>) {});
    // entities cannot be written
    w.each([](span<entity>) {});
    // `auto` does not
    w.each([](auto &) {});
    // `auto` does not
    w.on_add<Position>([](const auto &) {});
    // but not both
    w.system("a", [](span<Position>, const Velocity &) {});
    // only a system can take
    w.each([](Position &, delta_time) {});
    // a filter is expected
    w.each<Tag>([](Position &) {});
    // a filter is expected
    w.each([](any_of<Velocity>) {});
    // taken by value would be a copy
    query<Velocity> copies(w);
    // writes what it only reads
    q.each([](Position &) {});
    // needs what is optional in it
    q.each([](const Velocity &) {});
    // an observer of T takes const T &
    w.on_set<Position>([](Position &) {});
    // only on_set has a previous value
    w.on_add<Position>([](previous<Position>) {});
    // a state must be an `enum class`
    w.set_state(first);
    // must take a quoin::world_ref, or nothing
    w.module("a", [](int) {});
    // a bool, a number, an enum
    q.bind("a", Position{});
    // `between` takes integers
    generator().between(0.0, 1.0);
}
