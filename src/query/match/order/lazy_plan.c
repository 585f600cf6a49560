#include "query/match/order/lazy_plan.h"

#include "query/match/order/plan_shape.h"
#include "query/match/shortlist/listed.h"

void qn_lazy_plan_abandon(qn_lazy_plan *lazy) {
    qn_index_remove_reader(&lazy->reader);
    lazy->unfinished = false;
    lazy->open_runs = 0;
}

static void abandon_if_stale(qn_matcher *m) {
    qn_lazy_plan *lazy = &m->lazy;
    if (lazy->version != m->core->store.version || lazy->serial != m->serial) {
        qn_lazy_plan_abandon(lazy);
        lazy->version = m->core->store.version;
        lazy->serial = m->serial;
    }
}

// Whether it depends on nothing but which components an entity has.
static bool is_of_presence(const qn_node *node) {
    if (!qn_node_is_group(node)) {
        return node->kind == QN_NODE_WITH;
    }
    for (const qn_node *child = node->first; child != NULL; child = child->next) {
        if (!is_of_presence(child)) {
            return false;
        }
    }
    return true;
}

bool qn_lazy_plan_suits(qn_matcher *m, const qn_world *world) {
    const qn_program *program = &m->program;
    if (m->shared || m->divided || program->join != NULL || program->target_count > 0 ||
        program->watchers.count > 0 ||
        (world->mode_ != QN_MODE_SYSTEM && !qn_may_catch_up(world))) {
        return false;
    }
    for (const qn_node *node = qn_first_conjunct(program->filter); node != NULL;
         node = node->next) {
        if (node->kind != QN_NODE_COMPARE && !is_of_presence(node)) {
            return false;
        }
    }
    // An open run goes on if the new plan is the same as its own, which only whole ones can tell.
    abandon_if_stale(m);
    return m->lazy.unfinished || m->lazy.open_runs == 0;
}

// The walk has seen to the comparisons, whose values may have been written since.
static bool passes_the_rest(const qn_matcher *m, qn_entity entity) {
    for (const qn_node *node = qn_first_conjunct(m->program.filter); node != NULL;
         node = node->next) {
        if (node->kind != QN_NODE_COMPARE &&
            !qn_filter_entity(node, &m->core->store, entity, m->seen)) {
            return false;
        }
    }
    return true;
}

static void add_row(qn_matcher *m, qn_candidate match) {
    qn_plan *plan = &m->plan;
    const qn_table *table = m->core->store.tables.items[match.table];
    const uint32_t number = m->lazy.rows++;
    if (plan->spans.count > 0 && !qn_plan_cuts_before(number)) {
        qn_span *last = &plan->spans.items[plan->spans.count - 1];
        if (last->table == table && last->end == match.row) {
            last->end++;
            return;
        }
    }
    assert(plan->spans.count < plan->spans.capacity);
    plan->spans.items[plan->spans.count++] =
        (qn_span){table, match.row, match.row + 1, number - match.row, true, false};
}

// Lays out the matches that have the next value.
static void add_ties(qn_matcher *m) {
    qn_lazy_plan *lazy = &m->lazy;
    const qn_entity first = lazy->coming;
    qn_candidate *ties = lazy->ties.items;
    size_t count = 0;
    while (lazy->coming != 0 && qn_index_ties(lazy->walk.ordered.index, first, lazy->coming)) {
        if (qn_listed_locate(m, m->driver, lazy->coming, &ties[count]) &&
            passes_the_rest(m, lazy->coming)) {
            count++;
        }
        lazy->coming = qn_sorted_walk_next(&lazy->walk);
    }
    if (count > 1) {
        qn_listed_sort(ties, count);
    }
    for (size_t i = 0; i < count; i++) {
        add_row(m, ties[i]);
    }
    if (lazy->coming == 0) {
        qn_index_remove_reader(&lazy->reader);
        lazy->unfinished = false;
        qn_plan_digest(&m->plan);
    }
}

uint32_t qn_lazy_plan_extend(qn_matcher *m, uint32_t passed) {
    // The last span may yet grow, and is held back.
    while (m->lazy.unfinished && m->plan.spans.count <= (size_t)passed + 1) {
        add_ties(m);
    }
    return m->plan.spans.count - m->lazy.unfinished;
}

void qn_lazy_plan_finish(qn_matcher *m) {
    qn_lazy_plan *lazy = &m->lazy;
    abandon_if_stale(m);
    if (lazy->unfinished && lazy->open_runs == 0) {
        // A copy of an iterator that has been ended must not take a part of the plan for the whole.
        m->serial++;
        qn_lazy_plan_abandon(lazy);
    }
    while (lazy->unfinished) {
        add_ties(m);
    }
}

static void release_index(void *matcher) {
    qn_lazy_plan_finish(matcher);
}

bool qn_lazy_plan_begin(qn_matcher *m, const qn_world *world, qn_index *index,
                        qn_sorted_walk walk) {
    qn_lazy_plan *lazy = &m->lazy;
    if (!lazy->unfinished) {
        const qn_heap *heap = &m->core->store.heap;
        if (!qn_reserve(heap, &m->plan.spans, index->count) ||
            !qn_reserve(heap, &lazy->ties, 2 * (size_t)index->count)) {
            return false;
        }
        m->plan.spans.count = 0;
        m->plan.version = UINT64_MAX;
        m->plan.cache.valid = false;
        lazy->serial = ++m->serial;
        lazy->walk = walk;
        lazy->coming = qn_sorted_walk_next(&lazy->walk);
        lazy->rows = 0;
        lazy->unfinished = true;
        // No index changes while a system runs, and its runs end with it.
        if (qn_may_catch_up(world)) {
            lazy->reader = (qn_index_reader){.release = release_index, .context = m};
            qn_index_add_reader(index, &lazy->reader);
        }
    }
    lazy->in_use = true;
    return true;
}

void qn_lazy_plan_open_run(qn_cursor_ *c) {
    abandon_if_stale(c->matcher);
    c->matcher->lazy.open_runs++;
    c->counts_as_sorted = true;
}

void qn_lazy_plan_close_run(qn_cursor_ *c) {
    qn_lazy_plan *lazy = &c->matcher->lazy;
    c->counts_as_sorted = false;
    if (lazy->version == c->version && lazy->serial == c->serial && lazy->open_runs > 0) {
        lazy->open_runs--;
    }
}
