// An input is a byte of options and a snapshot's body, which is given its wrapping.
#include "fuzz.h"
#include "state/snapshot/format.h"
#include "state/village.h"

#include <stdlib.h>

#include <xxhash.h>

enum {
    MERGES = 1 << 0,
    KNOWS_TYPES = 1 << 1,
    HAS_HEADER = 1 << 2, // only the checksum is added
    IS_WATCHED = 1 << 3,
};

static qn_bytes wrap(qn_bytes body, bool has_header) {
    const size_t header = has_header ? 0 : QN_SNAPSHOT_HEADER;
    const size_t length = header + body.length;
    uint8_t *bytes = calloc(length + QN_SNAPSHOT_TRAILER, 1);
    assert_non_null(bytes);
    if (!has_header) {
        qn_store_little(bytes, 0x0A1A0A0D534E5189, 8);
        qn_store_little(bytes + 8, 1, 4);
        qn_store_little(bytes + 16, body.length, 8);
        qn_store_little(bytes + 24, body.length, 8);
    }
    if (body.length > 0) {
        memcpy(bytes + header, body.data, body.length);
    }
    qn_store_little(bytes + length, XXH3_64bits(bytes, length), 8);
    return (qn_bytes){bytes, length + QN_SNAPSHOT_TRAILER};
}

bool fuzz_snapshot(qn_bytes input) {
    const uint8_t options = fuzz_take_byte(&input);
    const qn_bytes file = wrap(input, options & HAS_HEADER);
    fixture test;
    fixture_open(&test, NULL);
    if (options & KNOWS_TYPES) {
        (options & MERGES ? village_build : village_register)(test.world);
    }
    qn_query *changes = fixture_query(
        &test, options & IS_WATCHED ? "Entity, >Name | >ChildOf | >sources(ChildOf)" : "Entity");
    qn_query_count(changes);
    const uint64_t before = hash_of(test.world);
    const size_t components = qn_world_get_stats(test.world).components;
    const qn_snapshot_load_desc desc = {
        .merge = options & MERGES, .max_bytes = (size_t)1 << 20, .on_warning = fuzz_note_warning};
    fuzz_begin(&test);
    const bool accepted = fuzz_end(&test, load_bytes(test.world, file, desc) == QN_OK);
    if (accepted) {
        assert_true(qn_query_count(changes) <= qn_world_get_stats(test.world).entities);
        assert_int_not_equal(qn_spawn(test.world), 0);
        fuzz_check_sound(&test);
    } else {
        assert_int_equal(hash_of(test.world), before);
        assert_int_equal(qn_world_get_stats(test.world).components, components);
    }
    fixture_close(&test);
    free((void *)file.data);
    return accepted;
}
