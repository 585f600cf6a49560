// libFuzzer's way into the target that FUZZ_TARGET names.
#define _POSIX_C_SOURCE 200809L

#include "fuzz/fuzz.h"

#include <stdlib.h>

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature
int LLVMFuzzerInitialize(int *count, char ***arguments) {
    (void)count;
    (void)arguments;
    // Outside a test, cmocka would otherwise exit without its message.
    return setenv("CMOCKA_TEST_ABORT", "1", 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FUZZ_TARGET((qn_bytes){data, size});
    return 0;
}
