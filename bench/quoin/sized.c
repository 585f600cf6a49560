// Components of other sizes.
#include "../harness/sized.h"
#include "adapter.h"

static void destroy(void *world) {
    qn_world_destroy(world);
}

static void despawn_all(void *world, const uint64_t *entities, size_t count) {
    for (size_t i = 0; i < count; i++) {
        qn_despawn(world, entities[i]);
    }
}

#define DEFINE_LOOPS(bytes)                                                                    \
    QN_REFLECT(Blob##bytes, (uint32_t, words, (bytes) / 4));                                   \
    static void *create_##bytes(void) {                                                        \
        qn_world *world = make_world(1);                                                       \
        QN_REGISTER(world, Blob##bytes);                                                       \
        return world;                                                                          \
    }                                                                                          \
    static void spawn_all_##bytes(void *world, uint64_t *entities, size_t count, bool whole) { \
        for (size_t i = 0; i < count; i++) {                                                   \
            entities[i] = whole ? qn_spawn(world, QN(Position, position_of(i)),                \
                                           QN(Blob##bytes, blob##bytes##_of(i)))               \
                                : qn_spawn(world, QN(Position, position_of(i)));               \
        }                                                                                      \
    }                                                                                          \
    static void add_all_##bytes(void *world, const uint64_t *entities, size_t count) {         \
        for (size_t i = 0; i < count; i++) {                                                   \
            qn_set(world, entities[i], Blob##bytes, blob##bytes##_of(i));                      \
        }                                                                                      \
    }                                                                                          \
    static void remove_all_##bytes(void *world, const uint64_t *entities, size_t count) {      \
        for (size_t i = 0; i < count; i++) {                                                   \
            qn_remove(world, entities[i], Blob##bytes);                                        \
        }                                                                                      \
    }                                                                                          \
    static uint64_t get_all_##bytes(void *world, const uint64_t *entities, size_t count) {     \
        uint64_t sum = 0;                                                                      \
        for (size_t i = 0; i < count; i++) {                                                   \
            sum += first_word(qn_get(world, entities[i], Blob##bytes));                        \
        }                                                                                      \
        return sum;                                                                            \
    }                                                                                          \
    static const sized_loops loops_##bytes = {create_##bytes,    destroy,                      \
                                              spawn_all_##bytes, despawn_all,                  \
                                              add_all_##bytes,   remove_all_##bytes,           \
                                              get_all_##bytes,   NULL};

EACH_SIZE(DEFINE_LOOPS)
EACH_SIZE(DEFINE_SIZED_CASES)

const bench_case quoin_sized_cases[] = {EACH_SIZE(SIZED_CASES){0}};
