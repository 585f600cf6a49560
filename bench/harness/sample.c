#include "sample.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

// With --collect-atstart=no, callgrind then counts the timed work alone. With
// --instr-atstart=no, it also hurries through what comes before.
#if __has_include(<valgrind/callgrind.h>)
#include <valgrind/callgrind.h>
#else
#define CALLGRIND_START_INSTRUMENTATION
#define CALLGRIND_TOGGLE_COLLECT
#endif

size_t bystanders;

static uint64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

bool sample_repeat(bench_sample *sample) {
    if (sample->repeats_begun > 0) {
        if (sample->operations == 0) {
            die("a repeat timed no operation");
        }
        double value = (double)sample->elapsed / (double)sample->operations;
        if (sample->repeats_begun == 1 || value < sample->value) {
            sample->value = value;
        }
    }
    sample->elapsed = 0;
    sample->operations = 0;
    return sample->repeats_begun++ < sample->size.repeats;
}

void sample_start(bench_sample *sample) {
    CALLGRIND_START_INSTRUMENTATION;
    sample->started = nanoseconds();
    CALLGRIND_TOGGLE_COLLECT;
}

void sample_stop(bench_sample *sample, size_t operations) {
    CALLGRIND_TOGGLE_COLLECT;
    sample->elapsed += nanoseconds() - sample->started;
    sample->operations += operations;
    sample->total_operations += operations;
}

void sample_start_laps(bench_sample *sample) {
    sample->operations = 1;
    sample->started = nanoseconds();
}

void sample_lap(bench_sample *sample) {
    uint64_t now = nanoseconds();
    uint64_t lap = now - sample->started;
    sample->elapsed = lap > sample->elapsed ? lap : sample->elapsed;
    sample->started = now;
}

void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("quoin-bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t size) {
    void *block = calloc(count, size);
    if (block == NULL) {
        die("out of memory");
    }
    return block;
}

void keep_heap_warm(void) {
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
}

double resident_bytes(void) {
    malloc_trim(0);
    char line[256];
    FILE *file = fopen("/proc/self/statm", "r");
    if (file == NULL || fgets(line, sizeof line, file) == NULL) {
        die("cannot read /proc/self/statm");
    }
    fclose(file);

    char *next = line;
    (void)strtod(next, &next); // the address space's size
    double resident = strtod(next, &next);
    double shared = strtod(next, &next);
    return (resident - shared) * (double)sysconf(_SC_PAGESIZE);
}

double peak_bytes(void) {
    struct rusage usage;
    if (getrusage(RUSAGE_SELF, &usage) != 0) {
        die("cannot read the process's use of memory");
    }
    return (double)usage.ru_maxrss * 1024;
}

double allocated_bytes(void) {
    struct mallinfo2 info = mallinfo2();
    return (double)(info.uordblks + info.hblkhd);
}
