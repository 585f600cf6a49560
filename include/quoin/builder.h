// Building a query without text. The result is the query that the text would give.
//
// Wherever a component is wanted, give either its id or its name.
#ifndef QUOIN_BUILDER_H
#define QUOIN_BUILDER_H

#include "declare.h"
#include "value.h"

QN_BEGIN_DECLARATIONS

typedef enum qn_fetch_kind {
    QN_FETCH_VALUE,  // Name, res Name, Relation:Name, @variable:Name, or a relation's links
    QN_FETCH_ENTITY, // Entity, or @variable
    QN_FETCH_HAS,    // has(Name)
    QN_FETCH_ANY,    // any(items)
    QN_FETCH_ALL,    // * except(items)
} qn_fetch_kind;

typedef struct qn_fetch {
    qn_fetch_kind kind;
    qn_component component;
    const char *name;
    bool mut;
    bool optional;
    bool resource;
    qn_component relation; // read from this relation's target
    const char *relation_name;
    bool ancestor; // or rather from the nearest ancestor that has it
    const struct qn_fetch *items;
    size_t count;
    bool inherited;       // Relation*:Name, which is `ancestor` unless the match has its own
    const char *variable; // the entity to fetch, or to fetch from, without the @
} qn_fetch;

typedef enum qn_term_kind {
    QN_TERM_WITH,     // Name
    QN_TERM_ADDED,    // +Name
    QN_TERM_CHANGED,  // >Name, or >Relation*:Name
    QN_TERM_SOURCES,  // >sources(Relation)
    QN_TERM_COMPARE,  // Name.path compare value, $parameter or `other`
    QN_TERM_LINKS_TO, // Relation[value] for a path, Relation[$parameter] or Relation[@variable]
    QN_TERM_LINKS_IF, // Relation{terms}
    QN_TERM_WITHIN,   // within(Name, radius, x, y[, z]) or within(Name, radius, @variable)
    QN_TERM_NEAREST,  // nearest(Name, count, x, y[, z]) or nearest(Name, count, @variable)
    QN_TERM_INSIDE,   // inside(Name, x0, y0[, z0], x1, y1[, z1])
    QN_TERM_VARIABLE, // @variable{terms}
    QN_TERM_IDENTITY, // @variable compare $parameter, or the variable of `other`
    QN_TERM_ALLOW,    // allow(Name)
    QN_TERM_ALL,      // every one of `terms`
    QN_TERM_ANY,      // at least one
    QN_TERM_NONE,     // not one
} qn_term_kind;

typedef enum qn_compare {
    QN_COMPARE_EQUAL,
    QN_COMPARE_NOT_EQUAL,
    QN_COMPARE_LESS,
    QN_COMPARE_LESS_EQUAL,
    QN_COMPARE_GREATER,
    QN_COMPARE_GREATER_EQUAL,
} qn_compare;

// The right side of a comparison that is no constant: a field, or with only `variable` an entity.
typedef struct qn_operand {
    qn_component component;
    const char *name;
    const char *path;
    const char *variable;  // @variable:Name.path
    qn_component relation; // Relation*:Name.path
    const char *relation_name;
} qn_operand;

// One of the numbers of a term on a space.
typedef struct qn_argument {
    double value;
    const char *parameter; // in place of `value`, without the $
} qn_argument;

typedef struct qn_term {
    qn_term_kind kind;
    qn_component component;
    const char *name;
    const char *path; // "hp", "points[2].x"
    qn_compare compare;
    qn_scalar value;
    const char *parameter; // in place of `value`, without the $
    bool transitive;       // through any number of links
    const struct qn_term *terms;
    size_t count;
    bool inherited;        // Relation*[...] or Relation*{...}: through any number of links, or none
    const char *variable;  // without the @; in a comparison, whose field is on the left
    qn_component relation; // Relation*:Name, in a change term or on the left of a comparison
    const char *relation_name;
    const qn_operand *other; // in place of `value`
    const qn_argument *arguments;
    size_t argument_count;
} qn_term;

// Shorthands: .filter = &QN_ANY(QN_ALL(QN_WITH(Player), QN_WITHOUT(Boss)), QN_ADDED(Enemy)). In C
// they last as long as their block. In C++ each is made once and kept, so it cannot hold a
// variable.
#define QN_WITH(T) QN_TERM_(QN_TERM_WITH, QN_ID(T))
#define QN_WITHOUT(T) QN_NONE(QN_WITH(T))
#define QN_ADDED(T) QN_TERM_(QN_TERM_ADDED, QN_ID(T))
#define QN_CHANGED(T) QN_TERM_(QN_TERM_CHANGED, QN_ID(T))
#define QN_ALL(...) QN_GROUP_(QN_TERM_ALL, __VA_ARGS__)
#define QN_ANY(...) QN_GROUP_(QN_TERM_ANY, __VA_ARGS__)
#define QN_NONE(...) QN_GROUP_(QN_TERM_NONE, __VA_ARGS__)

#ifdef __cplusplus
#define QN_TERM_(of, id)                                                                   \
    (*[] {                                                                                 \
        static const qn_term term = *QN_DESIGNATED_(qn_term, .kind = of, .component = id); \
        return &term;                                                                      \
    }())
#define QN_GROUP_(of, ...)                                                                  \
    (*[] {                                                                                  \
        static const qn_term items[] = {__VA_ARGS__};                                       \
        static const qn_term term = *QN_DESIGNATED_(qn_term, .kind = of, .terms = items,    \
                                                    .count = sizeof items / sizeof *items); \
        return &term;                                                                       \
    }())
#else
#define QN_TERM_(of, id) ((qn_term){.kind = (of), .component = (id)})
#define QN_GROUP_(of, ...) \
    ((qn_term){            \
        .kind = (of), .terms = QN_ITEMS_(qn_term, __VA_ARGS__), .count = QN_COUNT_(__VA_ARGS__)})
#endif

QN_END_DECLARATIONS

#endif
