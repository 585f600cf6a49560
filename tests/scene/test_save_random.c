// Random types and worlds, saved and loaded. Each entity carries its number, by which the two
// worlds are compared without any help from the saver.
#include "saving.h"
#include "support/folder.h"
#include "support/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

QN_COMPONENT(Serial, (int32_t, number));

enum {
    MAX_ENTITIES = 14,
    MAX_TYPES = 400,
    COMPONENTS = 7, // the last four are relations, and the last two of those symmetric
};

typedef struct trial {
    fixture test;
    random_source random;
    bool json;
    const qn_type *types[MAX_TYPES];
    size_t type_count;
    const qn_component_info *infos[COMPONENTS];
    qn_entity entities[MAX_ENTITIES];
    int count;
} trial;

static const char *const component_names[COMPONENTS] = {"Vec",  "string", "Struct", "Likes",
                                                        "Owns", "Allied", "Married"};

#define PICK(run, array) ((array)[random_below(&(run)->random, (int)COUNT_OF(array))])

static void invent_text(trial *run, draft *text) {
    static const char *const pieces[] = {"a",
                                         "a",
                                         "a",
                                         "entity",
                                         "null",
                                         "No",
                                         "~",
                                         "~2",
                                         "<<",
                                         "/",
                                         "\\",
                                         "@",
                                         " ",
                                         ": ",
                                         " #",
                                         "\"",
                                         "'",
                                         "\n",
                                         "\r",
                                         "\t",
                                         "\x01",
                                         "\x7F",
                                         "-",
                                         "---",
                                         "1e3",
                                         "0x1",
                                         ",",
                                         "[",
                                         "}",
                                         "?",
                                         "|",
                                         "%",
                                         "&",
                                         "*",
                                         "!",
                                         "\\ud83d\\ude00",
                                         "\\0d83d",
                                         "\xC2\x85",
                                         "\xC2\xA0",
                                         "\xC3\xA9",
                                         "\xE2\x80\xA8",
                                         "\xEF\xBB\xBF",
                                         "\xEF\xBF\xBF",
                                         "\xF0\x9F\x98\x80",
                                         "\xF4\x8F\xBF\xBF"};
    static const char *const broken[] = {"\xFF", "\xC0\x80", "\xED\xA0\x80", "\xE2\x80",
                                         "\xF4\x90\x80\x80"};
    draft_add(text, "%s", "");
    int count = random_one_in(&run->random, 40) ? 600 : random_below(&run->random, 4);
    for (int i = 0; i < count; i++) {
        bool is_broken = !run->json && count < 4 && random_one_in(&run->random, 15);
        draft_add(text, "%s", is_broken ? PICK(run, broken) : PICK(run, pieces));
    }
}

static void invent_value(trial *run, const qn_type *type, char *value) {
    qn_world *world = run->test.world;
    uint64_t bits = random_bits(&run->random);
    if (type->kind == QN_KIND_STRUCT) {
        for (size_t i = 0; i < type->count; i++) {
            invent_value(run, type->fields[i].type, value + type->fields[i].offset);
        }
    } else if (type->kind == QN_KIND_ARRAY || type->kind == QN_KIND_LIST) {
        size_t count = type->kind == QN_KIND_LIST ? bits % 3 : type->count;
        if (type->kind == QN_KIND_LIST) {
            assert_ok(qn_list_resize(world, type, value, count));
            value = ((qn_list *)(void *)value)->items;
        }
        for (size_t i = 0; i < count; i++) {
            invent_value(run, type->element, value + i * type->element->size);
        }
    } else if (type->kind == QN_KIND_STRING) {
        draft text = {0};
        invent_text(run, &text);
        assert_ok(qn_string_set(world, (qn_string *)(void *)value, text.text));
        free(text.text);
    } else {
        if (type->kind == QN_KIND_ENTITY) {
            bits = run->count > 0 && bits % 5 ? run->entities[bits % (uint64_t)run->count] : 0;
        } else if (type->kind == QN_KIND_BOOL || type->kind == QN_KIND_ENUM) {
            bits %= type->kind == QN_KIND_BOOL ? 2 : 4;
        } else if (random_one_in(&run->random, 3)) {
            // Zeros, infinities and NaNs of both widths, and the ends of the integers.
            static const uint64_t edges[] = {0,
                                             1,
                                             0x80000000,
                                             0x7F800000,
                                             0x7FC00000,
                                             0x7F800001,
                                             UINT64_MAX,
                                             UINT64_C(1) << 63,
                                             UINT64_C(0xFFF0) << 48,
                                             UINT64_C(0x7FF8) << 48};
            bits = PICK(run, edges);
        }
        memcpy(value, &bits, type->size);
    }
}

static const qn_type *create(trial *run, qn_type description) {
    const qn_type *type = qn_type_create(run->test.world, &description);
    assert_true(type != NULL && run->type_count < MAX_TYPES);
    run->types[run->type_count++] = type;
    return type;
}

static const qn_type *invent_type(trial *run, int depth);

static const qn_type *invent_struct(trial *run, const char *name, int depth) {
    static const char *const names[] = {"value", "type", "null"};
    qn_field fields[COUNT_OF(names)];
    size_t count = (size_t)random_below(&run->random, COUNT_OF(names) + 1);
    for (size_t i = 0; i < count; i++) {
        const qn_type *type = invent_type(run, depth + 1);
        fields[i] = (qn_field){.name = names[i], .type = type};
        fields[i].not_saved = random_one_in(&run->random, 8);
        fields[i].was = random_one_in(&run->random, 8) ? "old" : NULL;
        if (type->size > 0 && random_one_in(&run->random, 3)) {
            char *value = malloc(type->size);
            assert_ok(qn_value_init(run->test.world, type, value));
            invent_value(run, type, value);
            fields[i].default_value = value;
        }
    }
    const qn_type *type = create(run, (qn_type){.name = name, .count = count, .fields = fields});
    for (size_t i = 0; i < count; i++) {
        if (fields[i].default_value != NULL) {
            qn_value_free(run->test.world, fields[i].type, (void *)fields[i].default_value);
            free((void *)fields[i].default_value);
        }
    }
    return type;
}

static const qn_type *invent_type(trial *run, int depth) {
    static const char *const names[] = {NULL,  "Vec", "Vec_2", "Part",  "Part",
                                        "f32", "id",  "Name",  "Likes", "Disabled"};
    static const qn_enumerator enumerators[] = {{"null", 1}, {"off", 0}, {"calm", 2}};
    static const qn_kind kinds[] = {QN_KIND_STRUCT, QN_KIND_STRUCT, QN_KIND_ARRAY, QN_KIND_LIST,
                                    QN_KIND_STRING, QN_KIND_ENTITY, QN_KIND_F32,   QN_KIND_F64};
    qn_kind kind = depth < 3 && !random_one_in(&run->random, 4)
                       ? PICK(run, kinds)
                       : (qn_kind)(QN_KIND_BOOL + random_below(&run->random, QN_KIND_STRING));
    size_t count = 1 + (size_t)random_below(&run->random, 2);
    if (kind == QN_KIND_STRUCT) {
        return invent_struct(run, PICK(run, names), depth);
    }
    if (kind == QN_KIND_ENUM) {
        return create(
            run, (qn_type){.kind = kind, .count = count, .enumerators = &enumerators[count % 2]});
    }
    if (kind == QN_KIND_ARRAY || kind == QN_KIND_LIST) {
        const qn_type *element = invent_type(run, depth + 1);
        return element->size == 0
                   ? element
                   : create(run, (qn_type){.kind = kind,
                                           .count = kind == QN_KIND_ARRAY ? count : 0,
                                           .element = element});
    }
    return qn_type_primitive(kind);
}

static void register_types(trial *run) {
    QN_REGISTER(run->test.world, Serial);
    for (size_t i = 0; i < COMPONENTS; i++) {
        qn_component_desc desc = {.type = invent_struct(run, component_names[i], 0),
                                  .is = {.relation = i >= 3,
                                         .many = i == 3 || i == 5,
                                         .symmetric = i >= 5,
                                         .sparse = i == 1,
                                         .hides = i == 2}};
        qn_component_register(run->test.world, &desc);
        run->infos[i] = info_of(&run->test, component_names[i]);
    }
}

static void give_something(trial *run) {
    qn_world *world = run->test.world;
    qn_entity entity = run->entities[random_below(&run->random, run->count)];
    qn_entity other = run->entities[random_below(&run->random, run->count)];
    const qn_component_info *info = PICK(run, run->infos);
    size_t size = info->type->size;
    char *value = malloc(size + 1);
    assert_ok(qn_value_init(world, info->type, value));
    invent_value(run, info->type, value);
    assert_ok(info->is.relation ? qn_link_id(world, entity, info->component, other, size, value)
              : random_one_in(&run->random, 8)
                  ? qn_set_resource_id(world, info->component, size, value)
                  : qn_set_id(world, entity, info->component, size, value));
    qn_value_free(world, info->type, value);
    free(value);
}

static void populate(trial *run) {
    qn_world *world = run->test.world;
    qn_entity spare[MAX_ENTITIES];
    assert_ok(qn_spawn_many(world, MAX_ENTITIES, spare, QN(Serial)));
    for (int i = 0; i < MAX_ENTITIES; i++) {
        assert_ok(qn_despawn(world, spare[i * 5 % MAX_ENTITIES]));
    }
    for (int total = 1 + random_below(&run->random, MAX_ENTITIES); run->count < total;
         run->count++) {
        qn_entity entity = qn_spawn(world, QN(Serial, {run->count}));
        run->entities[run->count] = entity;
        draft name = {0};
        invent_text(run, &name);
        assert_ok(random_one_in(&run->random, 5) ? QN_OK
                                                 : qn_set(world, entity, Name, {name.text}));
        free(name.text);
        if (run->count > 0 && random_one_in(&run->random, 2)) {
            assert_ok(qn_link(world, entity, ChildOf,
                              run->entities[random_below(&run->random, run->count)]));
        }
    }
    for (int i = 0; i < 3 * run->count; i++) {
        give_something(run);
    }
}

// The first world's entity, and the one that it became.
typedef struct copy {
    const trial *run;
    qn_world *world;
    qn_entity entities[MAX_ENTITIES];
} copy;

static qn_entity translate(const copy *loaded, qn_entity entity) {
    return entity != 0 ? loaded->entities[qn_get(loaded->run->test.world, entity, Serial)->number]
                       : 0;
}

static bool has_saved_data(const qn_type *type) {
    if (type->kind != QN_KIND_STRUCT) {
        return type->element == NULL || has_saved_data(type->element);
    }
    bool found = false;
    for (size_t i = 0; i < type->count; i++) {
        found |= !type->fields[i].not_saved && has_saved_data(type->fields[i].type);
    }
    return found;
}

static void compare_values(const copy *loaded, const qn_type *type, const char *value,
                           const qn_type *its_type, const char *its) {
    assert_int_equal(its_type->kind, type->kind);
    if (type->kind == QN_KIND_STRUCT) {
        for (size_t i = 0; i < type->count; i++) {
            const qn_field *field = &type->fields[i];
            const qn_field *same = qn_type_field(its_type, field->name, strlen(field->name));
            if (!field->not_saved && has_saved_data(field->type)) {
                assert_non_null(same);
                compare_values(loaded, field->type, value + field->offset, same->type,
                               its + same->offset);
            }
        }
    } else if (type->kind == QN_KIND_ARRAY || type->kind == QN_KIND_LIST) {
        qn_list mine = {(void *)value, (uint32_t)type->count, 0};
        qn_list theirs = {(void *)its, (uint32_t)its_type->count, 0};
        if (type->kind == QN_KIND_LIST) {
            memcpy(&mine, value, sizeof mine);
            memcpy(&theirs, its, sizeof theirs);
        }
        assert_int_equal(theirs.count, mine.count);
        for (size_t i = 0; i < mine.count; i++) {
            compare_values(loaded, type->element, (char *)mine.items + i * type->element->size,
                           its_type->element, (char *)theirs.items + i * its_type->element->size);
        }
    } else if (type->kind == QN_KIND_ENTITY) {
        assert_true(*(const qn_entity *)(const void *)its ==
                    translate(loaded, *(const qn_entity *)(const void *)value));
    } else {
        assert_true(qn_value_equal(type, value, its));
    }
}

static void compare_held(const copy *loaded, const qn_component_info *info, qn_entity entity,
                         qn_entity its) {
    const qn_world *world = loaded->run->test.world;
    const qn_type *its_type = qn_component_get_info(loaded->world, info->component)->type;
    bool present = qn_has_id(world, entity, info->component);
    assert_int_equal(qn_has_id(loaded->world, its, info->component), present);
    if (present && its_type->size > 0) {
        compare_values(loaded, info->type,
                       qn_get_id(world, entity, info->component, info->type->size), its_type,
                       qn_get_id(loaded->world, its, info->component, its_type->size));
    }
}

static void compare_walks(const copy *loaded, const qn_component_info *info, qn_walk mine,
                          qn_walk theirs) {
    const qn_type *its_type = qn_component_get_info(loaded->world, info->component)->type;
    while (qn_walk_next(&mine)) {
        assert_true(qn_walk_next(&theirs) && theirs.entity == translate(loaded, mine.entity));
        if (its_type->size > 0) {
            compare_values(loaded, info->type, mine.data, its_type, theirs.data);
        }
    }
    assert_false(qn_walk_next(&theirs));
}

static void compare_kind(const copy *loaded, const qn_component_info *info, bool ordered) {
    const qn_world *world = loaded->run->test.world;
    qn_component id = info->component;
    for (int i = 0; i < loaded->run->count; i++) {
        qn_entity entity = loaded->run->entities[i];
        qn_entity its = loaded->entities[i];
        if (!info->is.relation) {
            compare_held(loaded, info, entity, its);
            continue;
        }
        compare_walks(loaded, info, qn_targets_id(world, entity, id),
                      qn_targets_id(loaded->world, its, id));
        if (ordered) {
            compare_walks(loaded, info, qn_sources_id(world, entity, id),
                          qn_sources_id(loaded->world, its, id));
        }
    }
    if (!info->is.relation) {
        compare_held(loaded, info, qn_resource_entity_id(world, id),
                     qn_resource_entity_id(loaded->world, id));
    }
}

static void load_and_compare(trial *run, const saved *first, bool registered, uint64_t seed) {
    trial other = {.random = {seed}, .json = run->json};
    fixture_open(&other.test, NULL);
    if (registered) {
        register_types(&other);
    }
    load(&other.test, first->text);
    copy loaded = {run, other.test.world, {0}};
    int count = 0;
    for (qn_iter it = qn_query_iter(fixture_query(&other.test, "Serial, allow(Struct)"));
         qn_next(&it);) {
        for (size_t i = 0; i < it.count; i++, count++) {
            loaded.entities[qn_read(&it, Serial)[i].number] = it.entities[i];
        }
    }
    assert_int_equal(count, run->count);
    compare_kind(&loaded, info_of(&run->test, "Name"), true);
    compare_kind(&loaded, info_of(&run->test, "ChildOf"), true);
    for (size_t i = 0; i < COMPONENTS; i++) {
        compare_kind(&loaded, run->infos[i],
                     run->infos[i]->is.symmetric ||
                         strstr(first->warnings, component_names[i]) == NULL);
    }
    saved second = save_with(&other.test, (qn_scene_save_desc){.json = run->json});
    assert_same_text(second.text, first->text);
    assert_string_equal(second.warnings, "");
    saved_free(&second);
    while (other.type_count > 0) {
        qn_type_destroy(other.test.world, other.types[--other.type_count]);
    }
    fixture_close(&other.test);
}

static void any_world_loads_as_it_was_saved_and_saves_the_same_again(void **state) {
    (void)state;
    int in_order = 0;
    for (uint64_t seed = 1; seed <= 500; seed++) {
        trial run = {.random = {seed}, .json = seed % 3 == 0};
        fixture_open(&run.test, NULL);
        register_types(&run);
        populate(&run);
        saved first = save_with(&run.test, (qn_scene_save_desc){.json = run.json});
        in_order += first.warnings[0] == '\0';
        load_and_compare(&run, &first, false, seed);
        load_and_compare(&run, &first, true, seed);
        // Nothing in it is taken for a person's, so the command can save over it again.
        write_file("saved", first.text);
        assert_ok(qn_scene_check_replace(run.test.world, "saved"));
        saved_free(&first);
        while (run.type_count > 0) {
            qn_type_destroy(run.test.world, run.types[--run.type_count]);
        }
        fixture_close(&run.test);
    }
    assert_in_range(in_order, 50, 450);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_world_loads_as_it_was_saved_and_saves_the_same_again),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
