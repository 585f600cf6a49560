// Loading a scene from YAML.
#include "adapter.h"

#include "../harness/scene_text.h"

#include <quoin/scene.h>

static uint64_t sum_nodes(qn_world *world) {
    uint64_t sum = 0;
    qn_query *query = make_query(world, "Name Position Velocity");
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        const qn_name *name = qn_read(&it, Name);
        const Position *position = qn_read(&it, Position);
        const Velocity *velocity = qn_read(&it, Velocity);
        for (size_t i = 0; i < it.count; i++) {
            sum += scene_node_checksum(name[i].value, &position[i], &velocity[i]);
        }
    }
    return sum;
}

static void scene_load(bench_sample *sample) {
    char *text = make_scene_yaml(sample->size.count);
    size_t length = strlen(text);
    while (sample_repeat(sample)) {
        qn_world *world = make_world(1);
        sample_start(sample);
        qn_scene_load(world, &(qn_scene_desc){.text = text, .length = length}, NULL);
        sample_stop(sample, 1);
        sample->checksum += sum_nodes(world);
        qn_world_destroy(world);
    }
    free(text);
}

const bench_case quoin_scene_cases[] = {
    {"scene_load", scene_load, NULL},
    {0},
};
