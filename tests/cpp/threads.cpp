// Exceptions and first uses on worker threads.
#include "support.hpp"

struct thrown_by {
    int hp;
};

static void spawn_numbered(quoin::world_ref world) {
    for (int i = 0; i < 1000; i++) {
        world.spawn(Health{i, 0}, Position{});
    }
}

// Every part fails with the same message, so only its number tells them apart.
static void the_first_parts_exception_is_thrown_on_any_number_of_threads(void **) {
    for (uint32_t threads : {1U, 4U}) {
        test_world world(threads);
        spawn_numbered(world);
        bool armed = true;
        world.system("trap", quoin::system_options().parallel(64), [&](Health &health) {
            if (armed && health.hp >= 300) {
                throw thrown_by{health.hp};
            }
            health.team++;
        });
        world.system("beside", [&](const Position &) {
            if (armed) {
                throw std::logic_error("later in the schedule");
            }
        });
        for (int step = 0; step < 20; step++) {
            int thrower = 0;
            try {
                world.step(1);
            } catch (const thrown_by &thrown) {
                thrower = thrown.hp;
            }
            CHECK(thrower == 300);
        }
        armed = false;
        world.step(1);
        CHECK(quoin::query<>(world, "Health.team == 21").count() == 300);
        CHECK(quoin::query<>(world, "Health.team == 1").count() == 700);
    }
}

static void parts_may_all_use_a_type_first(void **) {
    struct Label {
        std::string text;
    };
    test_world world(4);
    spawn_numbered(world);
    world.system("label", quoin::system_options().parallel(64),
                 [](quoin::world_ref queue, quoin::entity e, const Health &health) {
                     queue.emplace<Label>(e, std::to_string(health.hp));
                 });
    // In the second step it is registered, and each value is made in its part's queue.
    for (int step = 0; step < 2; step++) {
        world.step(1);
        int right = 0;
        world.each([&](Label &label, const Health &health) {
            right += std::exchange(label.text, "") == std::to_string(health.hp);
        });
        CHECK(right == 1000);
    }
}

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(the_first_parts_exception_is_thrown_on_any_number_of_threads),
        cmocka_unit_test(parts_may_all_use_a_type_first),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
