// Measuring one workload in every library.
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "process.h"

enum {
    MAX_SAMPLES = 99,
};

typedef struct bench_method {
    size_t samples;
    bench_variation variation;
    bool verbose; // print each form's spread to standard error
} bench_method;

// NaN stands for a figure that is missing.
typedef struct bench_result {
    double medians[LIBRARY_COUNT];
    double ratio;
} bench_result;

// Exits if a sample fails, or if two checksums differ.
bench_result measure(const bench_workload *workload, bench_method method);

#endif
