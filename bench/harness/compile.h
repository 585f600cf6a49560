// Timing the compiler on one library's form of the program in bench/compile.
#ifndef BENCH_COMPILE_H
#define BENCH_COMPILE_H

#include "sample.h"

#ifdef __cplusplus
extern "C" {
#endif

// `includes` are folders, parted by bars, and `archive` is null for a library that is all headers.
// The checksum is what the program prints.
void time_compiling(bench_sample *sample, const char *source, const char *includes,
                    const char *archive);

#ifdef __cplusplus
}
#endif

#endif
