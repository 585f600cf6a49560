// A host that replaces its game's library while the world lives. It is given both versions.
#include "shared.hpp"
#include "support.hpp"

#include <dlfcn.h>

static const char *paths[2];

namespace {
struct Secret {
    int value;
};
} // namespace

static void *load(qn_world *world, const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    CHECK(library != nullptr);
    qn_module_desc module{};
    module.name = "game";
    module.define = reinterpret_cast<decltype(module.define)>(dlsym(library, "define_game"));
    CHECK(qn_module_define(world, &module) == QN_OK);
    return library;
}

static void unload(void *library, const char *path) {
    dlclose(library);
    CHECK(dlopen(path, RTLD_NOW | RTLD_NOLOAD) == nullptr);
}

static void values_outlive_the_library_that_made_them(void **) {
    void *library = nullptr;
    {
        surroundings around;
        qn_world_desc desc = around.desc();
        desc.checks = QN_CHECKS_OFF;
        quoin::world world(desc);
        // The library is the first to use Shared, but the host's hooks are the ones that count.
        library = load(world, paths[0]);
        quoin::entity e = world.spawn(Shared(), Secret{1});
        CHECK(reinterpret_cast<bool (*)(qn_world *)>(dlsym(library, "meets_a_rival"))(world));
        world.step(1);
        world.step(1);
        for (int turn = 1; turn <= 4; turn++) {
            // A host in C leaves the exception with the world, which must not keep it.
            world.get_mut<Shared>(e).throws = true;
            CHECK(qn_step(world, 1) == QN_ERROR_INVALID);
            world.get_mut<Shared>(e).throws = false;

            void *old = std::exchange(library, load(world, paths[turn % 2]));
            unload(old, paths[(turn + 1) % 2]);
            // This moves every value to another table.
            turn % 2 == 1 ? world.add<Frozen>(e) : world.remove<Frozen>(e);
            world.step(1);
        }
        CHECK(world.get<Shared>(e).entries == 9 && world.get<Shared>(e).points == 13);

        // Once Diary's values are gone, nothing needs a library.
        world.despawn(e);
        quoin::entity plain = world.spawn(Shared());
        CHECK(qn_module_remove(world, "game") == QN_OK);
        unload(library, paths[0]);
        world.add<Frozen>(plain);
    }
}

int main(int count, char **arguments) {
    if (count != 3) {
        return 2;
    }
    paths[0] = arguments[1];
    paths[1] = arguments[2];
    const CMUnitTest tests[] = {cmocka_unit_test(values_outlive_the_library_that_made_them)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
