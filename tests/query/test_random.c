// Random queries in worlds that are edited at random agree with brute force, in every spelling.
#include "support/filter_world.h"
#include "support/fixture.h"
#include "world/core/core.h"

#include <stdlib.h>
#include <string.h>

enum {
    READERS = 8,
    SPELLINGS = 5,
};

typedef struct reader {
    filter_query query;
    qn_query *spellings[SPELLINGS];
    int spelling_count;
    filter_reading reading;
    int rarity;
    bool sorted; // by Score.number
    bool descending;
} reader;

typedef struct trial {
    fixture test;
    filter_world *in;
    reader readers[READERS];
    uint64_t seed;
    int round;
} trial;

// How many runs matched some entities but not all, which shows that the trials have teeth.
static int telling_runs;

_Noreturn static void fail_trial(const trial *t, const qn_query *query, int actor,
                                 const char *what) {
    fail_test("seed %llu, round %d, \"%s\", actor %d: %s", (unsigned long long)t->seed, t->round,
              qn_query_text(query), actor, what);
}

static qn_query *add_spelling(trial *t, reader *r, qn_query_desc desc, qn_component order) {
    desc.sort_by = r->sorted ? "Score.number" : NULL;
    desc.descending = r->descending;
    desc.parents_first = order;
    qn_query *query = qn_query_create(t->test.world, &desc);
    if (query == NULL) {
        fail_test("%s: %s", filter_as_text(&r->query).text, t->test.error.message);
    }
    qn_query *again = fixture_query(&t->test, qn_query_text(query));
    assert_string_equal(qn_query_text(again), qn_query_text(query));
    qn_query_destroy(again);
    r->spellings[r->spelling_count++] = query;
    return query;
}

static void replace_reader(trial *t, reader *r) {
    random_source *random = &t->in->random;
    for (int i = 0; i < r->spelling_count; i++) {
        qn_query_destroy(r->spellings[i]);
    }
    int way = random_below(random, 6);
    filter_scope scope = way < FILTER_EVERYTHING ? (filter_scope)way : FILTER_EVERYTHING;
    *r = (reader){.query = filter_invent(random, scope)};
    r->rarity = 1 + random_below(random, 5);
    r->sorted = random_one_in(random, 8);
    r->descending = random_one_in(random, 2);
    qn_component order = {0};
    if (!r->sorted && random_one_in(random, 6)) {
        order = filter_component(random_one_in(random, 2) ? FILTER_CHILD_OF : FILTER_FOLLOWS);
    }
    filter_text text = filter_as_text(&r->query);
    qn_query *first = add_spelling(t, r, (qn_query_desc){.text = text.text}, order);
    add_spelling(t, r, (qn_query_desc){.text = qn_query_text(first)}, order);
    for (int by_name = 0; by_name < 2; by_name++) {
        filter_built built;
        filter_build(&r->query, by_name, &built);
        add_spelling(t, r, built.desc, order);
    }
    text = filter_as_bevy(&r->query);
    assert_true(text.length > 0 || scope != FILTER_AS_BEVY);
    if (text.length > 0) {
        qn_query *bevy = add_spelling(t, r, (qn_query_desc){.text = text.text}, order);
        assert_string_equal(qn_query_text(bevy), qn_query_text(first));
    }
}

// What the typed calls give for a fetch, which must be what qn_iter_item gives.
static const void *read_typed(const trial *t, const qn_iter *it, const filter_fetch *fetch,
                              size_t row) {
    qn_component component = filter_component(fetch->name);
    size_t size = qn_component_get_info(t->test.world, component)->type->size;
    if (fetch->of_target) {
        return qn_read_target_id(it, filter_component(fetch->relation), component, size)[row];
    }
    const char *values = qn_read_id(it, component, size);
    return values == NULL ? NULL : values + row * size;
}

static void check_row(const trial *t, const reader *r, const qn_iter *it, size_t row) {
    int actor = filter_world_actor(t->in, it->entities[row]);
    for (int i = 1; i < r->query.fetch_count; i++) {
        const filter_fetch *fetch = &r->query.fetches[i];
        int provider = filter_world_provider(t->in, fetch, actor);
        const int32_t *number = qn_iter_item(it, (size_t)i, row);
        bool right = (number != NULL) == (provider >= 0);
        if (!fetch->of_target) {
            right &= qn_batch_has_id(it, filter_component(fetch->name)) == (provider >= 0);
        }
        if (fetch->kind == QN_FETCH_VALUE && fetch->name < FILTER_RED) {
            right &= read_typed(t, it, fetch, row) == number;
            right &= number == NULL || provider < 0 ||
                     *number == t->in->actors[provider].parts[fetch->name].number;
        } else if (fetch->kind == QN_FETCH_VALUE && fetch->name == FILTER_LIKES && number != NULL) {
            right &= *number == t->in->actors[actor].links[FILTER_LIKES - FILTER_CHILD_OF]->number;
        }
        if (!right) {
            fail_trial(t, r->spellings[0], actor, "a fetch gives the wrong value");
        }
    }
}

static bool *expected_matches(const trial *t, const reader *r, size_t *count) {
    bool *matches = filter_world_matches(t->in, &r->query, &r->reading);
    *count = 0;
    for (int actor = 0; actor < t->in->actor_count; actor++) {
        matches[actor] &= !r->sorted || t->in->actors[actor].parts[FILTER_SCORE].count > 0;
        *count += matches[actor];
    }
    return matches;
}

static void check_lookups(trial *t, const reader *r, qn_query *query, const bool *matches) {
    for (int i = 0; i < 12; i++) {
        int actor = random_below(&t->in->random, t->in->actor_count);
        qn_match expected = !t->in->actors[actor].alive ? QN_MATCH_DEAD
                            : matches[actor]            ? QN_MATCH_YES
                                                        : QN_MATCH_NO;
        qn_iter it;
        if (qn_query_match(query, t->in->actors[actor].handle, &it) != expected) {
            fail_trial(t, query, actor, "qn_query_match is wrong");
        }
        if (expected == QN_MATCH_YES) {
            check_row(t, r, &it, 0);
        }
    }
}

// How many masked batches had rows that were not selected.
static int batches_with_gaps;

// The selected rows of a masked batch, on which its mask must agree.
static const qn_row_list *selected_rows(const qn_iter *it) {
    static qn_row_list list;
    qn_mask mask;
    qn_batch_rows(it, &list);
    qn_batch_mask(it, &mask);
    assert_in_range(it->count, 1, QN_MAX_MASKED_ROWS);
    assert_in_range(list.count, 1, it->count);
    size_t listed = 0;
    for (size_t row = 0; row < it->count; row++) {
        bool selected = listed < list.count && list.rows[listed] == row;
        assert_int_equal(mask.selected[row], selected);
        listed += selected;
    }
    assert_int_equal(listed, list.count);
    batches_with_gaps += list.count < it->count;
    return &list;
}

// Without `selected`, all of the batch's rows are.
static void check_batch(const trial *t, const reader *r, const qn_iter *it,
                        const qn_row_list *selected, bool *unvisited, int32_t *last_key) {
    size_t count = selected == NULL ? it->count : selected->count;
    for (size_t i = 0; i < count; i++) {
        size_t row = selected == NULL ? i : selected->rows[i];
        int actor = filter_world_actor(t->in, it->entities[row]);
        if (!unvisited[actor]) {
            fail_trial(t, r->spellings[0], actor, "it does not match, or came twice");
        }
        unvisited[actor] = false;
        check_row(t, r, it, row);
        int32_t key = t->in->actors[actor].parts[FILTER_SCORE].number * (r->descending ? -1 : 1);
        if (r->sorted && key < *last_key) {
            fail_trial(t, r->spellings[0], actor, "it is out of order");
        }
        *last_key = key;
    }
}

static void write_some(trial *t, const reader *r, qn_iter *it, const qn_row_list *selected,
                       uint32_t time) {
    for (int i = 0; i < r->query.fetch_count; i++) {
        if (r->query.fetches[i].mut && random_one_in(&t->in->random, 3)) {
            filter_world_write(t->in, it, selected, r->query.fetches[i].name, time);
        }
    }
}

static bool writes(const reader *r) {
    bool found = false;
    for (int i = 0; i < r->query.fetch_count; i++) {
        found |= r->query.fetches[i].mut;
    }
    return found;
}

static void run_spelling(trial *t, const reader *r, qn_query *query, bool abandon, uint32_t time) {
    size_t count;
    bool *matches = expected_matches(t, r, &count);
    telling_runs += count > 0 && count < qn_world_get_stats(t->test.world).entities / 2;
    filter_world_bind(t->in, &r->query, query);
    if (random_one_in(&t->in->random, 2)) {
        check_lookups(t, r, query, matches);
    }
    if (random_one_in(&t->in->random, 2) && qn_query_count(query) != count) {
        fail_trial(t, query, -1, "the count is wrong");
    }
    int32_t last_key = INT32_MIN;
    size_t visited = 0;
    bool masked = random_one_in(&t->in->random, 2);
    qn_iter it = masked ? qn_query_iter_masked(query) : qn_query_iter(query);
    while (!(abandon && visited >= count / 2) && qn_next(&it)) {
        const qn_row_list *selected = masked ? selected_rows(&it) : NULL;
        check_batch(t, r, &it, selected, matches, &last_key);
        write_some(t, r, &it, selected, time);
        visited += masked ? selected->count : it.count;
    }
    assert_ok(it.status);
    for (int actor = 0; !abandon && actor < t->in->actor_count; actor++) {
        if (matches[actor]) {
            fail_trial(t, query, actor, "it matches, but did not come");
        }
    }
    free(matches);
}

// Each spelling is a reader of its own and would see the others' writes, so a writer keeps to one.
static void run_reader(trial *t, reader *r) {
    bool abandon = random_one_in(&t->in->random, 6);
    uint32_t time = t->in->clock++;
    if (random_one_in(&t->in->random, 2)) {
        filter_choose_again(&r->query, &t->in->random);
    }
    bool keeps_to_one = writes(r) || t->in->actor_count > QN_GROUP;
    for (int i = 0; i < r->spelling_count; i++) {
        if (!keeps_to_one || i == r->rarity % r->spelling_count) {
            run_spelling(t, r, r->spellings[i], abandon, time);
        }
    }
    if (!abandon) {
        filter_world_consume(t->in, &r->query, &r->reading, time);
    }
}

typedef struct trial_desc {
    uint64_t seed;
    int crowd;
    int rounds;
    bool wraps; // ticks run out again and again
} trial_desc;

static void run_trial(trial_desc desc) {
    static trial t;
    t = (trial){.seed = desc.seed};
    fixture_open(&t.test, NULL);
    random_source mixer = {desc.seed};
    unsigned sparse = desc.seed % 4 == 0   ? 0
                      : desc.seed % 4 == 1 ? ~0U
                                           : (unsigned)random_bits(&mixer);
    t.in = filter_world_create(t.test.world, desc.seed, sparse);
    random_source *random = &t.in->random;
    qn_store *store = qn_store_of(t.test.world);
    if (desc.crowd > 0) {
        filter_world_spawn_many(t.in, desc.crowd);
    }
    for (; t.round < desc.rounds; t.round++) {
        if (desc.wraps && store->tick < UINT32_MAX / 2) {
            store->tick = UINT32_MAX - (uint32_t)random_below(random, 40);
        }
        for (reader *r = t.readers; r < t.readers + READERS; r++) {
            if (t.round == 0 || random_one_in(random, 15)) {
                replace_reader(&t, r);
            }
            for (int i = random_below(random, 4); i > 0; i--) {
                filter_world_edit(t.in);
            }
            if (random_one_in(random, r->rarity)) {
                run_reader(&t, r);
            }
        }
    }
    assert_true(!desc.wraps || store->ticks.era > 2);
    free(t.in);
    fixture_close(&t.test);
}

static void run_trials(trial_desc desc, int count) {
    telling_runs = 0;
    batches_with_gaps = 0;
    for (int i = 0; i < count; i++, desc.seed++) {
        run_trial(desc);
    }
    assert_true(telling_runs > count * desc.rounds / 2);
    assert_true(batches_with_gaps > count);
}

static void queries_agree_with_brute_force_in_small_worlds(void **state) {
    (void)state;
    run_trials((trial_desc){.seed = 1000, .rounds = 40}, 80);
}

static void queries_agree_with_brute_force_in_tables_of_more_than_one_group(void **state) {
    (void)state;
    run_trials((trial_desc){.seed = 2000, .crowd = QN_GROUP + 10, .rounds = 30}, 8);
    run_trials((trial_desc){.seed = 3000, .crowd = 2 * QN_GROUP + 300, .rounds = 30}, 4);
}

static void no_change_is_lost_or_invented_when_ticks_run_out(void **state) {
    (void)state;
    run_trials((trial_desc){.seed = 4000, .crowd = 130, .rounds = 40, .wraps = true}, 20);
}

static void damage(filter_text *text, random_source *random) {
    static const char bytes[] = "!|()[]{}<>+-=,.:$*?&\"'\\ \n0x9e_A\xc3\xff";
    size_t at = (size_t)random_below(random, (int)text->length + 1);
    size_t rest = text->length - at;
    size_t span = (size_t)random_below(random, (int)QN_MIN(rest, 12) + 1);
    switch (random_below(random, 4)) {
    case 0:
        memmove(text->text + at, text->text + at + span, rest - span + 1);
        break;
    case 1:
        memmove(text->text + at + span, text->text + at, rest + 1);
        break;
    case 2:
        memmove(text->text + at + 1, text->text + at, rest + 1);
        text->text[at] = bytes[random_below(random, (int)sizeof bytes - 1)];
        break;
    default:
        text->text[at] = bytes[random_below(random, (int)sizeof bytes)];
        text->text[text->length] = '\0';
    }
    text->length = strlen(text->text);
}

static void damaged_text_is_refused_with_a_caret_or_else_prints_stably(void **state) {
    fixture *test = *state;
    filter_world *in = filter_world_create(test->world, 5, 0x2a);
    int accepted = 0;
    for (int i = 0; i < 30000; i++) {
        filter_query invented = filter_invent(&in->random, (filter_scope)(i % 3));
        filter_text text = i % 3 == 0 ? filter_as_bevy(&invented) : filter_as_text(&invented);
        for (int times = 1 + i % 4; times > 0; times--) {
            damage(&text, &in->random);
        }
        qn_query_desc desc = {.text = text.text, .late = i % 2 == 0};
        qn_query *query = qn_query_create(test->world, &desc);
        if (query == NULL) {
            assert_reported(test, test->error.status, "^");
            continue;
        }
        desc.text = qn_query_text(query);
        qn_query *again = qn_query_create(test->world, &desc);
        assert_string_equal(qn_query_text(again), desc.text);
        assert_true(qn_query_explain(query, NULL, 0) > 0);
        if (qn_query_parameter(query, 0) == NULL) {
            assert_int_equal(qn_query_count(again), qn_query_count(query));
        }
        qn_query_destroy(again);
        qn_query_destroy(query);
        accepted++;
    }
    assert_in_range(accepted, 1000, 20000);
    free(in);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_agree_with_brute_force_in_small_worlds),
        cmocka_unit_test(queries_agree_with_brute_force_in_tables_of_more_than_one_group),
        cmocka_unit_test(no_change_is_lost_or_invented_when_ticks_run_out),
        WORLD_TEST(damaged_text_is_refused_with_a_caret_or_else_prints_stably),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
