// Compares every position with a shadow copy, and writes the index, a mask and the changed floats.
#include "adapter.h"

static size_t encode(const Position *now, Position *sent, size_t count, uint8_t *out) {
    uint8_t *at = out;
    for (uint32_t i = 0; i < count; i++) {
        if (memcmp((const char *)&now[i], (const char *)&sent[i], sizeof *now) == 0) {
            continue;
        }
        uint32_t fresh[3];
        uint32_t old[3];
        memcpy(fresh, &now[i], sizeof fresh);
        memcpy(old, &sent[i], sizeof old);
        sent[i] = now[i];
        uint8_t *head = memcpy(at, &i, sizeof i);
        unsigned mask = 0;
        at += sizeof i + 1;
        for (int field = 0; field < 3; field++) {
            if (fresh[field] != old[field]) {
                mask |= 1U << field;
                memcpy(at, &fresh[field], sizeof *fresh);
                at += sizeof *fresh;
            }
        }
        head[sizeof i] = (uint8_t)mask;
    }
    return (size_t)(at - out);
}

static void decode(Position *copies, const uint8_t *at, const uint8_t *end) {
    while (at < end) {
        uint32_t i;
        memcpy(&i, at, sizeof i);
        unsigned mask = at[sizeof i];
        at += sizeof i + 1;
        for (size_t field = 0; field < 3; field++) {
            if ((mask >> field & 1) != 0) {
                memcpy((char *)&copies[i] + field * sizeof(float), at, sizeof(float));
                at += sizeof(float);
            }
        }
    }
}

// Returns the bytes for each changed position.
static double run(bench_sample *sample) {
    bench_size size = sample->size;
    Position *positions = make_positions(size.count);
    Position *sent = make_positions(size.count);
    Position *copies = make_positions(size.count);
    uint32_t *order = shuffled_indices(size.count);
    uint8_t *out = allocate(size.batch, 17);
    uint8_t *file = allocate(size.batch * size.passes * size.repeats, 17);
    size_t length = 0;
    size_t next = 0;
    while (sample_repeat(sample)) {
        for (size_t pass = 0; pass < size.passes; pass++) {
            for (size_t i = 0; i < size.batch; i++) {
                nudge(&positions[size.batch == size.count ? i : order[next++ % size.count]]);
            }
            sample_start(sample);
            size_t written = encode(positions, sent, size.count, out);
            sample_stop(sample, 1);
            memcpy(file + length, out, written);
            length += written;
        }
    }
    decode(copies, file, file + length);
    sample->checksum = hash_rows(copies, sizeof *copies, size.count);
    free(positions);
    free(sent);
    free(copies);
    free(order);
    free(out);
    free(file);
    return (double)length / (double)(size.batch * size.passes * size.repeats);
}

static void diff(bench_sample *sample) {
    run(sample);
}

static void diff_bytes(bench_sample *sample) {
    sample->value = run(sample);
}

const bench_case plain_diff_cases[] = {
    {"diff_1", diff, NULL},
    {"diff_100", diff, NULL},
    {"diff_bytes", diff_bytes, NULL},
    {"diff_bytes_100", diff_bytes, NULL},
    {0},
};
