// What is measured, and what Quoin should reach.
//
// To add a workload, give it a row in workloads.c and a case in each library that can do it.
#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include "sample.h"

typedef enum bench_unit {
    UNIT_NS,
    UNIT_MS,
    UNIT_BYTES,
    UNIT_RATIO, // each library's time over its own for the baseline
} bench_unit;

// What Quoin's figure is divided by.
typedef enum bench_reference {
    VERSUS_NOTHING, // it serves only as a baseline, and has no row of its own
    VERSUS_PLAIN,
    VERSUS_ENTT,
    VERSUS_FLECS,
    VERSUS_BEST,           // the better of EnTT and flecs
    VERSUS_BASELINE,       // Quoin's figure for another workload, sampled in turn with this one
    VERSUS_PLAIN_BASELINE, // the same, but plain's figure
    VERSUS_BUDGET,
} bench_reference;

typedef struct bench_workload {
    const char *name;
    bench_size size;
    double target; // the highest ratio that passes
    bench_reference versus;
    bench_unit unit;
    const char *baseline;
    bool other_work; // the baseline leaves another checksum
    double budget;
    size_t bystanders; // components that its worlds register and never use
    bool cold;         // malloc is left as a game has it, and pages are not faulted in
} bench_workload;

// Ends with a null name.
extern const bench_workload workloads[];

// Exits if there is none of that name.
const bench_workload *find_workload(const char *name);

#endif
