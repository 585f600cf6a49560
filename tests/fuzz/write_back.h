// Editing the world that a text loads as, and writing that back into the text.
#ifndef QUOIN_TESTS_FUZZ_WRITE_BACK_H
#define QUOIN_TESTS_FUZZ_WRITE_BACK_H

#include "fuzz.h"

// The edits follow from the text's hash.
void fuzz_write_back(qn_bytes text);

#endif
