// What a world keeps for the C++ headers. It is made when first needed, on the stepping thread.
#ifndef QUOIN_NATIVE_STATE_H
#define QUOIN_NATIVE_STATE_H

#include "world/component/origin.h"
#include "world/core/core.h"

#include <quoin/detail/native.h>

#define QN_KEPT_QUERIES 64

typedef struct qn_kept_query {
    qn_query *query;   // null in a free place
    uint64_t hash;     // of its terms and its filter
    uint64_t revision; // of the components, when its types were last found to have their claims
    uint64_t used_at;
    uint32_t borrowers;
} qn_kept_query;

// A library that stays loaded for as long as a module lasts.
typedef struct qn_library_stay {
    struct qn_library_stay *next; // an older one
    const qn_native_library_ *library;
    const struct qn_module *module;
} qn_library_stay;

typedef struct qn_kept_cause {
    struct qn_kept_cause *next;
    qn_native_cause_ cause;
    uint32_t part;
    qn_error error;
} qn_kept_cause;

typedef struct qn_native_state {
    qn_attachment attachment;
    const qn_native_library_ *home; // that made the world, or null
    qn_library_stay *stays;
    qn_kept_cause *causes; // under the heap's lock
    uint32_t awaiters;
    uint64_t event_failures;
    uint64_t serial;
    uint64_t borrowings;
    qn_kept_query queries[QN_KEPT_QUERIES];
} qn_native_state;

// Null after reporting why there is none.
qn_native_state *qn_native_state_of(const qn_world *world);

// Releases a list of causes.
void qn_kept_causes_free(const qn_world *world, qn_kept_cause *causes);

// Claims every type that the terms name. `terms` may be null.
qn_status qn_native_claim_terms(qn_world *world, const qn_native_term_ *const *terms);

// The library's type that has this signature, or null. `library` may be null.
const qn_native_type_ *qn_native_library_type(const qn_native_library_ *library,
                                              uint64_t signature);

#endif
