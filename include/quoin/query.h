// Queries: creating them, and everything but iterating them, for which see iter.h.
//
// A system's queries are used by that system alone. Any other query is for the stepping thread,
// and for no system but an exclusive one.
#ifndef QUOIN_QUERY_H
#define QUOIN_QUERY_H

#include "builder.h"

QN_BEGIN_DECLARATIONS

#define QN_MAX_QUERY_TEXT 65536 // bytes, also of the text that a built query prints as
#define QN_MAX_QUERY_DEPTH 64   // brackets within brackets
#define QN_MAX_FETCHES 64
#define QN_MAX_TARGET_FETCHES 8 // those of the form Relation:Name
#define QN_MAX_VARIABLES 16     // beside @this

typedef struct qn_query qn_query;

typedef struct qn_query_desc {
    const char *text;        // "mut Health ?Armor, Player | Enemy !Boss", or Bevy's spelling
    const qn_fetch *fetches; // or built, in place of the text
    size_t fetch_count;
    const qn_term *filter;
    bool late;           // accept unknown components, and treat them as absent until registered
    const char *sort_by; // "Health.hp": iterate what has this field, stably sorted by it
    bool descending;
    qn_component parents_first; // iterate this relation's targets before their sources
    // Each run has a new random order, from the world's seed; see random.h. In a system that is not
    // exclusive, each turn has. Starting a run ends one of the same query that is under way.
    bool shuffled;
} qn_query_desc;

// On failure the message shows the text, with a caret at the fault. The world destroys the queries
// that are left. Destroying null is ignored.
QN_API qn_query *qn_query_create(qn_world *world, const qn_query_desc *desc);
QN_API void qn_query_destroy(qn_query *query);

// qn_query_create with a text and no options.
QN_API qn_query *qn_query_of(qn_world *world, const char *text);

// The query in its standard spelling, which parses to the same query. It lasts as the query does.
QN_API const char *qn_query_text(const qn_query *query);

// Describes the filter as simplified, the access, and how the query runs; says so if it can never
// match. Returns the length, as snprintf, or zero on failure.
QN_API size_t qn_query_explain(qn_query *query, char *buffer, size_t capacity);

// What the query fetches, in order, with both ids and names filled in; the members of any(...) are
// listed as optional fetches. It lasts as the query does.
QN_API const qn_fetch *qn_query_fetches(const qn_query *query, size_t *count);

// The names of its parameters, without the $, in order of appearance; null past the last.
QN_API const char *qn_query_parameter(const qn_query *query, size_t index);

// Gives `$name` a value, which stays until the next. A run needs them all. A run in progress fails
// at its next batch if a value changes. Where an entity is wanted, an integer is read as a handle,
// for languages that have no other type for one. Not for parallel systems.
QN_API qn_status qn_query_bind(qn_query *query, const char *name, qn_scalar value);

// How many rows a run would give: the entities that match, or the results of a join that fetches
// variables. Zero on failure. It consumes no changes.
QN_API size_t qn_query_count(qn_query *query);

// The match that a run would begin with: the only one, or with `sort_by` the least. Null if there
// is none, which is no failure, and on failure. It consumes no changes.
QN_API qn_entity qn_query_first(qn_query *query);

// Despawns every match, as a finished run. Queued where a loop's changes would be.
QN_API qn_status qn_query_despawn(qn_query *query);

// Whether one query writes what the other reads or writes, on an entity that could match both. If
// so, and `name` is not null, it is given the name of such a component, or "*".
QN_API bool qn_query_conflicts(qn_query *a, qn_query *b, const char **name);

QN_END_DECLARATIONS

#endif
