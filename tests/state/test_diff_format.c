// Schemas, and the file that every later version must read.
#include "ends.h"
#include "support/folder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct handle {
    int number;
} handle;
QN_OPAQUE(handle);
QN_COMPONENT(Body, (float, mass), (handle, shape));
QN_COMPONENT(Hollow, (int32_t, own));
QN_COMPONENT(Hollows, (Hollow, items, QN_LIST));

static qn_diff_writer *create(fixture *test, const char *filter, const char *a, const char *b) {
    return qn_diff_writer_create(test->world,
                                 &(qn_selection_desc){filter, (const char *[]){a, b, NULL}});
}

static void what_cannot_be_sent_is_refused_by_name(void **state) {
    fixture *test = *state;
    static const char *const choices[][3] = {
        {NULL, "Stop", "Stop cannot be sent: it is transient"},
        {NULL, "Body", "Body.shape cannot be sent: its fields are not listed"},
        {NULL, "Force", "listed twice"},
        {NULL, "res Likes", "no resource"},
        {NULL, "IsResource", "res Name"},
        {"Networked >Spot", "Spot", "change term"},
        {"ChildOf{+Spot}", "Spot", "change term"},
        {"Spot.x < $edge", "Spot", "parameter"},
        {"Spot res Force", "Spot", "resource"},
    };
    ends_register(test->world, false);
    qn_register(test->world, Stop, .is.transient = true);
    QN_REGISTER(test->world, Body);
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        assert_null(create(test, choices[i][0], "Force", choices[i][1]));
        assert_reported(test, QN_ERROR_INVALID, choices[i][2]);
    }
    assert_null(create(test, NULL, "Force", "Spto"));
    assert_reported(test, QN_ERROR_NOT_FOUND, "Spot");
    qn_register(test->world, Body, .fields = {{"shape", .not_replicated = true}});
    qn_diff_writer *writer = create(test, "Query<Entity, With<Spot>>", "Body", "res Body");
    assert_non_null(writer);
    qn_diff_writer_destroy(writer);
}

static qn_status define(qn_world *world, const char *name, const qn_field *fields, size_t count) {
    qn_type type = {.name = name, .fields = fields, .count = count};
    return qn_component_migrate(world, &(qn_component_desc){.type = &type});
}

static void fields_are_matched_by_name_and_a_mismatch_is_named(void **state) {
    ends *both = *state;
    const qn_type *f32 = qn_type_primitive(QN_KIND_F32);
    const qn_field x = {"x", .type = f32};
    const qn_field y = {"y", .type = f32};
    const qn_field z = {"z", .type = f32};
    const qn_field own = {"own", .type = f32, .not_replicated = true};
    const struct {
        qn_field fields[4];
        size_t count;
        const char *part;
    } layouts[] = {
        {{x, y}, 2, "Spot.z is missing here"},
        {{x, y, z, {"w", .type = f32}}, 4, "Spot.w is missing there"},
        {{x, {"y", .type = qn_type_primitive(QN_KIND_F64)}, z},
         3,
         "Spot.y is f32 there and f64 here"},
        {{x, y, {"z", .type = f32, .not_replicated = true}}, 3, "Spot.z is not replicated here"},
    };
    qn_spawn(both->from.world, QN(Networked), QN(Spot, {1, 2, 3}));
    qn_bytes diff = mirror_write(&both->stream);
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        assert_ok(define(both->to.world, "Spot", layouts[i].fields, layouts[i].count));
        assert_refused(&both->to, qn_diff_apply(both->stream.reader, diff), QN_ERROR_CONFLICT,
                       layouts[i].part);
    }
    assert_ok(define(both->to.world, "Spot", (qn_field[]){z, own, x, y}, 4));
    assert_ok(qn_diff_apply(both->stream.reader, diff));
    assert_int_equal(mirror_check(&both->stream), 1);
}

static void refuse_in(fixture *test, qn_bytes diff, const char *part) {
    qn_diff_reader *reader = qn_diff_reader_create(test->world, NULL);
    assert_refused(test, qn_diff_apply(reader, diff), QN_ERROR_CONFLICT, part);
    qn_diff_reader_destroy(reader);
}

static void components_relations_and_enumerators_must_agree(void **state) {
    ends *both = *state;
    const qn_type mood = {QN_KIND_ENUM, .count = 2,
                          .enumerators = (qn_enumerator[]){{"angry", 0}, {"calm", 1}}};
    assert_ok(define(both->from.world, "Mind", &(qn_field){"mood", .type = QN_TYPE(Mood)}, 1));
    qn_spawn(both->from.world);
    qn_diff_writer *writer = create(&both->from, NULL, "Likes", "Mind");
    qn_bytes diff;
    assert_ok(qn_diff_write(writer, &diff));
    refuse_in(&both->to, diff, "Mind is not registered here");
    assert_ok(define(both->to.world, "Mind", &(qn_field){"mood", .type = &mood}, 1));
    refuse_in(&both->to, diff, "Mind.mood.calm");
    fixture other;
    fixture_open(&other, NULL);
    qn_register(other.world, Likes, .is.relation = true);
    refuse_in(&other, diff, "Likes is a relation with many targets there");
    fixture_close(&other);
    qn_diff_writer_destroy(writer);
}

static void a_stream_restarts_after_a_migration(void **state) {
    ends *both = *state;
    const qn_field wider[] = {{"n", .type = qn_type_primitive(QN_KIND_U64)},
                              {"why", .type = qn_type_primitive(QN_KIND_STRING)}};
    qn_entity a = qn_spawn(both->from.world, QN(Networked), QN(Force, {7}));
    mirror_sync(&both->stream);
    qn_entity copy = ends_copy(both, a);

    assert_ok(define(both->from.world, "Force", wider, 2));
    qn_bytes diff = mirror_write(&both->stream);
    assert_refused(&both->to, qn_diff_apply(both->stream.reader, diff), QN_ERROR_CONFLICT,
                   "Force.n is u64 there and u16 here");
    assert_ok(define(both->to.world, "Force", wider, 2));
    assert_ok(qn_diff_apply(both->stream.reader, diff));
    mirror_check(&both->stream);
    assert_int_equal(ends_copy(both, a), copy);

    assert_ok(define(both->to.world, "Force", wider, 1));
    qn_add(both->from.world, a, Spot);
    assert_refused(&both->to, qn_diff_apply(both->stream.reader, mirror_write(&both->stream)),
                   QN_ERROR_CONFLICT, "Force.why is missing here");
    assert_ok(define(both->from.world, "Force", wider, 1));
    mirror_sync(&both->stream);
    assert_int_equal(ends_copy(both, a), copy);
}

static void a_list_of_items_without_replicated_fields_keeps_its_length(void **state) {
    ends *both = *state;
    for (int i = 0; i < 2; i++) {
        qn_world *world = i == 0 ? both->from.world : both->to.world;
        qn_register(world, Hollow, .fields = {{"own", .not_replicated = true}});
        QN_REGISTER(world, Hollows);
    }
    mirror stream = MIRROR(both->from.world, both->to.world, NULL, "Hollows");
    Hollow items[40] = {{5}};
    qn_entity a = qn_spawn(both->from.world, QN(Hollows, {{items, 40, 0}}));
    mirror_sync(&stream);
    const Hollows *got = qn_get(both->to.world, qn_diff_entity(stream.reader, a), Hollows);
    assert_int_equal(got->items.count, 40);
    assert_int_equal(got->items.items[0].own, 0);
    mirror_close(&stream);
}

static void a_world_can_learn_a_schema(void **state) {
    ends *both = *state;
    const qn_schema *sent =
        qn_schema_create(both->from.world, (const char *[]){"Everything", "Likes", "res Drift"}, 3);
    fixture blank;
    fixture_open(&blank, NULL);
    qn_bytes bytes = sent->encoded;
    assert_ok(qn_schema_learn(blank.world, bytes));
    const qn_schema *learnt = qn_schema_decode(blank.world, &bytes);
    assert_int_equal(bytes.length, 0);
    assert_true(learnt->parts[1].info->is.many && learnt->parts[2].resource);
    assert_exactly(learnt->parts[2].wire.parts[2].parts->step, DRIFT_STEP);
    assert_int_equal(learnt->parts[0].wire.count, QN_TYPE(Everything)->count - 1);
    qn_schema_destroy(blank.world, learnt);
    qn_schema_destroy(both->from.world, sent);
    fixture_close(&blank);
}

// Writes the schema of a Gauge that has so many fields.
static size_t describe_gauge(size_t field_count, uint8_t *bytes) {
    const qn_type *number = qn_type_primitive(QN_KIND_I32);
    const qn_field fields[] = {{.name = "a", .type = number},
                               {.name = "b", .type = number},
                               {.name = "c", .type = number}};
    const qn_type type = {.name = "Gauge", .count = field_count, .fields = fields};
    fixture sender;
    fixture_open(&sender, NULL);
    qn_component_register(sender.world, &(qn_component_desc){.type = &type});
    const qn_schema *schema = qn_schema_create(sender.world, (const char *[]){"Gauge"}, 1);
    const size_t length = schema->encoded.length;
    memcpy(bytes, schema->encoded.data, length);
    qn_schema_destroy(sender.world, schema);
    fixture_close(&sender);
    return length;
}

static void schemas_that_migrate_one_type_twice_are_refused(void **state) {
    fixture *test = *state;
    uint8_t bytes[256];
    assert_ok(qn_schema_learn(test->world, (qn_bytes){bytes, describe_gauge(1, bytes)}));
    const qn_component gauge = qn_component_id("Gauge", 5);
    qn_entity holders[3];
    for (int32_t i = 0; i < 3; i++) {
        holders[i] = qn_spawn(test->world);
        assert_ok(qn_set_id(test->world, holders[i], gauge, sizeof i, &i));
    }
    const size_t first = describe_gauge(2, bytes);
    const qn_bytes both = {bytes, first + describe_gauge(3, bytes + first)};
    assert_refused(test, qn_schema_learn(test->world, both), QN_ERROR_CONFLICT,
                   "Gauge is described in two different ways");
    for (int32_t i = 0; i < 3; i++) {
        assert_memory_equal(qn_get_id(test->world, holders[i], gauge, sizeof i), &i, sizeof i);
    }
}

// The file is the story of ends_act, recorded with version 1 of the format. It is never rewritten.
static void the_golden_file_replays_and_is_what_a_writer_gives(void **state) {
    ends *both = *state;
    uint8_t bytes[8192];
    qn_bytes left = {
        bytes, read_file(QUOIN_SOURCE_DIR "/tests/state/golden/story-1.qnd", bytes, sizeof bytes)};
    qn_entity cast[ENDS_CAST];
    for (int act = 0; act < ENDS_ACTS; act++) {
        qn_bytes recorded = {left.data, qn_diff_length(left)};
        assert_in_range(recorded.length, 1, left.length);
        ends_act(both, act, cast);
        assert_ok(qn_diff_apply(both->stream.reader, recorded));
        mirror_check(&both->stream);
        qn_bytes written = mirror_write(&both->stream);
        assert_int_equal(written.length, recorded.length);
        assert_memory_equal(written.data, recorded.data, recorded.length);
        left = (qn_bytes){left.data + recorded.length, left.length - recorded.length};
    }
    assert_int_equal(left.length, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(what_cannot_be_sent_is_refused_by_name),
        ENDS_TEST(fields_are_matched_by_name_and_a_mismatch_is_named),
        ENDS_TEST(components_relations_and_enumerators_must_agree),
        ENDS_STORAGE_TESTS(a_stream_restarts_after_a_migration),
        ENDS_TEST(a_list_of_items_without_replicated_fields_keeps_its_length),
        ENDS_TEST(a_world_can_learn_a_schema),
        ENDS_TEST(the_golden_file_replays_and_is_what_a_writer_gives),
        WORLD_TEST(schemas_that_migrate_one_type_twice_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
