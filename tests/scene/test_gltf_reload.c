// A new export of a model numbers its nodes and meshes afresh. Each object must keep its entity.
#include "loading.h"
#include "scene/record/record.h"
#include "support/folder.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

QN_COMPONENT(GltfNode, (uint32_t, index), (int32_t, mesh));
QN_COMPONENT(Loot, (int32_t, gold));

enum {
    MAX_OBJECTS = 400,
    MESH_COUNT = 4,
    TOP = -1,
};

// What the artist sees. Its place in the array is its identity, which no export shows.
typedef struct object {
    bool present;
    const char *name; // or null
    int parent;
    double x;
    int mesh; // from 1, or zero
    int gold; // an extra, unless zero
    qn_entity entity;
} object;

typedef struct studio {
    object objects[MAX_OBJECTS];
    int count;
    random_source random;
    bool keeps_order;       // the exporter lists nodes as they were made, rather than in any order
    int order[MAX_OBJECTS]; // of the last export
    int exported;
    qn_scene scene;
} studio;

static int add(studio *work, object made) {
    assert_true(work->count < MAX_OBJECTS);
    made.present = true;
    work->objects[work->count] = made;
    return work->count++;
}

static void shuffle(studio *work, int *items, int count) {
    for (int i = count - 1; i > 0 && !work->keeps_order; i--) {
        int other = random_below(&work->random, i + 1);
        int swapped = items[i];
        items[i] = items[other];
        items[other] = swapped;
    }
}

static void write_node(const studio *work, int id, int first_mesh, draft *text) {
    const object *node = &work->objects[id];
    draft_add(text, "{\"translation\": [%.9g, 0, 0], \"children\": [", node->x);
    const char *comma = "";
    for (int i = 0; i < work->exported; i++) {
        if (work->objects[work->order[i]].parent == id) {
            draft_add(text, "%s%d", comma, i);
            comma = ", ";
        }
    }
    draft_add(text, "]");
    if (node->name != NULL) {
        draft_add(text, ", \"name\": \"%s\"", node->name);
    }
    if (node->mesh != 0) {
        draft_add(text, ", \"mesh\": %d", (node->mesh - 1 + first_mesh) % MESH_COUNT);
    }
    if (node->gold != 0) {
        draft_add(text, ", \"extras\": {\"Loot\": %d}", node->gold);
    }
    draft_add(text, "}");
}

// The caller frees the text.
static char *export(studio *work) {
    work->exported = 0;
    for (int id = 0; id < work->count; id++) {
        if (work->objects[id].present) {
            work->order[work->exported++] = id;
        }
    }
    shuffle(work, work->order, work->exported);
    int first_mesh = random_below(&work->random, MESH_COUNT);
    draft text = {0};
    draft_add(&text, "{\"asset\": {\"version\": \"2.0\"}, \"meshes\": [");
    for (int i = 0; i < MESH_COUNT; i++) {
        draft_add(&text, "%s{\"primitives\": [{\"attributes\": {\"POSITION\": %d}}]}",
                  i > 0 ? ", " : "", i);
    }
    draft_add(&text, "], \"accessors\": [");
    for (int i = 0; i < MESH_COUNT; i++) {
        draft_add(&text, "%s{\"count\": 8, \"min\": [0, 0, 0], \"max\": [1, 1, %d]}",
                  i > 0 ? ", " : "", (i + MESH_COUNT - first_mesh) % MESH_COUNT);
    }
    draft_add(&text, "], \"nodes\": [");
    for (int i = 0; i < work->exported; i++) {
        draft_add(&text, "%s", i > 0 ? ",\n" : "");
        write_node(work, work->order[i], first_mesh, &text);
    }
    draft_add(&text, "]}");
    return text.text;
}

// Each object that was there before has the entity that it had, and each new one has a new one.
static void check_entities(fixture *test, studio *work) {
    qn_query *nodes = qn_query_create(test->world, &(qn_query_desc){.text = "Entity, GltfNode"});
    assert_int_equal(qn_query_count(nodes), work->exported);
    for (qn_iter it = qn_query_iter(nodes); qn_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            object *node =
                &work->objects[work->order[qn_get(test->world, it.entities[i], GltfNode)->index]];
            if (node->entity != 0) {
                assert_int_equal(node->entity, it.entities[i]);
            }
            node->entity = it.entities[i];
        }
    }
    qn_query_destroy(nodes);
    for (int id = 0; id < work->count; id++) {
        assert_int_equal(qn_alive(test->world, work->objects[id].entity),
                         work->objects[id].present);
    }
}

static void export_and_check(fixture *test, studio *work) {
    char *text = export(work);
    qn_scene_desc desc = {.path = "model.gltf", .text = text};
    if (work->scene.record == 0) {
        QN_REGISTER(test->world, GltfNode, Loot);
        work->scene = load_with(test, desc);
    } else {
        assert_ok(qn_scene_reload(test->world, work->scene, &desc));
    }
    free(text);
    check_entities(test, work);
}

static void meshes_tell_apart_unnamed_nodes_in_one_place(void **state) {
    studio work = {0};
    for (int mesh = 1; mesh <= MESH_COUNT; mesh++) {
        add(&work, (object){.parent = TOP, .mesh = mesh});
        for (int again = 0; again < 3; again++) {
            export_and_check(*state, &work);
        }
    }
}

static void extras_tell_apart_twins_that_change_places(void **state) {
    studio work = {0};
    add(&work, (object){.name = "chest", .parent = TOP, .x = 1, .gold = 5});
    add(&work, (object){.name = "chest", .parent = TOP, .x = 9, .gold = 700});
    export_and_check(*state, &work);
    work.objects[0].x = 10;
    work.objects[1].x = 2;
    export_and_check(*state, &work);
}

static void another_object_in_another_place_takes_no_state(void **state) {
    studio work = {0};
    add(&work, (object){.parent = TOP, .x = 1, .mesh = 1});
    export_and_check(*state, &work);
    work.objects[0].present = false;
    add(&work, (object){.parent = TOP, .x = 7, .mesh = 2});
    export_and_check(*state, &work);
}

static void a_group_is_known_by_its_children(void **state) {
    studio work = {0};
    for (int i = 0; i < 6; i++) {
        int group = add(&work, (object){.parent = TOP});
        add(&work, (object){.parent = group, .x = 10 * i + 1});
    }
    export_and_check(*state, &work);
    for (int i = 0; i < 6; i++) {
        add(&work, (object){.parent = 2 * i, .x = 10 * i + 2});
    }
    int root = add(&work, (object){.parent = TOP});
    for (int i = 0; i < 6; i++) {
        work.objects[2 * i].parent = root;
    }
    export_and_check(*state, &work);
}

static void twins_that_nothing_tells_apart_keep_their_order(void **state) {
    studio work = {.keeps_order = true};
    for (int i = 0; i < 5; i++) {
        add(&work, (object){.name = "leaf", .parent = TOP});
    }
    export_and_check(*state, &work);
    work.objects[0].x = 3;
    export_and_check(*state, &work);
}

static void a_row_that_slides_along_itself_keeps_its_order(void **state) {
    studio work = {.keeps_order = true};
    for (int i = 0; i < 5; i++) {
        add(&work, (object){.name = "post", .parent = TOP, .x = i});
    }
    export_and_check(*state, &work);
    for (int i = 0; i < 5; i++) {
        work.objects[i].x += 0.75;
    }
    export_and_check(*state, &work);
}

static void many_twins_that_all_move_a_little_are_found_nearby(void **state) {
    studio work = {0};
    for (int i = 0; i < 300; i++) {
        add(&work, (object){.name = "tree", .parent = TOP, .x = 10 * i});
    }
    export_and_check(*state, &work);
    for (int i = 0; i < 300; i++) {
        work.objects[i].x += 0.01 * (1 + random_below(&work.random, 30));
    }
    add(&work, (object){.name = "tree", .parent = TOP, .x = -50});
    export_and_check(*state, &work);
}

static void a_flat_tree_keeps_its_nodes_when_it_gets_a_new_root(void **state) {
    studio work = {0};
    for (int i = 0; i < 150; i++) {
        add(&work, (object){.name = "bone", .parent = i - 1, .x = 1});
    }
    export_and_check(*state, &work);
    work.objects[0].parent = add(&work, (object){.parent = TOP});
    export_and_check(*state, &work);
}

static void an_id_that_is_copied_with_its_object_stays_with_the_original(void **state) {
    fixture *test = *state;
    const char *before = "{\"asset\": {\"version\": \"2.0\"}, \"nodes\": ["
                         "{\"name\": \"door\", \"extras\": {\"id\": 3}}]}";
    const char *after = "{\"asset\": {\"version\": \"2.0\"}, \"nodes\": ["
                        "{\"name\": \"copy\", \"extras\": {\"id\": 3}},"
                        "{\"name\": \"door\", \"extras\": {\"id\": 3}}]}";
    qn_scene scene = load_with(test, (qn_scene_desc){.path = "a.gltf", .text = before});
    qn_entity door = find(test, scene, "door");
    reload(test, scene, after);
    assert_int_equal(find(test, scene, "door"), door);
}

// The outer file finds its mount again only by its unique key, the last step of matching.
static void a_nested_model_is_matched_within_each_use(void **state) {
    fixture *test = *state;
    write_file("room.gltf", "{\"asset\": {\"version\": \"2.0\"}, \"nodes\": ["
                            "{\"name\": \"chest\", \"translation\": [5, 0, 0]}]}");
    qn_scene scene = load(test, "entities: {a: {from: room.gltf}, b: {from: room.gltf}}");
    qn_entity in_a = find(test, scene, "a/chest");
    qn_entity in_b = find(test, scene, "b/chest");
    write_file("room.gltf", "{\"asset\": {\"version\": \"2.0\"}, \"nodes\": [{\"name\": \"chest\"},"
                            "{\"name\": \"chest\", \"translation\": [5, 0, 0]}]}");
    reload(test, scene,
           "entities: {a: {from: room.gltf}, wing: {children: {b: {from: room.gltf}}}}");
    assert_int_equal(find(test, scene, "a/chest~2"), in_a);
    assert_int_equal(find(test, scene, "wing/b/chest~2"), in_b);
}

static int pick_present(studio *work) {
    for (int tries = 0; tries < 5 && work->count > 0; tries++) {
        int id = random_below(&work->random, work->count);
        if (work->objects[id].present) {
            return id;
        }
    }
    return TOP;
}

static void add_at_random(studio *work) {
    static const char *const names[] = {NULL, NULL, "chest", "chest", "lamp"};
    add(work, (object){.name = names[random_below(&work->random, COUNT_OF(names))],
                       .parent = pick_present(work),
                       .x = 100 * (work->count + 1),
                       .mesh = random_below(&work->random, MESH_COUNT + 1)});
}

static bool is_within(const studio *work, int id, int ancestor) {
    while (id != TOP && id != ancestor) {
        id = work->objects[id].parent;
    }
    return id == ancestor;
}

// Each edit leaves enough of every object for a person to know it again.
static void edit_at_random(studio *work) {
    int id = pick_present(work);
    int choice = id == TOP ? 0 : random_below(&work->random, 7);
    if (choice <= 1) {
        add_at_random(work);
        add_at_random(work);
        return;
    }
    object *chosen = &work->objects[id];
    int other = pick_present(work);
    if (choice == 2) {
        chosen->present = false;
        for (int i = 0; i < work->count; i++) {
            if (work->objects[i].parent == id) {
                work->objects[i].parent = chosen->parent;
            }
        }
    } else if (choice == 3) {
        chosen->x += 0.5;
        object twin = *chosen;
        twin.x = 100 * (work->count + 1);
        twin.entity = 0;
        add(work, twin);
    } else if (choice == 4) {
        chosen->gold++;
        chosen->mesh = random_below(&work->random, MESH_COUNT + 1);
    } else if (choice == 5 && !is_within(work, other, id)) {
        chosen->parent = other;
    } else {
        chosen->parent =
            add(work, (object){.parent = chosen->parent, .x = 100 * (work->count + 1)});
    }
}

static void objects_keep_their_entities_through_random_exports(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 30; seed++) {
        fixture test;
        fixture_open(&test, NULL);
        studio work = {.random = {seed}};
        for (int round = 0; round < 30; round++) {
            edit_at_random(&work);
            export_and_check(&test, &work);
        }
        fixture_close(&test);
    }
}

static void a_reload_of_a_model_fails_cleanly_at_every_allocation(void **state) {
    fixture *test = *state;
    studio work = {.random = {1}};
    for (int i = 0; i < 40; i++) {
        add_at_random(&work);
    }
    export_and_check(test, &work);
    work.objects[3].x += 0.5;
    add_at_random(&work);
    qn_scene_desc desc = {.text = export(&work)};
    char *before = dump_everything(test->world);
    size_t nth = 1;
    for (;; nth++) {
        allocator_fail(&test->allocator, nth, FAIL_ONCE);
        qn_status status = qn_scene_reload(test->world, work.scene, &desc);
        allocator_recover(&test->allocator);
        if (status == QN_OK) {
            break;
        }
        assert_refused(test, status, QN_ERROR_MEMORY, "memory");
        char *after = dump_everything(test->world);
        assert_same_text(after, before);
        free(after);
    }
    assert_true(nth > 20);
    check_entities(test, &work);
    free(before);
    free((char *)desc.text);
}

static void a_meshs_fingerprint_is_the_one_that_saved_games_hold(void **state) {
    fixture *test = *state;
    write_file("crate.gltf",
               "{\"asset\": {\"version\": \"2.0\"}, \"scenes\": [{\"nodes\": [0]}],"
               " \"nodes\": [{\"mesh\": 0}],"
               " \"meshes\": [{\"name\": \"Crate\","
               " \"primitives\": [{\"attributes\": {\"POSITION\": 0}}]}],"
               " \"accessors\": [{\"count\": 24, \"min\": [-1, -2, 0], \"max\": [1, 2, 0.5]}]}");
    qn_scene scene = load_with(test, (qn_scene_desc){.path = "crate.gltf"});
    qn_mesh_fingerprint mesh = qn_keys_mesh(&qn_scene_record(test->world, scene)->keys, 0);
    assert_int_equal(mesh.geometry, 0x1E71CEA1);
    assert_int_equal(mesh.name, 0xB62EFE9F);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(meshes_tell_apart_unnamed_nodes_in_one_place),
        WORLD_TEST(extras_tell_apart_twins_that_change_places),
        WORLD_TEST(another_object_in_another_place_takes_no_state),
        WORLD_TEST(a_meshs_fingerprint_is_the_one_that_saved_games_hold),
        WORLD_TEST(a_group_is_known_by_its_children),
        WORLD_TEST(twins_that_nothing_tells_apart_keep_their_order),
        WORLD_TEST(a_row_that_slides_along_itself_keeps_its_order),
        WORLD_TEST(many_twins_that_all_move_a_little_are_found_nearby),
        WORLD_TEST(a_flat_tree_keeps_its_nodes_when_it_gets_a_new_root),
        WORLD_TEST(an_id_that_is_copied_with_its_object_stays_with_the_original),
        WORLD_TEST(a_nested_model_is_matched_within_each_use),
        cmocka_unit_test(objects_keep_their_entities_through_random_exports),
        WORLD_TEST(a_reload_of_a_model_fails_cleanly_at_every_allocation),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
