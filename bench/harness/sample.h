// One measurement of one workload in one library: all that an adapter sees of the harness.
//
//     while (sample_repeat(sample)) {
//         sample_start(sample);
//         ...
//         sample_stop(sample, operations);
//     }
//     sample->checksum += ...;
#ifndef BENCH_SAMPLE_H
#define BENCH_SAMPLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#include <atomic>
#define BENCH_NORETURN [[noreturn]]
using std::atomic_signal_fence;
using std::memory_order_seq_cst;
extern "C" {
#else
#include <stdatomic.h>
#define BENCH_NORETURN _Noreturn
#endif

// How much work to do. It is the same for every library, or the checksums would differ.
typedef struct bench_size {
    size_t count;   // entities, or systems
    size_t batch;   // how many of them a pass touches, where that is not all
    size_t kinds;   // of entities, each with its own set of tags
    size_t passes;  // over the data, within a repeat
    size_t repeats; // the quickest one counts
    uint32_t threads;
} bench_size;

typedef struct bench_sample {
    bench_size size;
    uint64_t checksum; // of what the work left behind or saw
    double value;      // nanoseconds an operation, or whatever the case stores here itself

    size_t repeats_begun;
    uint64_t started;
    uint64_t elapsed; // in this repeat
    size_t operations;
    size_t total_operations;
} bench_sample;

// One library's way to do a workload. Where it has several, each names its `form`, all are
// sampled, and the quickest counts. A list of cases ends with a null `workload`.
typedef struct bench_case {
    const char *workload;
    void (*run)(bench_sample *sample);
    const char *form;
} bench_case;

// How many components every world registers before its own, and never uses.
extern size_t bystanders;

// Closes the last repeat, and says whether another is due.
bool sample_repeat(bench_sample *sample);

// Bracket the timed work. Several brackets within one repeat add up.
void sample_start(bench_sample *sample);
void sample_stop(bench_sample *sample, size_t operations);

// For the cost of the slowest operation: call the first before all and the second after each, in
// place of the two above.
void sample_start_laps(bench_sample *sample);
void sample_lap(bench_sample *sample);

// Keeps the compiler from merging passes, or from hoisting a read out of its loop.
static inline void barrier(void) {
    atomic_signal_fence(memory_order_seq_cst);
}

// Prints the message and exits with a failure.
BENCH_NORETURN void die(const char *format, ...);

// Zeroed memory, for free(). Never null.
void *allocate(size_t count, size_t size);

// Makes malloc keep what is freed, so that a second repeat finds its pages faulted in.
void keep_heap_warm(void);

// The process's private memory in RAM, once malloc has given back what it can.
double resident_bytes(void);

// The most memory that the process has had in RAM.
double peak_bytes(void);

// What malloc has handed out and not got back.
double allocated_bytes(void);

#ifdef __cplusplus
}
#endif

#endif
