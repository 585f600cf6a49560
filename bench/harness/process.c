#include "process.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// A library's bare name stands for its first form.
static const bench_case *find_labelled_case(const char *label, const char *workload) {
    for (bench_library library = 0; library < LIBRARY_COUNT; library++) {
        const bench_case *way;
        for (size_t form = 0; (way = find_case(library, workload, form)) != NULL; form++) {
            if (strcmp(label, library_name(library)) == 0 ||
                strcmp(label, label_case(library, way).text) == 0) {
                return way;
            }
        }
    }
    return NULL;
}

void print_sample(const char *label, const bench_workload *workload, bench_variation variation) {
    const bench_case *way = find_labelled_case(label, workload->name);
    if (way == NULL) {
        die("this build has no '%s' for %s; see --list", label, workload->name);
    }
    // A warm heap keeps every array that a table has outgrown, which would count towards the peak.
    if (workload->unit != UNIT_BYTES && !workload->cold && !variation.once) {
        keep_heap_warm();
    }
    bench_sample sample = {.size = workload->size};
    sample.size.count = (size_t)ceil((double)sample.size.count * variation.scale);
    sample.size.batch = (size_t)ceil((double)sample.size.batch * variation.scale);
    bystanders = workload->bystanders + variation.bystanders;
    if (variation.once) {
        sample.size.repeats = 1;
        sample.size.passes = sample.size.passes < 4 ? sample.size.passes : 4;
    }
    double before = peak_bytes();
    way->run(&sample);

    double value = workload->unit == UNIT_MS ? sample.value / 1e6 : sample.value;
    printf("value=%.9g checksum=%016" PRIx64 " peak=%.0f operations=%zu\n", value, sample.checksum,
           peak_bytes() - before, sample.total_operations);
}

static pid_t start_child(int output, const char *label, const char *workload,
                         bench_variation variation) {
    char scale[32];
    char registered[24];
    snprintf(scale, sizeof scale, "%.17g", variation.scale);
    snprintf(registered, sizeof registered, "%zu", variation.bystanders);
    pid_t child = fork();
    if (child == 0) {
        dup2(output, STDOUT_FILENO);
        execl("/proc/self/exe", "quoin-bench", "--scale", scale, "--registered", registered,
              "--one", label, workload, (char *)NULL);
        perror("quoin-bench: cannot run itself");
        _exit(EXIT_FAILURE);
    }
    if (child < 0) {
        die("cannot start a process: %s", strerror(errno));
    }
    return child;
}

static bool read_reading(int input, bench_reading *reading) {
    FILE *file = fdopen(input, "r");
    if (file == NULL) {
        return false;
    }
    bool found = false;
    char line[256];
    while (fgets(line, sizeof line, file) != NULL) {
        const char *value = strstr(line, "value=");
        const char *checksum = strstr(line, "checksum=");
        if (value != NULL && checksum != NULL) {
            reading->value = strtod(value + strlen("value="), NULL);
            reading->checksum = strtoull(checksum + strlen("checksum="), NULL, 16);
            found = true;
        } else {
            fputs(line, stderr); // a peer's own log
        }
    }
    fclose(file);
    return found;
}

bench_reading spawn_sample(const char *label, const bench_workload *workload,
                           bench_variation variation) {
    int ends[2];
    if (pipe(ends) != 0) {
        die("cannot make a pipe: %s", strerror(errno));
    }
    pid_t child = start_child(ends[1], label, workload->name, variation);
    close(ends[1]);

    bench_reading reading = {0};
    bool found = read_reading(ends[0], &reading);
    int status = 0;
    if (waitpid(child, &status, 0) != child || status != 0 || !found) {
        die("the sample '--one %s %s' failed: %s", label, workload->name,
            WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "see above");
    }
    return reading;
}
