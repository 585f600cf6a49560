// Means by group, as a loop written for the purpose has them: it knows that the teams are numbered
// from zero and how many there are, and it does not compensate for rounding.
#include "../harness/census.h"
#include "adapter.h"

static uint64_t take_integer_means(const Team *teams, const Health *health, size_t count) {
    int64_t sums[TEAMS] = {0};
    int64_t counts[TEAMS] = {0};
    for (size_t i = 0; i < count; i++) {
        sums[teams[i].id] += health[i].value;
        counts[teams[i].id]++;
    }
    uint64_t checksum = 0;
    for (int team = 0; team < TEAMS; team++) {
        checksum += hash_mean(team, (double)sums[team] / (double)counts[team]);
    }
    return checksum;
}

static uint64_t take_real_means(const Team *teams, const Mass *mass, size_t count) {
    double sums[TEAMS] = {0};
    int64_t counts[TEAMS] = {0};
    for (size_t i = 0; i < count; i++) {
        sums[teams[i].id] += (double)mass[i].kg;
        counts[teams[i].id]++;
    }
    uint64_t checksum = 0;
    for (int team = 0; team < TEAMS; team++) {
        checksum += hash_mean(team, sums[team] / (double)counts[team]);
    }
    return checksum;
}

static void time_means(bench_sample *sample, bool of_reals) {
    const bench_size size = sample->size;
    Team *teams = allocate(size.count, sizeof *teams);
    Health *health = allocate(size.count, sizeof *health);
    Mass *mass = allocate(size.count, sizeof *mass);
    for (size_t i = 0; i < size.count; i++) {
        teams[i] = team_of(i);
        health[i] = random_health_of(i);
        mass[i] = mass_of(i);
    }
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            sample->checksum += of_reals ? take_real_means(teams, mass, size.count)
                                         : take_integer_means(teams, health, size.count);
            barrier();
        }
        sample_stop(sample, size.passes * size.count);
    }
    free(teams);
    free(health);
    free(mass);
}

static void summary(bench_sample *sample) {
    time_means(sample, false);
}

static void summary_real(bench_sample *sample) {
    time_means(sample, true);
}

const bench_case plain_summary_cases[] = {
    {"summary", summary, NULL},
    {"summary_real", summary_real, NULL},
    {0},
};
