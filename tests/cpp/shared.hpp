// What a host and its game's library both know.
#ifndef QUOIN_TESTS_CPP_SHARED_HPP
#define QUOIN_TESTS_CPP_SHARED_HPP

struct Shared {
    int points = 0;
    int entries = 0;
    bool throws = false;

    // This gives it hooks.
    ~Shared() {
    }
};

#endif
