// Each target feeds any bytes to one parser, and fails the test if a rule is then broken.
// docs/internals/testing.md lists the rules.
#ifndef QUOIN_TESTS_FUZZ_H
#define QUOIN_TESTS_FUZZ_H

#include "support/fixture.h"

#include <quoin/encode.h>

// Each returns whether the input was accepted, or for a series, any of it.
typedef bool fuzz_target(qn_bytes input);
fuzz_target fuzz_query, fuzz_update, fuzz_summary, fuzz_scene, fuzz_gltf, fuzz_diff, fuzz_snapshot,
    fuzz_client, fuzz_server, fuzz_inspector, fuzz_schedule, fuzz_token, fuzz_listener;

// The calls under test stand between these two. There the world's memory is capped, so that a huge
// input fails quickly, and an allocation fails if the plan says so. The second checks that a
// failure was reported in good form, and claims it. It returns `accepted`.
void fuzz_begin(fixture *test);
bool fuzz_end(fixture *test, bool accepted);

typedef struct fuzz_plan {
    size_t fail_at; // counts the allocations of all calls under test from one; zero: none fails
    failure_mode mode;
    size_t allocations;
} fuzz_plan;
extern fuzz_plan fuzz_failure;

// Takes bytes off the front, into a block of just their size that the caller frees.
qn_bytes fuzz_take(qn_bytes *input, size_t length);

// The same up to a form feed, which parts the texts of one input; then with a zero byte added.
qn_bytes fuzz_take_part(qn_bytes *input);
char *fuzz_take_text(qn_bytes *input);

// Zero once the input is used up.
uint8_t fuzz_take_byte(qn_bytes *input);

// Checks the message, and counts it in the size_t at `context` unless that is null.
void fuzz_note_warning(const char *message, void *context);

// A world that took an input must keep every rule: its snapshot loads as the same state, and it can
// be cleared. It is left empty.
void fuzz_check_sound(fixture *test);

#endif
