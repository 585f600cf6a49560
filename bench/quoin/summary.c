// Means by group.
#include "../harness/census.h"
#include "adapter.h"

QN_REFLECT(Team, (int32_t, id));
QN_REFLECT(Mass, (float, kg));

static void time_means(bench_sample *sample, const char *measure) {
    const bench_size size = sample->size;
    qn_world *world = make_world(1);
    QN_REGISTER(world, Team, Health, Mass);
    for (size_t i = 0; i < size.count; i++) {
        qn_spawn(world, QN(Team, team_of(i)), QN(Health, random_health_of(i)),
                 QN(Mass, mass_of(i)));
    }
    qn_summary *means = qn_summary_create(make_query(world, "Team Health Mass"),
                                          &(qn_summary_desc){.text = measure, .by = "Team.id"});
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            size_t rows = 0;
            qn_summary_run(means, &rows);
            for (size_t row = 0; row < rows; row++) {
                sample->checksum += hash_mean(qn_summary_get(means, row, 0).as.integer,
                                              qn_summary_get(means, row, 1).as.real);
            }
        }
        sample_stop(sample, size.passes * size.count);
    }
    qn_world_destroy(world);
}

static void summary(bench_sample *sample) {
    time_means(sample, "mean(Health.value)");
}

static void summary_real(bench_sample *sample) {
    time_means(sample, "mean(Mass.kg)");
}

const bench_case quoin_summary_cases[] = {
    {"summary", summary, NULL},
    {"summary_real", summary_real, NULL},
    {0},
};
