// A checkpoint as a copy of every column.
#include "adapter.h"

static void nudge_stretch(Position *positions, bench_size size, size_t turn) {
    const size_t first = stretch_of(size, turn);
    for (size_t i = first; i < first + size.batch; i++) {
        nudge(&positions[i]);
    }
}

static void checkpoint(bench_sample *sample) {
    const bench_size size = sample->size;
    Position *positions[] = {make_positions(size.count), make_positions(size.count)};
    Velocity *velocities[] = {make_velocities(size.count), make_velocities(size.count)};
    while (sample_repeat(sample)) {
        for (size_t turn = 0; turn < 2 * size.passes; turn++) {
            const size_t from = turn % 2;
            nudge_stretch(positions[0], size, turn);
            sample_start(sample);
            memcpy(positions[1 - from], positions[from], size.count * sizeof(Position));
            memcpy(velocities[1 - from], velocities[from], size.count * sizeof(Velocity));
            sample_stop(sample, from);
        }
    }
    sample->checksum = hash_rows(positions[0], sizeof(Position), size.count) +
                       hash_rows(velocities[0], sizeof(Velocity), size.count);
    for (size_t i = 0; i < 2; i++) {
        free(positions[i]);
        free(velocities[i]);
    }
}

const bench_case plain_state_cases[] = {
    {"checkpoint", checkpoint, NULL},
    {0},
};
