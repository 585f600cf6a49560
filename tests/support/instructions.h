// A cost that no other load on the machine can change.
#ifndef QUOIN_TESTS_INSTRUCTIONS_H
#define QUOIN_TESTS_INSTRUCTIONS_H

#include <stdbool.h>

// Steps a child process through `work`, which must return true, and counts the instructions. Skips
// the test where a process cannot trace its child, and under ThreadSanitizer and in the stress
// build, whose own work varies.
long count_instructions(bool (*work)(void *context), void *context);

#endif
