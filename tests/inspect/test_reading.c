// The calls that show entities.
#include "asking.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

QN_COMPONENT(Span, (double, from), (double, to));

enum {
    CROWD = 100000
};

static qn_entity crowd[CROWD];

static void an_entity_comes_exactly_with_the_paths_that_it_refers_to(void **state) {
    desk *at = *state;
    ask(at, "get", "{'entity': 'camp/ann'}");
    assert_part(at, "entity", "'%s'", HANDLE(at->ann));
    assert_part(at, "ancestors", "['%s']", HANDLE(at->camp));
    assert_part(at, "components.Mind",
                "{'awake':false,'level':0,'seed':'18446744073709551615','mood':'calm','foe':'%s',"
                "'motto':'a \\'b\\'\xef\xbf\xbd','home':{'x':0,'y':0},'dice':[0,0],'route':[]}",
                HANDLE(at->camp));
    assert_part(at, "components.Likes", "[{'to':'%s','weight':0.5}]", HANDLE(at->camp));
    assert_part(at, "paths", "{'%s':'camp','%s':'camp/ann'}", HANDLE(at->camp), HANDLE(at->ann));
}

static void a_dead_entity_has_no_path(void **state) {
    desk *at = *state;
    qn_entity gone = qn_spawn(at->world, QN(Name, {"gone"}));
    qn_get_mut(at->world, at->ann, Mind)->foe = gone;
    assert_ok(qn_despawn(at->world, gone));
    qn_spawn(at->world, QN(Name, {"heir"}));
    ask(at, "get", "{'entity': '%s'}", HANDLE(at->ann));
    assert_part(at, "components.Mind.foe", "'%s'", HANDLE(gone));
    assert_null(json_object_get(part_at(at, "paths"), HANDLE(gone)));
}

static void types_describe_every_field(void **state) {
    desk *at = *state;
    ask(at, "types", "{}");
    json_t *components = json_incref(part_at(at, "components"));
    json_decref(at->answer);
    at->answer = json_object();
    for (size_t i = 0; i < json_array_size(components); i++) {
        json_t *each = json_array_get(components, i);
        json_object_set(at->answer, json_string_value(json_object_get(each, "name")), each);
    }
    json_decref(components);
    assert_part(at, "Mind.type.fields.3.type", "{'kind':'enum','names':['calm','angry']}");
    assert_part(at, "Mind.type.fields.7.type",
                "{'kind':'array','element':{'kind':'i32'},'count':2}");
    assert_part(at, "Mind.type.fields.8.type.element.fields.1",
                "{'name':'y','type':{'kind':'f32'}}");
    assert_part(at, "Likes.many", "true");
    assert_part(at, "Boss.sparse", "true");
}

static void the_tree_gives_any_window_of_what_is_open(void **state) {
    desk *at = *state;
    assert_ok(qn_spawn_many(at->world, CROWD, crowd, QN(Position)));
    for (size_t i = 0; i < CROWD / 2; i++) {
        assert_ok(qn_link(at->world, crowd[i], ChildOf, at->ann));
    }
    assert_ok(qn_add(at->world, at->camp, Disabled));
    assert_ok(qn_set_resource(at->world, Score, {1}));
    ask(at, "tree", "{'open': ['camp/ann', 'nobody']}");
    assert_part(at, "total", "%d", 1 + CROWD / 2);
    assert_int_equal(json_array_size(part_at(at, "rows")), 100);
    assert_part(at, "rows.0.name", "'camp'");
    assert_part(at, "rows.0.children", "1");
    ask(at, "tree", "{'open': ['camp', 'camp/ann'], 'offset': %d, 'limit': 2, 'find': '%s'}",
        1 + CROWD / 2, HANDLE(crowd[7]));
    assert_part(at, "total", "%d", 2 + CROWD);
    assert_part(at, "found", "9");
    assert_part(at, "rows.0.entity", "'%s'", HANDLE(crowd[CROWD / 2 - 1]));
    assert_part(at, "rows.0.depth", "2");
    assert_part(at, "rows.1",
                "{'entity':'%s','name':null,'depth':0,'children':0,'components':['Position']}",
                HANDLE(crowd[CROWD / 2]));
}

static void a_query_gives_every_kind_of_fetch(void **state) {
    desk *at = *state;
    assert_ok(qn_set_resource(at->world, Score, {7}));
    ask(at, "query", "{'query': 'Entity Position ?Boss has(Mind) res Score ChildOf:Name Likes'}");
    assert_part(at, "columns.3", "{'label':'res Score','component':'Score'}");
    assert_part(at, "columns.4.label", "'ChildOf:Name'");
    assert_part(at, "rows",
                "[{'entity':'%s','values':[{'x':3,'y':4},null,true,{'points':7},{'value':'camp'},"
                "[{'to':'%s','weight':0.5}]]}]",
                HANDLE(at->ann), HANDLE(at->camp));
    ask(at, "query", "{'query': '* except(Name), !Mind'}");
    assert_part(at, "rows.0.values", "[{'Position':{'x':1,'y':2}}]");
    ask(at, "query", "{'query': 'res Score'}");
    assert_part(at, "rows", "[{'entity':null,'values':[{'points':7}]}]");
    assert_denied(at, "query", "{'query': 'Position, Bos'}", "column 11: unknown component 'Bos'");
}

static void a_summary_gives_a_page_of_its_groups(void **state) {
    desk *at = *state;
    assert_ok(qn_set(at->world, at->ann, Position, {0.1f, 4}));
    assert_ok(qn_set(at->world, at->ann, Mind, {.seed = UINT64_MAX, .mood = Mood_angry}));
    ask(at, "summary",
        "{'query': 'Position ?ChildOf ?Mind', 'by': 'ChildOf, Mind.mood',"
        " 'summary': 'count, sum(Mind.seed), mean(Position.y)'}");
    assert_part(at, "columns.1", "{'label':'Mind.mood','key':true}");
    assert_part(at, "rows", "[['%s','angry',1,'18446744073709551615',4],[null,null,1,0,2]]",
                HANDLE(at->camp));
    assert_part(at, "paths", "{'%s':'camp'}", HANDLE(at->camp));
    ask(at, "summary",
        "{'query': 'Position', 'summary': 'max(Position.y)', 'by': 'Position.x',"
        " 'sort': 'max(Position.y)', 'descending': true, 'limit': 1}");
    assert_exactly(number_at(at, "rows.0.0"), 0.1);
    assert_int_equal(json_array_size(part_at(at, "rows")), 1);
    assert_part(at, "total", "2");
    assert_denied(at, "summary", "{'query': 'Position', 'summary': 'sum(Position.z)'}",
                  "column 14");
    assert_denied(at, "summary", "{'query': 'Position'}", "summary");
    assert_denied(at, "summary", "{'query': '*', 'summary': 'count', 'descending': 1}",
                  "true or false");
}

static void a_join_gives_a_row_for_each_result(void **state) {
    desk *at = *state;
    assert_ok(qn_link(at->world, at->ann, Likes, qn_spawn(at->world, QN(Position, {5, 6}))));
    ask(at, "query", "{'query': '@friend @friend:Position, Likes[@friend]'}");
    assert_part(at, "columns",
                "[{'label':'@friend','component':null},"
                "{'label':'@friend:Position','component':'Position'}]");
    assert_part(at, "total", "2");
    assert_part(at, "rows.0.values", "['%s',{'x':1,'y':2}]", HANDLE(at->camp));
    assert_part(at, "rows.1.entity", "'%s'", HANDLE(at->ann));
    assert_part(at, "rows.1.values.1", "{'x':5,'y':6}");
}

static void pages_of_a_query_cover_it_once(void **state) {
    desk *at = *state;
    for (int i = 0; i < 25; i++) {
        qn_entity made = qn_spawn(at->world, QN(Score, {1 << i}));
        assert_ok(i % 3 == 0 ? qn_add(at->world, made, Position) : QN_OK);
    }
    json_int_t sum = 0;
    for (int offset = 0; offset < 35; offset += 7) {
        ask(at, "query", "{'query': 'Score', 'offset': %d, 'limit': 7}", offset);
        assert_part(at, "total", "25");
        for (size_t i = 0; i < json_array_size(part_at(at, "rows")); i++) {
            json_int_t points = 0;
            json_unpack(json_array_get(part_at(at, "rows"), i), "{s[{sI}]}", "values", "points",
                        &points);
            sum += points;
        }
    }
    assert_int_equal(sum, (1 << 25) - 1);
}

static void a_change_filter_goes_by_the_last_request(void **state) {
    desk *at = *state;
    ask(at, "query", "{'query': '>Position'}");
    assert_ok(qn_set(at->world, at->ann, Position, {5, 5}));
    ask(at, "query", "{'query': '>Position'}");
    assert_part(at, "rows", "[{'entity':'%s','values':[]}]", HANDLE(at->ann));
    ask(at, "query", "{'query': '>Position'}");
    assert_part(at, "total", "0");
}

static size_t run(qn_query *query) {
    size_t count = 0;
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        count += it.count;
    }
    return count;
}

static void looking_marks_nothing_as_changed(void **state) {
    desk *at = *state;
    qn_query *changed = fixture_query(&at->home, ">Position");
    run(changed);
    ask(at, "query", "{'query': 'mut Position'}");
    ask(at, "query", "{'query': 'mut *'}");
    ask(at, "plot", "{'x': ['Position', 'x'], 'y': ['Position', 'y'], 'query': 'mut Position'}");
    ask(at, "get", "{'entity': 'camp'}");
    assert_int_equal(run(changed), 0);
}

static void a_plot_has_the_finite_points_of_any_two_fields(void **state) {
    desk *at = *state;
    qn_get_mut(at->world, at->ann, Mind)->dice[1] = 6;
    qn_spawn(at->world, QN(Position, {NAN, 0}), QN(Mind));
    ask(at, "plot", "{'x': ['Position', 'x'], 'y': ['Mind', 'dice', 1]}");
    assert_part(at, "points", "[['%s',3,6]]", HANDLE(at->ann));
    ask(at, "plot", "{'x': ['Position', 'x'], 'y': ['Position', 'y'], 'query': '!Mind'}");
    assert_part(at, "points", "[['%s',1,2]]", HANDLE(at->camp));
    ask(at, "plot", "{'x': ['Position', 'x'], 'y': ['Mind', 'route', 0, 'x']}");
    assert_part(at, "points", "[]");
    assert_ok(qn_set_resource(at->world, Score, {7}));
    ask(at, "plot", "{'x': ['Position', 'x'], 'y': ['Position', 'y'], 'query': 'res Score'}");
    assert_part(at, "points", "[]");
    assert_denied(at, "plot", "{'x': ['Position', 'x'], 'y': ['Mind', 'motto']}", "to a number");
}

static void a_point_is_exact_at_any_size(void **state) {
    desk *at = *state;
    static const double sizes[] = {0,    1,    0.1,      1.0 / 3, 1700000000.25, 999999999999999.9,
                                   1e15, 1e-5, 1.5e-200, 5e-324,  1.7e308};
    qn_register(at->world, Span, .is.sparse = true);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        assert_ok(qn_set(at->world, at->ann, Span, {sizes[i], -sizes[i]}));
        ask(at, "plot", "{'x': ['Span', 'from'], 'y': ['Span', 'to'], 'query': 'Entity'}");
        assert_part(at, "total", "1");
        assert_true(number_at(at, "points.0.1") == sizes[i]);
        assert_true(number_at(at, "points.0.2") == -sizes[i]);
    }
    assert_ok(qn_set(at->world, at->camp, Position, {0.1F, 2}));
    ask(at, "plot", "{'x': ['Position', 'x'], 'y': ['Position', 'y'], 'query': '!Mind'}");
    assert_true(number_at(at, "points.0.1") == 0.1);
}

static void a_large_plot_is_sampled_from_all_over(void **state) {
    desk *at = *state;
    for (int i = 0; i < 20000; i++) {
        qn_spawn(at->world, QN(Score, {i}));
    }
    ask(at, "plot", "{'x': ['Score', 'points'], 'y': ['Score', 'points'], 'limit': 200}");
    assert_part(at, "total", "20000");
    assert_in_range(json_array_size(part_at(at, "points")), 190, 200);
    assert_in_range(number_at(at, "points.100.1"), 9000, 11000);
}

static void resources_come_with_their_entities(void **state) {
    desk *at = *state;
    assert_ok(qn_set_resource(at->world, Score, {7}));
    ask(at, "resources", "{}");
    assert_part(at, "rows", "[{'name':'Score','entity':'%s','value':{'points':7}}]",
                HANDLE(qn_resource_entity(at->world, Score)));
    ask(at, "resources", "{'offset': 1}");
    assert_part(at, "", "{'total':1,'rows':[]}");
}

static void what_is_too_large_is_left_out_or_refused(void **state) {
    desk *at = *state;
    static char motto[QN_MAX_INSPECT_VALUE + 1];
    memset(motto, 'x', sizeof motto - 1);
    assert_ok(qn_set(at->world, at->ann, Mind, {.motto = motto}));
    ask(at, "get", "{'entity': 'camp/ann'}");
    assert_true(number_at(at, "components.Mind.$omitted") > QN_MAX_INSPECT_VALUE);
    assert_part(at, "components.Position.x", "3");
    for (int i = 0; i < 70; i++) {
        qn_spawn(at->world, QN(Name, {motto + 100}));
    }
    assert_denied(at, "query", "{'query': 'Name'}", "would pass 16 MiB");
}

// It is spelt as the reply's own placeholders are.
static void a_text_that_looks_like_json_comes_back_as_it_is(void **state) {
    desk *at = *state;
    const char *motto = "\"\\u00000\"";
    assert_ok(qn_set(at->world, at->ann, Mind, {.motto = motto}));
    ask(at, "get", "{'entity': 'camp/ann'}");
    assert_string_equal(json_string_value(part_at(at, "components.Mind.motto")), motto);
}

static void bad_arguments_are_named(void **state) {
    static const char *const cases[][3] = {
        {"got", "{}", "there is no call 'got'"},
        {"get", "{", "must be a JSON object: "},
        {"get", "[]", "must be a JSON object"},
        {"get", "{'entity': 'a', 'entity': 'b'}", "duplicate"},
        {"get", "{'entity': 'camp\\u0000x'}", "u0000"},
        {"get", "", "entity must be a string"},
        {"get", "{'entity': 4294967297}", "entity must be a string"},
        {"get", "{'entity': '#99.1'}", "there is no entity '#99.1'"},
        {"get", "{'entiti': 'camp'}", "get takes no 'entiti'"},
        {"tree", "{'limit': 1001}", "limit must be a whole number from 0 to 1000"},
        {"tree", "{'offset': -1}", "offset must be"},
        {"tree", "{'open': 'camp'}", "open must be an array"},
        {"tree", "{'open': [1]}", "each of open must be a string"},
        {"query", "{'query': 'Position.x > $least'}", "least"},
        {"plot", "{'x': 'Position'}", "an axis's first item"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_denied(*state, cases[i][0], cases[i][1], cases[i][2]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DESK_TEST(an_entity_comes_exactly_with_the_paths_that_it_refers_to),
        DESK_TEST(a_dead_entity_has_no_path),
        DESK_TEST(types_describe_every_field),
        DESK_TEST(the_tree_gives_any_window_of_what_is_open),
        DESK_TEST(a_query_gives_every_kind_of_fetch),
        DESK_TEST(a_summary_gives_a_page_of_its_groups),
        DESK_TEST(a_join_gives_a_row_for_each_result),
        DESK_TEST(pages_of_a_query_cover_it_once),
        DESK_TEST(a_change_filter_goes_by_the_last_request),
        DESK_TEST(looking_marks_nothing_as_changed),
        DESK_TEST(a_plot_has_the_finite_points_of_any_two_fields),
        DESK_TEST(a_point_is_exact_at_any_size),
        DESK_TEST(a_large_plot_is_sampled_from_all_over),
        DESK_TEST(resources_come_with_their_entities),
        DESK_TEST(what_is_too_large_is_left_out_or_refused),
        DESK_TEST(a_text_that_looks_like_json_comes_back_as_it_is),
        DESK_TEST(bad_arguments_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
