// A query bound to a world's components: what its filter tests, what it fetches, what it accesses.
#ifndef QUOIN_QUERY_COMPILE_PROGRAM_H
#define QUOIN_QUERY_COMPILE_PROGRAM_H

#include "query/compile/area.h"
#include "query/compile/field.h"
#include "query/syntax/syntax.h"
#include "storage/off_tag.h"
#include "world/core/core.h"

typedef enum qn_node_kind {
    QN_NODE_ALL, // without children it is true
    QN_NODE_ANY, // without children it is false
    QN_NODE_WITH,
    // Each of the next six holds only for an entity that has the component, or such a link.
    QN_NODE_ADDED,
    QN_NODE_CHANGED,
    QN_NODE_COMPARE,
    QN_NODE_IN_AREA,
    QN_NODE_LINKS_TO,
    QN_NODE_LINKS_IF,
    QN_NODE_SOURCES,
    // The entity or an ancestor passes `first`, or without that is the target. It has no reach
    // while its relation is not registered.
    QN_NODE_INHERITS,
    QN_NODE_HEIRS,    // the inherited value has changed; `first` says who has one
    QN_NODE_RESOURCE, // the resource is present, and passes the term in `first` if there is one
} qn_node_kind;

// The entities that have lost a component since a query last consumed its changes.
typedef struct qn_losses {
    qn_log *log;
    QN_VECTOR(uint64_t) slots; // a bit each
    bool are_unknown;          // so any entity may be one
} qn_losses;

// The entities that pass a term on links, worked out before a run: a transitive one, or one that
// would otherwise be tested once for every way to an entity.
typedef struct qn_reach {
    QN_VECTOR(qn_entity) entities; // nearest first
    QN_VECTOR(uint32_t) rounds;    // by slot: equal to `round` for those entities
    uint32_t round;
    uint64_t version; // of the links or the store, when it was worked out
    qn_entity target;
    bool transitive;
    bool structural;              // it depends on the world's structure alone
    const qn_info *overridden_by; // it does not go on to an entity that has this
    const qn_info *overrider_off; // unless it has this too
    qn_losses losses;             // of that, for QN_NODE_HEIRS
} qn_reach;

// For a live entity. A null reach has none.
QN_INLINE bool qn_reach_has(const qn_reach *reach, qn_entity entity) {
    uint32_t slot = qn_entity_slot(entity);
    return reach != NULL && slot < reach->rounds.capacity &&
           reach->rounds.items[slot] == reach->round;
}

QN_INLINE bool qn_reach_stops_at(const qn_store *store, const qn_reach *reach, qn_entity entity) {
    return reach->overridden_by != NULL &&
           qn_value_if_on(store, reach->overridden_by, reach->overrider_off, entity) != NULL;
}

// Empties it, and makes room for so many slots. False if memory runs out.
bool qn_reach_begin_round(const qn_heap *heap, qn_reach *reach, uint32_t slots);

// A filter, with negation only on its leaves.
typedef struct qn_node {
    qn_node_kind kind;
    bool negated;
    bool assumes; // scratch for qn_simplify
    bool by_plan; // it says that a target has what is fetched from it, which a plan sees to
    bool granted; // what it says before negation holds for every entity, by a resource or a plan
    qn_info *info;
    struct qn_node *first; // of a group, or what a target or a resource must pass
    struct qn_node *next;
    const qn_clause *clause; // null for what a fetch implies
    qn_field_path field;
    qn_scalar value; // that is compared with, or the target
    qn_reach *reach;
    qn_area *area;
    struct qn_node *next_dynamic;
} qn_node;

QN_INLINE bool qn_node_is_group(const qn_node *node) {
    return node->kind <= QN_NODE_ANY;
}

// Whether its `value` is an entity that a path or a parameter gives.
QN_INLINE bool qn_node_has_target(const qn_node *node) {
    return node->kind == QN_NODE_LINKS_TO ||
           (node->kind == QN_NODE_INHERITS && node->first == NULL);
}

// The first of the terms that must all hold for a whole filter to.
QN_INLINE const qn_node *qn_first_conjunct(const qn_node *filter) {
    return filter->kind == QN_NODE_ALL ? filter->first : filter;
}

QN_INLINE bool qn_node_needs_presence(const qn_node *node) {
    return node->kind >= QN_NODE_WITH && node->kind <= QN_NODE_LINKS_IF;
}

// A sparse component or a relation, of which a table says nothing.
QN_INLINE bool qn_info_is_outside_tables(const qn_info *info) {
    return info->member_bit != 0;
}

// The stamps that a change term reads; QN_TRACK_KINDS for any other.
QN_INLINE qn_track_kind qn_node_track(const qn_node *node) {
    if (node->kind == QN_NODE_CHANGED) {
        return QN_TRACK_CHANGED;
    }
    if (node->kind == QN_NODE_ADDED) {
        return QN_TRACK_ADDED;
    }
    return node->kind == QN_NODE_SOURCES ? QN_TRACK_SOURCES : QN_TRACK_KINDS;
}

// Whose component a query reaches.
typedef enum qn_where {
    QN_OF_MATCH,
    QN_OF_RESOURCE,
    QN_OF_ANYONE, // through a link or a variable
} qn_where;

typedef struct qn_access {
    qn_info *info; // null for `*`
    qn_where where;
    bool writes;
    qn_info *through; // the relation that leads to it, if there is just one link or chain of them
} qn_access;

// Goes with the qn_fetch of the same index.
typedef struct qn_binding {
    uint64_t id;
    qn_info *info; // null until a late component is registered
    qn_info *relation;
    // The tag that makes the value absent. Null if there is none, or if the filter rules it out.
    const qn_info *off;
    uint32_t target;   // numbers the fetches from targets, or else those of variables
    uint32_t variable; // zero unless it is the fetch of one
    bool inherited;    // the match's own value comes before its ancestors'
    bool own;          // a value of the match itself
    bool mut;
    bool by_plan; // a plan leaves out the rows whose target lacks it
} qn_binding;

// A live entity's value of a binding's component, which is registered; or null.
QN_INLINE const void *qn_binding_value(const qn_store *store, const qn_binding *binding,
                                       qn_entity entity) {
    return qn_value_if_on(store, binding->info, binding->off, entity);
}

// A fetch from outside the tables, which ends a batch where its presence changes.
typedef struct qn_splitter {
    const qn_info *info;
    bool contiguous; // and also where its values do not follow each other
} qn_splitter;

typedef struct qn_program {
    qn_binding *bindings;
    uint32_t binding_count;
    const qn_node *lead;  // a change term on a table's column that every match passes, if any
    const qn_fetch *all;  // its `*`, if it has one
    qn_node *filter;      // with what the fetches and the default filters imply, simplified
    qn_node *dynamic;     // the nodes that need work before a run, inner ones first
    struct qn_join *join; // what else a match must pass, or null
    QN_VECTOR(qn_access) accesses;
    QN_VECTOR(qn_splitter) splitters;
    QN_VECTOR(qn_change_watch) watchers; // each has been counted by qn_watch
    uint32_t target_count;
    uint32_t joined_count; // fetches of variables
    qn_info *parents_first;
    qn_info *sort_info;
    qn_field_path sort_field;
    bool sorted;     // by a field, or if it is shuffled by a random key
    bool cuts_spans; // for its splitters or its join
    bool resources_only;
    bool needs_resources;
    bool unbound;    // some name is not registered yet
    bool structural; // what matches depends on the world's structure alone
    qn_arena arena;
} qn_program;

// Whether its matches are laid out before a run. The one batch of a query of resources has no
// entity to lay out.
QN_INLINE bool qn_program_is_planned(const qn_program *program) {
    return !program->resources_only &&
           (program->sorted || program->parents_first != NULL || program->target_count > 0);
}

typedef struct qn_program_source {
    const char *text;
    const qn_syntax *syntax;
    bool late;
    bool condition; // see run/condition.h
    bool shuffled;
    const char *sort_by;
    qn_component parents_first;
} qn_program_source;

void qn_program_free(qn_store *store, qn_program *program);

// Whether the program's `*` takes in a component.
bool qn_program_all_covers(const qn_program *program, const qn_info *info);

#endif
