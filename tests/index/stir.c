#include "stir.h"

#include "type/scalar.h"

#include <quoin/snapshot.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

const char *const thing_fields[THING_FIELDS] = {"small", "big",  "natural", "real", "flag", "mood",
                                                "who",   "text", "x",       "y",    "z"};

enum {
    SMALL,
    BIG,
    NATURAL,
    REAL,
    FLAG,
    MOOD,
    WHO,
    TEXT,
    CROWDED = 400
};

static qn_component declare_thing(stirred *s, bool migrate) {
    static const qn_enumerator moods[] = {{"calm", -1}, {"angry", 0}, {"sad", 7}};
    static const qn_type mood = {.kind = QN_KIND_ENUM, .count = 3, .enumerators = moods};
    const qn_kind kinds[THING_FIELDS] = {s->wide ? QN_KIND_I32 : QN_KIND_I16,
                                         QN_KIND_I64,
                                         QN_KIND_U64,
                                         s->wide ? QN_KIND_F64 : QN_KIND_F32,
                                         QN_KIND_BOOL,
                                         QN_KIND_ENUM,
                                         QN_KIND_ENTITY,
                                         QN_KIND_STRING,
                                         s->wide ? QN_KIND_F64 : QN_KIND_F32,
                                         QN_KIND_F32,
                                         QN_KIND_F64};
    qn_field fields[THING_FIELDS];
    for (int i = 0; i < THING_FIELDS; i++) {
        fields[s->wide ? THING_FIELDS - 1 - i : i] = (qn_field){
            .name = thing_fields[i], .type = i == MOOD ? &mood : qn_type_primitive(kinds[i])};
    }
    qn_type type = {.name = "Thing", .count = THING_FIELDS, .fields = fields};
    qn_component_desc desc = {.type = &type, .is.sparse = s->sparse};
    if (!migrate) {
        return qn_component_register(s->world, &desc);
    }
    assert_ok(qn_component_migrate(s->world, &desc));
    return s->thing;
}

void stirred_open(stirred *s, uint64_t seed, bool sparse) {
    *s = (stirred){.random = {seed}, .sparse = sparse, .migrates = true};
    fixture_open(&s->test, NULL);
    s->world = s->test.world;
    QN_REGISTER(s->world, Red);
    qn_register(s->world, Loose, .is.sparse = true);
    qn_register(s->world, Veiled, .is = {.sparse = true, .hides = true});
    s->thing = declare_thing(s, false);
}

static void forget_saves(stirred *s) {
    qn_checkpoint_destroy(s->checkpoint);
    qn_memory_resize(s->world, s->snapshot, 0);
    s->checkpoint = NULL;
    s->snapshot = NULL;
}

void stirred_close(stirred *s) {
    forget_saves(s);
    fixture_close(&s->test);
}

static double invent_real(random_source *random, int spread) {
    static const double awkward[] = {(double)NAN, HUGE_VAL, -HUGE_VAL, -0.0, 0, 0x1p100, -0x1p60};
    if (random_one_in(random, 8)) {
        return awkward[random_below(random, (int)COUNT_OF(awkward))];
    }
    return (random_below(random, 2 * spread) - spread) / 4.0;
}

qn_scalar invent_value(random_source *random, int field) {
    static const char *const texts[] = {"", "a", "ab", "b", "B", "\xc3\xa9", "a longer text"};
    static const char *const moods[] = {"calm", "angry", "sad"};
    int few = random_below(random, 40);
    bool high = random_one_in(random, 2);
    switch (field) {
    case SMALL:
        return qn_scalar_int(few - 20);
    case BIG:
        return qn_scalar_int(high ? INT64_MAX - few : INT64_MIN + few);
    case NATURAL:
        return high ? qn_scalar_uint(UINT64_MAX - (uint64_t)few) : qn_scalar_int(few);
    case FLAG:
        return qn_scalar_bool(few == 0);
    case MOOD:
        return qn_scalar_string(moods[few < 3 ? few : 1]);
    case WHO:
        return qn_scalar_entity(high ? 0 : (UINT64_C(1) << 32) + (uint64_t)few);
    case TEXT:
        return qn_scalar_string(texts[few < (int)COUNT_OF(texts) ? few : 0]);
    default:
        // Some points crowd into one place.
        return qn_scalar_real(invent_real(random, field == REAL || few < 8 ? 4 : 120));
    }
}

static const qn_type *type_of_thing(const qn_world *world) {
    return qn_component_find(world, "Thing", 5)->type;
}

static const qn_field *field_of_thing(const qn_world *world, int field) {
    return qn_type_field(type_of_thing(world), thing_fields[field], strlen(thing_fields[field]));
}

qn_scalar read_thing(qn_world *world, qn_entity entity, int field) {
    const char *value =
        qn_get_id(world, entity, qn_component_id("Thing", 5), type_of_thing(world)->size);
    const qn_field *found = field_of_thing(world, field);
    return qn_scalar_load(found->type, value + found->offset);
}

static int compare_slots(const void *a, const void *b) {
    return (int)qn_entity_slot(*(const qn_entity *)a) - (int)qn_entity_slot(*(const qn_entity *)b);
}

size_t list_things(qn_world *world, bool hidden_too, qn_entity things[MOST_THINGS]) {
    qn_query *query =
        qn_query_of(world, hidden_too ? "Entity, Thing allow(Disabled) allow(Veiled)" : "Thing");
    size_t count = 0;
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        assert_true(count + it.count <= MOST_THINGS);
        memcpy(things + count, it.entities, it.count * sizeof *things);
        count += it.count;
    }
    qn_query_destroy(query);
    qsort(things, count, sizeof *things, compare_slots);
    return count;
}

void assert_found(const qn_found *found, const qn_entity *expected, size_t count) {
    assert_int_equal(found->count, count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(found->entities[i], expected[i]);
    }
}

static void scribble(stirred *s, void *value) {
    for (int i = 0; i < THING_FIELDS; i++) {
        const qn_field *field = field_of_thing(s->world, i);
        if (!random_one_in(&s->random, 4)) {
            assert_ok(qn_scalar_write(s->world, field->type, (char *)value + field->offset,
                                      invent_value(&s->random, i)));
        }
    }
}

static void set_thing(stirred *s, qn_entity entity) {
    const qn_type *type = type_of_thing(s->world);
    uint64_t value[THING_FIELDS];
    assert_ok(qn_value_init(s->world, type, value));
    scribble(s, value);
    assert_ok(qn_set_id(s->world, entity, s->thing, type->size, value));
    qn_value_free(s->world, type, value);
}

static void toggle(stirred *s, qn_entity entity, qn_component tag) {
    bool has = qn_has_id(s->world, entity, tag);
    assert_ok(has ? qn_remove_id(s->world, entity, tag) : qn_add_id(s->world, entity, tag));
}

static void change_one(stirred *s, qn_entity entity) {
    switch (random_below(&s->random, 12)) {
    case 0:
        assert_ok(qn_despawn(s->world, entity));
        break;
    case 1:
        assert_ok(qn_remove_id(s->world, entity, s->thing));
        if (random_one_in(&s->random, 2)) {
            set_thing(s, entity);
        }
        break;
    case 2:
    case 3:
        toggle(s, entity, QN_ID(Red));
        break;
    case 4:
        toggle(s, entity, QN_ID(Loose));
        break;
    case 5:
        toggle(s, entity, random_one_in(&s->random, 2) ? QN_ID(Veiled) : QN_ID(Disabled));
        break;
    case 6:
    case 7:
        s->kept = qn_get_mut_id(s->world, entity, s->thing, type_of_thing(s->world)->size);
        break;
    default:
        set_thing(s, entity);
    }
}

static void scribble_on_batch(qn_iter *it, void *context) {
    stirred *s = context;
    size_t size = type_of_thing(s->world)->size;
    char *values = qn_write_id(it, s->thing, size);
    scribble(s, values + (it->count - 1) * size);
}

static void run_system(stirred *s) {
    qn_system_desc desc = {.name = "scribble",
                           .query = "mut Thing, Red",
                           .batch = scribble_on_batch,
                           .context = s,
                           .exclusive = true};
    assert_ok(qn_system_add(s->world, &desc));
    assert_ok(qn_step(s->world, 1));
    assert_ok(qn_system_remove(s->world, "scribble"));
}

static void run_update(stirred *s) {
    qn_query *query = qn_query_of(s->world, "mut Thing, Thing.small > 12");
    assert_ok(qn_update_run(qn_update_create(query, ".small -= 9, .y += 1.25"), NULL));
    qn_query_destroy(query);
}

static void reload_scene(stirred *s) {
    char text[128];
    int number = random_below(&s->random, 20);
    (void)snprintf(text, sizeof text, "entities: {a: {Thing: {small: %d}}, b%d: {Thing: {x: %d}}}",
                   number, number % 2, number);
    qn_scene_desc desc = {.text = text};
    if (qn_scenes(s->world, &s->scene, 1) == 0) {
        assert_ok(qn_scene_load(s->world, &desc, &s->scene));
    } else {
        assert_ok(qn_scene_reload(s->world, s->scene, &desc));
    }
}

static void use_checkpoint(stirred *s) {
    if (s->checkpoint == NULL) {
        s->checkpoint = qn_checkpoint_take(s->world);
        return;
    }
    assert_ok(qn_checkpoint_restore(s->world, s->checkpoint));
    if (random_one_in(&s->random, 2)) {
        forget_saves(s);
    }
}

static void use_snapshot(stirred *s) {
    if (s->snapshot == NULL) {
        s->snapshot = qn_snapshot_save_bytes(s->world, NULL, &s->snapshot_length);
        return;
    }
    qn_snapshot_load_desc desc = {
        .bytes = s->snapshot, .length = s->snapshot_length, .replace = true};
    assert_ok(qn_snapshot_load(s->world, &desc));
    forget_saves(s);
}

static void change_much(stirred *s) {
    switch (random_below(&s->random, 10)) {
    case 0:
        run_system(s);
        break;
    case 1:
        run_update(s);
        break;
    case 2:
        reload_scene(s);
        break;
    case 3:
    case 4:
    case 5:
        use_checkpoint(s);
        break;
    case 6:
    case 7:
        use_snapshot(s);
        break;
    case 8:
        assert_ok(qn_world_shrink(s->world));
        break;
    default:
        forget_saves(s);
        s->wide ^= s->migrates;
        declare_thing(s, true);
    }
}

void stir(stirred *s) {
    if (s->kept != NULL && !random_one_in(&s->random, 3)) {
        scribble(s, s->kept);
        return;
    }
    s->kept = NULL;
    qn_entity things[MOST_THINGS];
    size_t count = list_things(s->world, true, things);
    if (count == 0 || (count < CROWDED && random_one_in(&s->random, 12))) {
        for (int i = 1 + random_below(&s->random, 60); i > 0; i--) {
            set_thing(s, qn_spawn(s->world));
        }
    } else if (random_one_in(&s->random, 4)) {
        change_much(s);
    } else {
        change_one(s, things[random_below(&s->random, (int)count)]);
    }
}
