#include "trial.h"

#include <quoin/diff.h>
#include <quoin/snapshot.h>

#include <stdio.h>

static bool mirror(fixture *test, const char *const *names) {
    qn_diff_writer *writer =
        qn_diff_writer_create(test[0].world, &(qn_selection_desc){.components = names});
    qn_diff_reader *reader = qn_diff_reader_create(test[1].world, NULL);
    qn_bytes diff;
    const bool worked = writer != NULL && qn_diff_write(writer, &diff) == QN_OK &&
                        qn_diff_apply(reader, diff) == QN_OK;
    qn_diff_reader_destroy(reader);
    qn_diff_writer_destroy(writer);
    assert_int_equal(qn_world_get_stats(test[1].world).entities,
                     worked ? qn_world_get_stats(test[0].world).entities : 0);
    return worked;
}

static bool mirror_notes(fixture *test) {
    return mirror(test, (const char *[]){"Note", NULL});
}

static void spawn_text(qn_world *world, size_t size) {
    for (size_t part = 0; size > 0; size -= part) {
        part = size < 16 * MIB ? size : 16 * MIB;
        text_begin("");
        assert_int_not_equal(qn_spawn(world, QN(Note, {.text = text_repeat("x", part)})), 0);
    }
}

static bool schema_parts(fixture *test, size_t size) {
    static char texts[QN_MAX_SCHEMA_PARTS + 1][24];
    static const char *names[COUNT_OF(texts) + 1];
    for (size_t i = 0; i < size; i++) {
        (void)snprintf(texts[i], sizeof texts[i], "T%zu", i);
        names[i] = texts[i];
        register_bytes(test[1].world, i, 1);
        const qn_component id = register_bytes(test[0].world, i, 1);
        assert_ok(i % 1024 == 0 ? qn_add_id(test->world, qn_spawn(test->world), id) : QN_OK);
    }
    names[size] = NULL;
    return mirror(test, names);
}

static bool diff_bytes(fixture *test, size_t size) {
    spawn_text(test->world, size);
    return mirror_notes(test);
}

static bool diff_entities(fixture *test, size_t size) {
    assert_ok(qn_spawn_many(test->world, size, NULL, QN(Disabled)));
    return mirror_notes(test);
}

static bool move_by_snapshot(fixture *test) {
    qn_snapshot_load_desc desc = {0};
    void *bytes = qn_snapshot_save_bytes(test->world, NULL, &desc.length);
    assert_ok(qn_world_clear(test->world));
    desc.bytes = bytes;
    const bool worked = bytes != NULL && qn_snapshot_load(test[1].world, &desc) == QN_OK;
    qn_memory_resize(test->world, bytes, 0);
    return worked;
}

static bool snapshot_bytes(fixture *test, size_t size) {
    spawn_text(test->world, size);
    return move_by_snapshot(test);
}

// The snapshot teaches the second world the type, for the diff.
static bool deep(fixture *test, size_t size) {
    return spawn_deep(test, size) && move_by_snapshot(test) &&
           qn_world_clear(test[1].world) == QN_OK && spawn_deep(test, size) &&
           mirror(test, (const char *[]){"Deep", NULL});
}

static bool broad(fixture *test, size_t size) {
    return spawn_broad(test, size) && move_by_snapshot(test);
}

int main(void) {
    static const limit limits[] = {
        DEPTH_LIMIT(deep),
        BREADTH_LIMIT(broad),
        {"Components in a diff stream or a server", QN_MAX_SCHEMA_PARTS, schema_parts,
         "at most 4096 components", 128, 0},
        {"A diff that is read", 256 * MIB, diff_bytes, "above the limit", 2048, 1024},
        {"Entities in a diff stream that is read", 1 << 24, diff_entities, "16777216 entities",
         6144, 0},
        {"A snapshot, before compression", QN_MAX_SNAPSHOT_BYTES, snapshot_bytes, "would be larger",
         6144, 16384},
    };
    return trials_run(limits, COUNT_OF(limits));
}
