// Snapshots and diffs of symmetric relations, and of relations that have become symmetric since.
#include "mirror.h"

#include <quoin/snapshot.h>
#include <quoin/state.h>

QN_COMPONENT(Allied, (qn_string, pact));
QN_COMPONENT(Number, (int32_t, n));

enum {
    CAST = 4
};

static void open_cast(fixture *test, bool many, bool symmetric, qn_entity *cast) {
    fixture_open(test, NULL);
    QN_REGISTER(test->world, Number);
    qn_register(test->world, Allied,
                .is = {.relation = true, .many = many, .symmetric = symmetric});
    for (int i = 0; cast != NULL && i < CAST; i++) {
        cast[i] = qn_spawn(test->world, QN(Number, {i}));
    }
}

// Each entity's partners by their numbers, with the first letter of the pact.
static void assert_partners(fixture *test, const char *const expected[CAST]) {
    size_t seen = 0;
    for (qn_iter it = qn_query_iter(fixture_query(test, "Entity, Number")); qn_next(&it);) {
        for (size_t row = 0; row < it.count; row++, seen++) {
            char text[2 * CAST + 1] = {0};
            char *end = text;
            qn_walk source = qn_sources(test->world, it.entities[row], Allied);
            for (qn_walk link = qn_targets(test->world, it.entities[row], Allied);
                 qn_walk_next(&link);) {
                assert_true(qn_walk_next(&source) && source.entity == link.entity);
                *end++ = (char)('0' + qn_get(test->world, link.entity, Number)->n);
                *end++ = ((const Allied *)link.data)->pact[0];
            }
            assert_false(qn_walk_next(&source));
            assert_string_equal(text, expected[qn_get(test->world, it.entities[row], Number)->n]);
        }
    }
    assert_int_equal(seen, CAST);
}

static qn_snapshot_load_desc save(fixture *test) {
    qn_snapshot_load_desc desc = {0};
    desc.bytes = qn_snapshot_save_bytes(test->world, NULL, &desc.length);
    assert_non_null(desc.bytes);
    return desc;
}

// Loads exactly and as a merge, with each allocation failing in turn first.
static void assert_loads_as(fixture *from, bool many, const char *const expected[CAST]) {
    qn_snapshot_load_desc desc = save(from);
    for (int merges = 0; merges < 2; merges++) {
        desc.merge = merges == 1;
        fixture to;
        open_cast(&to, many, true, NULL);
        const qn_component logged = QN_ID(Allied);
        assert_non_null(qn_log_create(to.world, &(qn_log_desc){.components = &logged, .count = 1}));
        for (size_t nth = 1;; nth++) {
            allocator_fail(&to.allocator, nth, FAIL_ONCE);
            qn_status status = qn_snapshot_load(to.world, &desc);
            allocator_recover(&to.allocator);
            if (status == QN_OK) {
                break;
            }
            assert_refused(&to, status, QN_ERROR_MEMORY, "memory");
        }
        assert_partners(&to, expected);
        fixture_close(&to);
    }
    qn_memory_resize(from->world, (void *)desc.bytes, 0);
}

static void assert_does_not_load(fixture *from, bool many, const char *part) {
    qn_snapshot_load_desc desc = save(from);
    fixture to;
    open_cast(&to, many, true, NULL);
    assert_refused(&to, qn_snapshot_load(to.world, &desc), QN_ERROR_CONFLICT, part);
    fixture_close(&to);
    qn_memory_resize(from->world, (void *)desc.bytes, 0);
}

static void a_snapshot_keeps_the_option_the_order_and_the_hash(void **state) {
    (void)state;
    fixture from;
    qn_entity cast[CAST];
    open_cast(&from, true, true, cast);
    assert_ok(qn_link(from.world, cast[2], Allied, cast[1], {"a"}));
    assert_ok(qn_link(from.world, cast[0], Allied, cast[2], {"b"}));
    assert_ok(qn_link(from.world, cast[1], Allied, cast[0], {"c"}));
    assert_ok(qn_link(from.world, cast[3], Allied, cast[3], {"d"}));
    assert_loads_as(&from, true, (const char *[]){"2b1c", "2a0c", "1a0b", "3d"});

    fixture bare;
    fixture_open(&bare, NULL);
    qn_snapshot_load_desc desc = save(&from);
    assert_ok(qn_snapshot_load(bare.world, &desc));
    assert_true(qn_component_get_info(bare.world, QN_ID(Allied))->is.symmetric);
    uint64_t hashes[2];
    assert_ok(qn_world_hash(from.world, &hashes[0]));
    assert_ok(qn_world_hash(bare.world, &hashes[1]));
    assert_int_equal(hashes[0], hashes[1]);
    qn_memory_resize(from.world, (void *)desc.bytes, 0);
    fixture_close(&bare);
    fixture_close(&from);
}

static void an_older_snapshot_gains_the_ways_back(void **state) {
    (void)state;
    for (int many = 0; many < 2; many++) {
        fixture from;
        qn_entity cast[CAST];
        open_cast(&from, many == 1, false, cast);
        assert_ok(qn_link(from.world, cast[0], Allied, cast[1], {"a"}));
        assert_ok(qn_link(from.world, cast[2], Allied, cast[3], {"b"}));
        assert_ok(qn_link(from.world, cast[3], Allied, cast[2], {"b"}));
        assert_loads_as(&from, false, (const char *[]){"1a", "0a", "3b", "2b"});
        assert_ok(qn_link(from.world, cast[1], Allied, cast[3], {"c"}));
        assert_loads_as(&from, true, (const char *[]){"1a", "3c0a", "3b", "2b1c"});
        assert_does_not_load(&from, false, "a second partner");
        assert_ok(qn_link(from.world, cast[3], Allied, cast[2], {"other"}));
        assert_does_not_load(&from, true, "other data than its way back");
        fixture_close(&from);
    }
}

static void an_older_diff_acts_on_both_directions(void **state) {
    (void)state;
    fixture from;
    fixture to;
    qn_entity cast[CAST];
    open_cast(&from, true, false, cast);
    open_cast(&to, true, true, NULL);
    mirror stream = MIRROR(from.world, to.world, "Number", "Number", "Allied");
    assert_ok(qn_link(from.world, cast[0], Allied, cast[1], {"a"}));
    assert_ok(qn_link(from.world, cast[2], Allied, cast[3], {"b"}));
    assert_ok(qn_link(from.world, cast[3], Allied, cast[2], {"b"}));
    mirror_send(&stream);
    assert_partners(&to, (const char *[]){"1a", "0a", "3b", "2b"});
    assert_ok(qn_link(from.world, cast[0], Allied, cast[1], {"c"}));
    assert_ok(qn_link(from.world, cast[2], Allied, cast[3], {"d"}));
    assert_ok(qn_unlink(from.world, cast[3], Allied, cast[2]));
    mirror_send(&stream);
    assert_partners(&to, (const char *[]){"1c", "0c", "", ""});
    mirror_close(&stream);
    fixture_close(&to);
    fixture_close(&from);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_snapshot_keeps_the_option_the_order_and_the_hash),
        cmocka_unit_test(an_older_snapshot_gains_the_ways_back),
        cmocka_unit_test(an_older_diff_acts_on_both_directions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
