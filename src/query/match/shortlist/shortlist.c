#include "query/match/shortlist/shortlist.h"

#include "index/space/space.h"
#include "index/value/walk.h"
#include "query/match/order/lazy_plan.h"
#include "query/match/shortlist/listed.h"

enum {
    // A candidate costs what testing this many rows of a table does, or of a sparse set, or what
    // sorting this many does.
    ROWS_A_CANDIDATE = 64,
    SET_ROWS_A_CANDIDATE = 4,
    SORTED_ROWS_A_CANDIDATE = 4,
    // No term is asked for many candidates until every one has been asked for few.
    FIRST_BUDGET = 32,
    BUDGET_GROWTH = 8
};

// An unsorted run tests its rows as it comes to them, and so sees what its loop has written ahead
// of it. One with change terms picks its rows too early for a shortlist to do the same, and one
// with a plan cannot take in more rows.
static bool may_use_indexes(const qn_matcher *m) {
    return m->program.sorted || (m->program.watchers.count == 0 && !m->planned);
}

// The index that can list what passes a term, or null.
static qn_index *index_for(const qn_matcher *m, const qn_node *node) {
    if (node->kind != QN_NODE_COMPARE || node->negated || node->field.hops != NULL ||
        node->clause->compare == QN_COMPARE_NOT_EQUAL || !may_use_indexes(m)) {
        return NULL;
    }
    return qn_index_at(m->core, node->info, node->field.offset);
}

static qn_index *index_for_order(const qn_matcher *m) {
    const qn_program *program = &m->program;
    if (program->sort_info == NULL || program->sort_field.hops != NULL) {
        return NULL;
    }
    return qn_index_at(m->core, program->sort_info, program->sort_field.offset);
}

// "And" needs one term that can be listed, and "or" all of them.
static bool can_list(const qn_matcher *m, const qn_node *node) {
    if (!qn_node_is_group(node)) {
        return (node->area != NULL && !node->negated) || index_for(m, node) != NULL;
    }
    bool all = node->kind == QN_NODE_ALL;
    for (const qn_node *child = node->first; child != NULL; child = child->next) {
        if (can_list(m, child) == all) {
            return all;
        }
    }
    return !all && node->first != NULL;
}

// The order of a link's sources cannot be worked out from the entities, and they are few anyway. A
// run that goes parents first lays out whole tables, and keeps that for the next.
static bool suits_shortlist(const qn_matcher *m, const qn_node *driver) {
    return !m->program.resources_only && m->program.parents_first == NULL &&
           (driver == NULL || driver->info->sparse != NULL);
}

static bool update_for(const qn_matcher *m, const qn_node *node) {
    if (!qn_node_is_group(node)) {
        qn_index *index = index_for(m, node);
        return index == NULL || qn_index_update(index, node->clause->compare != QN_COMPARE_EQUAL);
    }
    if (node->kind == QN_NODE_ANY && !can_list(m, node)) {
        return true;
    }
    for (const qn_node *child = node->first; child != NULL; child = child->next) {
        if (!update_for(m, child)) {
            return false;
        }
    }
    return true;
}

bool qn_shortlist_update_indexes(const qn_matcher *m) {
    qn_index *order = index_for_order(m);
    return update_for(m, m->program.filter) && (order == NULL || qn_index_update(order, true));
}

typedef struct lister {
    qn_matcher *matcher;
    const qn_world *world;
    const qn_node *driver;
    size_t budget; // how many more entities it may look at
    bool out_of_memory;
} lister;

static bool rank_tables(qn_matcher *m) {
    const qn_store *store = &m->core->store;
    qn_shortlist *list = &m->shortlist;
    if (list->listing == store->tables.listing + 1) {
        return true;
    }
    if (!qn_reserve(&store->heap, &list->table_ranks, store->tables.count)) {
        return false;
    }
    for (uint32_t i = 0; i < store->tables.listed.count; i++) {
        list->table_ranks.items[store->tables.listed.items[i]->number] = i;
    }
    list->listing = store->tables.listing + 1;
    return true;
}

// This and the functions that list return false once the budget or the memory has run out.
static bool add_candidate(lister *l, qn_entity entity) {
    if (l->budget == 0) {
        return false;
    }
    l->budget--;
    qn_candidate candidate;
    if (qn_listed_locate(l->matcher, l->driver, entity, &candidate) &&
        !qn_push(qn_heap_of(l->world), &l->matcher->shortlist.candidates, candidate)) {
        l->out_of_memory = true;
        return false;
    }
    return true;
}

static bool list_stamped(lister *l, const qn_column *column, const qn_entity *entities,
                         uint32_t count) {
    if (column == NULL) {
        return true;
    }
    QN_FOR_NEWER_ROWS(row, column->tracks[QN_TRACK_CHANGED], count, l->world->tick_ - 1) {
        if (!add_candidate(l, entities[row])) {
            return false;
        }
    }
    return true;
}

// In a system, an index is as it was when that began. What the system has written since is found by
// its stamps, which no system beside it may write.
static bool list_own_writes(lister *l, const qn_info *info) {
    if (qn_may_catch_up(l->world)) {
        return true;
    }
    if (info->sparse != NULL) {
        const qn_sparse *sparse = info->sparse;
        return list_stamped(l, &sparse->column, sparse->set.entities, sparse->set.count);
    }
    for (uint32_t i = 0; i < l->matcher->tables.count; i++) {
        const qn_table *table = l->matcher->tables.items[i].table;
        if (!list_stamped(l, qn_column_in(info, table->number), table->entities, table->count)) {
            return false;
        }
    }
    return true;
}

// While a system waits its turn, another's beginning may leave an index without its order, or
// without the memory to be whole.
static bool is_fit(const qn_index *index, bool ordered) {
    return !index->follower.lost && (index->is_ordered || !ordered);
}

static bool list_equal(lister *l, const qn_index *index, qn_scalar value) {
    qn_equal_walk walk = qn_walk_equal(index, value);
    for (qn_entity entity; (entity = qn_equal_walk_next(&walk)) != 0;) {
        if (!add_candidate(l, entity)) {
            return false;
        }
    }
    return true;
}

// Narrows a walk by each of these terms and the later ones that is about its field. Returns whether
// there was any.
static bool narrow_by_terms(const qn_matcher *m, qn_range_walk *walk, const qn_node *terms) {
    bool any = false;
    for (const qn_node *node = terms; node != NULL; node = node->next) {
        if (index_for(m, node) == walk->index) {
            qn_range_walk_narrow(walk, node->clause->compare, node->value);
            any = true;
        }
    }
    return any;
}

// With `with_later`, the term's later siblings must hold too, as in `hp > 5 hp < 9`.
static bool list_range(lister *l, const qn_index *index, const qn_node *node, bool with_later) {
    qn_range_walk walk = qn_walk_ordered(index);
    qn_range_walk_narrow(&walk, node->clause->compare, node->value);
    if (with_later) {
        narrow_by_terms(l->matcher, &walk, node->next);
    }
    if (qn_range_walk_count(&walk, l->budget) > l->budget) {
        return false;
    }
    for (qn_entity entity; (entity = qn_range_walk_next(&walk, false)) != 0;) {
        if (!add_candidate(l, entity)) {
            return false;
        }
    }
    return true;
}

static bool list_area(lister *l, const qn_found *found) {
    if (found->count > l->budget) {
        return false;
    }
    for (size_t i = 0; i < found->count; i++) {
        if (!add_candidate(l, found->entities[i])) {
            return false;
        }
    }
    return true;
}

static bool note_index(lister *l, const qn_index *index) {
    qn_shortlist *list = &l->matcher->shortlist;
    const qn_info *info = index->follower.info;
    list->quiet_up_to = QN_MIN(list->quiet_up_to, index->follower.seen);
    for (uint32_t i = 0; i < list->indexed.count; i++) {
        if (list->indexed.items[i] == info) {
            return true;
        }
    }
    l->out_of_memory |= !qn_push(qn_heap_of(l->world), &list->indexed, info);
    return !l->out_of_memory;
}

static bool list_leaf(lister *l, const qn_node *node, bool with_later) {
    if (node->area != NULL) {
        return !node->negated && list_area(l, &node->area->found);
    }
    const qn_index *index = index_for(l->matcher, node);
    if (index == NULL) {
        return false;
    }
    bool is_range = node->clause->compare != QN_COMPARE_EQUAL;
    if (!is_fit(index, is_range) || !list_own_writes(l, node->info) || !note_index(l, index)) {
        return false;
    }
    return is_range ? list_range(l, index, node, with_later) : list_equal(l, index, node->value);
}

// Adds candidates among which are all that pass the node.
static bool list_node(lister *l, const qn_node *node, bool with_later) {
    if (!qn_node_is_group(node)) {
        return list_leaf(l, node, with_later);
    }
    if (node->kind == QN_NODE_ANY) {
        // Only then have the indexes of its terms been brought up to date.
        bool listed = can_list(l->matcher, node);
        for (const qn_node *child = node->first; listed && child != NULL; child = child->next) {
            listed = list_node(l, child, false);
        }
        return listed;
    }
    const uint32_t count = l->matcher->shortlist.candidates.count;
    const size_t budget = l->budget;
    for (const qn_node *child = node->first; child != NULL; child = child->next) {
        if (list_node(l, child, true)) {
            return true;
        }
        l->matcher->shortlist.candidates.count = count;
        l->budget = budget;
    }
    return false;
}

// Orders the candidates from `first` on by their ranks, and drops those that are there twice.
static bool order_from(lister *l, uint32_t first) {
    qn_shortlist *list = &l->matcher->shortlist;
    size_t count = list->candidates.count - first;
    if (count < 2) {
        return true;
    }
    if (!qn_reserve(qn_heap_of(l->world), &list->candidates, first + 2 * count)) {
        l->out_of_memory = true;
        return false;
    }
    qn_candidate *items = list->candidates.items + first;
    qn_listed_sort(items, count);
    uint32_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        if (items[i].rank != items[kept - 1].rank) {
            items[kept++] = items[i];
        }
    }
    list->candidates.count = first + kept;
    return true;
}

// How many rows a run looks at without a shortlist.
static size_t count_rows(const lister *l) {
    if (l->driver != NULL) {
        return l->driver->info->sparse->set.count;
    }
    size_t rows = 0;
    for (uint32_t i = 0; i < l->matcher->tables.count; i++) {
        rows += l->matcher->tables.items[i].table->count;
    }
    return rows;
}

static bool list_by_filter(lister *l) {
    qn_matcher *m = l->matcher;
    for (size_t budget = FIRST_BUDGET;;) {
        m->shortlist.candidates.count = 0;
        l->budget = budget;
        if (list_node(l, m->program.filter, false)) {
            return order_from(l, 0);
        }
        size_t most = count_rows(l) / (l->driver != NULL ? SET_ROWS_A_CANDIDATE : ROWS_A_CANDIDATE);
        if (budget >= most || l->out_of_memory) {
            return false;
        }
        budget = QN_MIN(budget * BUDGET_GROWTH, most);
    }
}

// Gives the entities that may match a sorted query, in its order but for ties.
static bool begin_sorted_walk(lister *l, qn_sorted_walk *walk) {
    const qn_matcher *m = l->matcher;
    const qn_index *index = index_for_order(m);
    // With no budget, this fails if the system has written any of the values.
    l->budget = 0;
    if (index == NULL || !is_fit(index, true) || !list_own_writes(l, m->program.sort_info)) {
        return false;
    }
    *walk = (qn_sorted_walk){qn_walk_ordered(index), qn_walk_unordered(index), m->descending};
    if (narrow_by_terms(m, &walk->ordered, qn_first_conjunct(m->program.filter))) {
        walk->unordered.first = walk->unordered.end;
    }
    return true;
}

// Whether most of what an index gives in order will match. A term on anything else that tables do
// not decide may leave few, and those are quicker to find by a scan and then sort.
static bool tests_only_order(const qn_matcher *m, const qn_node *node, const qn_node *driver) {
    if (!qn_node_is_group(node)) {
        if (node->kind != QN_NODE_WITH) {
            return index_for(m, node) == index_for_order(m);
        }
        return node == driver || node->info == m->program.sort_info ||
               !qn_info_is_outside_tables(node->info);
    }
    for (const qn_node *child = node->first; child != NULL; child = child->next) {
        if (!tests_only_order(m, child, driver)) {
            return false;
        }
    }
    return true;
}

static bool begin_walk_if_it_pays(lister *l, qn_sorted_walk *walk) {
    if (!begin_sorted_walk(l, walk) ||
        !tests_only_order(l->matcher, l->matcher->program.filter, l->driver)) {
        return false;
    }
    size_t most = count_rows(l) * SORTED_ROWS_A_CANDIDATE;
    return walk->ordered.index->count <= most || qn_range_walk_count(&walk->ordered, most) <= most;
}

// The plan still sorts them, which takes one pass over what is in order already.
static bool list_in_order(lister *l) {
    qn_shortlist *list = &l->matcher->shortlist;
    qn_sorted_walk walk;
    if (!begin_walk_if_it_pays(l, &walk)) {
        return false;
    }
    l->budget = SIZE_MAX;
    list->candidates.count = 0;
    uint32_t first_tied = 0;
    qn_entity previous = 0;
    for (qn_entity entity; (entity = qn_sorted_walk_next(&walk)) != 0; previous = entity) {
        if (previous != 0 && !qn_index_ties(walk.ordered.index, previous, entity)) {
            if (!order_from(l, first_tied)) {
                return false;
            }
            first_tied = list->candidates.count;
        }
        if (!add_candidate(l, entity)) {
            return false;
        }
    }
    return order_from(l, first_tied);
}

bool qn_shortlist_make(qn_matcher *m, const qn_world *world) {
    // A parallel system's parts are cut from its candidates, and must not depend on an index.
    bool divided = m->shared && m->divided && !m->program.sorted;
    if (divided || m->idle || !suits_shortlist(m, m->driver)) {
        return true;
    }
    bool by_filter = can_list(m, m->program.filter);
    if (!by_filter && index_for_order(m) == NULL) {
        return true;
    }
    if ((qn_may_catch_up(world) && !qn_shortlist_update_indexes(m)) || !rank_tables(m)) {
        return false;
    }
    lister l = {.matcher = m, .world = world, .driver = m->driver};
    qn_sorted_walk walk;
    if (m->program.sorted && qn_lazy_plan_suits(m, world) && begin_walk_if_it_pays(&l, &walk)) {
        return qn_lazy_plan_begin(m, world, index_for_order(m), walk);
    }
    qn_shortlist *list = &m->shortlist;
    list->indexed.count = 0;
    list->quiet_up_to = UINT32_MAX;
    list->in_use = (by_filter && list_by_filter(&l)) || list_in_order(&l);
    list->in_use &= !l.out_of_memory;
    list->since = qn_may_catch_up(world) ? list->quiet_up_to : world->tick_ - 1;
    list->era = m->core->store.ticks.era;
    list->watching = m->core->store.infos.watching;
    return !l.out_of_memory;
}

// The first term that every match passes and that gives a field one value, or null.
static const qn_node *first_equality(const qn_program *program) {
    for (const qn_node *node = qn_first_conjunct(program->filter); node != NULL;
         node = node->next) {
        if (node->kind == QN_NODE_COMPARE && node->clause->compare == QN_COMPARE_EQUAL) {
            return node;
        }
    }
    return NULL;
}

bool qn_shortlist_may_find_first(const qn_matcher *m) {
    if (m->program.join != NULL || !qn_shortlist_is_possible(m)) {
        return false;
    }
    return m->program.sorted || (may_use_indexes(m) && first_equality(&m->program) != NULL);
}

// Of the few entities that have the value, the match that a run would come to first.
static bool find_first_equal(qn_matcher *m, const qn_world *world, const qn_node *driver,
                             qn_entity *first) {
    const qn_node *term = first_equality(&m->program);
    qn_index *index = term != NULL ? index_for(m, term) : NULL;
    if (index == NULL || m->shared || m->idle || !qn_may_catch_up(world) ||
        !suits_shortlist(m, driver) || !qn_index_update(index, false) || !rank_tables(m)) {
        return false;
    }
    qn_equal_walk walk = qn_walk_equal(index, term->value);
    size_t budget = FIRST_BUDGET;
    qn_entity best = 0;
    uint64_t best_rank = UINT64_MAX;
    for (qn_entity entity; (entity = qn_equal_walk_next(&walk)) != 0;) {
        if (budget-- == 0) {
            return false;
        }
        qn_candidate candidate;
        if (!qn_listed_locate(m, driver, entity, &candidate) || candidate.rank > best_rank) {
            continue;
        }
        // The index vouches for its term, which spares a miss of the cache on the value.
        const qn_store *store = &m->core->store;
        if (qn_filter_settled(m->program.filter, store->tables.items[candidate.table], term) ||
            qn_filter_entity(m->program.filter, store, entity, m->seen)) {
            best = entity;
            best_rank = candidate.rank;
        }
    }
    *first = best;
    return true;
}

bool qn_shortlist_find_first(qn_matcher *m, const qn_world *world, const qn_node *driver,
                             qn_entity *first) {
    if (!m->program.sorted) {
        return find_first_equal(m, world, driver, first);
    }
    // What a change term has missed is laid out apart from the rest.
    if (index_for_order(m) == NULL || m->program.watchers.count > 0 || m->shared || m->idle) {
        return false;
    }
    lister l = {.matcher = m, .world = world, .driver = driver};
    qn_sorted_walk walk;
    if (!suits_shortlist(m, l.driver) ||
        (qn_may_catch_up(world) && !qn_shortlist_update_indexes(m)) || !rank_tables(m) ||
        !begin_sorted_walk(&l, &walk)) {
        return false;
    }
    // Another term may have an index that gives few candidates, and then it is not tried for long.
    size_t budget = FIRST_BUDGET;
    if (!can_list(m, m->program.filter) || tests_only_order(m, m->program.filter, l.driver)) {
        budget += count_rows(&l) / ROWS_A_CANDIDATE;
    }
    qn_entity best = 0;
    uint64_t best_rank = UINT64_MAX;
    for (qn_entity entity; (entity = qn_sorted_walk_next(&walk)) != 0;) {
        if (best != 0 && !qn_index_ties(walk.ordered.index, best, entity)) {
            break;
        }
        if (best == 0 && budget-- == 0) {
            return false;
        }
        qn_candidate candidate;
        if (qn_listed_locate(m, driver, entity, &candidate) && candidate.rank < best_rank &&
            qn_filter_entity(m->program.filter, &m->core->store, entity, m->seen)) {
            best = entity;
            best_rank = candidate.rank;
        }
    }
    *first = best;
    return true;
}

// Whether the node could take candidates from that index, or from the space of that component.
static bool draws_on(const qn_matcher *m, const qn_node *node, const void *source) {
    if (!can_list(m, node)) {
        return false;
    }
    if (!qn_node_is_group(node)) {
        return node->area != NULL ? node->info == source : index_for(m, node) == source;
    }
    for (const qn_node *child = node->first; child != NULL; child = child->next) {
        if (draws_on(m, child, source)) {
            return true;
        }
    }
    return false;
}

void qn_shortlist_explain(const qn_matcher *m, const qn_node *driver, qn_writer *writer) {
    if (!suits_shortlist(m, driver)) {
        return;
    }
    const qn_index_state *indexing = &m->core->indexing;
    for (uint32_t i = 0; i < indexing->indexes.count; i++) {
        const qn_index *index = indexing->indexes.items[i];
        if (draws_on(m, m->program.filter, index)) {
            qn_write_format(writer, "index: %s gives the candidates, if few\n", index->name);
        }
        if (index == index_for_order(m)) {
            qn_write_format(writer, "index: %s gives the order\n", index->name);
        }
    }
    for (uint32_t i = 0; i < indexing->spaces.count; i++) {
        const qn_info *info = indexing->spaces.items[i]->follower.info;
        if (draws_on(m, m->program.filter, info)) {
            qn_write_format(writer, "space: %s gives the candidates, if few\n", info->name);
        }
    }
}

void qn_shortlist_free(const qn_heap *heap, qn_shortlist *shortlist) {
    qn_heap_free(heap, shortlist->candidates.items);
    qn_heap_free(heap, (const void *)shortlist->indexed.items);
    qn_heap_free(heap, shortlist->table_ranks.items);
}
