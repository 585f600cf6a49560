#include "query/api/query.h"

#include "query/compile/access.h"
#include "query/join/results.h"
#include "query/match/create.h"
#include "query/match/prepare.h"
#include "query/match/shortlist/shortlist.h"
#include "query/run/masked.h"
#include "query/run/run.h"
#include "query/shard/loops.h"
#include "type/scalar.h"
#include "world/shard/shard.h"

qn_query *qn_query_create_listed(qn_world *world, const qn_query_desc *desc,
                                 const qn_query_lists *lists) {
    if (qn_need_stepping_thread(world, "create a query") != QN_OK) {
        return NULL;
    }
    qn_matcher *m = qn_matcher_create(world, desc, (qn_matcher_options){.lists = lists});
    return m == NULL ? NULL : &m->handle;
}

qn_query *qn_query_create(qn_world *world, const qn_query_desc *desc) {
    return qn_query_create_listed(world, desc == NULL ? &(qn_query_desc){0} : desc, NULL);
}

void qn_query_destroy(qn_query *query) {
    if (query == NULL || qn_need_stepping_thread(query->world, "destroy a query") != QN_OK) {
        return;
    }
    if (query->matcher->of_system) {
        qn_fail(query->world, QN_ERROR_INVALID,
                "a system's query lasts as long as the system does");
        return;
    }
    qn_matcher_destroy(query->matcher);
}

const char *qn_query_text(const qn_query *query) {
    return query == NULL ? "" : query->matcher->text;
}

const qn_fetch *qn_query_fetches(const qn_query *query, size_t *count) {
    *count = query == NULL ? 0 : query->matcher->syntax.fetch_count;
    return query == NULL ? NULL : query->matcher->syntax.fetches;
}

const char *qn_query_parameter(const qn_query *query, size_t index) {
    bool found = query != NULL && index < query->matcher->syntax.parameters.count;
    return found ? query->matcher->syntax.parameters.items[index] : NULL;
}

static qn_status set_parameter(const qn_query *query, qn_parameter *parameter, qn_scalar value) {
    const qn_heap *heap = qn_heap_of(query->world);
    if (value.kind == QN_SCALAR_STRING && value.as.string == NULL) {
        value.as.string = "";
    }
    if (parameter->bound && parameter->value.kind == value.kind &&
        qn_scalar_order(parameter->value, value) == 0) {
        return QN_OK;
    }
    if (value.kind == QN_SCALAR_STRING) {
        value.as.string = qn_heap_string(heap, value.as.string);
        if (value.as.string == NULL) {
            return qn_fail_memory(query->world);
        }
    }
    if (parameter->value.kind == QN_SCALAR_STRING) {
        qn_heap_free(heap, parameter->value.as.string);
    }
    *parameter = (qn_parameter){value, true};
    query->matcher->serial++;
    return QN_OK;
}

qn_status qn_query_bind(qn_query *query, const char *name, qn_scalar value) {
    if (query == NULL) {
        return QN_ERROR_INVALID;
    }
    qn_matcher *m = query->matcher;
    if (m->shared || query->world->mode_ == QN_MODE_LOCKED) {
        return qn_fail(
            query->world, QN_ERROR_STATE,
            "a parameter can be bound only by the query's own system, unless that is parallel");
    }
    name = name == NULL ? "" : name + (name[0] == '$');
    qn_suggestion suggestion = {.wanted = name, .length = strlen(name)};
    for (uint32_t i = 0; i < m->syntax.parameters.count; i++) {
        if (strcmp(m->syntax.parameters.items[i], name) == 0) {
            return set_parameter(query, &m->parameters[i], value);
        }
        qn_suggestion_offer(&suggestion, m->syntax.parameters.items[i]);
    }
    qn_error_unknown(qn_error_of(query->world), "parameter", &suggestion);
    return qn_report(query->world);
}

static size_t count_here(qn_query *query) {
    if (!qn_query_ready(query, true)) {
        return 0;
    }
    qn_cursor_ cursor;
    qn_spans_begin(&cursor, query->matcher, qn_matcher_has_plan(query->matcher));
    if (query->matcher->program.join != NULL) {
        return qn_join_count(&cursor, query->world);
    }
    return qn_masked_count(&cursor);
}

QN_COLD static size_t count_in_all_shards(qn_query *query) {
    qn_shard *shard = query->matcher->core->shard;
    shard->is_compiled = !qn_shard_is_local(query->world);
    bool begun = qn_shard_begin_run(query);
    shard->is_compiled = false;
    uint64_t count = begun ? count_here(query) : 0;
    if (begun && !query->matcher->program.resources_only &&
        !qn_shard_add_up(query->world, &count)) {
        return 0;
    }
    return (size_t)count;
}

size_t qn_query_count(qn_query *query) {
    if (query == NULL) {
        return 0;
    }
    return QN_UNLIKELY(query->matcher->core->shard != NULL) ? count_in_all_shards(query)
                                                            : count_here(query);
}

qn_entity qn_query_first(qn_query *query) {
    if (query != NULL && qn_need_whole(query->world, "find a query's first match") != QN_OK) {
        return 0;
    }
    if (query != NULL && qn_shortlist_may_find_first(query->matcher)) {
        qn_matcher *m = query->matcher;
        qn_entity least = 0;
        if (!qn_query_ready(query, false) ||
            qn_shortlist_find_first(m, query->world, qn_matcher_choose_driver(m), &least)) {
            return least;
        }
    }
    qn_iter it = qn_query_iter(query);
    const qn_entity first = qn_next(&it) ? it.entities[0] : 0;
    qn_iter_end(&it);
    return first;
}

// These two list the matches in `despawning`, and leave the run open.
static qn_status list_matches(qn_iter *it) {
    qn_cursor_ *cursor = &it->cursor_;
    qn_matcher *m = cursor->matcher;
    while (!m->program.resources_only) {
        uint32_t rows = qn_spans_next(cursor, false);
        if (rows == 0) {
            break;
        }
        if (!qn_reserve(&m->core->store.heap, &m->despawning, (size_t)m->despawning.count + rows)) {
            return qn_fail_memory(&cursor->world);
        }
        memcpy(m->despawning.items + m->despawning.count, cursor->table->entities + cursor->row,
               rows * sizeof(qn_entity));
        m->despawning.count += rows;
    }
    return QN_OK;
}

static qn_status list_joined_matches(qn_iter *it) {
    qn_matcher *m = it->cursor_.matcher;
    qn_entity last = 0;
    while (qn_join_next(it)) {
        for (size_t row = 0; row < it->count; row++) {
            // The results of one match follow each other.
            qn_entity match = it->entities[row];
            if (match != last && !qn_push(&m->core->store.heap, &m->despawning, match)) {
                return qn_fail_memory(&it->cursor_.world);
            }
            last = match;
        }
    }
    return it->status;
}

// The batch of a query of resources has no entity. Other matches go into one command, so that they
// are despawned all or not at all.
qn_status qn_query_despawn(qn_query *query) {
    qn_iter it = qn_query_iter(query);
    if (it.status != QN_OK) {
        return it.status;
    }
    qn_world *world = &it.cursor_.world;
    qn_matcher *m = query->matcher;
    if (m->shared) {
        return qn_fail(world, QN_ERROR_STATE, "a parallel system cannot despawn a whole query");
    }
    m->despawning.count = 0;
    it.status = m->program.join != NULL ? list_joined_matches(&it) : list_matches(&it);
    if (it.status == QN_OK) {
        it.status = qn_despawn_many(world, m->despawning.items, m->despawning.count);
    }
    if (it.status == QN_OK) {
        qn_run_finish(&it);
    }
    return qn_iter_end(&it);
}

bool qn_query_conflicts(qn_query *a, qn_query *b, const char **name) {
    const char *found = "*";
    if (a != NULL && b != NULL && a->matcher->core != b->matcher->core) {
        found = NULL;
    } else if (a != NULL && b != NULL &&
               qn_need_stepping_thread(a->world, "compare queries") == QN_OK &&
               qn_matcher_rebind(a->matcher, a->world) && qn_matcher_rebind(b->matcher, b->world)) {
        found = qn_programs_conflict(a->matcher->core, &a->matcher->program, &b->matcher->program);
    }
    if (name != NULL && found != NULL) {
        *name = found;
    }
    return found != NULL;
}

qn_query *qn_query_of(qn_world *world, const char *text) {
    return qn_query_create(world, &(qn_query_desc){.text = text});
}
