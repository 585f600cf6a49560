// Every later version must open the golden files. Add files for a new version; change none.
#include "support/folder.h"
#include "village.h"

#include <stdio.h>
#include <stdlib.h>

#define GOLDEN QUOIN_SOURCE_DIR "/tests/state/golden/"

static void the_golden_files_hold_the_village(void **state) {
    fixture *test = *state;
    village_build(test->world);
    const char *const paths[] = {GOLDEN "village-1.qns", GOLDEN "village-1-zstd.qns"};
    for (size_t i = 0; i < 2 * COUNT_OF(paths); i++) {
        fixture loaded;
        fixture_open(&loaded, NULL);
        if (i % 2 == 1) {
            village_register(loaded.world);
        }
        assert_ok(qn_snapshot_load(loaded.world, &(qn_snapshot_load_desc){.path = paths[i / 2]}));
        assert_same_state(loaded.world, test->world);
        const Villager *newborn = qn_get(loaded.world, qn_spawn(loaded.world, QN(Elder)), Villager);
        assert_int_equal(newborn->age, 20);
        fixture_close(&loaded);
    }
}

static void the_bytes_and_the_hash_are_frozen(void **state) {
    fixture *test = *state;
    village_build(test->world);
    const qn_bytes saved = snapshot_of(test->world, false);
    uint8_t golden[4096];
    const size_t length = read_file(GOLDEN "village-1.qns", golden, sizeof golden);
    assert_int_equal(saved.length, length);
    assert_memory_equal(saved.data, golden, length);
    assert_int_equal(hash_of(test->world), UINT64_C(0x2E72E96DD54FEE2C));
    free((void *)saved.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_golden_files_hold_the_village),
        WORLD_TEST(the_bytes_and_the_hash_are_frozen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
