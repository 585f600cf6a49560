// glTF and GLB files, which the tests make themselves.
#define _XOPEN_SOURCE 700

#include "saving.h"
#include "support/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ASSET "\"asset\": {\"version\": \"2.0\"}"

QN_COMPONENT(Health, (float, hp), (uint64_t, seed));
QN_COMPONENT(Target, (qn_entity, who));
QN_COMPONENT(Transform, (double, translation, 3), (float, rotation, 4), (float, scale, 3));
QN_TAG(Boss);

typedef struct model {
    char bytes[2048];
} model;

// The members are written with ' for ", and follow the asset.
static qn_scene_desc gltf(model *file, const char *members) {
    int length = snprintf(file->bytes, sizeof file->bytes, "{" ASSET ", %s}", members);
    assert_in_range(length, 1, sizeof file->bytes - 64);
    for (char *quote = file->bytes; (quote = strchr(quote, '\'')) != NULL;) {
        *quote = '"';
    }
    return (qn_scene_desc){.path = "m.gltf", .text = file->bytes};
}

static void put_word(char *at, size_t word) {
    for (int i = 0; i < 4; i++) {
        at[i] = (char)(word >> 8 * i);
    }
}

// The same in a container, with a binary chunk and one of an unknown type after it.
static qn_scene_desc glb(model *file, const char *members) {
    static const char header[20] = "glTF\2\0\0\0........JSON";
    static const char chunks[20] = "\4\0\0\0BIN\0\1\2\3\4\0\0\0\0NEW";
    size_t length = strlen(gltf(file, members).text);
    memmove(file->bytes + sizeof header, file->bytes, length);
    for (; length % 4 != 0; length++) {
        file->bytes[sizeof header + length] = ' ';
    }
    size_t total = sizeof header + length + sizeof chunks;
    memcpy(file->bytes, header, sizeof header);
    memcpy(file->bytes + sizeof header + length, chunks, sizeof chunks);
    put_word(file->bytes + 8, total);
    put_word(file->bytes + 12, length);
    return (qn_scene_desc){.text = file->bytes, .length = total};
}

static const char robot[] =
    "'scene': 1, 'scenes': [{'nodes': [5]}, {'nodes': [4, 3.0]}], 'meshes': [{}, {}], 'nodes': ["
    "  {'name': 'arm', 'mesh': 1e0, 'translation': [0.10000000149011612, -2, 3e2]},"
    "  {'name': 'arm', 'rotation': [0, 1, 0, 0], 'scale': [2, 2, 2], 'children': []},"
    "  {'name': '', 'extensions': {'KHR_lights_punctual': {'light': 0}}},"
    "  {'name': '\\ud83e\\udd16/null', 'extras': 'not an object'},"
    "  {'name': 'body', 'children': [1, 2, 0]},"
    "  {'name': 'elsewhere', 'extras': {'hash': 18446744073709551615}}]";

static void nodes_load_as_the_same_yaml_would(void **state) {
    load(*state, "types:\n"
                 "  Transform:\n"
                 "    translation: [f32, 3]\n"
                 "    rotation: {type: [f32, 4], default: [0, 0, 0, 1]}\n"
                 "    scale: {type: [f32, 3], default: [1, 1, 1]}\n"
                 "  GltfNode: {index: u32, mesh: {type: i32, default: -1}}\n"
                 "entities:\n"
                 "  body:\n"
                 "    Transform:\n"
                 "    GltfNode: [4]\n"
                 "    children:\n"
                 "      arm: {GltfNode: [1], Transform: [~, [0, 1, 0, 0], [2, 2, 2]]}\n"
                 "      node2: {GltfNode: [2], Transform: }\n"
                 "      arm~2: {Name: arm, GltfNode: [0, 1], Transform: [[0.1, -2, 300]]}\n"
                 "  \xF0\x9F\xA4\x96/null: {GltfNode: [3], Transform: }\n");
    saved expected = save_with(*state, (qn_scene_save_desc){0});
    for (int form = 0; form < 2; form++) {
        model file;
        fixture test;
        fixture_open(&test, NULL);
        qn_scene scene = load_with(&test, (form ? glb : gltf)(&file, robot));
        assert_saves(&test, (qn_scene_save_desc){0}, expected.text, "");
        assert_component(&test, find(&test, scene, "body/arm~2"), "GltfNode",
                         "{index: 0, mesh: 1}");
        fixture_close(&test);
    }
    saved_free(&expected);
}

static void a_file_need_not_choose_a_scene_or_have_one(void **state) {
    fixture *test = *state;
    model file;
    qn_scene scene =
        load_with(test, gltf(&file, "'scenes': [{'nodes': [1]}, {}], 'nodes': [{}, {}]"));
    assert_true(qn_scene_find(test->world, scene, "node0") == 0);
    find(test, scene, "node1");
    scene = load_with(test, gltf(&file, "'nodes': [{}, {'children': [0]}, {}]"));
    assert_true(find(test, scene, "node1/node0") != find(test, scene, "node2"));
    load_with(test, gltf(&file, "'scene': 0, 'scenes': [{}]"));
    load_with(test, (qn_scene_desc){.path = "M.GLB",
                                    .text = "\xEF\xBB\xBF{\"asset\": {\"version\": \"2.7\"}}"});
    assert_int_equal(qn_query_count(fixture_query(test, "GltfNode")), 4);
    assert_rejected(test, "glTF: is only a word here", QN_ERROR_NOT_FOUND,
                    "unknown section 'glTF'");
}

static void extras_set_the_components_that_they_name(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Health, Target, Boss);
    model file;
    qn_scene scene = load_with(
        test,
        glb(&file,
            "'nodes': [{'name': 'a', 'extras': {'Health': {'hp': 2.5, 'seed': 9007199254740993},"
            "  'Boss': true, 'Target': 'b', 'id': 7, 'children': 1, 'Helth': [[{'x': null}]]}},"
            "{'name': 'b', 'extras': {'Name': 'B', 'Health': [1], 'GltfNode': [8, 9]}}]"));
    qn_entity a = find(test, scene, "a");
    qn_entity b = find(test, scene, "b");
    assert_component(test, a, "Health", "{hp: 2.5, seed: 9007199254740993}");
    assert_true(qn_has(test->world, a, Boss) && qn_get(test->world, a, Target)->who == b);
    assert_component(test, b, "Name", "{value: \"B\"}");
    assert_component(test, b, "GltfNode", "{index: 8, mesh: 9}");
    assert_rejected_with(
        test, glb(&file, "'nodes': [{}, {'name': 'x', 'extras': {'Health': {'hpp': 1}}}]"),
        QN_ERROR_NOT_FOUND, "<text>: node 1 'x': unknown Health field 'hpp'");
}

static void a_tag_comes_and_goes_with_its_tick_box(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Boss, Health);
    model file;
    qn_scene scene = load_with(test, gltf(&file, "'nodes': [{'extras': {'Boss': true}},"
                                                 "          {'extras': {'Boss': false}}]"));
    assert_true(qn_has(test->world, find(test, scene, "node0"), Boss));
    assert_false(qn_has(test->world, find(test, scene, "node1"), Boss));

    scene = load_with(test, gltf(&file, "'nodes': [{'name': 'a', 'extras': {'Boss': true}}]"));
    qn_entity entity = find(test, scene, "a");
    qn_scene_desc unticked = gltf(&file, "'nodes': [{'name': 'a', 'extras': {'Boss': false}}]");
    assert_ok(qn_scene_reload(test->world, scene, &unticked));
    assert_true(qn_has(test->world, entity, Name));
    assert_false(qn_has(test->world, entity, Boss));

    assert_rejected_with(test, gltf(&file, "'nodes': [{'extras': {'Health': false}}]"),
                         QN_ERROR_INVALID, "not 'false'");
}

static void what_another_tool_keeps_under_a_scenes_words_is_passed_over(void **state) {
    static const char *const notes[] = {
        "'id': 4",           "'id': {'part': 1}",
        "'id': [1]",         "'was': {'x': 1}",
        "'from': 'kitchen'", "'from': 3",
        "'from': ''",        "'from': [0, 1]",
        "'from': null",      "'from': 'https://example.com/chair.glb'",
        "'from': 'a.blend'", "'from': 'D:/art/chair.glb'",
    };
    fixture *test = *state;
    for (size_t i = 0; i < COUNT_OF(notes); i++) {
        char members[200];
        (void)snprintf(members, sizeof members, "'nodes': [{'extras': {%s}}, {'extras': {%s}}]",
                       notes[i], notes[i]);
        model file;
        qn_scene_info info;
        assert_true(qn_scene_get_info(test->world, load_with(test, gltf(&file, members)), &info));
        assert_int_equal(info.entity_count, 2);
    }
    model file;
    assert_rejected_with(test, gltf(&file, "'nodes': [{'extras': {'from': 'absent.yaml'}}]"),
                         QN_ERROR_IO, "absent.yaml");
}

static void a_number_of_any_length_keeps_its_digits(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Health);
    model file;
    qn_scene scene =
        load_with(test, gltf(&file, "'nodes': [{'extras': {'Health': [1e20, 18446744073709551615]},"
                                    "           'scale': [100000000000000000000, 1, 1]},"
                                    "          {'extras': {'Health': [1, 9007199254740993]}}]"));
    assert_component(test, find(test, scene, "node0"), "Health",
                     "{hp: 1e20, seed: 18446744073709551615}");
    assert_component(test, find(test, scene, "node1"), "Health", "{hp: 1, seed: 9007199254740993}");
    assert_rejected_with(
        test, gltf(&file, "'nodes': [{'extras': {'Health': [1, 18446744073709551616]}}]"),
        QN_ERROR_INVALID, "18446744073709551616 is out of range");
}

static void a_value_that_nothing_can_hold_matters_only_where_it_is_read(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Health);
    static const struct {
        const char *value;
        const char *message;
    } oddities[] = {
        {"1e999", "out of range"},          {"'a\\u0000'", "cannot hold a zero character"},
        {"'\\ud83d alone'", "not Unicode"}, {"'\\\\\\ude00'", "not Unicode"},
        {"'caf\xE9'", "not Unicode"},       {"{'k\\u0000\xE9' : 1}", "expected f32, not a map"},
    };
    for (size_t i = 0; i < COUNT_OF(oddities); i++) {
        const char *odd = oddities[i].value;
        char members[300];
        model file;
        (void)snprintf(members, sizeof members,
                       "'materials': [%s], 'nodes': [{'name': '\\ud83d\\ude00\\\\u0000', "
                       "'extras': {'note': %s, 'id': [%s], 'Health': [3]}}]",
                       odd, odd, odd);
        qn_entity node = find(test, load_with(test, gltf(&file, members)), "😀\\\\u0000");
        assert_component(test, node, "Health", "{hp: 3, seed: 0}");
        (void)snprintf(members, sizeof members, "'nodes': [{'extras': {'Health': [%s]}}]", odd);
        assert_rejected_with(test, gltf(&file, members), QN_ERROR_INVALID, oddities[i].message);
    }
    model file;
    assert_rejected_with(test, gltf(&file, "\n'a': [1e999, 'é\xE9', ]"), QN_ERROR_INVALID,
                         "m.gltf:2:20: unexpected token near ']'");
}

// Column by column, by the formula of the specification's section on transformations.
static void compose(const double *q, const double *scale, double *matrix) {
    double x = q[0], y = q[1], z = q[2], w = q[3];
    double axes[9] = {1 - 2 * (y * y + z * z), 2 * (x * y + z * w),     2 * (x * z - y * w),
                      2 * (x * y - z * w),     1 - 2 * (x * x + z * z), 2 * (y * z + x * w),
                      2 * (x * z + y * w),     2 * (y * z - x * w),     1 - 2 * (x * x + y * y)};
    for (int i = 0; i < 9; i++) {
        matrix[i] = axes[i] * scale[i / 3];
    }
}

static void a_matrix_comes_apart_into_what_makes_it_again(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Transform);
    random_source random = {1};
    for (int round = 0; round < 300; round++) {
        // Small whole numbers give many half turns, which have no angle to divide by.
        double q[4] = {0};
        double scale[3];
        double norm = 0;
        for (int i = 0; i < 4 || norm == 0; i++) {
            q[i % 4] = random_below(&random, 5) - 2;
            norm += q[i % 4] * q[i % 4];
        }
        for (int i = 0; i < 4; i++) {
            q[i] /= sqrt(norm);
            scale[i % 3] =
                (random_one_in(&random, 4) ? -1 : 1) * pow(10, random_below(&random, 9) - 4);
            scale[i % 3] *= !random_one_in(&random, 4);
        }
        double given[9];
        compose(q, scale, given);
        draft members = {0};
        draft_add(&members, "'nodes': [{'matrix': [");
        for (int i = 0; i < 9; i++) {
            draft_add(&members, i % 3 == 2 ? "%.9g, 0, " : "%.9g, ", given[i]);
        }
        draft_add(&members, "0.1, 2, 3, 1]}]");
        model file;
        qn_entity node = find(test, load_with(test, gltf(&file, members.text)), "node0");
        const Transform *parts = qn_get(test->world, node, Transform);
        const float *r = parts->rotation;
        const float *s = parts->scale;
        double again[9];
        compose((double[]){r[0], r[1], r[2], r[3]}, (double[]){s[0], s[1], s[2]}, again);
        for (int i = 0; i < 9; i++) {
            assert_true(fabs(again[i] - given[i]) <= 1e-6 * fabs(scale[i / 3]));
        }
        assert_exactly(parts->translation[0], (double)0.1F);
        assert_true(r[3] >= 0 && s[1] >= 0 && s[2] >= 0);
        assert_true(fabsf(r[0] * r[0] + r[1] * r[1] + r[2] * r[2] + r[3] * r[3] - 1) < 1e-5F);
        free(members.text);
    }
}

static void a_transform_of_structs_takes_its_numbers_by_name(void **state) {
    fixture *test = *state;
    load(test, "types: {Quat: {w: f32, x: f32, y: f32, z: f32},\n"
               "  Transform: {rotation: Quat, dirty: bool, translation: [f32, 3]}}");
    model file;
    qn_scene scene = load_with(
        test, gltf(&file, "'nodes': [{'translation': [1, 2, 3], 'rotation': [0, 0.6, 0, 0.8]}]"));
    assert_component(
        test, find(test, scene, "node0"), "Transform",
        "{rotation: {w: 0.8, x: 0, y: 0.6, z: 0}, dirty: false, translation: [1, 2, 3]}");
}

static void a_hierarchy_of_any_depth_keeps_its_order(void **state) {
    fixture *test = *state;
    enum {
        LEVELS = 3000
    };
    draft text = {0};
    draft_add(&text, "{" ASSET ", \"nodes\": [");
    for (int i = 0; i < LEVELS; i++) {
        draft_add(&text, "{\"name\": \"@a/b\", \"children\": [%d, %d]}, {}, ", 2 * i + 2,
                  2 * i + 1);
    }
    draft_add(&text, "{}]}");
    qn_scene scene = load_with(test, (qn_scene_desc){.path = "deep.gltf", .text = text.text});
    qn_entity at = find(test, scene, "\\@a\\/b");
    for (uint32_t i = 0; i < LEVELS; i++) {
        assert_string_equal(qn_get(test->world, at, Name)->value, "@a/b");
        qn_walk child = qn_sources(test->world, at, ChildOf);
        assert_true(qn_walk_next(&child));
        at = child.entity;
        assert_int_equal(*(const uint32_t *)value_of(test, at, "GltfNode"), 2 * i + 2);
        assert_true(qn_walk_next(&child) && !qn_walk_next(&child));
    }
    free(text.text);
}

static void each_fault_names_its_node(void **state) {
    static const struct {
        const char *members;
        qn_status status;
        const char *message;
    } faults[] = {
        {"'nodes': [{'children': [0]}]", QN_ERROR_CYCLE, "m.gltf: node 0: it is its own ancestor"},
        {"'nodes': [{}, {'name': 'a', 'children': [2, 0]}, {'children': [3]}, {'children': [1]}]",
         QN_ERROR_CYCLE, "node 1 'a': it is its own ancestor, through its parent, node 3"},
        {"'nodes': [{'children': [2]}, {'children': [2]}, {}]", QN_ERROR_CONFLICT,
         "node 2: it has two parents, the nodes 0 and 1"},
        {"'nodes': [{'children': [1, 1]}, {}]", QN_ERROR_CONFLICT,
         "node 0: children: node 1 is listed twice"},
        {"'nodes': [{'children': [1]}]", QN_ERROR_NOT_FOUND,
         "node 0: children: there is no node 1; the file has 1"},
        {"'nodes': [{'children': [-1]}]", QN_ERROR_NOT_FOUND, "there is no node -1"},
        {"'nodes': [{'children': [4294967297]}, {}]", QN_ERROR_NOT_FOUND, "no node 4294967297"},
        {"'nodes': [{'children': [0.5]}]", QN_ERROR_INVALID, "expected the index of a node"},
        {"'nodes': [{'children': 1}, {}]", QN_ERROR_INVALID, "node 0: children: expected an array"},
        {"'nodes': [{'mesh': 0}]", QN_ERROR_NOT_FOUND, "node 0: mesh: there is no mesh 0"},
        {"'nodes': [{'name': 5}]", QN_ERROR_INVALID, "node 0: name: expected a string"},
        {"'nodes': [3]", QN_ERROR_INVALID, "node 0: expected an object"},
        {"'nodes': {}", QN_ERROR_INVALID, "m.gltf: nodes: expected an array"},
        {"'scene': 0", QN_ERROR_NOT_FOUND, "there is no scene 0"},
        {"'scenes': [1]", QN_ERROR_INVALID, "scenes: expected objects"},
        {"'scenes': [{'nodes': [0]}]", QN_ERROR_NOT_FOUND, "the scene's nodes: there is no node 0"},
        {"'scenes': [{'nodes': [0, 0]}], 'nodes': [{}]", QN_ERROR_CONFLICT,
         "node 0: the scene lists it twice"},
        {"'scenes': [{'nodes': [1]}], 'nodes': [{'children': [1]}, {}]", QN_ERROR_CONFLICT,
         "node 1: the scene lists it as a root"},
        {"'nodes': [{'children': [1]}, {'extras': {'ChildOf': 'node0'}}]", QN_ERROR_CONFLICT,
         "node 1: it has a parent"},
        {"'nodes': [{'name': '\\u001b', 'scale': [1, 2]}]", QN_ERROR_INVALID,
         "node 0 '\\x1B': scale: expected 3 numbers"},
        {"'nodes': [{'rotation': [0, 0, 0, '1']}]", QN_ERROR_INVALID, "expected 4 numbers"},
        {"'nodes': [{'scale': [1e39, 1, 1]}]", QN_ERROR_INVALID,
         "node 0: Transform.scale: 1e39 is out of range"},
        {"'nodes': [{'scale': [1,1,1], 'matrix': [1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1]}]",
         QN_ERROR_INVALID, "node 0: matrix: it cannot stand beside"},
        {"'nodes': [{'matrix': [1,0,0,5, 0,1,0,0, 0,0,1,0, 0,0,0,1]}]", QN_ERROR_INVALID,
         "column by column"},
        {"'nodes': [{'matrix': [1,0,0,0, 1,1,0,0, 0,0,1,0, 0,0,0,1]}]", QN_ERROR_INVALID, "shears"},
        {"'nodes': [{'matrix': [1,0,0,0, 0,0,0,0, 1,0,1,0, 0,0,0,1]}]", QN_ERROR_INVALID, "shears"},
        {"'asset': {'version': '1.0'}", QN_ERROR_INVALID, "needs glTF 1.0"},
        {"'asset': {'version': '2.2', 'minVersion': '2.1'}", QN_ERROR_INVALID, "needs glTF 2.1"},
        {"'asset': {}", QN_ERROR_INVALID, "this is not glTF"},
        {"\n'nodes': [\n  {'name': 'é'},]", QN_ERROR_INVALID,
         "m.gltf:3:17: unexpected token near ']'"},
        {"'nodes': [{'name': 'a\\u0000'}]", QN_ERROR_INVALID, "cannot hold a zero character"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        model file;
        assert_rejected_with(*state, gltf(&file, faults[i].members), faults[i].status,
                             faults[i].message);
    }
}

static void a_broken_container_is_refused(void **state) {
    model file;
    qn_scene_desc whole = glb(&file, robot);
    whole.path = "m.glb";
    for (qn_scene_desc cut = whole; --cut.length >= 4;) {
        assert_rejected_with(*state, cut, QN_ERROR_INVALID, "m.glb: the GLB file is cut short");
    }
    const struct {
        size_t offset;
        size_t word;
        const char *message;
    } faults[] = {
        {4, 1, "has version 1"},
        {8, 0, "the GLB chunk at byte 12 runs past the end"},
        {12, UINT32_MAX, "the GLB chunk at byte 12 runs past the end"},
        {16, 0x004E4942, "the first GLB chunk is not JSON"},
        {20, 0x20205D5B, "m.glb:1:7: in the JSON chunk: end of file expected"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        glb(&file, robot);
        put_word(file.bytes + faults[i].offset, faults[i].word);
        assert_rejected_with(*state, whole, QN_ERROR_INVALID, faults[i].message);
    }
    qn_scene_desc pointer = {.path = "m.glb",
                             .text = "version https://git-lfs.github.com/spec/v1\n"};
    assert_rejected_with(*state, pointer, QN_ERROR_INVALID, "Git LFS pointer");
    pointer.text = "";
    assert_rejected_with(*state, pointer, QN_ERROR_INVALID, "the file is empty");
}

static void only_the_json_counts_towards_the_limit_on_size(void **state) {
    fixture *test = *state;
    model file;
    size_t binary = glb(&file, robot).length - 20;
    size_t size = binary + 8 + QN_MAX_SCENE_BYTES;
    put_word(file.bytes + 8, size);
    put_word(file.bytes + binary, QN_MAX_SCENE_BYTES);
    char path[] = "quoin-gltf-XXXXXX";
    int written = mkstemp(path);
    assert_int_equal(write(written, file.bytes, binary + 8), binary + 8);
    assert_int_equal(ftruncate(written, (off_t)size - 1), 0);
    assert_rejected_with(test, (qn_scene_desc){.path = path}, QN_ERROR_INVALID, "cut short");
    assert_int_equal(ftruncate(written, (off_t)size) + close(written), 0);
    find(test, load_with(test, (qn_scene_desc){.path = path}), "body/arm");
    assert_int_equal(remove(path), 0);
}

static void a_damaged_file_loads_or_changes_nothing(void **state) {
    (void)state;
    static const char marks[] = "0123456789-{}[],\"\xFF";
    random_source random = {1};
    int refusals = 0;
    for (int round = 0; round < 1500; round++) {
        model file;
        qn_scene_desc desc = glb(&file, robot);
        file.bytes[random_below(&random, (int)desc.length)] =
            marks[random_below(&random, sizeof marks)];
        fixture test;
        fixture_open(&test, NULL);
        qn_status status = qn_scene_load(test.world, &desc, NULL);
        if (status != QN_OK) {
            assert_reported(&test, status, "<text>:");
            assert_int_equal(qn_world_get_stats(test.world).entities, 0);
            refusals++;
        }
        fixture_close(&test);
    }
    assert_in_range(refusals, 500, 1450);
}

static void a_load_fails_cleanly_at_every_allocation(void **state) {
    (void)state;
    model file;
    qn_scene_desc desc = glb(&file, robot);
    size_t nth = 1;
    for (bool refused = true; refused; nth++) {
        fixture test;
        fixture_open(&test, NULL);
        allocator_fail(&test.allocator, nth, FAIL_ONCE);
        qn_status status = qn_scene_load(test.world, &desc, NULL);
        refused = test.allocator.refusals > 0;
        allocator_recover(&test.allocator);
        if (status != QN_OK) {
            assert_refused(&test, status, QN_ERROR_MEMORY, "memory");
        }
        assert_int_equal(qn_query_count(fixture_query(&test, "Name")), status == QN_OK ? 5 : 0);
        fixture_close(&test);
    }
    assert_true(nth > 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(nodes_load_as_the_same_yaml_would),
        WORLD_TEST(a_file_need_not_choose_a_scene_or_have_one),
        WORLD_TEST(extras_set_the_components_that_they_name),
        WORLD_TEST(a_tag_comes_and_goes_with_its_tick_box),
        WORLD_TEST(what_another_tool_keeps_under_a_scenes_words_is_passed_over),
        WORLD_TEST(a_number_of_any_length_keeps_its_digits),
        WORLD_TEST(a_value_that_nothing_can_hold_matters_only_where_it_is_read),
        WORLD_TEST(a_matrix_comes_apart_into_what_makes_it_again),
        WORLD_TEST(a_transform_of_structs_takes_its_numbers_by_name),
        WORLD_TEST(a_hierarchy_of_any_depth_keeps_its_order),
        WORLD_TEST(each_fault_names_its_node),
        WORLD_TEST(a_broken_container_is_refused),
        WORLD_TEST(only_the_json_counts_towards_the_limit_on_size),
        cmocka_unit_test(a_damaged_file_loads_or_changes_nothing),
        cmocka_unit_test(a_load_fails_cleanly_at_every_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
