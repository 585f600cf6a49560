// What the C++ tests share.
#ifndef QUOIN_TESTS_CPP_SUPPORT_HPP
#define QUOIN_TESTS_CPP_SUPPORT_HPP

#include <quoin/quoin.hpp>

#include <csetjmp>
#include <cstdarg>
#include <stdexcept>
#include <string>

extern "C" {
#include "support/allocator.h"

#include <cmocka.h>
}
// It would replace world.fail().
#undef fail

#define CHECK(...) _assert_true(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

#if QN_EXCEPTIONS_
// The statement throws that type, with a message that has the words.
#define CHECK_THROWS(Exception, words, ...)                 \
    do {                                                    \
        std::string message = "nothing was thrown";         \
        try {                                               \
            __VA_ARGS__;                                    \
        } catch (const Exception &thrown) {                 \
            message = thrown.what();                        \
        }                                                   \
        check_contains(message, words, __FILE__, __LINE__); \
    } while (false)
#define CHECK_REFUSED(words, ...) CHECK_THROWS(quoin::error, words, __VA_ARGS__)
#endif

inline void check_contains(const std::string &text, const char *words, const char *file, int line) {
    if (text.find(words) == std::string::npos) {
        _assert_string_equal(text.c_str(), words, file, line);
    }
}
#define CHECK_CONTAINS(text, words) check_contains(text, words, __FILE__, __LINE__)

struct surroundings {
    counting_allocator memory{};
    int reports = 0;

    qn_world_desc desc(uint32_t threads = 1) {
        qn_world_desc made{};
        made.allocator = allocator_hooks(&memory);
        made.on_error.report = [](const qn_error *, void *count) { ++*static_cast<int *>(count); };
        made.on_error.context = &reports;
        made.threads = threads;
        made.checks = QN_CHECKS_ON;
        return made;
    }
    ~surroundings() {
        CHECK(memory.live_blocks == 0);
    }
};

// It counts what its error handler hears, moves its memory on every resize, and must leak none.
struct test_world : surroundings, quoin::world {
    explicit test_world(uint32_t threads = 1) : world(desc(threads)) {
    }
};

struct Position {
    float x = 0, y = 0;
};
struct Velocity {
    float x = 1, y = 0;
};
struct Frozen {};
struct Enemy {};

// Declared as C would, so their fields are known.
QN_COMPONENT(Health, (int, hp), (int, team));
QN_COMPONENT(Place, (float, x), (float, y));

// Counts its kind, and checks that it is never moved as bytes.
struct Counted {
    static inline int alive = 0;
    static inline int copies = 0;
    static inline int moves = 0;

    int value;
    const Counted *self = this;

    explicit Counted(int given = 7) : value(given) {
        alive++;
    }
    Counted(const Counted &other) : value(other.value) {
        CHECK(other.self == &other);
        alive++;
        copies++;
    }
    Counted(Counted &&other) noexcept : value(other.value) {
        CHECK(other.self == &other);
        alive++;
        moves++;
    }
    ~Counted() {
        CHECK(self == this);
        alive--;
    }
};

#endif
