// Components of other sizes. Their entities have a Position too.
#ifndef BENCH_SIZED_H
#define BENCH_SIZED_H

#include "data.h"

#define EACH_SIZE(X) X(4) X(64) X(256)

// The cases of one size, from functions that are named as in spawn_4.
#define SIZED_CASES(bytes)                                                                      \
    {"size" #bytes "_spawn", spawn_##bytes, 0}, {"size" #bytes "_despawn", despawn_##bytes, 0}, \
        {"size" #bytes "_add_remove", add_remove_##bytes, 0},                                   \
        {"size" #bytes "_get", get_##bytes, 0},

#define DECLARE_BLOB(bytes)                                   \
    typedef struct Blob##bytes {                              \
        uint32_t words[(bytes) / 4];                          \
    } Blob##bytes;                                            \
    static inline Blob##bytes blob##bytes##_of(size_t i) {    \
        Blob##bytes blob;                                     \
        for (uint32_t word = 0; word < (bytes) / 4; word++) { \
            blob.words[word] = (uint32_t)i + word;            \
        }                                                     \
        return blob;                                          \
    }
EACH_SIZE(DECLARE_BLOB)

// As bits_of.
static inline uint64_t first_word(const void *blob) {
    return *(const volatile uint32_t *)blob;
}

// The timed loops of one size in one library, over handles of 64 bits. `spawn` gives each entity a
// Position, and with `whole` the component too.
typedef struct sized_loops {
    void *(*create)(void);
    void (*destroy)(void *world);
    void (*spawn)(void *world, uint64_t *entities, size_t count, bool whole);
    void (*despawn)(void *world, const uint64_t *entities, size_t count);
    void (*add)(void *world, const uint64_t *entities, size_t count);
    void (*remove)(void *world, const uint64_t *entities, size_t count);
    uint64_t (*get)(void *world, const uint64_t *entities, size_t count);
    void (*group)(void *world); // if set, due before adding and removing
} sized_loops;

#ifdef __cplusplus
extern "C" {
#endif

void time_sized_spawn(bench_sample *sample, const sized_loops *loops);
void time_sized_despawn(bench_sample *sample, const sized_loops *loops);
void time_sized_add_remove(bench_sample *sample, const sized_loops *loops);
void time_sized_get(bench_sample *sample, const sized_loops *loops);

#ifdef __cplusplus
}
#endif

// Defines the functions that SIZED_CASES lists, from a sized_loops that is named as in loops_4.
#define DEFINE_SIZED_CASES(bytes)        \
    DEFINE_SIZED_CASE(spawn, bytes)      \
    DEFINE_SIZED_CASE(despawn, bytes)    \
    DEFINE_SIZED_CASE(add_remove, bytes) \
    DEFINE_SIZED_CASE(get, bytes)
#define DEFINE_SIZED_CASE(work, bytes)                 \
    static void work##_##bytes(bench_sample *sample) { \
        time_sized_##work(sample, &loops_##bytes);     \
    }

#endif
