// The calls about the world as a whole.
#include "asking.h"

#include "support/folder.h"

#include <quoin/prefab.h>

static void a_paused_host_takes_only_the_steps_that_it_is_given(void **state) {
    desk *at = *state;
    ask(at, "state", "{}");
    assert_part(at, "title", "'desk'");
    assert_part(at, "can_pause", "false");
    assert_true(qn_inspector_take_step(at->inspector));
    ask(at, "pause", "{}");
    assert_false(qn_inspector_take_step(at->inspector));
    ask(at, "step", "{}");
    ask(at, "step", "{}");
    assert_true(qn_inspector_take_step(at->inspector));
    assert_true(qn_inspector_take_step(at->inspector));
    assert_false(qn_inspector_take_step(at->inspector));
    ask(at, "state", "{}");
    assert_part(at, "steps", "3");
    assert_part(at, "paused", "true");
    assert_part(at, "can_pause", "true");
    ask(at, "resume", "{}");
    assert_true(qn_inspector_take_step(at->inspector));
}

static void a_halted_host_stores_up_no_steps(void **state) {
    desk *at = *state;
    ask(at, "step", "{}");
    qn_inspector_halt(at->inspector, "at tea");
    assert_denied(at, "step", "{}", "at tea");
    ask(at, "state", "{}");
    assert_part(at, "halted", "'at tea'");
    assert_false(qn_inspector_take_step(at->inspector));
    ask(at, "state", "{}");
    assert_part(at, "halted", "null");
}

static void failures_are_kept_by_source(void **state) {
    desk *at = *state;
    qn_inspector_note_file(at->inspector, "a.lua", "first");
    qn_inspector_note_file(at->inspector, "b.lua", NULL);
    qn_inspector_note_step(at->inspector, qn_fail(at->world, QN_ERROR_STATE, "stuck"));
    assert_reported(&at->home, QN_ERROR_STATE, "stuck");
    qn_inspector_note_step(at->inspector, QN_OK);
    qn_inspector_note_file(at->inspector, "a.lua", "second");
    ask(at, "state", "{}");
    assert_part(at, "failures",
                "[{'id':1,'path':'a.lua','message':'second'},"
                "{'id':2,'path':null,'message':'stuck'}]");
    qn_inspector_note_file(at->inspector, "a.lua", NULL);
    qn_inspector_note_step(at->inspector, QN_OK);
    ask(at, "state", "{}");
    assert_part(at, "failures", "[]");

    for (char name[] = "A"; name[0] < 'A' + 40; name[0]++) {
        qn_inspector_note_file(at->inspector, name, "broken");
    }
    ask(at, "dismiss", "{'id': 11}");
    ask(at, "state", "{}");
    assert_int_equal(json_array_size(part_at(at, "failures")), 31);
    assert_part(at, "failures.0.path", "'J'");
}

static void a_null_inspector_is_ignored(void **state) {
    (void)state;
    assert_true(qn_inspector_take_step(NULL));
    assert_ok(qn_inspector_poll(NULL, 1000));
    assert_string_equal(qn_inspector_url(NULL), "");
    qn_inspector_on_reload((qn_scene){0}, QN_OK, NULL);
    qn_inspector_note_step(NULL, QN_ERROR_STATE);
    qn_inspector_halt(NULL, NULL);
    qn_inspector_destroy(NULL);
}

static void rest(qn_iter *it, void *context) {
    (void)it;
    (void)context;
}

static void schedules_come_as_graphs(void **state) {
    desk *at = *state;
    const qn_system_desc systems[] = {
        {.name = "move", .query = "mut Position", .batch = rest},
        {.name = "draw", .query = "Position", .batch = rest, .schedule = "frame"},
        {.name = "look", .query = "Position Mind", .batch = rest, .parallel = true},
    };
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        assert_ok(qn_system_add(at->world, &systems[i]));
    }
    assert_ok(qn_step(at->world, 1));
    ask(at, "schedules", "{}");
    assert_int_equal(json_array_size(part_at(at, "schedules")), 2);
    assert_part(at, "schedules.0.name", "null");
    assert_part(at, "schedules.0.systems.1.traits", "['parallel']");
    assert_part(at, "schedules.0.systems.1.wave", "1");
    assert_part(at, "schedules.0.systems.1.runs", "1");
    assert_part(at, "schedules.0.systems.1.waits.0.for", "'move'");
    assert_true(number_at(at, "schedules.0.systems.1.total_seconds") > 0);
    assert_part(at, "schedules.1.systems.0.queries", "['Position']");
    assert_part(at, "schedules.1.systems.0.runs", "0");
}

static void memory_comes_largest_first(void **state) {
    desk *at = *state;
    assert_ok(qn_spawn_many(at->world, 5000, NULL, QN(Score)));
    assert_ok(qn_spawn_many(at->world, 50000, NULL, QN(Position)));
    ask(at, "memory", "{'limit': 2}");
    assert_part(at, "rows.0.components", "['Position']");
    assert_part(at, "rows.0.count", "50000");
    assert_part(at, "rows.1.components", "['Score']");
    assert_true(number_at(at, "rows.0.bytes") >= 50000 * (sizeof(Position) + sizeof(qn_entity)));
    assert_true(number_at(at, "bytes") >
                number_at(at, "rows.0.bytes") + number_at(at, "rows.1.bytes"));
}

static void traffic_is_shown_by_component_at_both_ends(void **state) {
    desk *at = *state;
    ask(at, "network", "{}");
    assert_part(at, "networked", "false");
    fixture away;
    fixture_open(&away, NULL);
    qn_server *server = qn_server_create(
        at->world, &(qn_server_desc){.components = (const char *[]){"Position", NULL}});
    qn_peer *peer = qn_peer_create(server, NULL);
    qn_client *client = qn_client_create(away.world, &(qn_client_desc){.learn = true});
    for (int tick = 0; tick < 20; tick++) {
        qn_datagrams sent;
        assert_ok(qn_server_capture(server));
        assert_ok(qn_client_write(client, tick * 0.1, &sent));
        for (size_t i = 0; i < sent.count; i++) {
            assert_ok(qn_peer_read(peer, tick * 0.1, sent.items[i]));
        }
        assert_ok(qn_peer_write(peer, tick * 0.1, &sent));
        for (size_t i = 0; i < sent.count; i++) {
            assert_ok(qn_client_read(client, tick * 0.1, sent.items[i]));
        }
    }
    unsigned bytes = (unsigned)qn_peer_component_bytes(peer, QN_ID(Position));
    desk ends[] = {{.world = at->world}, {.world = away.world}};
    const qn_inspector_desc descs[] = {{.server = server}, {.client = client}};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        ends[i].inspector = qn_inspector_create(ends[i].world, &descs[i]);
        ask(&ends[i], "network", "{}");
        assert_part(&ends[i], "components", "{'Position':%u}", bytes);
        assert_part(&ends[i], "total", "1");
        assert_part(&ends[i], "rows.0.to", i == 0 ? "'client'" : "'server'");
        assert_part(&ends[i], "rows.0.state", "'joined'");
        json_decref(ends[i].answer);
        qn_inspector_destroy(ends[i].inspector);
    }
    qn_client_destroy(client);
    qn_server_destroy(server);
    fixture_close(&away);
}

static void reload(desk *at, qn_scene scene, const char *text) {
    write_file("level.yaml", text);
    qn_scene_desc desc = {.on_change = qn_inspector_on_change,
                          .on_problem = qn_inspector_on_problem,
                          .context = at->inspector};
    qn_inspector_on_reload(scene, qn_scene_reload(at->world, scene, &desc), at->inspector);
    ask(at, "reload", "{}");
}

static void the_report_is_of_the_last_reload_alone(void **state) {
    desk *at = *state;
    qn_scene scene;
    write_file("level.yaml", "entities: {imp: {Score: 1}}");
    assert_ok(qn_scene_load(at->world, &(qn_scene_desc){.path = "level.yaml"}, &scene));
    reload(at, scene, "entities: {imp: {Score: 2}}");
    assert_part(at, "path", "'level.yaml'");
    assert_part(at, "counts", "{'set':1}");
    assert_part(at, "changes.0",
                "{'kind':'set','entity':'%s','key':'imp','component':'Score','target':null,"
                "'fields':'points: 2'}",
                HANDLE(qn_lookup(at->world, 0, "imp")));
    reload(at, scene, "entities: {imp: {Scor: 3}}");
    assert_reported(&at->home, qn_last_error(at->world)->status, "Scor");
    assert_part(at, "failed", "true");
    assert_part(at, "changes", "[]");
    assert_contains(json_string_value(part_at(at, "problems.0")), "level.yaml:1:18: unknown");
    qn_inspector_note_file(at->inspector, "rules.lua", NULL);
    ask(at, "reload", "{}");
    assert_part(at, "number", "3");
    assert_part(at, "problems", "[]");
}

static void a_reload_lists_the_fields_that_it_wrote(void **state) {
    desk *at = *state;
    qn_scene scene;
    write_file("level.yaml", "entities: {imp: {Position: [1, 2], Likes: [{to: imp, weight: 1}]}}");
    assert_ok(qn_scene_load(at->world, &(qn_scene_desc){.path = "level.yaml"}, &scene));
    reload(at, scene, "entities: {imp: {Position: [1, 5], Likes: [{to: imp, weight: 3}]}}");
    assert_part(at, "changes.0.fields", "'y: 5'");
    assert_part(at, "changes.1.fields", "'weight: 3'");

    write_file("imp.yaml", "entities: {imp: {Position: [1, 2]}}");
    qn_scene_desc desc = {.path = "imp.yaml", .live = true};
    qn_prefab *prefab = qn_prefab_load(at->world, &desc);
    assert_true(qn_prefab_spawn(at->world, prefab) != 0);
    write_file("imp.yaml", "entities: {imp: {Position: [1, 7]}}");
    desc = (qn_scene_desc){.on_change = qn_inspector_on_change, .context = at->inspector};
    assert_ok(qn_prefab_reload(prefab, &desc));
    ask(at, "reload", "{}");
    assert_part(at, "changes.0.fields", "'y: 7'");
    qn_prefab_destroy(prefab);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DESK_TEST(a_paused_host_takes_only_the_steps_that_it_is_given),
        DESK_TEST(a_halted_host_stores_up_no_steps),
        DESK_TEST(failures_are_kept_by_source),
        DESK_TEST(a_null_inspector_is_ignored),
        DESK_TEST(schedules_come_as_graphs),
        DESK_TEST(memory_comes_largest_first),
        DESK_TEST(traffic_is_shown_by_component_at_both_ends),
        DESK_TEST(the_report_is_of_the_last_reload_alone),
        DESK_TEST(a_reload_lists_the_fields_that_it_wrote),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
