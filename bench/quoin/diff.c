#include "adapter.h"

#include <quoin/diff.h>

static uint64_t replay(qn_bytes left) {
    qn_world *world = make_world(1);
    qn_diff_reader *reader = qn_diff_reader_create(world, NULL);
    for (size_t length; (length = qn_diff_length(left)) != 0;) {
        qn_diff_apply(reader, (qn_bytes){left.data, length});
        left = (qn_bytes){left.data + length, left.length - length};
    }
    uint64_t checksum = hash_all(world, Position);
    qn_diff_reader_destroy(reader);
    qn_world_destroy(world);
    return checksum;
}

static void nudge_all(qn_query *query) {
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        Position *position = qn_write(&it, Position);
        for (size_t i = 0; i < it.count; i++) {
            nudge(&position[i]);
        }
    }
}

// Returns the bytes for each changed position.
static double run(bench_sample *sample) {
    bench_size size = sample->size;
    qn_world *world = make_world(1);
    qn_entity *entities = spawn_movers(world, size.count);
    shuffle_handles(entities, sizeof *entities, size.count);
    qn_query *all = make_query(world, "mut Position");
    qn_diff_writer *writer = qn_diff_writer_create(
        world, &(qn_selection_desc){"Velocity", (const char *[]){"Position", NULL}});
    qn_bytes diff;
    qn_diff_write(writer, &diff);
    size_t first = diff.length;
    uint8_t *file = allocate(first + (size.batch * 17 + 64) * size.passes * size.repeats, 1);
    memcpy(file, diff.data, first);
    size_t length = first;
    size_t next = 0;
    while (sample_repeat(sample)) {
        for (size_t pass = 0; pass < size.passes; pass++) {
            for (size_t i = 0; size.batch < size.count && i < size.batch; i++) {
                nudge_entity(world, entities[next++ % size.count]);
            }
            if (size.batch == size.count) {
                nudge_all(all);
            }
            sample_start(sample);
            qn_diff_write(writer, &diff);
            sample_stop(sample, 1);
            memcpy(file + length, diff.data, diff.length);
            length += diff.length;
        }
    }
    sample->checksum = replay((qn_bytes){file, length});
    qn_diff_writer_destroy(writer);
    qn_world_destroy(world);
    free(entities);
    free(file);
    return (double)(length - first) / (double)(size.batch * size.passes * size.repeats);
}

static void diff(bench_sample *sample) {
    run(sample);
}

static void diff_bytes(bench_sample *sample) {
    sample->value = run(sample);
}

const bench_case quoin_diff_cases[] = {
    {"diff_1", diff, NULL},
    {"diff_100", diff, NULL},
    {"diff_bytes", diff_bytes, NULL},
    {"diff_bytes_100", diff_bytes, NULL},
    {0},
};
