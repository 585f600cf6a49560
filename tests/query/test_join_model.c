// Random joins, against trying every entity for every variable.
#include "sample.h"
#include "support/random.h"

#include <stdio.h>
#include <string.h>

enum {
    ENTITIES = 5,
    OUTER = 4, // the match, and the variables that the whole filter shares
    VARIABLES = 8,
    MOST_TERMS = 256
};

typedef enum term_kind {
    IS_ENEMY,
    LIKES,
    FOLLOWS,
    LIKES_FAR,
    FOLLOWS_OR_IS,
    STRONGER,
    AS_STRONG,
    GIVEN_BY,
    DIFFERS,
    BOTH,
    EITHER,
    NOT,
    LIKES_ONE, // binds `b` for `left`
} term_kind;

typedef struct term {
    term_kind kind;
    int a, b;
    const struct term *left, *right;
} term;

typedef struct model {
    random_source random;
    qn_entity entities[ENTITIES];
    bool likes[ENTITIES][ENTITIES];
    bool follows[ENTITIES][ENTITIES];
    bool likes_far[ENTITIES][ENTITIES];
    bool follows_far[ENTITIES][ENTITIES];
    bool enemy[ENTITIES];
    int health[ENTITIES]; // zero for none
    int giver[ENTITIES];

    term terms[MOST_TERMS];
    int term_count;
    int variable_count;
    char text[8192];
} model;

static void close_over(bool far[ENTITIES][ENTITIES], const void *links) {
    memcpy(far, links, sizeof(bool[ENTITIES][ENTITIES]));
    for (int through = 0; through < ENTITIES; through++) {
        for (int i = 0; i < ENTITIES * ENTITIES; i++) {
            far[i / ENTITIES][i % ENTITIES] |=
                far[i / ENTITIES][through] && far[through][i % ENTITIES];
        }
    }
}

static void fill_world(model *m, qn_world *world) {
    for (int i = 0; i < ENTITIES; i++) {
        m->entities[i] = qn_spawn(world);
    }
    for (int i = 0; i < ENTITIES; i++) {
        qn_entity entity = m->entities[i];
        m->enemy[i] = random_one_in(&m->random, 2);
        m->health[i] = random_below(&m->random, 4);
        m->giver[i] = random_below(&m->random, ENTITIES);
        assert_ok(m->enemy[i] ? qn_add(world, entity, Enemy) : QN_OK);
        assert_ok(m->health[i] > 0 ? qn_set(world, entity, Health, {.hp = m->health[i]}) : QN_OK);
        assert_ok(qn_set(world, entity, Title, {.giver = m->entities[m->giver[i]]}));
        int leader = random_below(&m->random, ENTITIES);
        for (int j = 0; j < ENTITIES; j++) {
            m->likes[i][j] = i != j && random_one_in(&m->random, 3);
            m->follows[i][j] = i != j && j == leader;
            assert_ok(m->likes[i][j] ? qn_link(world, entity, Likes, m->entities[j], {0}) : QN_OK);
            assert_ok(m->follows[i][j] ? qn_link(world, entity, Follows, m->entities[j]) : QN_OK);
        }
    }
    close_over(m->likes_far, m->likes);
    close_over(m->follows_far, m->follows);
}

static int pick(model *m, unsigned scope) {
    for (;;) {
        int variable = random_below(&m->random, VARIABLES);
        if (scope >> variable & 1) {
            return variable;
        }
    }
}

static const term *invent(model *m, unsigned scope, int depth) {
    assert_true(m->term_count < MOST_TERMS);
    term *made = &m->terms[m->term_count++];
    int kind = depth > 0 ? BOTH + random_below(&m->random, 6) : random_below(&m->random, BOTH);
    bool has_no_variable_left = kind == LIKES_ONE && m->variable_count == VARIABLES;
    *made = (term){.kind = kind > LIKES_ONE || has_no_variable_left ? BOTH : (term_kind)kind};
    made->a = pick(m, scope);
    made->b = made->kind == LIKES_ONE ? m->variable_count++ : pick(m, scope);
    if (made->kind >= BOTH) {
        made->left = invent(m, scope | 1U << made->b, depth - 1);
    }
    if (made->kind == BOTH || made->kind == EITHER) {
        made->right = invent(m, scope, random_below(&m->random, depth));
    }
    return made;
}

static const char *const names[VARIABLES] = {"this", "a", "b", "c", "d", "e", "f", "g"};

static void add_text(model *m, const char *text) {
    size_t length = strlen(m->text);
    assert_true(length + strlen(text) < sizeof m->text);
    memcpy(m->text + length, text, strlen(text) + 1);
}

// In a pattern, A and B stand for the variables, and 1 and 2 for the terms within.
static void spell(model *m, const term *of) {
    static const char *const patterns[] = {"@A{Enemy}",
                                           "@A{Likes[@B]}",
                                           "@A{Follows[@B]}",
                                           "@A{Likes+[@B]}",
                                           "@A{Follows*[@B]}",
                                           "@A:Health.hp > @B:Health.hp",
                                           "@A{Health.hp == @B:Health.hp}",
                                           "@A:Title.giver == @B",
                                           "@A != @B",
                                           "(1 2)",
                                           "(1 | 2)",
                                           "!(1)",
                                           "(@A{Likes[@B]} 1)"};
    for (const char *at = patterns[of->kind]; *at != '\0'; at++) {
        if (*at == 'A' || *at == 'B') {
            add_text(m, names[*at == 'A' ? of->a : of->b]);
        } else if (*at == '1' || *at == '2') {
            spell(m, *at == '1' ? of->left : of->right);
        } else {
            add_text(m, (char[]){*at, '\0'});
        }
    }
}

static bool holds(const model *m, const term *of, int *values) {
    int a = values[of->a];
    int b = values[of->b];
    switch (of->kind) {
    case IS_ENEMY:
        return m->enemy[a];
    case LIKES:
        return m->likes[a][b];
    case FOLLOWS:
        return m->follows[a][b];
    case LIKES_FAR:
        return m->likes_far[a][b];
    case FOLLOWS_OR_IS:
        return a == b || m->follows_far[a][b];
    case STRONGER:
        return m->health[b] > 0 && m->health[a] > m->health[b];
    case AS_STRONG:
        return m->health[b] > 0 && m->health[a] == m->health[b];
    case GIVEN_BY:
        return m->giver[a] == b;
    case DIFFERS:
        return a != b;
    case BOTH:
        return holds(m, of->left, values) && holds(m, of->right, values);
    case EITHER:
        return holds(m, of->left, values) || holds(m, of->right, values);
    case NOT:
        return !holds(m, of->left, values);
    case LIKES_ONE:
        break;
    }
    for (b = 0; b < ENTITIES; b++) {
        values[of->b] = b;
        if (m->likes[a][b] && holds(m, of->left, values)) {
            return true;
        }
    }
    return false;
}

enum {
    COMBINATIONS = ENTITIES * ENTITIES * ENTITIES * ENTITIES
};

// A row is numbered by its entities, of which the match is the lowest digit.
static void find_expected(const model *m, const term *filter, int fetched, bool *expected) {
    int rows = ENTITIES;
    for (int i = 0; i < fetched; i++) {
        rows *= ENTITIES;
    }
    for (int combination = 0; combination < COMBINATIONS; combination++) {
        int values[VARIABLES] = {0};
        for (int i = 0, rest = combination; i < OUTER; i++, rest /= ENTITIES) {
            values[i] = rest % ENTITIES;
        }
        expected[combination % rows] |= holds(m, filter, values);
    }
}

// Returns a digest of the order.
static uint64_t check_run(const model *m, qn_query *query, int fetched, const bool *expected) {
    bool found[COMBINATIONS] = {false};
    uint64_t digest = 0;
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        for (size_t row = 0; row < it.count; row++) {
            uint32_t number = 0;
            for (int i = fetched; i >= 0; i--) {
                number = number * ENTITIES + qn_entity_slot(qn_read_variable(&it, names[i])[row]);
            }
            if (found[number]) {
                fail_test("\"%s\" gives row %u twice", m->text, number);
            }
            found[number] = true;
            digest = digest * 1000003 + number;
        }
    }
    if (memcmp(found, expected, sizeof found) != 0) {
        fail_test("\"%s\" gives the wrong rows", m->text);
    }
    return digest;
}

static void check_one_join(model *m, fixture *test) {
    m->term_count = 0;
    m->variable_count = OUTER;
    const term *filter = invent(m, (1U << OUTER) - 1, 1 + random_below(&m->random, 4));
    int fetched = random_below(&m->random, OUTER);
    (void)snprintf(m->text, sizeof m->text, "%s%.*s, @a{()} @b{()} @c{()} ",
                   random_one_in(&m->random, 2) ? "Entity" : "Title", 3 * fetched, " @a @b @c");
    add_text(m, "@a == @a @b == @b @c == @c ");
    spell(m, filter);
    bool expected[COMBINATIONS] = {false};
    find_expected(m, filter, fetched, expected);

    qn_query *query = fixture_query(test, m->text);
    uint64_t order = check_run(m, query, fetched, expected);
    assert_non_null(qn_index_create(test->world, "Health.hp"));
    assert_int_equal(check_run(m, query, fetched, expected), order);
    assert_ok(qn_index_drop(test->world, "Health.hp"));
    qn_query_destroy(query);
}

static void joins_agree_with_trying_everything(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 60; seed++) {
        static model m;
        m = (model){.random = {seed}};
        fixture test = {0};
        fixture_open(&test, NULL);
        test.sparse = seed % 2 == 1;
        fill_world(&m, sample_world(&test));
        for (int i = 0; i < 60; i++) {
            check_one_join(&m, &test);
        }
        fixture_close(&test);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(joins_agree_with_trying_everything)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
