// Loading and reloading a scene, and spawning and reloading a prefab.
#include "adapter.h"

#include "../harness/scene_text.h"

#include <quoin/prefab.h>
#include <quoin/write_back.h>

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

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

// The edit is of the last node's last field, and the reload takes it back.
static void scene_reload(bench_sample *sample) {
    char *text = make_scene_yaml(sample->size.count);
    char *digit = strrchr(text, '.') - 1;
    while (sample_repeat(sample)) {
        qn_world *world = make_world(1);
        qn_scene scene;
        *digit ^= 1;
        qn_scene_load(world, &(qn_scene_desc){.text = text}, &scene);
        *digit ^= 1;
        sample_start(sample);
        qn_scene_reload(world, scene, &(qn_scene_desc){.text = text});
        sample_stop(sample, 1);
        sample->checksum += sum_nodes(world);
        qn_world_destroy(world);
    }
    free(text);
}

typedef struct file_path {
    char text[PATH_MAX];
} file_path;

// The top file is that of node 0.
static file_path path_of(const char *folder, size_t node) {
    file_path path;
    if (snprintf(path.text, sizeof path.text, "%s/n%zu.yaml", folder, node) >= PATH_MAX) {
        die("the path of %s is too long", folder);
    }
    return path;
}

static void put_file(const char *folder, size_t node, const char *text) {
    const file_path path = path_of(folder, node);
    FILE *file = fopen(path.text, "wb");
    if (file == NULL || fputs(text, file) < 0 || fclose(file) != 0) {
        die("cannot write %s", path.text);
    }
}

static void put_scene_files(const char *folder, size_t count) {
    char *text = make_top_yaml(count);
    put_file(folder, 0, text);
    free(text);
    for (size_t mount = FIRST_MOUNT; mount < FIRST_MOUNT + MOUNT_COUNT; mount++) {
        text = make_nested_yaml(count, mount);
        put_file(folder, mount, text);
        free(text);
    }
}

static void remove_scene_files(const char *folder) {
    remove(path_of(folder, 0).text);
    for (size_t mount = FIRST_MOUNT; mount < FIRST_MOUNT + MOUNT_COUNT; mount++) {
        remove(path_of(folder, mount).text);
    }
    rmdir(folder);
}

// As scene_reload, in the first nested file. No other is larger.
static void scene_reload_nested(bench_sample *sample) {
    char folder[] = "/tmp/quoin-bench-XXXXXX";
    if (mkdtemp(folder) == NULL) {
        die("cannot make a folder in /tmp");
    }
    put_scene_files(folder, sample->size.count);
    char *text = make_nested_yaml(sample->size.count, FIRST_MOUNT);
    char *point = strrchr(text, '.');
    // A scene that is scaled down far has nothing in its nested files.
    char unused = 0;
    char *digit = point != NULL ? point - 1 : &unused;
    const file_path top = path_of(folder, 0);
    while (sample_repeat(sample)) {
        qn_world *world = make_world(1);
        qn_scene scene;
        *digit ^= 1;
        put_file(folder, FIRST_MOUNT, text);
        qn_scene_load(world, &(qn_scene_desc){.path = top.text}, &scene);
        *digit ^= 1;
        put_file(folder, FIRST_MOUNT, text);
        sample_start(sample);
        qn_scene_reload(world, scene, NULL);
        sample_stop(sample, 1);
        sample->checksum += sum_nodes(world);
        qn_world_destroy(world);
    }
    free(text);
    remove_scene_files(folder);
}

static qn_entity find_last_node(const qn_world *world, qn_scene scene, const char *text) {
    const char *start = strrchr(text, 'n');
    while (start[-1] != ' ' || start[1] < '0' || start[1] > '9') {
        start--;
    }
    char key[32];
    (void)snprintf(key, sizeof key, "%.*s", (int)strcspn(start, ":"), start);
    return qn_scene_find(world, scene, key);
}

// The file has the edit of scene_reload, and the world takes it back. The checksum is of a fresh
// load of what was saved.
static void write_back(bench_sample *sample) {
    char folder[] = "/tmp/quoin-bench-XXXXXX";
    if (mkdtemp(folder) == NULL) {
        die("cannot make a folder in /tmp");
    }
    const file_path path = path_of(folder, 0);
    char *text = make_scene_yaml(sample->size.count);
    char *digit = strrchr(text, '.') - 1;
    const float right = strtof(strrchr(text, ' '), NULL);
    *digit ^= 1;
    while (sample_repeat(sample)) {
        put_file(folder, 0, text);
        qn_world *world = make_world(1);
        qn_scene scene;
        qn_scene_load(world, &(qn_scene_desc){.path = path.text}, &scene);
        qn_get_mut(world, find_last_node(world, scene, text), Velocity)->z = right;
        sample_start(sample);
        qn_scene_write_back(world, scene, NULL);
        sample_stop(sample, 1);
        qn_world_destroy(world);

        world = make_world(1);
        qn_scene_load(world, &(qn_scene_desc){.path = path.text}, NULL);
        sample->checksum += sum_nodes(world);
        qn_world_destroy(world);
    }
    free(text);
    remove_scene_files(folder);
}

static void spawn_by_hand(qn_world *world, const qn_prefab *prefab) {
    (void)prefab;
    static const char *const names[] = {"n1", "n2", "n3", "n4"};
    qn_entity root =
        qn_spawn(world, QN(Name, {"n0"}), QN(Position, {1, 2, 3}), QN(Velocity, {4, 5, 6}));
    for (size_t i = 0; i < 4; i++) {
        qn_entity child =
            qn_spawn(world, QN(Name, {names[i]}), QN(Position, {1, 2, 3}), QN(Velocity, {4, 5, 6}));
        qn_link(world, child, ChildOf, root);
    }
}

static void spawn_prefab(qn_world *world, const qn_prefab *prefab) {
    qn_prefab_spawn(world, prefab);
}

// The two differ in one field of the root.
static const char *const prefab_texts[] = {
    "entities: {n0: {<<: &m {Position: [1, 2, 3], Velocity: [4, 5, 6]}, "
    "children: {n1: *m, n2: *m, n3: *m, n4: *m}}}",
    "entities: {n0: {<<: &m {Position: [1, 2, 3], Velocity: [4, 5, 6]}, Velocity: [4, 5, 7], "
    "children: {n1: *m, n2: *m, n3: *m, n4: *m}}}",
};

static void time_spawning(bench_sample *sample, void (*spawn)(qn_world *, const qn_prefab *),
                          bool live) {
    qn_world *world = make_world(1);
    qn_prefab *prefab =
        qn_prefab_load(world, &(qn_scene_desc){.text = prefab_texts[0], .live = live});
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t i = 0; i < sample->size.count; i++) {
            spawn(world, prefab);
        }
        sample_stop(sample, sample->size.count);
        sample->checksum += sum_nodes(world) + qn_world_get_stats(world).links;
        qn_world_clear(world);
    }
    qn_prefab_destroy(prefab);
    qn_world_destroy(world);
}

static void prefab(bench_sample *sample) {
    time_spawning(sample, spawn_prefab, false);
}

static void live_spawn(bench_sample *sample) {
    time_spawning(sample, spawn_prefab, true);
}

static void prefab_by_hand(bench_sample *sample) {
    time_spawning(sample, spawn_by_hand, false);
}

static void set_on_each(qn_world *world, const qn_entity *roots, size_t count, float z) {
    for (size_t i = 0; i < count; i++) {
        qn_get_mut(world, roots[i], Velocity)->z = z;
    }
}

// Each round edits the field or takes the edit back. Their number is odd.
static void time_editing(bench_sample *sample, bool live) {
    const size_t count = sample->size.count;
    qn_world *world = make_world(1);
    qn_prefab *prefab =
        qn_prefab_load(world, &(qn_scene_desc){.text = prefab_texts[0], .live = live});
    qn_entity *roots = malloc(count * sizeof *roots);
    if (roots == NULL) {
        die("out of memory");
    }
    for (size_t i = 0; i < count; i++) {
        roots[i] = qn_prefab_spawn(world, prefab);
    }
    size_t version = 0;
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t round = 0; round < sample->size.passes; round++) {
            version ^= 1;
            if (live) {
                qn_prefab_reload(prefab, &(qn_scene_desc){.text = prefab_texts[version]});
            } else {
                set_on_each(world, roots, count, (float)(6 + version));
            }
        }
        sample_stop(sample, sample->size.passes * count);
        sample->checksum += sum_nodes(world);
    }
    free(roots);
    qn_prefab_destroy(prefab);
    qn_world_destroy(world);
}

static void live_reload(bench_sample *sample) {
    time_editing(sample, true);
}

static void edit_by_hand(bench_sample *sample) {
    time_editing(sample, false);
}

const bench_case quoin_scene_cases[] = {
    {"scene_load", scene_load, NULL},
    {"scene_reload", scene_reload, NULL},
    {"scene_reload_nested", scene_reload_nested, NULL},
    {"write_back", write_back, NULL},
    {"prefab", prefab, NULL},
    {"live_spawn", live_spawn, NULL},
    {"live_reload", live_reload, NULL},
    {0},
};

const bench_case plain_prefab_cases[] = {
    {"prefab", prefab_by_hand, NULL},
    {"live_reload", edit_by_hand, NULL},
    {0},
};
