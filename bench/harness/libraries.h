// The libraries under measurement, and their cases.
#ifndef BENCH_LIBRARIES_H
#define BENCH_LIBRARIES_H

#include "sample.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum bench_library {
    LIBRARY_QUOIN,
    LIBRARY_PLAIN,
    LIBRARY_ENTT,
    LIBRARY_FLECS,
    LIBRARY_COUNT,
} bench_library;

// Each adapter's lists of cases, one a topic, and then null.
extern const bench_case *const quoin_topics[];
extern const bench_case *const plain_topics[];
extern const bench_case *const entt_topics[];
extern const bench_case *const flecs_topics[];

const char *library_name(bench_library library);

// How many entities its default handles can number.
double library_capacity(bench_library library);

// The library's forms of a workload by number. Null past the last, and for a peer that is missing.
const bench_case *find_case(bench_library library, const char *workload, size_t form);

// The case as the command line names it: "entt", or "entt:try_get".
typedef struct case_label {
    char text[64];
} case_label;
case_label label_case(bench_library library, const bench_case *way);

#ifdef __cplusplus
}
#endif

#endif
