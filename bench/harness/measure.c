#include "measure.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_SERIES = 16,
};

// The samples of one case.
typedef struct bench_series {
    const bench_workload *workload;
    bench_library library;
    case_label label;
    double values[MAX_SAMPLES];
    double median;
} bench_series;

typedef struct bench_lineup {
    bench_series series[MAX_SERIES];
    size_t count;
} bench_lineup;

static void enter(bench_lineup *lineup, bench_library library, const bench_workload *workload) {
    const bench_case *way;
    for (size_t form = 0; (way = find_case(library, workload->name, form)) != NULL; form++) {
        if (lineup->count == MAX_SERIES) {
            die("%s has more than %d cases", workload->name, MAX_SERIES);
        }
        lineup->series[lineup->count++] = (bench_series){
            .workload = workload,
            .library = library,
            .label = label_case(library, way),
        };
    }
}

// A baseline does the same work as its workload, unless that says otherwise, so one checksum holds
// for the whole lineup.
static void take_samples(bench_lineup *lineup, bench_method method) {
    const bench_workload *lead = lineup->count > 0 ? lineup->series[0].workload : NULL;
    uint64_t expected = 0;
    for (size_t round = 0; round < method.samples; round++) {
        for (size_t turn = 0; turn < lineup->count; turn++) {
            // Each round starts one further on, so that no library always runs first.
            bench_series *series = &lineup->series[(round + turn) % lineup->count];
            bench_reading reading =
                spawn_sample(series->label.text, series->workload, method.variation);
            if (round == 0 && turn == 0) {
                expected = reading.checksum;
            }
            if (reading.checksum != expected && (series->workload == lead || !lead->other_work)) {
                die("checksums differ: %s %s gives %016" PRIx64 ", but %s %s gave %016" PRIx64,
                    series->label.text, series->workload->name, reading.checksum,
                    lineup->series[0].label.text, lineup->series[0].workload->name, expected);
            }
            series->values[round] = reading.value;
        }
    }
}

static int compare_values(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static void summarise(bench_series *series, bench_method method) {
    double *values = series->values;
    size_t count = method.samples;
    qsort(values, count, sizeof *values, compare_values);
    series->median = (values[(count - 1) / 2] + values[count / 2]) / 2;
    if (method.verbose) {
        fprintf(stderr, "  %s %s: %.4g (%.4g to %.4g)\n", series->label.text,
                series->workload->name, series->median, values[0], values[count - 1]);
    }
}

static double best_median(const bench_lineup *lineup, bench_library library,
                          const bench_workload *workload) {
    double best = NAN;
    for (size_t i = 0; i < lineup->count; i++) {
        const bench_series *series = &lineup->series[i];
        if (series->library == library && series->workload == workload) {
            best = fmin(best, series->median);
        }
    }
    return best;
}

static double reference_of(const bench_workload *workload, const double *medians, double baseline) {
    switch (workload->versus) {
    case VERSUS_PLAIN:
        return medians[LIBRARY_PLAIN];
    case VERSUS_ENTT:
        return medians[LIBRARY_ENTT];
    case VERSUS_FLECS:
        return medians[LIBRARY_FLECS];
    case VERSUS_BEST:
        return fmin(medians[LIBRARY_ENTT], medians[LIBRARY_FLECS]);
    case VERSUS_BASELINE:
    case VERSUS_PLAIN_BASELINE:
        return baseline;
    case VERSUS_BUDGET:
        return workload->budget;
    case VERSUS_NOTHING:
        break;
    }
    return NAN;
}

bench_result measure(const bench_workload *workload, bench_method method) {
    const bench_workload *baseline = workload->baseline ? find_workload(workload->baseline) : NULL;
    bench_library base = workload->versus == VERSUS_PLAIN_BASELINE ? LIBRARY_PLAIN : LIBRARY_QUOIN;
    bench_lineup lineup = {0};
    for (bench_library library = 0; library < LIBRARY_COUNT; library++) {
        if ((double)workload->size.count * method.variation.scale > library_capacity(library)) {
            continue;
        }
        enter(&lineup, library, workload);
        if (baseline != NULL && find_case(library, workload->name, 0) != NULL) {
            enter(&lineup, library == LIBRARY_QUOIN ? base : library, baseline);
        }
    }
    take_samples(&lineup, method);
    for (size_t i = 0; i < lineup.count; i++) {
        summarise(&lineup.series[i], method);
    }

    bench_result result;
    for (bench_library library = 0; library < LIBRARY_COUNT; library++) {
        result.medians[library] = best_median(&lineup, library, workload);
    }
    double own_baseline = best_median(&lineup, base, baseline);
    result.ratio =
        result.medians[LIBRARY_QUOIN] / reference_of(workload, result.medians, own_baseline);
    if (workload->unit == UNIT_RATIO) {
        for (bench_library library = 0; library < LIBRARY_COUNT; library++) {
            result.medians[library] /= best_median(&lineup, library, baseline);
        }
    }
    return result;
}
