#include "trial.h"

#include <quoin/update.h>

static bool name(fixture *test, size_t size) {
    text_begin("");
    return spawn_one(test->world, &(qn_type){.name = text_repeat("N", size)});
}

static bool value(fixture *test, size_t size) {
    const qn_component id = register_bytes(test->world, 0, size);
    return id.id != 0 && qn_add_id(test->world, qn_spawn(test->world), id) == QN_OK;
}

static bool alignment(fixture *test, size_t size) {
    size_t align = 1;
    while (align < size) {
        align *= 2;
    }
    return spawn_one(test->world, &(qn_type){.name = "Wide", .size = align, .align = align});
}

static bool threads(fixture *test, size_t size) {
    const qn_world_desc desc = fixture_describe(test, &(qn_world_desc){.threads = (uint32_t)size});
    qn_world *world = qn_world_create(&desc);
    const bool worked = world != NULL && qn_step(world, 0) == QN_OK;
    qn_world_destroy(world);
    return worked;
}

static void count_down(const qn_event *event, void *context) {
    (void)context;
    const int64_t left = ((const Note *)event->value)->number;
    if (left > 0) {
        qn_set(event->world, event->entity, Note, {.number = left - 1});
    }
}

static bool reactions(fixture *test, size_t size) {
    const qn_entity entity = qn_spawn(test->world);
    const qn_observer_desc desc = {
        .on = QN_ON_SET, .component = QN_ID(Note), .callback = count_down};
    assert_ok(qn_observer_add(test->world, &desc));
    return qn_set(test->world, entity, Note, {.number = (int64_t)size}) == QN_OK;
}

static qn_status defer_again(qn_world *world, void *context) {
    size_t *left = context;
    if (*left == 0) {
        return QN_OK;
    }
    --*left;
    qn_defer_begin(world);
    assert_ok(qn_defer(world, defer_again, NULL, left));
    return qn_defer_end(world);
}

static bool deferrals(fixture *test, size_t size) {
    return defer_again(test->world, &size) == QN_OK;
}

static bool find_one(fixture *test) {
    qn_spawn(test->world, QN(Note));
    qn_query *query = qn_query_create(test->world, &(qn_query_desc){.text = text_end()});
    return query != NULL && qn_query_count(query) == 1;
}

static bool query_text(fixture *test, size_t size) {
    text_begin("Note");
    text_repeat(" Note", (size - 4) / 5);
    text_repeat(" ", (size - 4) % 5);
    return find_one(test);
}

static bool query_depth(fixture *test, size_t size) {
    text_begin("Note, ");
    text_repeat("(Note | Name ", size);
    text_repeat(")", size);
    return find_one(test);
}

static bool fetch(fixture *test, size_t size, const char *prefix) {
    text_begin("");
    for (size_t i = 0; i < size; i++) {
        register_bytes(test->world, i, 1);
        text_add("%sT%zu ", prefix, i);
    }
    return find_one(test);
}

static bool fetches(fixture *test, size_t size) {
    return fetch(test, size, "?");
}

static bool target_fetches(fixture *test, size_t size) {
    return fetch(test, size, "?ChildOf:");
}

// The update must leave `number` at `expected`, when each parameter is one.
static bool update_to(fixture *test, size_t expected) {
    const qn_entity entity = qn_spawn(test->world, QN(Note));
    qn_update *update = qn_update_create(fixture_query(test, "mut Note"), text_end());
    if (update == NULL) {
        return false;
    }
    const char *parameter = NULL;
    for (size_t i = 0; (parameter = qn_update_parameter(update, i)) != NULL; i++) {
        assert_ok(qn_update_bind(update, parameter, qn_scalar_int(1)));
    }
    assert_ok(qn_update_run(update, NULL));
    assert_int_equal(qn_get(test->world, entity, Note)->number, expected);
    return true;
}

static bool update_text(fixture *test, size_t size) {
    text_begin(".number =0");
    text_repeat("+p", (size - 10) / 2);
    text_repeat(" ", size % 2);
    return update_to(test, (size - 10) / 2);
}

static bool update_depth(fixture *test, size_t size) {
    text_begin(".number = ");
    text_repeat("(p + ", size);
    text_add("0");
    text_repeat(")", size);
    return update_to(test, size);
}

static bool update_parameters(fixture *test, size_t size) {
    text_begin(".number = 0");
    for (size_t i = 0; i < size; i++) {
        text_add(" + p%zu", i);
    }
    return update_to(test, size);
}

QN_COMPONENT(Many, (int32_t, values, QN_LIST));

static bool summary_columns(fixture *test, size_t size) {
    qn_spawn(test->world, QN(Note));
    text_begin("count");
    for (size_t i = 1; i < size; i++) {
        text_add(", max(Many.values[%zu])", i);
    }
    assert_ok(QN_REGISTER(test->world, Many));
    qn_summary *summary = qn_summary_create(fixture_query(test, "Note ?Many"),
                                            &(qn_summary_desc){.text = text_end()});
    if (summary == NULL) {
        return false;
    }
    assert_ok(qn_summary_run(summary, NULL));
    assert_int_equal(qn_summary_get(summary, 0, 0).as.integer, 1);
    assert_int_equal(qn_summary_get(summary, 0, size - 1).kind, QN_SCALAR_NULL);
    return true;
}

int main(void) {
    static const limit limits[] = {
        {"Bytes in the name of a type, field or enumerator", QN_MAX_NAME, name, "64", 1, 0},
        {"A value, without what its strings and lists hold", QN_MAX_TYPE_SIZE, value,
         "at most 16777216 bytes", 192, 0},
        {"A value's alignment", QN_MAX_TYPE_ALIGN, alignment, "align", 1, 0},
        DEPTH_LIMIT(spawn_deep),
        BREADTH_LIMIT(spawn_broad),
        {"Threads", QN_MAX_THREADS, threads, "at most 256 threads", 2, 0},
        {"A chain of observers that set each other off", 10000, reactions, "observer", 8, 0},
        {"Deferred calls within each other", 64, deferrals, "64 deep", 1, 0},
        {"Bytes in a query", QN_MAX_QUERY_TEXT, query_text, "at most 65536 bytes", 8, 0},
        {"Brackets within brackets in a query", QN_MAX_QUERY_DEPTH, query_depth, "64 deep", 1, 0},
        {"Fetches", QN_MAX_FETCHES, fetches, "at most 64 fetches", 1, 0},
        {"Fetches from targets", QN_MAX_TARGET_FETCHES, target_fetches, "8 from the", 1, 0},
        {"Bytes in an update", QN_MAX_QUERY_TEXT, update_text, "at most 65536 bytes", 64, 0},
        {"Brackets within brackets in an update", QN_MAX_QUERY_DEPTH, update_depth, "64 deep", 1,
         0},
        {"Parameters of an update", QN_MAX_UPDATE_PARAMETERS, update_parameters,
         "at most 256 parameters", 1, 0},
        {"Columns of a summary", QN_MAX_SUMMARY_COLUMNS, summary_columns, "at most 64 columns", 1,
         0},
    };
    return trials_run(limits, COUNT_OF(limits));
}
