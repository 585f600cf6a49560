// The queries of `each`, which the world keeps so that a loop in every frame does not compile one.
#include "base/text.h"
#include "native/state.h"
#include "query/match/matcher.h"

static uint64_t stir_word(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static uint64_t stir_text(uint64_t hash, const char *text) {
    return stir_word(hash, text != NULL ? qn_hash_text(text, strlen(text)) : 0);
}

// Addresses would be quicker, but a reloaded library may have other terms at the same ones.
static uint64_t stir_terms(uint64_t hash, const qn_native_term_ *const *terms) {
    for (; *terms != NULL; terms++) {
        const qn_native_term_ *term = *terms;
        hash = stir_text(hash + term->role, term->pattern);
        if (term->type != NULL) {
            hash = stir_word(hash + term->type->id, term->type->signature);
        }
        if (term->relation != NULL) {
            hash = stir_word(hash + term->relation->id, term->relation->signature);
        }
        if (term->variable != NULL) {
            hash = stir_text(hash, term->variable);
        }
        if (term->items != NULL) {
            hash = stir_terms(hash, term->items);
        }
    }
    return stir_word(hash, 1);
}

static qn_kept_query *find_kept_query(qn_native_state *state, uint64_t hash) {
    for (size_t i = 0; i < QN_KEPT_QUERIES; i++) {
        if (state->queries[i].hash == hash && state->queries[i].query != NULL) {
            return &state->queries[i];
        }
    }
    return NULL;
}

// The place that has gone unused the longest, or null if all are in use.
static qn_kept_query *find_stalest_query(qn_native_state *state) {
    qn_kept_query *stalest = NULL;
    for (size_t i = 0; i < QN_KEPT_QUERIES; i++) {
        qn_kept_query *kept = &state->queries[i];
        if (kept->borrowers == 0 && (stalest == NULL || kept->used_at < stalest->used_at)) {
            stalest = kept;
        }
    }
    return stalest;
}

qn_query *qn_native_query_borrow_(qn_world *world, const qn_native_term_ *const *terms,
                                  const char *filter) {
    if (qn_native_is_locked_(world)) {
        qn_fail(world, QN_ERROR_STATE,
                "a system that is not exclusive cannot call `each`; give it a quoin::view "
                "parameter, so that its access is known");
        return NULL;
    }
    qn_native_state *state = qn_native_state_of(world);
    if (state == NULL) {
        return NULL;
    }
    uint64_t hash = stir_terms(stir_text(0, filter), terms);
    qn_kept_query *kept = find_kept_query(state, hash);
    if (kept == NULL) {
        qn_query *query = qn_native_query_create_(world, terms, &(qn_query_desc){.text = filter});
        kept = find_stalest_query(state);
        // One that reads changes remembers its last run, which may have been for another loop.
        if (query == NULL || kept == NULL || query->matcher->program.watchers.count > 0) {
            return query;
        }
        qn_query_destroy(kept->query);
        *kept = (qn_kept_query){.query = query, .hash = hash};
    } else if (kept->revision != qn_component_revision(world) &&
               qn_native_claim_terms(world, terms) != QN_OK) {
        return NULL;
    }
    kept->revision = qn_component_revision(world);
    kept->used_at = ++state->borrowings;
    kept->borrowers++;
    return kept->query;
}

void qn_native_query_return_(qn_world *world, qn_query *query) {
    qn_native_state *state = world->core_->native;
    for (size_t i = 0; i < QN_KEPT_QUERIES; i++) {
        if (state->queries[i].query == query) {
            state->queries[i].borrowers--;
            return;
        }
    }
    qn_query_destroy(query);
}
