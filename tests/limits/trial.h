// The rows of docs/reference/limits.md. Each is tried at its limit and one past it, with a cap on
// the worlds' memory and on the processor's time.
#ifndef QUOIN_TESTS_TRIAL_H
#define QUOIN_TESTS_TRIAL_H

#include "support/fixture.h"

#define MIB ((size_t)1 << 20)

typedef struct limit {
    const char *what; // the first cell of its row
    size_t most;      // the second
    // Makes and uses something of the given size, and returns whether that worked. `test` points
    // at two open fixtures.
    bool (*attempt)(fixture *test, size_t size);
    const char *says; // part of the refusal
    size_t mebibytes; // for each world; above 256, the trial runs only with QUOIN_LARGE set
    size_t margin;    // how far below the limit to stay, if it counts bytes that frame the rest
} limit;

// Runs each as a cmocka test, all in a folder of their own.
int trials_run(const limit *limits, size_t count);

// A text that grows. It lasts until the next begins.
void text_begin(const char *part);
void text_add(const char *format, ...) QN_PRINTF(1, 2);
const char *text_repeat(const char *part, size_t times);
const char *text_end(void);

// Registers T<number>, with one array of so many bytes, or as a tag.
qn_component register_bytes(qn_world *world, size_t number, size_t bytes);

// Each registers a type and gives it to a new entity: this one, "Deep" or "Broad".
bool spawn_one(qn_world *world, const qn_type *type);
bool spawn_deep(fixture *test, size_t size);
bool spawn_broad(fixture *test, size_t size);

// A type that the core accepts must pass through every module.
#define DEPTH_LIMIT(attempt) \
    { "Types within types", QN_MAX_TYPE_DEPTH, attempt, "at most 32 deep", 4, 0 }
#define BREADTH_LIMIT(attempt)                                                                \
    {                                                                                         \
        "Fields and enumerators in a type, nested ones included", QN_MAX_TYPE_PARTS, attempt, \
            "at most 16384 fields", 64, 0                                                     \
    }

QN_COMPONENT(Note, (qn_string, text), (int64_t, number), (bool, flags, QN_LIST));

#endif
