#include "data.h"

// SplitMix64.
static uint64_t mix(uint64_t value) {
    value += 0x9E3779B97F4A7C15U;
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9U;
    value = (value ^ (value >> 27)) * 0x94D049BB133111EBU;
    return value ^ (value >> 31);
}

static uint32_t random_below(uint64_t *state, size_t limit) {
    return (uint32_t)(mix(++*state) % limit);
}

static void swap(uint32_t *a, uint32_t *b) {
    uint32_t held = *a;
    *a = *b;
    *b = held;
}

static void shuffle(uint32_t *items, size_t count, uint64_t *state) {
    for (size_t left = count; left > 1; left--) {
        swap(&items[left - 1], &items[random_below(state, left)]);
    }
}

static void gather(char *to, const char *from, size_t size, const uint32_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        memcpy(to + i * size, from + order[i] * size, size);
    }
}

void simulate_rows(Position *position, const Velocity *velocity, size_t count) {
    for (size_t i = 0; i < count; i++) {
        float x = position[i].x;
        for (int round = 0; round < 32; round++) {
            x = x * 0.999F + velocity[i].y / (1 + x * x);
        }
        position[i].x = x;
    }
}

uint64_t hash_rows(const void *rows, size_t size, size_t count) {
    const unsigned char *next = rows;
    uint64_t sum = 0;
    for (size_t row = 0; row < count; row++) {
        uint64_t hash = 0;
        for (size_t offset = 0; offset < size; offset += sizeof(uint32_t)) {
            uint32_t word;
            memcpy(&word, next, sizeof word);
            next += sizeof word;
            hash = mix(hash ^ word);
        }
        sum += hash;
    }
    return sum;
}

Position *make_positions(size_t count) {
    Position *positions = allocate(count, sizeof *positions);
    for (size_t i = 0; i < count; i++) {
        positions[i] = position_of(i);
    }
    return positions;
}

Velocity *make_velocities(size_t count) {
    Velocity *velocities = allocate(count, sizeof *velocities);
    for (size_t i = 0; i < count; i++) {
        velocities[i] = velocity_of(i);
    }
    return velocities;
}

static uint32_t *ordered_indices(size_t count) {
    uint32_t *indices = allocate(count, sizeof *indices);
    for (size_t i = 0; i < count; i++) {
        indices[i] = (uint32_t)i;
    }
    return indices;
}

uint32_t *shuffled_indices(size_t count) {
    uint64_t state = 0;
    uint32_t *indices = ordered_indices(count);
    shuffle(indices, count, &state);
    return indices;
}

void shuffle_handles(void *handles, size_t size, size_t count) {
    uint32_t *order = shuffled_indices(count);
    char *before = memcpy(allocate(count, size), handles, count * size);
    gather(handles, before, size, order, count);
    free(before);
    free(order);
}

tree_move *make_tree_moves(bench_size size) {
    uint64_t state = 0;
    size_t first_leaf = parent_of(size.count - 1) + 1;
    size_t move_count = size.repeats * size.passes * size.batch;
    uint32_t *leaves = shuffled_indices(size.count - first_leaf);
    tree_move *moves = allocate(move_count, sizeof *moves);
    for (size_t i = 0; i < move_count; i++) {
        moves[i].leaf = (uint32_t)first_leaf + leaves[i % size.batch];
        moves[i].parent = random_below(&state, first_leaf);
    }
    free(leaves);
    return moves;
}

void *make_child_lists(bench_size size, const void *pool, size_t handle_size) {
    uint64_t state = 0;
    char *lists = allocate((1 + size.passes) * size.batch, handle_size);
    uint32_t *children = ordered_indices(size.count);
    uint32_t *spares = children + size.batch;
    for (size_t list = 0; list <= size.passes; list++) {
        gather(lists + list * size.batch * handle_size, pool, handle_size, children, size.batch);
        shuffle(spares, size.count - size.batch, &state);
        for (size_t i = 0; i < size.batch / 10; i++) {
            swap(&children[i], &spares[i]);
        }
        shuffle(children, size.batch, &state);
    }
    free(children);
    return lists;
}
