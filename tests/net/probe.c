#include "probe.h"

#include <quoin/index.h>
#include <quoin/space.h>

enum {
    MOST_ENTITIES = 256,
    LEAST_COUNT = 2,
    RADIUS = 40
};

// Stands for a set of pairs of entities, in whatever order they come.
typedef struct tally {
    size_t rows;
    uint64_t sum;
} tally;

static void add_pair(tally *to, qn_entity entity, qn_entity other) {
    to->rows++;
    to->sum += (entity * 2 + 1) * (other * 0x9e3779b97f4a7c15U + 1);
}

static bool knows_components(const qn_world *world) {
    return qn_component_get_info(world, QN_ID(Count)) != NULL &&
           qn_component_get_info(world, QN_ID(Position)) != NULL &&
           qn_component_get_info(world, QN_ID(Likes)) != NULL;
}

static void open_queries(probe *p, qn_world *world) {
    assert_non_null(qn_index_create(world, "Count.n"));
    assert_ok(qn_space_create(
        world, &(qn_space_desc){.component = QN_ID(Position), .fields = {"x", "y"}}));
    p->everyone = qn_query_of(world, "Entity");
    p->queries[PROBE_INDEX] = qn_query_of(world, "Entity, Count.n >= $least");
    p->queries[PROBE_SPACE] = qn_query_of(world, "@other, within(Position, $radius, @other)");
    p->queries[PROBE_JOIN] = qn_query_of(world, "@other, Likes[@other] Count.n > @other:Count.n");
    assert_ok(qn_query_bind(p->queries[PROBE_INDEX], "least", qn_scalar_int(LEAST_COUNT)));
    assert_ok(qn_query_bind(p->queries[PROBE_SPACE], "radius", qn_scalar_int(RADIUS)));
    p->inherited = qn_summary_create(qn_query_of(world, "ChildOf*:Count"),
                                     &(qn_summary_desc){.text = "sum(ChildOf*:Count.n)"});
    assert_non_null(p->inherited);
}

static tally run_query(qn_query *query, bool has_variable) {
    tally found = {0};
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        const qn_entity *others = has_variable ? qn_read_variable(&it, "other") : it.entities;
        for (size_t i = 0; i < it.count; i++) {
            add_pair(&found, it.entities[i], others[i]);
        }
    }
    return found;
}

static bool are_near(const qn_world *world, qn_entity entity, qn_entity other) {
    // The type that a client has learnt ends after x and y.
    size_t size = qn_component_get_info(world, QN_ID(Position))->type->size;
    const float *a = qn_get_id(world, entity, QN_ID(Position), size);
    const float *b = qn_get_id(world, other, QN_ID(Position), size);
    if (entity == other || !qn_is_on(world, entity, Position) ||
        !qn_is_on(world, other, Position)) {
        return false;
    }
    double dx = (double)a[0] - (double)b[0];
    double dy = (double)a[1] - (double)b[1];
    return dx * dx + dy * dy <= RADIUS * RADIUS;
}

static void tally_by_count(const qn_world *world, qn_entity entity, tally *expected) {
    const Count *own = qn_get(world, entity, Count);
    if (!qn_is_on(world, entity, Count)) {
        return;
    }
    if (own->n >= LEAST_COUNT) {
        add_pair(&expected[PROBE_INDEX], entity, entity);
    }
    for (qn_walk liked = qn_targets(world, entity, Likes); qn_walk_next(&liked);) {
        const Count *theirs = qn_get(world, liked.entity, Count);
        if (qn_is_on(world, liked.entity, Count) && own->n > theirs->n) {
            add_pair(&expected[PROBE_JOIN], entity, liked.entity);
        }
    }
}

static int32_t inherited_count(const qn_world *world, qn_entity entity) {
    for (; entity != 0; entity = qn_target(world, entity, ChildOf)) {
        if (qn_is_on(world, entity, Count)) {
            return qn_get(world, entity, Count)->n;
        }
    }
    return 0;
}

void probe_check(probe *p, qn_world *world) {
    if (!knows_components(world)) {
        return;
    }
    if (p->everyone == NULL) {
        open_queries(p, world);
    }
    qn_entity entities[MOST_ENTITIES];
    size_t count = 0;
    for (qn_iter it = qn_query_iter(p->everyone); qn_next(&it); count += it.count) {
        assert_in_range(count + it.count, 0, MOST_ENTITIES);
        memcpy(entities + count, it.entities, it.count * sizeof *entities);
    }

    tally expected[PROBE_KINDS] = {0};
    int64_t inherited = 0;
    for (size_t i = 0; i < count; i++) {
        tally_by_count(world, entities[i], expected);
        inherited += inherited_count(world, entities[i]);
        for (size_t j = 0; j < count; j++) {
            if (are_near(world, entities[i], entities[j])) {
                add_pair(&expected[PROBE_SPACE], entities[i], entities[j]);
            }
        }
    }

    for (int kind = 0; kind < PROBE_KINDS; kind++) {
        tally found = run_query(p->queries[kind], kind != PROBE_INDEX);
        assert_int_equal(found.rows, expected[kind].rows);
        assert_int_equal(found.sum, expected[kind].sum);
        p->rows[kind] += found.rows;
    }
    assert_ok(qn_summary_run(p->inherited, NULL));
    assert_int_equal(qn_summary_get(p->inherited, 0, 0).as.integer, inherited);
}
