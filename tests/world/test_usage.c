// The account of a world's memory.
#include "sdk/core.h"
#include "support/fixture.h"

QN_COMPONENT(Wide, (double, cells, 16));
QN_COMPONENT(Flame, (double, heat, 4));
QN_TAG(Marked);

enum {
    COUNT = 20000
};

static size_t all_bytes(const qn_world *world) {
    size_t bytes = 0;
    qn_storage_info info;
    for (size_t i = 0; qn_storage_at(world, i, &info, NULL, 0); i++) {
        assert_true(info.count <= info.capacity);
        bytes += info.bytes;
    }
    return bytes;
}

static qn_storage_info only_storage_of(const qn_world *world, qn_component wanted) {
    qn_storage_info found = {0};
    qn_storage_info info;
    qn_component components[2] = {{0}};
    for (size_t i = 0; qn_storage_at(world, i, &info, components, 2); i++) {
        for (size_t j = 0; j < info.component_count && j < 2; j++) {
            if (components[j].id == wanted.id) {
                assert_int_equal(found.component_count, 0);
                found = info;
            }
        }
    }
    return found;
}

static void storages_account_for_nearly_all_that_was_allocated(void **state) {
    fixture *test = *state;
    static qn_entity entities[COUNT];
    assert_ok(QN_REGISTER(test->world, Wide, Marked));
    qn_register(test->world, Flame, .is.sparse = true);
    size_t before = test->allocator.live_bytes;
    assert_ok(qn_spawn_many(test->world, COUNT, entities, QN(Wide), QN(Marked)));
    for (size_t i = 1; i < COUNT; i++) {
        assert_ok(qn_link(test->world, entities[i], ChildOf, entities[0]));
        assert_ok(i % 2 == 0 ? qn_add(test->world, entities[i], Flame) : QN_OK);
    }
    qn_storage_info table = only_storage_of(test->world, QN_ID(Wide));
    assert_int_equal(table.kind, QN_STORAGE_TABLE);
    assert_int_equal(table.component_count, 2);
    assert_int_equal(table.count, COUNT);
    assert_int_equal(table.bytes, table.capacity * (sizeof(Wide) + sizeof(qn_entity)));
    assert_int_equal(only_storage_of(test->world, QN_ID(Flame)).kind, QN_STORAGE_SPARSE);
    assert_int_equal(only_storage_of(test->world, QN_ID(Flame)).count, COUNT / 2 - 1);
    assert_int_equal(only_storage_of(test->world, QN_ID(ChildOf)).kind, QN_STORAGE_LINKS);
    assert_int_equal(only_storage_of(test->world, QN_ID(ChildOf)).count, COUNT - 1);
    size_t allocated = test->allocator.live_bytes - before;
    assert_in_range(all_bytes(test->world), allocated * 85 / 100, allocated);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(storages_account_for_nearly_all_that_was_allocated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
