// Values are copied in pieces chosen by their size, so every size has a path of its own.
#include "support/fixture.h"

#include <stdio.h>

QN_TAG(Marked);

enum {
    LARGEST = 100,
    ROWS = 5,
};

static const uint8_t *pattern(size_t size, size_t seed) {
    static uint8_t bytes[LARGEST];
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (uint8_t)(seed * 37 + i + 1);
    }
    return bytes;
}

static void carry_values_of(fixture *test, size_t size) {
    qn_world *world = test->world;
    char name[16];
    (void)snprintf(name, sizeof name, "Bytes%zu", size);
    qn_type type = {.kind = QN_KIND_STRUCT, .name = name, .size = size, .align = 1};
    qn_component bytes = qn_component_register(
        world, &(qn_component_desc){.type = &type, .is.sparse = test->sparse});
    qn_entity entities[ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        entities[row] = qn_spawn(world, (qn_value){bytes, size, pattern(size, row)});
    }
    assert_ok(qn_add(world, entities[0], Marked));
    assert_ok(qn_despawn(world, entities[1]));
    assert_ok(qn_set_id(world, entities[2], bytes, size, pattern(size, 9)));
    entities[1] = qn_spawn(world);
    assert_ok(qn_set_id(world, entities[1], bytes, size, pattern(size, 1)));
    for (size_t row = 0; row < ROWS; row++) {
        assert_memory_equal(qn_get_id(world, entities[row], bytes, size),
                            pattern(size, row == 2 ? 9 : row), size);
    }
}

static void values_of_every_size_arrive_whole_and_spare_their_neighbours(void **state) {
    fixture *test = *state;
    assert_ok(QN_REGISTER(test->world, Marked));
    for (size_t size = 1; size <= LARGEST; size++) {
        carry_values_of(test, size);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(values_of_every_size_arrive_whole_and_spare_their_neighbours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
