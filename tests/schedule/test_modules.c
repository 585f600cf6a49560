// Modules: what they own, and how they are replaced, removed and switched off.
#include "support/fixture.h"

#include <stdio.h>
#include <string.h>

QN_COMPONENT(Bell, (int32_t, rings));

// What has run, been released and been cleaned up since it was last checked.
static char trace[1024];

static void note(const char *prefix, const char *word) {
    size_t length = strlen(trace);
    (void)snprintf(trace + length, sizeof trace - length, "%s%s%s", length > 0 ? " " : "", prefix,
                   word);
}

#define assert_trace(expected) (assert_string_equal(trace, expected), trace[0] = '\0')
#define assert_step(world, expected) \
    (trace[0] = '\0', assert_ok(qn_step(world, 1)), assert_trace(expected))
#define assert_ring(world, expected) \
    (trace[0] = '\0', assert_ok(qn_set_resource(world, Bell, {1})), assert_trace(expected))

static void say(qn_iter *it, void *word) {
    (void)it;
    note("", word);
}

static void hear(const qn_event *event, void *word) {
    (void)event;
    note("", word);
}

static void clean(qn_world *world, void *word) {
    (void)world;
    note("cleaned:", word);
}

static void break_down(qn_iter *it, void *context) {
    (void)context;
    qn_fail(it->world, QN_ERROR_INVALID, "broke down");
}

static void mishear(const qn_event *event, void *context) {
    (void)context;
    qn_fail(event->world, QN_ERROR_INVALID, "misheard");
}

// A module's definition: each word is a letter for what to do, and a name.
typedef struct recipe {
    const char *name;
    const char *words[8];
    const struct recipe *inner; // for "m"
    bool contained;
} recipe;

static qn_status define(qn_world *world, const recipe *module);

static qn_status add_observer(qn_world *world, const char *name, const char *word,
                              void (*callback)(const qn_event *event, void *context)) {
    return qn_observer_add(world, &(qn_observer_desc){.name = name,
                                                      .on = QN_ON_SET,
                                                      .component = QN_ID(Bell),
                                                      .callback = callback,
                                                      .context = (void *)word});
}

static qn_status own_or_keep(qn_world *world, const char *name) {
    if (qn_module_keep(world, name) != NULL) {
        return QN_OK;
    }
    note("loaded:", name);
    return qn_module_own(world, &(qn_possession){name, (void *)name, clean});
}

static qn_status follow_word(qn_world *world, const recipe *module, const char *word) {
    const char *name = word + 1;
    switch (word[0]) {
    case 's':
        return qn_system_add(world,
                             &(qn_system_desc){.name = name, .run = say, .context = (void *)name});
    case 'b':
        return qn_system_add(world, &(qn_system_desc){.name = name, .run = break_down});
    case 'x':
        return qn_system_remove(world, name);
    case 'o':
        return add_observer(world, name, name, hear);
    case 'u':
        return add_observer(world, NULL, name, hear);
    case 'e':
        return add_observer(world, name, name, mishear);
    case 'r':
        return qn_set_resource(world, Bell, {1});
    case 'k':
        return own_or_keep(world, name);
    case 'm':
        return define(world, module->inner);
    default:
        return qn_fail(world, QN_ERROR_INVALID, "half way");
    }
}

static qn_status follow(qn_world *world, void *context) {
    const recipe *module = context;
    for (size_t i = 0; module->words[i] != NULL; i++) {
        qn_status status = follow_word(world, module, module->words[i]);
        if (status != QN_OK) {
            return status;
        }
    }
    return QN_OK;
}

static void release(void *module) {
    note("released:", ((const recipe *)module)->name);
}

static void hear_of_failure(const char *message, void *module) {
    (void)message;
    note("failed:", ((const recipe *)module)->name);
}

static qn_status define(qn_world *world, const recipe *module) {
    return qn_module_define(world, &(qn_module_desc){.name = module->name,
                                                     .define = follow,
                                                     .context = (void *)module,
                                                     .release = release,
                                                     .contained = module->contained,
                                                     .on_failure = hear_of_failure});
}

static qn_world *prepare(fixture *test) {
    trace[0] = '\0';
    assert_ok(QN_REGISTER(test->world, Bell));
    return test->world;
}

static void as_program(qn_world *world, const char *word) {
    assert_ok(follow_word(world, NULL, word));
}

static void a_definition_takes_the_old_ones_place(void **state) {
    static const recipe first = {.name = "weather", .words = {"srain", "swind", "uone", "otwo"}};
    static const recipe second = {.name = "weather",
                                  .words = {"swind", "ssnow", "ssun", "otwo", "uthree", "r"}};
    qn_world *world = prepare(*state);
    as_program(world, "sbefore");
    assert_ok(define(world, &first));
    as_program(world, "safter");
    as_program(world, "olast");
    assert_step(world, "before rain wind after");
    assert_ok(define(world, &second));
    assert_trace("two three last released:weather");
    assert_step(world, "before wind snow sun after");
    assert_string_equal(qn_module_of_system(world, "snow"), "weather");
    assert_string_equal(qn_module_of_observer(world, "two"), "weather");
    assert_null(qn_module_of_system(world, "after"));

    assert_ok(qn_module_remove(world, "weather"));
    assert_trace("released:weather");
    assert_step(world, "before after");
    assert_ring(world, "last");
    assert_false(qn_module_at(world, 0, &(qn_module_info){0}));
}

static void a_failed_definition_leaves_all_as_it_was(void **state) {
    static const recipe inner = {.name = "inner", .words = {"sdeep"}};
    static const recipe other_inner = {.name = "inner", .words = {"sdeeper"}};
    static const recipe good = {"outer", {"srain", "m", "oear"}, &inner, false};
    static const recipe bad = {
        "outer", {"shail", "xhost", "sguest", "m", "oown", "unew", "!"}, &other_inner, false};
    fixture *test = *state;
    qn_world *world = prepare(test);
    as_program(world, "shost");
    as_program(world, "sguest");
    as_program(world, "oown");
    assert_ok(define(world, &good));
    assert_refused(test, define(world, &bad), QN_ERROR_INVALID, "half way");
    assert_trace("released:inner");
    assert_step(world, "host guest rain deep");
    assert_ring(world, "own ear");
    assert_null(qn_module_of_system(world, "guest"));
    assert_null(qn_module_of_observer(world, "own"));

    qn_module_info info;
    assert_true(qn_module_at(world, 1, &info));
    assert_string_equal(info.parent, "outer");
    assert_ptr_equal(info.context, &inner);
    assert_ok(qn_module_remove(world, "outer"));
    assert_trace("released:inner released:outer");
}

static void possessions_are_kept_or_cleaned_up(void **state) {
    static const recipe first = {.name = "game", .words = {"kcave", "ktown"}};
    static const recipe bad = {.name = "game", .words = {"kcave", "kmoon", "!"}};
    static const recipe second = {.name = "game", .words = {"kcave", "kcave"}};
    fixture *test = *state;
    qn_world *world = prepare(test);
    assert_ok(define(world, &first));
    assert_trace("loaded:cave loaded:town");
    assert_refused(test, define(world, &bad), QN_ERROR_INVALID, "half way");
    assert_trace("loaded:moon cleaned:moon");
    assert_ok(define(world, &second));
    assert_trace("loaded:cave cleaned:town released:game");
    assert_refused(test, qn_module_own(world, &(qn_possession){.clean_up = clean}), QN_ERROR_STATE,
                   "no module");
    qn_world_destroy(world);
    test->world = NULL;
    assert_trace("cleaned:cave cleaned:cave released:game");
}

static void a_contained_module_that_fails_is_switched_off(void **state) {
    static const recipe inner = {.name = "inner", .words = {"bcrash"}};
    static const recipe mod = {"mod", {"sheal", "oear", "m"}, &inner, true};
    static const recipe deaf = {"deaf", {"eoops", "ssing"}, NULL, true};
    static const recipe plain = {.name = "plain", .words = {"bfall"}};
    fixture *test = *state;
    qn_world *world = prepare(test);
    assert_ok(define(world, &mod));
    as_program(world, "shost");
    assert_step(world, "heal host failed:mod");
    assert_reported(test, QN_ERROR_INVALID, "broke down");
    assert_step(world, "host");
    assert_ring(world, "");
    qn_module_info info;
    assert_true(qn_module_find(world, "mod", &info));
    assert_false(info.enabled);
    assert_string_equal(info.failure, "in system 'crash': broke down");

    assert_ok(qn_module_remove(world, "inner"));
    assert_ok(qn_module_enable(world, "mod", true));
    assert_step(world, "heal host");
    assert_ok(define(world, &deaf));
    assert_ring(world, "ear failed:deaf");
    assert_reported(test, QN_ERROR_INVALID, "misheard");
    assert_ok(qn_module_fail(world, "mod", "too slow"));
    assert_step(world, "host");

    assert_ok(define(world, &plain));
    assert_refused(test, qn_step(world, 1), QN_ERROR_INVALID, "broke down");
    assert_refused(test, qn_step(world, 1), QN_ERROR_INVALID, "broke down");
}

static void queue_a_cycle(const qn_event *event, void *context) {
    (void)context;
    qn_entity entity = qn_spawn(event->world);
    assert_ok(qn_link(event->world, entity, ChildOf, entity));
}

static qn_status observe_clumsily(qn_world *world, void *context) {
    return add_observer(world, NULL, context, queue_a_cycle);
}

static void what_a_contained_observer_queues_fails_only_its_module(void **state) {
    static const recipe named = {.name = "clumsy"};
    fixture *test = *state;
    qn_world *world = prepare(test);
    qn_module_desc desc = {.name = "clumsy",
                           .define = observe_clumsily,
                           .context = (void *)&named,
                           .contained = true,
                           .on_failure = hear_of_failure};
    assert_ok(qn_module_define(world, &desc));
    assert_ring(world, "failed:clumsy");
    assert_reported(test, QN_ERROR_CYCLE, "cycle");
    assert_ring(world, "");

    // The program's own failure, later in the same queue, is still the call's.
    assert_ok(qn_module_enable(world, "clumsy", true));
    qn_entity own = qn_spawn(world);
    qn_defer_begin(world);
    assert_ok(qn_set_resource(world, Bell, {1}));
    assert_ok(qn_link(world, own, ChildOf, own));
    assert_refused(test, qn_defer_end(world), QN_ERROR_CYCLE, "cycle");
    assert_trace("failed:clumsy");

    desc.contained = false;
    assert_ok(qn_module_define(world, &desc));
    assert_refused(test, qn_set_resource(world, Bell, {1}), QN_ERROR_CYCLE, "cycle");
}

static qn_status add_deferred(qn_world *world, void *word) {
    return follow_word(world, NULL, word);
}

static void add_in_system(qn_iter *it, void *world) {
    as_program(world, "sdirect");
    as_program(world, "r");
    assert_ok(qn_defer(it->world, add_deferred, NULL, "sdeferred"));
}

static void add_in_observer(const qn_event *event, void *words) {
    const char *const *word = words;
    as_program(event->world, word[0]);
    assert_ok(qn_defer(event->world, add_deferred, NULL, (void *)word[1]));
}

static qn_status define_adders(qn_world *world, void *context) {
    static const char *const words[] = {"sheard", "sheard_later"};
    (void)context;
    assert_ok(add_observer(world, NULL, (const char *)words, add_in_observer));
    return qn_system_add(
        world, &(qn_system_desc){
                   .name = "adder", .run = add_in_system, .context = world, .exclusive = true});
}

static void what_its_callbacks_add_is_the_modules(void **state) {
    static const char *const words[] = {"shost", "shost_later"};
    qn_world *world = prepare(*state);
    assert_ok(add_observer(world, NULL, (const char *)words, add_in_observer));
    assert_ok(qn_module_define(world, &(qn_module_desc){.name = "m", .define = define_adders}));
    assert_step(world, "");
    assert_ok(qn_module_call(world, "m", add_deferred, "scalled"));
    assert_ok(qn_module_remove(world, "m"));
    assert_step(world, "host host_later");
}

static void remove_own_module(qn_iter *it, void *world) {
    (void)it;
    assert_ok(qn_module_remove(world, "brief"));
    assert_status(follow_word(world, NULL, "slate"), QN_ERROR_STATE);
    note("", "ran");
}

static qn_status add_remover(qn_world *world, void *context) {
    (void)context;
    return qn_system_add(
        world, &(qn_system_desc){
                   .name = "end", .run = remove_own_module, .context = world, .exclusive = true});
}

static void a_module_outlasts_the_system_that_removes_it(void **state) {
    static const recipe brief = {.name = "brief"};
    fixture *test = *state;
    qn_world *world = prepare(test);
    assert_ok(define(world, &brief));
    assert_ok(qn_module_call(world, "brief", add_remover, NULL));
    assert_ok(qn_module_call(world, "brief", add_deferred, "snever"));
    assert_step(world, "ran released:brief");
    assert_reported(test, QN_ERROR_STATE, "'brief' has been removed");
}

static void wrong_uses_are_refused(void **state) {
    static const recipe endless = {"endless", {"m"}, &endless, false};
    static const recipe fine = {.name = "weather"};
    fixture *test = *state;
    qn_world *world = prepare(test);
    assert_refused(test, define(world, &endless), QN_ERROR_STATE, "is being defined");
    assert_refused(test, qn_module_define(world, NULL), QN_ERROR_INVALID, "needs a `name`");
    assert_ok(define(world, &fine));
    assert_refused(test, qn_module_remove(world, "wether"), QN_ERROR_NOT_FOUND, "'weather'");

    recipe chain[QN_MAX_MODULE_DEPTH + 1];
    char names[QN_MAX_MODULE_DEPTH + 1][8];
    for (int i = 0; i <= QN_MAX_MODULE_DEPTH; i++) {
        (void)snprintf(names[i], sizeof names[i], "m%d", i);
        chain[i] = (recipe){names[i], {"m"}, &chain[i + 1], false};
    }
    assert_refused(test, define(world, chain), QN_ERROR_LIMIT, "32 modules deep");
}

static void running_out_of_memory_replaces_nothing(void **state) {
    (void)state;
    static const recipe inner = {.name = "inner", .words = {"sdeep", "udown"}};
    static const recipe first = {"outer", {"srain", "m", "oear", "kcave"}, &inner, false};
    static const recipe second = {"outer", {"ssnow", "m", "oeye", "kcave", "ktown"}, &inner, false};
    size_t nth = 0;
    qn_status status = QN_ERROR_MEMORY;
    while (status != QN_OK) {
        fixture test = {0};
        fixture_open(&test, NULL);
        qn_world *world = prepare(&test);
        assert_ok(define(world, &first));
        allocator_fail(&test.allocator, ++nth, FAIL_FROM_THEN_ON);
        status = define(world, &second);
        allocator_recover(&test.allocator);
        if (status != QN_OK) {
            assert_refused(&test, status, QN_ERROR_MEMORY, "memory");
        }
        assert_null(strstr(trace, "cleaned:cave"));
        assert_step(world, status == QN_OK ? "snow deep" : "rain deep");
        assert_ring(world, status == QN_OK ? "down eye" : "down ear");
        fixture_close(&test);
    }
    assert_true(nth > 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_definition_takes_the_old_ones_place),
        WORLD_TEST(a_failed_definition_leaves_all_as_it_was),
        WORLD_TEST(possessions_are_kept_or_cleaned_up),
        WORLD_TEST(a_contained_module_that_fails_is_switched_off),
        WORLD_TEST(what_a_contained_observer_queues_fails_only_its_module),
        WORLD_TEST(what_its_callbacks_add_is_the_modules),
        WORLD_TEST(a_module_outlasts_the_system_that_removes_it),
        WORLD_TEST(wrong_uses_are_refused),
        cmocka_unit_test(running_out_of_memory_replaces_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
