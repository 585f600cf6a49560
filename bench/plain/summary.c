// Means by group, as a loop written for the purpose has them: it knows that the teams are numbered
// from zero and how many there are, and it does not compensate for rounding.
#include "../harness/census.h"
#include "adapter.h"

enum {
    MOST_LANES = 4
};

// A count has the type of its sum, so that one vector addition serves both.
typedef struct team_totals {
    struct {
        int64_t count;
        int64_t sum;
    } health[TEAMS];
    struct {
        double count;
        double sum;
    } mass[TEAMS];
} team_totals;

typedef struct census {
    Team *teams;
    Health *health;
    Mass *mass;
    size_t count;
} census;

// It reads all the rows before it writes, as the compiler cannot know that it may.
static inline void add_rows(team_totals *totals, census rows, size_t first, size_t lanes,
                            bool of_reals) {
    Team teams[MOST_LANES];
    Health health[MOST_LANES];
    Mass mass[MOST_LANES];
    for (size_t lane = 0; lane < lanes; lane++) {
        teams[lane] = rows.teams[first + lane];
        health[lane] = rows.health[first + lane];
        mass[lane] = rows.mass[first + lane];
    }
    for (size_t lane = 0; lane < lanes; lane++) {
        const int32_t team = teams[lane].id;
        if (of_reals) {
            totals[lane].mass[team].count += 1;
            totals[lane].mass[team].sum += (double)mass[lane].kg;
        } else {
            totals[lane].health[team].count += 1;
            totals[lane].health[team].sum += health[lane].value;
        }
    }
}

// With several lanes, rows that follow each other never wait for the same total.
static inline uint64_t take_means(census rows, size_t lanes, bool of_reals) {
    team_totals totals[MOST_LANES] = {0};
    size_t row = 0;
    for (; row + lanes <= rows.count; row += lanes) {
        add_rows(totals, rows, row, lanes, of_reals);
    }
    for (; row < rows.count; row++) {
        add_rows(totals, rows, row, 1, of_reals);
    }
    uint64_t checksum = 0;
    for (int team = 0; team < TEAMS; team++) {
        double sum = 0;
        double count = 0;
        for (size_t lane = 0; lane < lanes; lane++) {
            sum += totals[lane].mass[team].sum + (double)totals[lane].health[team].sum;
            count += totals[lane].mass[team].count + (double)totals[lane].health[team].count;
        }
        checksum += hash_mean(team, sum / count);
    }
    return checksum;
}

static void time_means(bench_sample *sample, uint64_t (*take)(census rows)) {
    const bench_size size = sample->size;
    const census rows = {allocate(size.count, sizeof(Team)), allocate(size.count, sizeof(Health)),
                         allocate(size.count, sizeof(Mass)), size.count};
    for (size_t i = 0; i < size.count; i++) {
        rows.teams[i] = team_of(i);
        rows.health[i] = random_health_of(i);
        rows.mass[i] = mass_of(i);
    }
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            sample->checksum += take(rows);
            barrier();
        }
        sample_stop(sample, size.passes * size.count);
    }
    free(rows.teams);
    free(rows.health);
    free(rows.mass);
}

// Each form has its own copy of the loop, with its choices as constants.
#define DEFINE_FORM(name, lanes, of_reals)        \
    static uint64_t take_##name(census rows) {    \
        return take_means(rows, lanes, of_reals); \
    }                                             \
    static void name(bench_sample *sample) {      \
        time_means(sample, take_##name);          \
    }

DEFINE_FORM(integers, 1, false)
DEFINE_FORM(integers_in_lanes, MOST_LANES, false)
DEFINE_FORM(reals, 1, true)
DEFINE_FORM(reals_in_lanes, MOST_LANES, true)

const bench_case plain_summary_cases[] = {
    {"summary", integers, "simple"},
    {"summary", integers_in_lanes, "lanes"},
    {"summary_real", reals, "simple"},
    {"summary_real", reals_in_lanes, "lanes"},
    {0},
};
