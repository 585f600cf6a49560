#include "query/run/condition.h"

#include "query/match/filter.h"
#include "query/shard/loops.h"

// A query that names IsResource says for itself which entities it means.
static bool leaves_resources_out(const qn_matcher *m) {
    for (const qn_node *node = qn_first_conjunct(m->program.filter); node != NULL;
         node = node->next) {
        if (node->info == m->core->built_in.is_resource && node->negated && node->clause == NULL) {
            return true;
        }
    }
    return false;
}

static bool holds_for_resource(const qn_node *leaf, const qn_store *store, uint32_t since) {
    // A component that hides is about the entity that has it, even that of a resource.
    if (leaf->info->about.is.hides || qn_resource_cell(store, leaf->info).column == NULL) {
        return false;
    }
    return qn_filter_entity(leaf, store, leaf->info->resource, since) != leaf->negated;
}

// Marks the terms that hold for a resource, and returns whether there are any. Those that name it
// with `res` were settled when the run began.
static bool grant(qn_node *node, const qn_store *store, uint32_t since) {
    if (node->kind == QN_NODE_RESOURCE) {
        return false;
    }
    if (!qn_node_is_group(node)) {
        node->granted = holds_for_resource(node, store, since);
        return node->granted;
    }
    bool any = false;
    for (qn_node *child = node->first; child != NULL; child = child->next) {
        any |= grant(child, store, since);
    }
    return any;
}

static void revoke_grants(qn_node *node) {
    if (node->kind == QN_NODE_RESOURCE) {
        return;
    }
    node->granted = false;
    for (qn_node *child = node->first; child != NULL; child = child->next) {
        revoke_grants(child);
    }
}

// The verdicts that the matcher keeps for its tables know nothing of what is granted.
static bool any_entity_passes(const qn_node *filter, const qn_store *store, uint32_t since) {
    for (uint32_t i = 0; i < store->tables.listed.count; i++) {
        const qn_table *table = store->tables.listed.items[i];
        if (qn_filter_table(filter, table) == QN_NO_ROW) {
            continue;
        }
        for (uint32_t first = 0; first < table->count; first += QN_BLOCK) {
            uint64_t rows = qn_bit_range(0, QN_MIN(table->count - first, QN_BLOCK));
            if (qn_filter_rows(filter, &(qn_rows){store, table, first, since}, rows) != 0) {
                return true;
            }
        }
    }
    return false;
}

static bool passes_without_components(const qn_node *node, const qn_store *store) {
    if (node->kind == QN_NODE_RESOURCE) {
        return qn_filter_rows(node, &(qn_rows){.store = store}, 1) != 0;
    }
    if (!qn_node_is_group(node)) {
        return node->granted != node->negated;
    }
    bool all = node->kind == QN_NODE_ALL;
    for (const qn_node *child = node->first; child != NULL; child = child->next) {
        if (passes_without_components(child, store) != all) {
            return !all;
        }
    }
    return all;
}

static bool hides_its_entities(const qn_table *table) {
    for (uint32_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].info->about.is.hides) {
            return true;
        }
    }
    return false;
}

static bool has_visible_entities(const qn_store *store) {
    for (uint32_t i = 0; i < store->tables.listed.count; i++) {
        const qn_table *table = store->tables.listed.items[i];
        if (table->count > 0 && !hides_its_entities(table)) {
            return true;
        }
    }
    return false;
}

// Whether it is so in any shard.
static bool is_so_anywhere(qn_iter *it, bool is_so_here) {
    uint64_t count = is_so_here;
    const qn_world *world = &it->cursor_.world;
    if (QN_UNLIKELY(world->core_->shard != NULL) && !qn_shard_add_up(world, &count)) {
        it->status = qn_failure(world);
        return false;
    }
    return count > 0;
}

bool qn_condition_holds(qn_iter *it) {
    const qn_matcher *m = it->cursor_.matcher;
    if (it->status != QN_OK) {
        return false;
    }
    const qn_store *store = &m->core->store;
    qn_node *filter = m->program.filter;
    bool sees_resources = !m->idle && leaves_resources_out(m);
    bool granted = sees_resources && grant(filter, store, m->seen);
    bool holds = granted ? any_entity_passes(filter, store, m->seen) : qn_next(it);
    holds = is_so_anywhere(it, holds);
    // A condition on resources must not depend on there being some entity to test it on.
    if (!holds && sees_resources && (granted || m->syntax.filter != NULL)) {
        holds = passes_without_components(filter, store) &&
                !is_so_anywhere(it, has_visible_entities(store));
    }
    if (granted) {
        revoke_grants(filter);
    }
    if (it->cursor_.state != QN_CURSOR_OVER) {
        qn_run_finish(it);
    }
    return holds;
}
