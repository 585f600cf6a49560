#include "report.h"

#include <math.h>
#include <stdio.h>

static const char *const unit_names[] = {
    [UNIT_NS] = "ns",
    [UNIT_MS] = "ms",
    [UNIT_BYTES] = "bytes",
    [UNIT_RATIO] = "ratio",
};

void print_table_heading(void) {
    printf("%-21s %-5s", "workload", "unit");
    for (bench_library library = 0; library < LIBRARY_COUNT; library++) {
        printf(" %9s", library_name(library));
    }
    printf(" %9s  target\n", "ratio");
}

static void print_cell(double value) {
    if (isnan(value)) {
        printf(" %9s", "-");
    } else {
        int decimals = (value < 100) + (value < 10);
        printf(" %9.*f", decimals, value);
    }
}

static void print_reference(const bench_workload *workload) {
    static const char *const names[] = {
        [VERSUS_PLAIN] = "plain",
        [VERSUS_ENTT] = "entt",
        [VERSUS_FLECS] = "flecs",
        [VERSUS_BEST] = "best",
    };
    if (workload->versus == VERSUS_BUDGET) {
        printf("of %g", workload->budget);
    } else if (workload->versus == VERSUS_PLAIN_BASELINE) {
        printf("plain's %s", workload->baseline);
    } else {
        fputs(workload->versus == VERSUS_BASELINE ? workload->baseline : names[workload->versus],
              stdout);
    }
}

void print_table_row(const bench_workload *workload, const bench_result *result) {
    printf("%-21s %-5s", workload->name, unit_names[workload->unit]);
    for (bench_library library = 0; library < LIBRARY_COUNT; library++) {
        print_cell(result->medians[library]);
    }
    print_cell(result->ratio);
    printf("  %.2f ", workload->target);
    print_reference(workload);
    puts(result->ratio > workload->target ? ", missed" : "");
}

static void print_member(const char *name, double value) {
    if (isfinite(value)) {
        printf(",\"%s\":%.6g", name, value);
    } else {
        printf(",\"%s\":null", name);
    }
}

void print_json_row(const bench_workload *workload, const bench_result *result) {
    printf("{\"workload\":\"%s\",\"unit\":\"%s\"", workload->name, unit_names[workload->unit]);
    for (bench_library library = 0; library < LIBRARY_COUNT; library++) {
        print_member(library_name(library), result->medians[library]);
    }
    print_member("ratio", result->ratio);
    print_member("target", workload->target);
    puts("}");
}
