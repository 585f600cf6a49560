// A query's state: its program, the tables that it matches, and its place as a reader of changes.
//
// A run goes through spans of candidate rows, and tests the rows of those that are not sure. The
// spans are the matching tables, or have been laid out in a plan, or come from a driver: a term
// outside the tables that lists fewer entities than they hold.
#ifndef QUOIN_QUERY_MATCH_MATCHER_H
#define QUOIN_QUERY_MATCH_MATCHER_H

#include "query/match/dependent.h"
#include "query/match/filter.h"
#include "query/match/order/depth.h"
#include "query/match/order/lazy_plan_state.h"
#include "query/match/order/row_cache_state.h"
#include "query/match/shortlist/shortlist_state.h"

typedef struct qn_matcher qn_matcher;

// What users hold. Each running part of a system has its own for each of the system's queries.
struct qn_query {
    qn_matcher *matcher;
    qn_world *world;
};

typedef struct qn_span {
    const qn_table *table;
    uint32_t row;
    uint32_t end;         // QN_NO_INDEX: the table's, whatever that is at the time
    uint32_t target_base; // added to a row, gives its place among the plan's targets
    bool sure;            // every row matches
    bool shares;          // each inherited fetch gives all its rows the same
} qn_span;

// The matches of a query that is ordered or reads from targets, laid out before a run.
typedef struct qn_plan {
    QN_VECTOR(qn_span) spans;
    QN_VECTOR(const void *) targets[QN_MAX_TARGET_FETCHES];
    QN_VECTOR(struct qn_keyed_span) keyed;     // and as many again, for sorting
    qn_memos providers[QN_MAX_TARGET_FETCHES]; // for a fetch from the nearest ancestor
    qn_depths depths;
    qn_row_cache cache;
    QN_VECTOR(uint32_t) starts; // by depth
    uint64_t version;           // of the store, while the plan can be used again
    uint64_t digest;            // of the spans
    uint64_t moves;             // of the store's index, when the targets were found
    qn_random shuffle;          // gives each match of a shuffled query its key
} qn_plan;

enum {
    QN_MISSED_TERMS = 30
};

// See missed.h.
typedef struct qn_missed {
    qn_missed_changes changes;
    QN_VECTOR(qn_entity) revealed; // of those entities, since changes were last consumed
    QN_VECTOR(qn_span) due;        // the rows that they add to a run
    qn_log *log;                   // of the removals of hiding tags, while anything is missed
    bool rebound;                  // so there may be other hiding tags
    bool lists_all;
    uint64_t listing;                   // of the store and plus one, for `tables`
    QN_VECTOR(const qn_table *) tables; // in which an entity may be hidden
    uint32_t term_count;
    qn_change_watch terms[QN_MISSED_TERMS]; // by bit
} qn_missed;

typedef QN_VECTOR(char *) qn_ready_column;

// See ready.h.
typedef struct qn_ready {
    QN_VECTOR(qn_ready_batch_) batches; // as many as have been filled
    qn_ready_column *columns;           // by fetch, and then by batch
    qn_fetched_ *fetched;               // like the matcher's, but leading to `columns`
    uint64_t version;                   // of the store, when they were filled
    bool in_use;
} qn_ready;

typedef struct qn_parameter {
    qn_scalar value; // owns its string
    bool bound;
} qn_parameter;

struct qn_matcher {
    qn_program program;
    qn_fetched_ *fetched; // outlasts each program, since iterators point to it
    qn_core *core;
    uint64_t id;
    uint32_t serial; // rises when running iterators can no longer go on
    uint32_t seen;   // the tick up to which changes were consumed
    uint32_t begun;  // the tick of the newest run
    uint32_t ended;  // in a parallel system: whether any part has run it to its end
    uint32_t noted; // in any system: `seen` as it began, up to which nothing missed is left to note

    uint64_t revision;           // of the components, when it was last found to be bound right
    uint32_t serials;            // likewise
    uint64_t listing;            // of the store, for `tables`
    QN_VECTOR(qn_span) tables;   // the listed ones that match; has capacity for all that do
    QN_VECTOR(uint8_t) verdicts; // by table
    uint32_t matching;           // tables, listed or not
    qn_ready ready;
    const qn_node *driver; // the term whose entities are the candidates, if any
    bool planned;
    bool packed;  // see qn_spans_can_pack
    bool idle;    // a resource that it needs is absent
    bool shared;  // by the parts of a parallel system, which only read it
    bool divided; // and each has its own rows of it
    qn_shortlist shortlist;
    qn_plan plan;
    struct qn_workspaces *workspaces; // null unless it has a join
    QN_VECTOR(qn_entity) despawning;  // see qn_query_despawn

    qn_query handle;
    bool of_system;
    bool descending;
    qn_program_source source;
    qn_syntax syntax;
    qn_parameter *parameters;
    qn_dependent *dependents;
    const char *text; // in its standard spelling
    qn_arena arena;
    qn_matcher *previous;
    qn_matcher *next;
    qn_missed missed;
    qn_lazy_plan lazy;
};

// Whether the run that has been prepared goes by a plan.
QN_INLINE bool qn_matcher_has_plan(const qn_matcher *m) {
    return m->planned || m->missed.due.count > 0;
}

#endif
