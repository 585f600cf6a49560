// Random summaries of random worlds, beside a naive computation: list the matches, read each value
// by its entity, sort the rows by their keys, and go through each run of equal keys.
#include "support/fixture.h"
#include "support/random.h"
#include "type/scalar.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

QN_ENUM(Shade, dark, dim, bright);
QN_COMPONENT(Mixed, (bool, flag), (int8_t, i8), (int16_t, i16), (int32_t, i32), (int64_t, i64),
             (uint8_t, u8), (uint16_t, u16), (uint32_t, u32), (uint64_t, u64), (float, f32),
             (double, f64), (Shade, shade), (qn_entity, who), (qn_string, word));
QN_COMPONENT(Lone, (int32_t, value));
QN_COMPONENT(Dice, (int32_t, roll));
QN_TAG(Follows);
QN_TAG(Likes);

enum {
    NUMBER_FIELDS = 11, // the first of Mixed's
    MOST_ENTITIES = 2500,
    MOST_FRIENDS = 3,
    MOST_KEYS = 3,
    MOST_MEASURES = 4,
};

typedef enum operand_kind {
    OF_MIXED,
    OF_TARGET,
    OF_LONE,
    THE_TARGET,
    THE_PRESENCE,
    OF_FRIEND,
    THE_FRIEND,
} operand_kind;

typedef struct operand {
    operand_kind kind;
    size_t field;
} operand;

static const char *const measure_names[] = {"count", "sum", "mean", "min", "max"};

typedef struct naive_row {
    qn_scalar keys[MOST_KEYS];
    qn_entity entity;
    qn_entity friend; // in a join
} naive_row;

typedef struct question {
    operand keys[MOST_KEYS];
    operand measured[MOST_MEASURES];
    const char *measures[MOST_MEASURES];
    bool follows;
    bool joins;
    size_t key_count;
    size_t measure_count;
} question;

// Values lie near one of a few centres, some at the ends of their types, so groups have several.
static Mixed random_mixed(random_source *random, uint64_t centre, int spread, qn_entity other) {
    static const char *const words[] = {"", "a", "b", "ab", "\xc3\xa9"};
    const uint64_t bits = centre + (uint64_t)random_below(random, spread);
    // Eighths add up exactly in any order, so a plain sum is the right one.
    const double real =
        random_one_in(random, 400) ? (double)NAN : (random_below(random, spread) - 3) / 8.0;
    return (Mixed){.flag = random_one_in(random, 3),
                   .i8 = (int8_t)bits,
                   .i16 = (int16_t)bits,
                   .i32 = (int32_t)bits,
                   .i64 = (int64_t)bits / 4096,
                   .u8 = (uint8_t)bits,
                   .u16 = (uint16_t)bits,
                   .u32 = (uint32_t)bits,
                   .u64 = bits >> 13,
                   .f32 = (float)real,
                   .f64 = -real,
                   .shade = (Shade)random_below(random, 3),
                   .who = random_one_in(random, 2) ? other : 0,
                   .word = words[random_below(random, COUNT_OF(words))]};
}

static void populate(qn_world *world, random_source *random) {
    static const uint64_t centres[] = {
        0, 250, UINT64_MAX - 2, INT32_MAX - 2, UINT32_MAX - 2, INT64_MAX - 2};
    static const int spreads[] = {4, 20, 700, 100000};
    static qn_entity entities[MOST_ENTITIES];
    qn_register(world, Mixed, .is.sparse = random_one_in(random, 4));
    qn_register(world, Lone, .is.sparse = random_one_in(random, 4));
    QN_REGISTER(world, Dice);
    qn_register(world, Follows, .is.relation = true);
    qn_register(world, Likes, .is.relation = true, .is.many = true);
    const uint64_t centre = centres[random_below(random, COUNT_OF(centres))];
    const int spread = spreads[random_below(random, COUNT_OF(spreads))];
    const int count = 1 + random_below(random, random_one_in(random, 3) ? MOST_ENTITIES : 100);
    for (int i = 0; i < count; i++) {
        entities[i] = qn_spawn(world, QN(Dice, {random_below(random, 6)}));
        const qn_entity other = entities[random_below(random, i < 9 ? i + 1 : 9)];
        const Mixed mixed = random_mixed(random, centre, spread, other);
        if (!random_one_in(random, 8)) {
            assert_ok(qn_set_id(world, entities[i], QN_ID(Mixed), sizeof mixed, &mixed));
        }
        if (!random_one_in(random, 8)) {
            assert_ok(qn_set(world, entities[i], Lone, {mixed.i32}));
        }
        if (other != entities[i] && !random_one_in(random, 4)) {
            assert_ok(qn_link(world, entities[i], Follows, other));
        }
        for (int left = random_below(random, MOST_FRIENDS + 1); i > 0 && left > 0; left--) {
            assert_ok(qn_link(world, entities[i], Likes, entities[random_below(random, i)]));
        }
    }
}

static qn_scalar read_naively(const qn_world *world, operand what, const naive_row *row) {
    const qn_entity entity = row->entity;
    const qn_scalar nothing = {.kind = QN_SCALAR_NULL};
    const qn_entity target = qn_target(world, entity, Follows);
    const Lone *lone = qn_get(world, entity, Lone);
    if (what.kind == THE_FRIEND) {
        return qn_scalar_entity(row->friend);
    }
    if (what.kind == THE_TARGET) {
        return target != 0 ? qn_scalar_entity(target) : nothing;
    }
    if (what.kind == THE_PRESENCE) {
        return qn_scalar_bool(lone != NULL);
    }
    if (what.kind == OF_LONE) {
        return lone != NULL ? qn_scalar_int(lone->value) : nothing;
    }
    const qn_entity holders[] = {
        [OF_MIXED] = entity, [OF_TARGET] = target, [OF_FRIEND] = row->friend};
    const qn_entity holder = holders[what.kind];
    const char *mixed = holder != 0 ? (const char *)qn_get(world, holder, Mixed) : NULL;
    const qn_field *field = &qn_component_get_info(world, QN_ID(Mixed))->type->fields[what.field];
    if (mixed == NULL) {
        return nothing;
    }
    const qn_scalar value = qn_scalar_load(field->type, mixed + field->offset);
    return value.kind == QN_SCALAR_ENTITY && value.as.entity == 0 ? nothing : value;
}

static bool is_nan(qn_scalar value) {
    return value.kind == QN_SCALAR_REAL && isnan(value.as.real);
}

static int compare_values(qn_scalar a, qn_scalar b) {
    const int a_late = 2 * (a.kind == QN_SCALAR_NULL) + is_nan(a);
    const int b_late = 2 * (b.kind == QN_SCALAR_NULL) + is_nan(b);
    return a_late + b_late > 0 ? a_late - b_late : qn_scalar_order(a, b);
}

static int compare_rows(const void *a, const void *b) {
    int order = 0;
    for (size_t i = 0; order == 0 && i < MOST_KEYS; i++) {
        order = compare_values(((const naive_row *)a)->keys[i], ((const naive_row *)b)->keys[i]);
    }
    return order;
}

static qn_scalar measure_naively(const qn_world *world, const char *measure, operand what,
                                 const naive_row *rows, size_t count) {
    const int better = strcmp(measure, "min") == 0 ? -1 : 1;
    qn_scalar best = {.kind = QN_SCALAR_NULL};
    int64_t present = 0;
    int64_t integers = 0;
    double reals = 0;
    for (size_t i = 0; i < count; i++) {
        const qn_scalar value = read_naively(world, what, &rows[i]);
        if (value.kind == QN_SCALAR_NULL) {
            continue;
        }
        if (present++ == 0 || is_nan(value) || qn_scalar_order(value, best) == better) {
            best = value;
        }
        if (value.kind == QN_SCALAR_REAL) {
            reals += value.as.real;
        } else {
            integers += value.kind == QN_SCALAR_BOOL ? value.as.boolean : value.as.integer;
        }
    }
    if (strcmp(measure, "count") == 0) {
        return qn_scalar_int(present);
    }
    if (strcmp(measure, "sum") == 0) {
        return best.kind == QN_SCALAR_REAL ? qn_scalar_real(reals) : qn_scalar_int(integers);
    }
    if (strcmp(measure, "mean") == 0 && present > 0) {
        return qn_scalar_real((reals + (double)integers) / (double)present);
    }
    return best;
}

static operand random_operand(random_source *random, bool is_key, const question *asked) {
    operand what = {(operand_kind)random_below(random, THE_FRIEND + 3), 0};
    const bool is_entity = what.kind == THE_TARGET || what.kind == THE_FRIEND;
    if (what.kind > THE_FRIEND || (is_entity && !is_key) ||
        (what.kind >= OF_FRIEND && !asked->joins) ||
        ((what.kind == OF_TARGET || what.kind == THE_TARGET) && !asked->follows)) {
        what.kind = OF_MIXED;
    }
    what.field = (size_t)random_below(random, is_key ? NUMBER_FIELDS + 3 : NUMBER_FIELDS);
    return what;
}

// Adds a column to a list, unless that has it already.
static bool add_column(char *list, size_t size, const char *measure, operand what) {
    static const char *const stems[] = {"Mixed.",    "Follows:Mixed.", "Lone.value", "Follows",
                                        "has(Lone)", "@friend:Mixed.", "@friend"};
    const bool has_field = what.kind <= OF_TARGET || what.kind == OF_FRIEND;
    const char *field = has_field ? QN_TYPE(Mixed)->fields[what.field].name : "";
    char column[64];
    snprintf(column, sizeof column, *measure != '\0' ? " %s(%s%s)," : " %s%s%s,", measure,
             stems[what.kind], field);
    if (strstr(list, column) != NULL) {
        return false;
    }
    snprintf(list + strlen(list), size - strlen(list), "%s", column);
    return true;
}

static void expect_cell(const qn_summary *summary, size_t row, size_t column, qn_scalar expected) {
    qn_scalar cell = qn_summary_get(summary, row, column);
    size_t count = 0;
    const qn_summary_column *about = &qn_summary_columns(summary, &count)[column];
    if (about->kind == QN_KIND_ENUM && expected.kind == QN_SCALAR_INT) {
        expected =
            qn_scalar_string(((const char *[]){"dark", "dim", "bright"})[expected.as.integer]);
    }
    bool comparable =
        cell.kind == expected.kind || (qn_scalar_is_number(cell) && qn_scalar_is_number(expected));
    if (!comparable || compare_values(cell, expected) != 0) {
        fail_test("%s is wrong in row %zu", about->label, row);
    }
}

// For a join it follows the links by itself.
static size_t list_rows(const qn_world *world, qn_query *unjoined, bool joins, naive_row *rows) {
    size_t count = 0;
    for (qn_iter it = qn_query_iter(unjoined); qn_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            if (!joins) {
                rows[count++] = (naive_row){.entity = it.entities[i]};
                continue;
            }
            for (qn_walk link = qn_targets(world, it.entities[i], Likes); qn_walk_next(&link);) {
                rows[count++] = (naive_row){.entity = it.entities[i], .friend = link.entity};
            }
        }
    }
    return count;
}

static void compare(const qn_world *world, qn_query *unjoined, qn_summary *summary,
                    const question *asked) {
    static naive_row rows[MOST_ENTITIES * MOST_FRIENDS];
    const size_t count = list_rows(world, unjoined, asked->joins, rows);
    for (size_t i = 0; i < count; i++) {
        for (size_t key = 0; key < asked->key_count; key++) {
            rows[i].keys[key] = read_naively(world, asked->keys[key], &rows[i]);
        }
    }
    qsort(rows, count, sizeof *rows, compare_rows);
    size_t groups = 0;
    assert_ok(qn_summary_run(summary, &groups));
    size_t group = 0;
    for (size_t first = 0, end = 0; first < count; first = end, group++) {
        while (end < count && compare_rows(&rows[first], &rows[end]) == 0) {
            end++;
        }
        size_t column = 0;
        for (; column < asked->key_count; column++) {
            expect_cell(summary, group, column, rows[first].keys[column]);
        }
        expect_cell(summary, group, column++, qn_scalar_int((int64_t)(end - first)));
        for (size_t i = 0; i < asked->measure_count; i++) {
            expect_cell(summary, group, column++,
                        measure_naively(world, asked->measures[i], asked->measured[i], rows + first,
                                        end - first));
        }
    }
    assert_int_equal(groups, asked->key_count == 0 ? 1 : group);
}

static void ask_at_random(fixture *test, random_source *random) {
    static const char *const filters[] = {"Dice", "Dice.roll < 3", "Dice.roll == 5 | !Lone",
                                          "Mixed Lone", "Mixed.flag == true"};
    question asked = {0};
    asked.follows = random_one_in(random, 3);
    asked.joins = random_one_in(random, 3);
    const char *filter = filters[random_below(random, COUNT_OF(filters))];
    char text[160];
    snprintf(text, sizeof text, "Entity, %s", filter);
    qn_query *unjoined = fixture_query(test, text);
    snprintf(text, sizeof text, "?Mixed ?Lone %s %s (%s)",
             asked.follows ? "?Follows ?Follows:Mixed" : "",
             asked.joins ? "@friend ?@friend:Mixed, Likes[@friend]" : ",", filter);
    char by[320] = "";
    char measures[256] = "count,";
    for (int left = random_below(random, MOST_KEYS + 1); left > 0; left--) {
        asked.keys[asked.key_count] = random_operand(random, true, &asked);
        asked.key_count += add_column(by, sizeof by, "", asked.keys[asked.key_count]);
    }
    for (int left = random_below(random, MOST_MEASURES + 1); left > 0; left--) {
        const size_t next = asked.measure_count;
        asked.measures[next] = measure_names[random_below(random, COUNT_OF(measure_names))];
        asked.measured[next] = random_operand(random, false, &asked);
        asked.measure_count +=
            add_column(measures, sizeof measures, asked.measures[next], asked.measured[next]);
    }
    qn_query *query = fixture_query(test, text);
    qn_summary *summary = qn_summary_create(
        query, &(qn_summary_desc){.text = measures, .by = asked.key_count > 0 ? by : NULL});
    assert_non_null(summary);
    compare(test->world, unjoined, summary, &asked);

    // The next run must keep nothing of this one.
    assert_ok(qn_despawn(test->world, qn_query_count(query) > 1 ? qn_query_first(query)
                                                                : qn_spawn(test->world)));
    compare(test->world, unjoined, summary, &asked);
    qn_query_destroy(query);
    qn_query_destroy(unjoined);
}

static void summaries_agree_with_a_naive_computation(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 60; seed++) {
        random_source random = {seed};
        fixture test = {0};
        fixture_open(&test, NULL);
        populate(test.world, &random);
        for (int i = 0; i < 15; i++) {
            ask_at_random(&test, &random);
        }
        fixture_close(&test);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(summaries_agree_with_a_naive_computation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
