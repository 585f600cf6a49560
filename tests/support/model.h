// A naive world of plain arrays, which says what each operation should do. It knows nothing of
// handles, tables or the library.
#ifndef QUOIN_TESTS_MODEL_H
#define QUOIN_TESTS_MODEL_H

#include "operation.h"
#include "random.h"

#include <quoin/base.h>

typedef struct model_links {
    actor_list sources;
    actor_list targets;
    sample data[MAX_LIVING]; // beside `targets`
} model_links;

typedef struct model_entity {
    bool alive;
    unsigned components; // a bit for each component_kind
    unsigned dormant;    // those of them that are toggled off
    bool switched;       // it was disabled itself,
    bool tagged;         // or given Disabled like any other tag
    bool off;            // it or an ancestor was disabled
    sample values[COMPONENT_KINDS];
    model_links links[RELATION_KINDS];
} model_entity;

typedef struct model {
    model_entity entities[MAX_ACTORS];
    int last_actor;
    actor_list living;
    int resources[COMPONENT_KINDS]; // the actor of each, or zero
} model;

// An empty model, which the caller frees.
model *model_create(void);

// The statuses that a call may give, a bit for each: one with two faults may name either.
typedef unsigned status_set;
#define STATUS_BIT(status) (1U << (status))

// Makes the change and returns STATUS_BIT(QN_OK), or refuses it and changes nothing.
status_set model_apply(model *world, const operation *op);

// A random operation that suits the model as it stands. About one in eight is to be refused.
operation model_invent(const model *world, random_source *random);

bool model_has(const model *world, int actor, component_kind component);

// What dies, or is cloned, with an actor: itself, then breadth first by relation and position.
actor_list model_owned(const model *world, int actor);

// What one or more links lead to from an actor.
actor_list model_above(const model *world, int actor, relation_kind relation);

// What lies below an actor through a relation with one target, depth first, without the actor.
actor_list model_below(const model *world, int actor, relation_kind relation);

// The sources that a replace or a splice, whose range is in bounds, would drop.
actor_list model_dropped(const model *world, const operation *op);

#endif
