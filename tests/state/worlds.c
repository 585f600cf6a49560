#include "worlds.h"

#include <stdlib.h>

int seed_count(void) {
    const char *text = getenv("QUOIN_SEEDS");
    return text != NULL ? (int)strtol(text, NULL, 10) : SEEDS;
}

uint64_t hash_of(const qn_world *world) {
    uint64_t hash = 0;
    assert_ok(qn_world_hash(world, &hash));
    return hash;
}

void assert_same_state(const qn_world *first, const qn_world *second) {
    qn_difference difference;
    assert_ok(qn_world_compare(first, second, &difference));
    assert_string_equal(difference.message, "");
    assert_false(difference.found);
    assert_int_equal(hash_of(first), hash_of(second));
}

qn_bytes snapshot_of(const qn_world *world, bool compress) {
    size_t length = 0;
    void *bytes =
        qn_snapshot_save_bytes(world, &(qn_snapshot_save_desc){.compress = compress}, &length);
    void *copy = bytes == NULL ? NULL : malloc(length);
    if (copy == NULL) {
        fail_test("no snapshot: %s", qn_last_error(world)->message);
    }
    memcpy(copy, bytes, length);
    qn_memory_resize(world, bytes, 0);
    return (qn_bytes){copy, length};
}

qn_status load_bytes(qn_world *world, qn_bytes bytes, qn_snapshot_load_desc desc) {
    desc.bytes = bytes.data;
    desc.length = bytes.length;
    return qn_snapshot_load(world, &desc);
}

qn_status carry(const qn_world *from, qn_world *to, qn_snapshot_load_desc desc) {
    qn_bytes bytes = snapshot_of(from, false);
    qn_status status = load_bytes(to, bytes, desc);
    free((void *)bytes.data);
    return status;
}
