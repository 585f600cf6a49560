// Random queries as plain data, and their spellings. filter_world.h has a world to run them in and
// says what they should match.
#ifndef QUOIN_TESTS_FILTER_H
#define QUOIN_TESTS_FILTER_H

#include "random.h"

#include <quoin/quoin.h>

typedef enum filter_name {
    FILTER_STATS, // these three have data
    FILTER_LABEL,
    FILTER_SCORE,
    FILTER_RED,
    FILTER_BLUE,
    FILTER_GHOST, // these three hide
    FILTER_DISABLED,
    FILTER_IS_RESOURCE,
    FILTER_CHILD_OF,
    FILTER_FOLLOWS, // one target, with cycles
    FILTER_LIKES,   // many targets, with cycles and data
    FILTER_NAMES,
} filter_name;

enum {
    FILTER_CHOICES = 4,
    FILTER_MAX_NODES = 48,
    FILTER_MAX_FETCHES = 6,
};

extern const char *const filter_names[FILTER_NAMES];

// The paths that `Relation["..."]` chooses from. The last names nothing.
extern const char *const filter_paths[FILTER_CHOICES];

typedef struct filter_constant {
    const char *text;
    qn_scalar value;
    double position; // orders it among the field's values and other constants
} filter_constant;

typedef struct filter_field {
    filter_name component;
    const char *path;
    double positions[FILTER_CHOICES]; // of its value, by the component's number modulo the choices
    filter_constant constants[FILTER_CHOICES];
    int absent_below; // a list lacks the element for these choices
} filter_field;

typedef struct filter_node {
    qn_term_kind kind; // any but QN_TERM_ALLOW; QN_TERM_NONE and QN_TERM_LINKS_IF have one child
    filter_name name;
    const filter_field *field;
    qn_compare compare;
    int choice;        // of the field's constants, or of the paths or the targets
    char parameter[8]; // if not empty, the choice is given through this parameter
    bool transitive;
    int first; // its children are `count` nodes from this one on, and all come after it
    int count;
} filter_node;

typedef struct filter_fetch {
    qn_fetch_kind kind; // an entity, a value or has(...)
    filter_name name;
    bool optional;
    bool mut;
    bool in_any; // those that are stand last
    bool of_target;
    bool ancestor;
    filter_name relation;
} filter_fetch;

typedef struct filter_query {
    filter_fetch fetches[FILTER_MAX_FETCHES]; // in the order of qn_query_fetches
    int fetch_count;
    filter_node nodes[FILTER_MAX_NODES]; // the first is the root
    int node_count;
    bool allowed[FILTER_NAMES];
} filter_query;

typedef enum filter_scope {
    FILTER_AS_BEVY, // only what Bevy's spelling can say
    FILTER_WITHOUT_LINKS,
    FILTER_EVERYTHING,
} filter_scope;

filter_query filter_invent(random_source *random, filter_scope scope);

// Makes new choices for its parameters.
void filter_choose_again(filter_query *query, random_source *random);

// What to bind a node's parameter to. `targets` are any entities, dead ones included.
qn_scalar filter_argument(const filter_node *node, const qn_entity targets[FILTER_CHOICES]);

qn_component filter_component(filter_name name);

typedef struct filter_text {
    char text[4096];
    size_t length;
} filter_text;

filter_text filter_as_text(const filter_query *query);

// Empty if Bevy's spelling cannot say it.
filter_text filter_as_bevy(const filter_query *query);

// It points into itself and into the query, so neither may move.
typedef struct filter_built {
    qn_query_desc desc;
    qn_fetch fetches[FILTER_MAX_FETCHES];
    qn_fetch any_items[FILTER_MAX_FETCHES];
    qn_term terms[FILTER_MAX_NODES];
    qn_term top_terms[1 + FILTER_NAMES];
    qn_term top;
} filter_built;

void filter_build(const filter_query *query, bool by_name, filter_built *built);

#endif
