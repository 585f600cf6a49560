#include "query/match/prepare.h"

#include "query/join/prepare.h"
#include "query/match/create.h"
#include "query/match/heirs.h"
#include "query/match/missed.h"
#include "query/match/order/lazy_plan.h"
#include "query/match/order/plan.h"
#include "query/match/order/row_cache.h"
#include "query/match/ready.h"
#include "query/match/shortlist/areas.h"
#include "query/match/shortlist/shortlist.h"
#include "query/match/spans.h"
#include "storage/tracking/watch.h"
#include "type/scalar.h"
#include "world/random/streams.h"

#include <assert.h>

static void list_tables(qn_matcher *m) {
    const qn_store *store = &m->core->store;
    m->tables.count = 0;
    for (uint32_t i = 0; i < store->tables.listed.count; i++) {
        const qn_table *table = store->tables.listed.items[i];
        uint8_t verdict = m->verdicts.items[table->number];
        if (verdict != QN_NO_ROW) {
            bool sure = verdict == QN_EVERY_ROW ||
                        (m->planned && qn_filter_settled(m->program.filter, table, NULL));
            // Its place was reserved when the table was made.
            assert(m->tables.count < m->tables.capacity);
            m->tables.items[m->tables.count++] =
                (qn_span){.table = table, .end = QN_NO_INDEX, .sure = sure};
        }
    }
    m->ready.batches.count = 0;
    m->listing = store->tables.listing;
}

bool qn_matcher_refresh(qn_matcher *m, const qn_world *world) {
    qn_store *store = &m->core->store;
    if (!qn_matcher_rebind(m, world)) {
        return false;
    }
    qn_tables_settle(store);
    if (m->listing != store->tables.listing) {
        list_tables(m);
    }
    if (m->planned && m->plan.version != store->version && qn_row_cache_suits(m) &&
        !qn_row_cache_follow(m)) {
        qn_report_memory(world);
        return false;
    }
    if (m->program.watchers.count > 0 && !qn_missed_refresh(m)) {
        qn_report_memory(world);
        return false;
    }
    for (qn_node *node = m->program.dynamic; node != NULL; node = node->next_dynamic) {
        if (node->kind == QN_NODE_HEIRS && !qn_heirs_refresh(m->core, node)) {
            qn_report_memory(world);
            return false;
        }
        if (qn_node_has_target(node) && node->clause->parameter == QN_NO_INDEX) {
            node->value =
                qn_scalar_entity(qn_lookup(world, 0, node->clause->literal.value.as.string));
        }
        if (node->area != NULL && !qn_may_catch_up(world) &&
            !qn_area_update_space(m, node, world)) {
            return false;
        }
    }
    // The runs of a system's last turn are over, whether it ended them or not.
    if (m->program.sorted && m->of_system &&
        (!qn_may_catch_up(world) || (m->lazy.unfinished && m->lazy.reader.link == NULL))) {
        qn_lazy_plan_abandon(&m->lazy);
    }
    // A system's runs cannot bring an index up to date. Any other run does, if it uses one.
    if (qn_shortlist_is_possible(m) && !qn_may_catch_up(world) && !qn_shortlist_update_indexes(m)) {
        qn_report_memory(world);
        return false;
    }
    return m->program.join == NULL || qn_join_refresh(m, world);
}

static bool apply_parameter(const qn_matcher *m, qn_node *node, qn_error *error) {
    const qn_parameter *parameter = &m->parameters[node->clause->parameter];
    const char *name = m->syntax.parameters.items[node->clause->parameter];
    const qn_type *type =
        node->kind == QN_NODE_COMPARE ? node->field.type : qn_type_primitive(QN_KIND_ENTITY);
    qn_scalar value = parameter->value;
    if (type->kind == QN_KIND_ENTITY && value.kind == QN_SCALAR_INT) {
        value = qn_scalar_entity(value.as.natural);
    }
    if (!parameter->bound) {
        qn_error_set(error, QN_ERROR_STATE, "the parameter $%s has not been given a value", name);
    } else if (qn_scalar_suit(type, &value, error) != QN_OK) {
        qn_error_set(error, error->status, "the parameter $%s: %s", name, error->message);
    } else {
        bool dead = qn_node_has_target(node) && !qn_store_record(&m->core->store, value.as.entity);
        node->value = dead ? qn_scalar_entity(0) : value;
        return true;
    }
    return qn_error_point(error, m->source.text, node->clause->literal.at);
}

static bool reach_sources(const qn_store *store, qn_reach *reach, const qn_links *links,
                          qn_entity target) {
    QN_FOR_LINKS(link, links, target, QN_SOURCES) {
        qn_entity source = qn_link_at(links, link)->source;
        uint32_t *round = &reach->rounds.items[qn_entity_slot(source)];
        if (*round == reach->round || qn_reach_stops_at(store, reach, source)) {
            continue;
        }
        if (!qn_push(&store->heap, &reach->entities, source)) {
            return false;
        }
        *round = reach->round;
    }
    return true;
}

static bool seed_reach(const qn_matcher *m, const qn_node *node) {
    const qn_store *store = &m->core->store;
    const qn_links *links = node->info->links;
    if (qn_node_has_target(node)) {
        qn_entity target = node->value.as.entity;
        return target == 0 || reach_sources(store, node->reach, links, target);
    }
    qn_rows_in_use used = qn_links_in_use(links);
    for (uint32_t link = 1; link < used.count; link++) {
        qn_entity target = qn_link_at(links, link)->target;
        // A target is tested once, at the first of its links.
        if (qn_row_is_used(used, link) && qn_links_first(links, target, QN_SOURCES) == link &&
            qn_filter_entity(node->first, store, target, m->seen) &&
            !reach_sources(store, node->reach, links, target)) {
            return false;
        }
    }
    return true;
}

static bool find_reach(const qn_matcher *m, const qn_node *node) {
    const qn_store *store = &m->core->store;
    const qn_links *links = node->info->links;
    qn_reach *reach = node->reach;
    if (node->kind == QN_NODE_HEIRS) {
        return qn_heirs_find(store, node, m->seen);
    }
    bool to_one = qn_node_has_target(node);
    bool structural = reach->structural || m->program.structural;
    uint64_t version = 1 + (to_one ? links->version : store->version);
    // The sources of one target change only with the links. Those of a filter change with the whole
    // structure, and with values too unless it is structural.
    if (reach->version == version &&
        (to_one ? reach->target == node->value.as.entity : structural)) {
        return true;
    }
    reach->version = 0;
    if (!qn_reach_begin_round(&store->heap, reach, links->ends.capacity) || !seed_reach(m, node)) {
        return false;
    }
    // Breadth first, with the list of entities as the queue.
    for (uint32_t i = 0; reach->transitive && i < reach->entities.count; i++) {
        if (!reach_sources(store, reach, links, reach->entities.items[i])) {
            return false;
        }
    }
    reach->version = version;
    reach->target = node->value.as.entity;
    return true;
}

// With `by_plan`, the matches will be those of a plan.
static bool resolve_terms(qn_matcher *m, const qn_world *world, bool by_plan) {
    const qn_program *program = &m->program;
    for (qn_node *node = program->dynamic; node != NULL; node = node->next_dynamic) {
        if (node->clause != NULL && node->clause->parameter != QN_NO_INDEX &&
            !apply_parameter(m, node, qn_error_of(world))) {
            qn_report(world);
            return false;
        }
        if (node->area != NULL && !qn_area_resolve(m, node, world)) {
            return false;
        }
        // A plan leaves out the rows that inherit nothing, at the cost of what has changed. Finding
        // all who inherit would cost a walk over every link after each change of structure.
        if (node->by_plan && node->kind == QN_NODE_INHERITS) {
            node->granted = by_plan;
            if (by_plan) {
                continue;
            }
        }
        if (node->reach != NULL && !find_reach(m, node)) {
            qn_report_memory(world);
            return false;
        }
        // Once a run, so that what a loop writes to the resource does not change what it matches.
        if (node->kind == QN_NODE_RESOURCE) {
            const qn_store *store = &m->core->store;
            node->granted = qn_resource_cell(store, node->info).column != NULL &&
                            qn_filter_entity(node->first, store, node->info->resource, m->seen);
        }
    }
    m->idle = program->resources_only &&
              qn_filter_rows(program->filter, &(qn_rows){.store = &m->core->store}, 1) == 0;
    for (uint32_t i = 0; program->needs_resources && i < program->binding_count; i++) {
        const qn_fetch *fetch = &m->syntax.fetches[i];
        m->idle |= fetch->resource && !fetch->optional &&
                   qn_resource_cell(&m->core->store, program->bindings[i].info).column == NULL;
    }
    return program->join == NULL || qn_join_resolve(m, world);
}

bool qn_matcher_resolve(qn_matcher *m, const qn_world *world) {
    return resolve_terms(m, world, false);
}

// How good a source of candidates a term that every match passes would be; zero for none.
static uint64_t score_as_driver(const qn_matcher *m, const qn_node *node) {
    if (qn_node_is_group(node) || node->negated || node->kind == QN_NODE_RESOURCE ||
        !qn_info_is_outside_tables(node->info)) {
        return 0;
    }
    // The sources of one target are usually fewest, then its descendants, then what has changed.
    if (node->kind == QN_NODE_LINKS_TO) {
        return node->reach == NULL ? UINT64_MAX : UINT64_MAX - 1;
    }
    if (qn_node_track(node) != QN_TRACK_KINDS || node->kind == QN_NODE_HEIRS) {
        return UINT64_MAX - 2;
    }
    if (node->info->sparse == NULL) {
        return 0;
    }
    // Going from a set to each entity's row costs several times what testing a row does.
    uint64_t rows = 0;
    for (uint32_t i = 0; i < m->tables.count; i++) {
        rows += m->tables.items[i].table->count;
    }
    uint64_t cost = 4 * (uint64_t)node->info->sparse->set.count;
    return cost < rows ? rows - cost : 0;
}

const qn_node *qn_matcher_choose_driver(const qn_matcher *m) {
    const qn_node *driver = NULL;
    uint64_t best = 0;
    for (const qn_node *node = qn_first_conjunct(m->program.filter); node != NULL;
         node = node->next) {
        uint64_t score = score_as_driver(m, node);
        if (score > best) {
            driver = node;
            best = score;
        }
    }
    return driver;
}

bool qn_matcher_prepare(qn_matcher *m, const qn_world *world) {
    if (!resolve_terms(m, world, m->planned && !m->source.condition)) {
        return false;
    }
    m->missed.due.count = 0;
    if (QN_UNLIKELY(m->missed.revealed.count > 0) && !m->idle && !qn_missed_list_due(m)) {
        qn_report_memory(world);
        return false;
    }
    // A driver's entities cannot be divided into parts, unless they have been laid out first.
    bool divided = m->shared && m->divided && !qn_matcher_has_plan(m);
    m->driver = divided || m->program.resources_only ? NULL : qn_matcher_choose_driver(m);
    m->packed = m->driver != NULL && qn_spans_can_pack(m);
    m->shortlist.in_use = false;
    m->shortlist.edition++;
    m->lazy.in_use = false;
    if (qn_shortlist_is_possible(m) && !qn_shortlist_make(m, world)) {
        qn_report_memory(world);
        return false;
    }
    if (qn_matcher_has_plan(m) && !m->lazy.in_use) {
        if (m->lazy.unfinished) {
            qn_lazy_plan_finish(m);
        }
        // Elsewhere only the start of a run moves on to a new order.
        if (m->source.shuffled && world->mode_ == QN_MODE_SYSTEM) {
            m->plan.shuffle = qn_random_peek(world, QN_SHUFFLE_STREAM);
        }
        if (!qn_plan_make(m)) {
            qn_report_memory(world);
            return false;
        }
    }
    if (m->shared && m->ready.in_use) {
        qn_ready_fill(m, m->tables.count);
    }
    return true;
}

bool qn_query_ready(const qn_query *query, bool for_run) {
    qn_matcher *m = query->matcher;
    const qn_world *world = query->world;
    if (world->mode_ == QN_MODE_LOCKED) {
        qn_fail(
            world, QN_ERROR_STATE,
            "a system that is not exclusive may use only its own queries, and \"%s\" is not one",
            m->text);
        return false;
    }
    qn_notes_settle(&m->core->store);
    if (world->mode_ != QN_MODE_SYSTEM && !qn_matcher_refresh(m, world)) {
        return false;
    }
    if (for_run && m->program.watchers.count > 0) {
        qn_loans_settle(&m->core->store);
    }
    // The scheduler has prepared the queries of a parallel system, before its parts began.
    if (m->shared) {
        return true;
    }
    return for_run ? qn_matcher_prepare(m, world) : qn_matcher_resolve(m, world);
}
