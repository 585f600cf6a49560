#include "support/instructions.h"
#include "worlds.h"

#include <stdlib.h>

QN_COMPONENT(Health, (int32_t, points));
QN_COMPONENT(Burning, (int32_t, turns));

static bool measuring;

// What malloc costs depends on all that went before, so the measured calls go without it.
static void *resize(void *block, size_t size, void *context) {
    static max_align_t pool[1024];
    static size_t used;
    (void)context;
    if (size == 0) {
        free(measuring ? NULL : block);
        return NULL;
    }
    if (!measuring) {
        return realloc(block, size);
    }
    max_align_t *start = pool + used;
    used += size / sizeof *pool + 1;
    return block == NULL && used <= COUNT_OF(pool) ? start : NULL;
}

static bool take_and_restore(void *world) {
    measuring = true;
    qn_checkpoint *checkpoint = qn_checkpoint_take(world);
    bool restored = checkpoint != NULL && qn_checkpoint_restore(world, checkpoint) == QN_OK;
    qn_checkpoint_destroy(checkpoint);
    return restored;
}

static void ignore(qn_iter *it, void *context) {
    (void)it;
    (void)context;
}

static long cost_of_nothing(size_t count) {
    qn_world *world = qn_world_create(&(qn_world_desc){.allocator.resize = resize});
    assert_ok(QN_REGISTER(world, Health));
    qn_register(world, Burning, .is.sparse = true);
    qn_entity *crowd = calloc(count, sizeof *crowd);
    assert_ok(qn_spawn_many(world, count, crowd, QN(Health), QN(Burning)));
    for (size_t i = 1; i < count; i++) {
        assert_ok(qn_link(world, crowd[i], ChildOf, crowd[i / 10]));
    }
    assert_ok(qn_system_add(
        world, &(qn_system_desc){.name = "watch", .query = ">Health", .batch = ignore}));
    assert_non_null(qn_checkpoint_take(world));
    assert_ok(qn_despawn(world, crowd[count - 1]));
    assert_ok(qn_set(world, crowd[0], Health, {1}));
    assert_ok(qn_step(world, 1));
    assert_non_null(qn_checkpoint_take(world));
    long cost = count_instructions(take_and_restore, world);
    free(crowd);
    qn_world_destroy(world);
    return cost;
}

static void with_nothing_changed_the_cost_does_not_grow_with_the_world(void **state) {
    (void)state;
    need_instruction_counts();
    long few = cost_of_nothing(100);
    long many = cost_of_nothing(200000);
    print_message("%ld instructions for 100 entities, %ld for 200,000\n", few, many);
    assert_true(few > 500 && many <= few + 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_nothing_changed_the_cost_does_not_grow_with_the_world),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
