// A cost that no other load on the machine can change.
#ifndef QUOIN_TESTS_INSTRUCTIONS_H
#define QUOIN_TESTS_INSTRUCTIONS_H

#include <stdbool.h>

// Skips the test where a process cannot trace its child, and under the sanitizers and in the
// stress build, whose own work varies. Call it before allocating anything.
void need_instruction_counts(void);

// Steps a child process through `work`, which must return true, and counts the instructions.
long count_instructions(bool (*work)(void *context), void *context);

#endif
