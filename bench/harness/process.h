// Taking one sample, in this process or in a fresh one.
#ifndef BENCH_PROCESS_H
#define BENCH_PROCESS_H

#include "libraries.h"
#include "workloads.h"

typedef struct bench_reading {
    double value;
    uint64_t checksum;
} bench_reading;

typedef struct bench_variation {
    double scale; // of the number of entities
    size_t bystanders;
    bool once; // one repeat of few passes, which is enough for counting instructions
} bench_variation;

// Takes the sample here, and prints it.
void print_sample(const char *label, const bench_workload *workload, bench_variation variation);

// Starts this program anew to do so, and reads what it prints. Exits if it fails.
bench_reading spawn_sample(const char *label, const bench_workload *workload,
                           bench_variation variation);

#endif
