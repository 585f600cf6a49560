// The commands that save and compare worlds.
#include "running.h"

#include <string.h>

static const char level[] =
    "types: {Health: {hp: f32}, Route: {stops: [entity]}, Boss: }\n"
    "relations: {Likes: {many: true, fields: {weight: f32}}}\n"
    "resources: {Route: [bob]}\n"
    "entities:\n"
    "  bob:\n"
    "    Health: 5\n"
    "    Boss:\n"
    "    Likes: [a, {to: b, weight: 2}]\n"
    "    children: {a: {Name: door}, b: {Name: door}, c: {children: {d: }}}\n"
    "  ann: {Route: [a, b], Likes: a}\n";

// Compares the level with a copy in which the first `old` is `new`.
static void assert_edit_shows(const char *old, const char *new, const char *expected) {
    char edited[2 * sizeof level];
    const char *at = strstr(level, old);
    assert_non_null(at);
    (void)snprintf(edited, sizeof edited, "%.*s%s%s", (int)(at - level), level, new,
                   at + strlen(old));
    write_file("a.yaml", level);
    write_file("b.yaml", edited);
    outcome result = QUOIN("diff", "a.yaml", "b.yaml");
    assert_string_equal(result.err, "");
    assert_same_text(result.out, expected);
    assert_int_equal(result.status, expected[0] != '\0');
}

static void diff_ignores_spelling_and_handles(void **state) {
    (void)state;
    assert_edit_shows("Health: 5", "Health: {hp: 5.0}", "");
    assert_edit_shows("Boss: }", "Boss: , Unused: }", "");
    write_file("a.yaml", "types: {To: {who: entity}}\nentities: {x: {To: y}, y: {Name: null}}");
    write_file("b.yaml", "types: {To: {who: entity}}\nentities: {z: {Name: null}, x: {To: z}}");
    assert_prints(QUOIN("diff", "a.yaml", "b.yaml"), "");
}

static void diff_names_the_entity_and_the_field(void **state) {
    (void)state;
    assert_edit_shows("Health: 5", "Health: -0.5", "~ bob: Health.hp: 5 -> -0.5\n");
    assert_edit_shows("Boss:\n", "Disabled:\n", "- bob: Boss: {}\n+ bob: Disabled: {}\n");
    assert_edit_shows("Route: [a, b]", "Route: [b, null, bob]",
                      "~ ann: Route.stops[0]: bob/door -> bob/door~2\n"
                      "~ ann: Route.stops[1]: bob/door~2 -> null\n"
                      "+ ann: Route.stops[2]: bob\n");
    assert_edit_shows("Route: [bob]", "Health: 1", "+ res Health\n- res Route\n");
    assert_edit_shows("[bob]", "[]", "- res Route: Route.stops[0]: bob\n");
    assert_edit_shows("c: {", "\"\\e\": {",
                      "+ bob/\\u001b, with 1 below it\n- bob/c, with 1 below it\n");
    assert_edit_shows("hp: f32", "hp: i8", "~ type Health: {hp: f32} -> {hp: i8}\n");
    assert_edit_shows("Boss: }", "Boss: {rank: u8}}",
                      "~ type Boss: {} -> {rank: u8}\n+ bob: Boss.rank: 0\n");
}

static void diff_sees_links_and_their_order(void **state) {
    (void)state;
    assert_edit_shows("weight: 2", "weight: 3", "~ bob: Likes[bob/door~2].weight: 2 -> 3\n");
    assert_edit_shows("Likes: a", "Likes: d",
                      "- ann: Likes[bob/door]: {weight: 0}\n+ ann: Likes[bob/c/d]: {weight: 0}\n");
    assert_edit_shows("a, {to: b, weight: 2}", "{to: b, weight: 2}, a",
                      "~ bob: Likes: its targets are in another order\n");
    assert_edit_shows("b: {Name: door}, c: {children: {d: }}",
                      "c: {children: {d: }}, b: {Name: door}",
                      "~ bob: ChildOf: its sources are in another order\n");
}

static void diff_reports_both_bad_files(void **state) {
    (void)state;
    write_file("a.yaml", "entities: 1");
    outcome result = QUOIN("diff", "a.yaml", "missing.yaml");
    assert_fails(result, 1, "a.yaml:1:11: ");
    assert_contains(result.err, "missing.yaml: cannot read");
}

static void convert_keeps_the_world(void **state) {
    (void)state;
    write_file("a.yaml", level);
    assert_prints(QUOIN("convert", "a.yaml", "b.json"), "");
    assert_prints(QUOIN("convert", "b.json", "b.yaml"), "");
    assert_prints(QUOIN("diff", "a.yaml", "b.yaml"), "");
    write_file("c.gltf",
               "{\"asset\": {\"version\": \"2.0\"}, \"nodes\": [{\"scale\": [1, 2, 3]}]}");
    assert_fails(QUOIN("convert", "a.yaml", "c.gltf"), 1, "not as .gltf");
    assert_prints(QUOIN("convert", "c.gltf", "c.yaml"), "");
    assert_prints(QUOIN("diff", "c.gltf", "c.yaml"), "");
    assert_fails(QUOIN("convert", "missing.yaml", "c.yaml"), 1, "missing.yaml: cannot read");
    assert_prints(QUOIN("query", "c.yaml", "Transform.scale[2] == 3", "--count"), "1\n");
}

static void a_binding_that_a_save_loses_is_named(void **state) {
    (void)state;
    write_file("a.yaml", "types: {To: {who: entity}}\nentities: {x: {To: '@player'}}");
    outcome result = QUOIN("convert", "a.yaml", "b.yaml");
    assert_string_equal(result.err, "quoin: warning: a.yaml:2:20: unknown binding 'player'; "
                                    "it is saved as null\n");
    assert_int_equal(result.status, 0);
}

static void assert_holds(const char *path, const char *expected) {
    char text[1024];
    read_file(path, text, sizeof text);
    assert_same_text(text, expected);
}

static void no_command_saves_over_what_only_a_person_can_write(void **state) {
    (void)state;
    static const char *const files[][2] = {
        {"entities:\n  x: # keep", "hand.yaml:2:6: a save over this file would lose its comments"},
        {"entities: {x: {id: 1}}", "hand.yaml:1:16: a save over this file would lose its 'id'"},
        {"entities: {x: {from: a.yaml}}", "would lose its 'from'"},
        {"types: {To: {who: entity}}\nentities: {x: {To: '@p'}}", "would lose its \"@p\""},
    };
    write_file("a.yaml", level);
    write_file("loud.lua", "print('it ran')");
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *cause = files[i][1];
        write_file("hand.yaml", files[i][0]);
        assert_fails(QUOIN("convert", "a.yaml", "hand.yaml"), 1, cause);
        assert_fails(QUOIN("query", "a.yaml", "Name", "--save", "./hand.yaml"), 1, cause);
        assert_int_equal(QUOIN("query", "hand.yaml", "Name", "--save", "./hand.yaml").status, 0);
        outcome run = QUOIN("run", "loud.lua", "--steps", "1", "--save", "hand.yaml");
        assert_fails(run, 1, cause);
        assert_contains(run.err, "save to another file");
        assert_string_equal(run.out, "");
        assert_holds("hand.yaml", files[i][0]);
    }
}

static void a_file_that_was_loaded_gets_only_its_changes(void **state) {
    (void)state;
    write_file("kept.yaml", "types: {Hp: {n: i32}, To: {who: entity}}\n"
                            "entities:\n  x: {Hp: 1, To: '@p'}  # keep\n");
    const outcome query =
        QUOIN("query", "kept.yaml", "mut Hp", "--set", ".n = 2", "--save", "./kept.yaml");
    assert_string_equal(query.err, "");
    assert_string_equal(QUOIN_FED("mut Hp; .n += 1\nsave kept.yaml\n", "shell", "kept.yaml").err,
                        "");
    assert_holds("kept.yaml", "types: {Hp: {n: i32}, To: {who: entity}}\n"
                              "entities:\n  x: {Hp: 3, To: '@p'}  # keep\n");
}

static void a_comment_that_is_written_during_a_run_is_kept(void **state) {
    (void)state;
    write_file("edit.lua",
               "local file = io.open('late.yaml', 'w') file:write('# to do') file:close()");
    assert_fails(QUOIN("run", "edit.lua", "--steps", "1", "--save", "late.yaml"), 1, "comments");
    assert_holds("late.yaml", "# to do");
}

static void a_save_is_replaced_whatever_its_strings_and_types_were(void **state) {
    (void)state;
    write_file("text.lua", "world:component('Note', 'about: string')\n"
                           "world:spawn{Name = 'id', Note = {about = '@ada # &co'}}");
    write_file("number.lua", "world:component('Note', 'about: i32')\n"
                             "world:spawn{Note = {about = 1}}");
    for (int json = 0; json < 2; json++) {
        char *out = json ? "own.json" : "own.yaml";
        assert_prints(QUOIN("convert", "text.lua", out), "");
        assert_prints(QUOIN("convert", out, out), "");
        assert_prints(QUOIN("run", "number.lua", "--steps", "1", "--save", out), "");
        assert_prints(QUOIN("query", out, "Note.about == 1", "--count"), "1\n");
    }
}

static void query_saves_the_whole_world_unless_it_fails(void **state) {
    (void)state;
    write_file("a.yaml", level);
    write_file("b.yaml", level);
    assert_prints(
        QUOIN("query", "b.yaml", "mut Health", "--set", ".hp += 1", "--count", "--save", "b.yaml"),
        "1\n");
    assert_fails(QUOIN("query", "a.yaml", "mut Health", "--set", ".mp = 1", "--save", "b.yaml"), 1,
                 "mp");
    assert_string_equal(QUOIN("diff", "a.yaml", "b.yaml").out, "~ bob: Health.hp: 5 -> 6\n");
    assert_fails(QUOIN("query", "a.yaml", "Boss", "--explain", "--save", "b.yaml"), 2, "--explain");
    assert_int_equal(QUOIN("query", "a.yaml", "Boss", "--save", "no/b.yaml").status, 1);
}

static void run_saves_after_its_steps_unless_it_fails(void **state) {
    (void)state;
    write_file("a.yaml", level);
    write_file("heal.lua",
               "local steps = 0\n"
               "world:system('heal', 'mut Health', function(q)\n"
               "  steps = steps + 1; assert(steps < 5, 'enough'); q:update('.hp += 1')\n"
               "end)\n");
    assert_prints(QUOIN("run", "a.yaml", "heal.lua", "--steps", "3", "--save", "b.yaml"), "");
    assert_fails(QUOIN("run", "a.yaml", "heal.lua", "--steps", "9", "--save", "b.yaml"), 1,
                 "enough");
    assert_string_equal(QUOIN("diff", "a.yaml", "b.yaml").out, "~ bob: Health.hp: 5 -> 8\n");
}

static void a_script_saves_all_or_part_of_its_world(void **state) {
    (void)state;
    write_file("a.yaml", level);
    write_file(
        "save.lua",
        "local w = world\n"
        "local scene = w:load('a.yaml')\n"
        "w:save('b.yaml')\n"
        "local text = io.open('b.yaml'):read('a')\n"
        "for _ in w:query('Boss'):each() do assert(w:save_text() == text) end\n"
        "w:system('save', 'Boss', function() assert(w:save_text() == text) end)\n"
        "w:step(1)\n"
        "io.write(w:save_text{root = scene:find('c'), json = false})\n"
        "io.write(w:save_text{query = w:query('Route'), components = {'Boss', 'Likes'},\n"
        "  deny_components = {'Name'}, resources = {'Route'}, deny_resources = {'Route'},\n"
        "  on_warning = print})\n"
        "local function refuses(part, ...)\n"
        "  local ok, message = pcall(...)\n"
        "  assert(not ok and message:find(part, 1, true), message)\n"
        "end\n"
        "refuses('cannot write', w.save, w, 'no/b.yaml')\n"
        "refuses(\"'Boss'\", w.save_text, w, {components = {'Bos'}})\n"
        "refuses('this world', w.save_text, w, {query = require('quoin').world():query('Name')})\n"
        "refuses('ann: Likes', w.save_text, w, {root = scene:find('ann'), components = {'Likes'}, "
        "on_warning = error})\n");
    assert_prints(QUOIN("run", "save.lua", "--steps", "0"),
                  "quoin: 1\nentities:\n  c:\n    children:\n      d: {}\n"
                  "ann: Likes: the link to bob/door is not saved, since that is left out\n"
                  "quoin: 1\nentities:\n  entity:\n    Name: null\n");
    assert_prints(QUOIN("diff", "a.yaml", "b.yaml"), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(diff_ignores_spelling_and_handles),
        cmocka_unit_test(diff_names_the_entity_and_the_field),
        cmocka_unit_test(diff_sees_links_and_their_order),
        cmocka_unit_test(diff_reports_both_bad_files),
        cmocka_unit_test(convert_keeps_the_world),
        cmocka_unit_test(a_binding_that_a_save_loses_is_named),
        cmocka_unit_test(no_command_saves_over_what_only_a_person_can_write),
        cmocka_unit_test(a_file_that_was_loaded_gets_only_its_changes),
        cmocka_unit_test(a_comment_that_is_written_during_a_run_is_kept),
        cmocka_unit_test(a_save_is_replaced_whatever_its_strings_and_types_were),
        cmocka_unit_test(query_saves_the_whole_world_unless_it_fails),
        cmocka_unit_test(run_saves_after_its_steps_unless_it_fails),
        cmocka_unit_test(a_script_saves_all_or_part_of_its_world),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
