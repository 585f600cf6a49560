// A game's library, which reload.cpp loads in two versions. Its host knows only Shared.
#include "shared.hpp"

#include <quoin/quoin.hpp>

// It has hooks, which lie in this library alone.
struct Diary {
    int *entries = new int(0);

    Diary() = default;
    Diary(Diary &&other) noexcept : entries(std::exchange(other.entries, nullptr)) {
    }
    ~Diary() {
        delete entries;
    }
};

#if VERSION == 1
QN_COMPONENT(Score, (int, points));
#else
QN_COMPONENT(Score, (double, bonus), (int, points));
#endif

namespace {
// The host has one of this name too.
struct Secret {
    int value;
};
struct own_exception {};
} // namespace

extern "C" qn_status define_game(qn_world *c_world, void *) {
    quoin::world_ref world = c_world;
    world.migrate<Score>();
    // Diary is named by no call that is made here.
    world.system("play", [](quoin::world_ref queue, quoin::entity e, Shared &shared) {
        if (!queue.has<Score>(e)) {
            queue.set(e, Score{}, Diary());
        } else {
            shared.points = queue.get_mut<Score>(e).points += VERSION;
            shared.entries = ++*queue.get_mut<Diary>(e).entries;
        }
    });
    world.system("trap", [](const Shared &shared) {
        if (shared.throws) {
            throw own_exception();
        }
    });
    return QN_OK;
}

extern "C" bool meets_a_rival(qn_world *world) {
    try {
        quoin::world_ref(world).spawn(Secret{1});
    } catch (const quoin::error &failure) {
        return failure.status() == QN_ERROR_CONFLICT;
    }
    return false;
}
