// Verdicts on whether two queries conflict, by example and against every possible entity.
#include "support/fixture.h"
#include "support/random.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

QN_COMPONENT(A, (int32_t, x));
QN_COMPONENT(B, (int32_t, x));
QN_COMPONENT(C, (int32_t, x));
QN_COMPONENT(D, (int32_t, x));
QN_TAG(Hidden);

static void register_all(fixture *test) {
    qn_register(test->world, A, .is.sparse = test->sparse);
    qn_register(test->world, D, .is.sparse = true);
    qn_register(test->world, Hidden, .is.hides = true);
    assert_ok(QN_REGISTER(test->world, B, C));
}

static void each_listed_pair_has_its_verdict(void **state) {
    fixture *test = *state;
    register_all(test);
    static const struct {
        const char *one;
        const char *other;
        const char *over; // null if they do not conflict
    } rows[] = {
        {"mut A", "A", "A"},
        {"mut A, B", "mut A, !B", NULL},
        {"?A mut B", "mut B, !A", "B"},
        {"mut B, A | C", "mut B, !A", "B"},
        {"mut C, A | B", "mut C, !A !B", NULL},
        {"mut A", "Entity, >A", "A"},
        {"mut A, IsResource", "mut res A", "A"},
        {"mut A", "mut res A", NULL},
        {"mut *", "res A", NULL},
        {"mut *, allow(IsResource)", "res A", "A"},
        {"mut * except(A), allow(IsResource)", "res A", NULL},
        {"mut A, B", "ChildOf:A, !B", "A"},
        {"A", "A", NULL},
        {"mut A", "has(A), A", NULL},
        {"mut A", "Entity, A.x < 3", "A"},
        {"mut A", "mut A, Disabled", NULL},
        {"mut res A", "?ChildOf+:A", "A"},
        {"mut *", "*", "*"},
        {"mut Name", "Entity, ChildOf[\"ship\"]", "Name"},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(rows); i++) {
        qn_query *pair[] = {fixture_query(test, rows[i / 2].one),
                            fixture_query(test, rows[i / 2].other)};
        const char *over = NULL;
        if (qn_query_conflicts(pair[i % 2], pair[1 - i % 2], &over) != (rows[i / 2].over != NULL)) {
            fail_test("the wrong verdict on \"%s\" and \"%s\"", rows[i / 2].one, rows[i / 2].other);
        }
        assert_true(over == NULL || strcmp(over, rows[i / 2].over) == 0);
    }
}

static void a_query_that_could_get_a_resource_twice_is_refused(void **state) {
    fixture *test = *state;
    register_all(test);
    fixture_query(test, "mut A mut res A");
    assert_null(qn_query_create(test->world, &(qn_query_desc){.text = "A mut res A, IsResource"}));
    assert_reported(test, QN_ERROR_CONFLICT, "writes A");
}

// An entity is a set of these, one bit each. UNNAMED stands for all that only `*` reaches.
enum {
    VALUES = 4,
    CHILD_OF = VALUES,
    HIDDEN,
    IS_RESOURCE,
    DISABLED,
    KINDS,
    UNNAMED = KINDS,
    ENTITIES = 1 << KINDS
};

static const char *const names[KINDS] = {"A",       "B",      "C",          "D",
                                         "ChildOf", "Hidden", "IsResource", "Disabled"};

// For each entity, whether a filter can hold, and whether it can fail.
typedef struct outcomes {
    bool holds[ENTITIES];
    bool fails[ENTITIES];
} outcomes;

typedef enum source {
    OF_MATCH,
    OF_RESOURCE,
    OF_TARGET,
    SOURCES
} source;

typedef enum use {
    UNUSED,
    READ,
    WRITTEN
} use;

typedef struct invented {
    random_source *random;
    char text[4096];
    size_t length;
    unsigned named;
    bool matches[ENTITIES];
    use uses[SOURCES][KINDS + 1];
    unsigned asked_for;   // the kinds whose presence the filter tests
    unsigned of_resource; // the kind, if any, whose values it tests on the resource
} invented;

static void QN_PRINTF(2, 3) say(invented *query, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t room = sizeof query->text - query->length;
    query->length += (size_t)vsnprintf(query->text + query->length, room, format, arguments);
    va_end(arguments);
    assert_true(query->length < sizeof query->text);
}

static void note_use(invented *query, source from, int kind, use how) {
    query->uses[from][kind] = how > query->uses[from][kind] ? how : query->uses[from][kind];
}

static bool has(int entity, int kind) {
    return (entity >> kind & 1) != 0;
}

static outcomes invent_leaf(invented *query) {
    static const char *const before[] = {">", "+", ""};
    static const char *const after[] = {"", "", ".x < 3"};
    int kind = random_below(query->random, KINDS + 2 * VALUES);
    kind = kind < KINDS ? kind : kind % VALUES;
    const int form = random_below(query->random, 3);
    const bool by_presence = !random_one_in(query->random, 3) || kind > CHILD_OF;
    if (by_presence) {
        say(query, "%s", names[kind]);
        query->asked_for |= 1U << kind;
    } else if (kind == CHILD_OF) {
        const int read = random_below(query->random, VALUES);
        say(query, "ChildOf{%s%s%s | Hidden}", before[form], names[read], after[form]);
        note_use(query, OF_TARGET, read, READ);
    } else if (query->of_resource == 1U << kind) {
        say(query, "%s%s%s", before[form], names[kind], after[form]);
        outcomes either;
        memset(either.holds, true, sizeof either.holds);
        memset(either.fails, true, sizeof either.fails);
        return either;
    } else {
        say(query, "%s%s%s", before[form], names[kind], after[form]);
        note_use(query, OF_MATCH, kind, READ);
    }
    query->named |= 1U << kind;
    outcomes leaf;
    for (int entity = 0; entity < ENTITIES; entity++) {
        leaf.holds[entity] = has(entity, kind);
        leaf.fails[entity] = !has(entity, kind) || !by_presence;
    }
    return leaf;
}

static outcomes invent_filter(invented *query, int depth) {
    const bool negated = random_one_in(query->random, 3);
    say(query, "%s", negated ? "!" : "");
    outcomes result;
    if (depth == 0 || random_one_in(query->random, 4)) {
        result = invent_leaf(query);
    } else {
        const bool all = !random_one_in(query->random, 3);
        say(query, "(");
        result = invent_filter(query, depth - 1);
        say(query, "%s", all ? " " : " | ");
        const outcomes other = invent_filter(query, depth - 1);
        say(query, ")");
        for (int i = 0; i < ENTITIES; i++) {
            result.holds[i] = result.holds[i] + other.holds[i] > all;
            result.fails[i] = result.fails[i] + other.fails[i] > !all;
        }
    }
    outcomes opposite;
    memcpy(opposite.holds, result.fails, sizeof opposite.holds);
    memcpy(opposite.fails, result.holds, sizeof opposite.fails);
    return negated ? opposite : result;
}

static void require_one_of(invented *query, unsigned kinds) {
    for (unsigned entity = 0; entity < ENTITIES; entity++) {
        query->matches[entity] &= (entity & kinds) != 0;
    }
}

static void fetch(invented *query, source from, int kind, bool optional) {
    static const char *const prefixes[] = {"", "res ", "ChildOf:"};
    const bool writes = from != OF_TARGET && random_one_in(query->random, 2);
    say(query, " %s%s%s%s", optional ? "?" : "", writes ? "mut " : "", prefixes[from], names[kind]);
    note_use(query, from, kind, writes ? WRITTEN : READ);
}

static void invent_star(invented *query) {
    const bool writes = random_one_in(query->random, 2);
    const int excepted = random_below(query->random, 2 * VALUES);
    say(query, " %s*", writes ? "mut " : "");
    if (excepted < VALUES) {
        say(query, " except(%s)", names[excepted]);
    }
    for (int kind = 0; kind <= UNNAMED; kind++) {
        if (kind != excepted || excepted >= VALUES) {
            note_use(query, OF_MATCH, kind, writes ? WRITTEN : READ);
        }
    }
}

static void invent_own_fetches(invented *query) {
    for (int kind = 0; kind < VALUES; kind++) {
        const int form = random_below(query->random, 9);
        if (form < 3) {
            fetch(query, OF_MATCH, kind, form == 0);
            if (form != 0) {
                require_one_of(query, 1U << kind);
            }
        } else if (form == 3) {
            say(query, " has(%s)", names[kind]);
        } else if (form == 4 && kind + 1 < VALUES) {
            say(query, " any(");
            fetch(query, OF_MATCH, kind, false);
            fetch(query, OF_MATCH, kind + 1, false);
            say(query, ")");
            require_one_of(query, 3U << kind++);
        }
    }
}

static void invent_query(invented *query, random_source *random) {
    *query = (invented){.random = random};
    memset(query->matches, true, sizeof query->matches);
    say(query, "Entity");
    (random_one_in(random, 6) ? invent_star : invent_own_fetches)(query);
    if (random_one_in(random, 3)) {
        const int kind = random_below(random, VALUES);
        const bool fetched = strstr(query->text, names[kind]) || strchr(query->text, '*');
        query->of_resource = fetched ? 0 : 1U << kind;
        fetch(query, OF_RESOURCE, kind, random_one_in(random, 2));
    }
    if (random_one_in(random, 8)) {
        const bool optional = random_one_in(random, 2);
        fetch(query, OF_TARGET, random_below(random, VALUES), optional);
        if (!optional) {
            require_one_of(query, 1U << CHILD_OF);
        }
    }
    say(query, ", ");
    // Whose value a term tests depends on the whole filter, so that is invented twice.
    random_source same = *random;
    invented first = *query;
    first.random = &same;
    invent_filter(&first, 3);
    if ((first.asked_for & (query->of_resource | 1U << IS_RESOURCE)) != 0) {
        query->of_resource = 0;
    }
    const outcomes filter = invent_filter(query, 3);
    for (int kind = HIDDEN; kind < KINDS; kind++) {
        if (random_one_in(random, 5)) {
            say(query, " allow(%s)", names[kind]);
            query->named |= 1U << kind;
        }
    }
    const unsigned hiding = (1U << HIDDEN | 1U << IS_RESOURCE | 1U << DISABLED) & ~query->named;
    for (unsigned entity = 0; entity < ENTITIES; entity++) {
        query->matches[entity] &= filter.holds[entity] && (entity & hiding) == 0;
    }
}

static bool reaches(const invented *query, source from, int kind, int entity) {
    return from == OF_MATCH ? query->matches[entity]
                            : from == OF_TARGET || (has(entity, IS_RESOURCE) && has(entity, kind));
}

static bool clash(const invented *a, source from_a, const invented *b, source from_b) {
    for (int kind = 0; kind <= UNNAMED; kind++) {
        const bool contested = a->uses[from_a][kind] + b->uses[from_b][kind] > WRITTEN;
        for (int entity = 0; contested && entity < ENTITIES; entity++) {
            if (reaches(a, from_a, kind, entity) && reaches(b, from_b, kind, entity)) {
                return true;
            }
        }
    }
    return false;
}

// Invents queries until one is accepted; only a resource that is reached twice is a reason not to.
static qn_query *create_invented(fixture *test, invented *query, random_source *random) {
    for (;;) {
        invent_query(query, random);
        qn_query *made = qn_query_create(test->world, &(qn_query_desc){.text = query->text});
        const bool aliased = clash(query, OF_RESOURCE, query, OF_MATCH) ||
                             clash(query, OF_RESOURCE, query, OF_TARGET);
        if ((made == NULL) != aliased) {
            fail_test("%s\n%s", query->text, aliased ? "was accepted" : test->error.message);
        }
        if (made != NULL) {
            return made;
        }
        assert_reported(test, QN_ERROR_CONFLICT, "both as a resource");
    }
}

static void verdicts_equal_a_search_of_every_possible_entity(void **state) {
    fixture *test = *state;
    register_all(test);
    random_source random = {test->sparse};
    int conflicts = 0;
    for (int round = 0; round < 5000; round++) {
        invented a;
        invented b;
        qn_query *one = create_invented(test, &a, &random);
        qn_query *other = create_invented(test, &b, &random);
        bool expected = false;
        for (int i = 0; i < SOURCES * SOURCES; i++) {
            expected |= clash(&a, (source)(i / SOURCES), &b, (source)(i % SOURCES));
        }
        if (qn_query_conflicts(one, other, NULL) != expected ||
            qn_query_conflicts(other, one, NULL) != expected) {
            fail_test("%s\n%s\n%s", a.text, b.text, expected ? "conflict" : "do not conflict");
        }
        conflicts += expected;
        qn_query_destroy(one);
        qn_query_destroy(other);
    }
    assert_in_range(conflicts, 1000, 4000);
}

// One query puts each pigeon into a hole and the other lets no two share, with a hole too few.
static bool pigeons_conflict(fixture *test, int holes) {
    static char text[2][QN_MAX_QUERY_TEXT];
    char *ends[] = {text[0] + sprintf(text[0], "mut A,"), text[1] + sprintf(text[1], "mut A,")};
    for (int pigeon = 0; pigeon <= holes; pigeon++) {
        for (int hole = 0; hole < holes; hole++) {
            char name[32];
            (void)snprintf(name, sizeof name, "P%dH%d", pigeon, hole);
            const qn_type tag = {.kind = QN_KIND_STRUCT, .name = name};
            qn_component_register(test->world, &(qn_component_desc){.type = &tag});
            ends[0] += sprintf(ends[0], "%s%s%s", hole == 0 ? " (" : " | ", name,
                               hole + 1 == holes ? ")" : "");
            for (int other = 0; other < pigeon; other++) {
                ends[1] += sprintf(ends[1], " !(%s P%dH%d)", name, other, hole);
            }
        }
    }
    return qn_query_conflicts(fixture_query(test, text[0]), fixture_query(test, text[1]), NULL);
}

// An exact search of the larger one would take years.
static void a_formula_too_hard_to_decide_is_a_conflict(void **state) {
    fixture *test = *state;
    register_all(test);
    assert_false(pigeons_conflict(test, 4));
    assert_true(pigeons_conflict(test, 16));
    assert_false(pigeons_conflict(test, 3));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(each_listed_pair_has_its_verdict),
        WORLD_TEST(a_query_that_could_get_a_resource_twice_is_refused),
        STORAGE_TESTS(verdicts_equal_a_search_of_every_possible_entity),
        WORLD_TEST(a_formula_too_hard_to_decide_is_a_conflict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
