// A change to a world, as data. The model (model.h) says what it should do, and a driver (stage.h)
// performs it on a real world.
#ifndef QUOIN_TESTS_OPERATION_H
#define QUOIN_TESTS_OPERATION_H

#include <stdbool.h>
#include <stddef.h>

// An operation names entities by actor: 1 for the first ever spawned, 2 for the next. A number is
// never used again, so a dead actor stands for a stale handle. Zero is the null entity.
enum {
    MAX_ACTORS = 256,
    MAX_LIVING = 40,
};

typedef struct actor_list {
    int count;
    int items[MAX_LIVING];
} actor_list;

// The position of an actor, or -1.
int actors_find(const actor_list *list, int actor);
void actors_append(actor_list *list, int actor);
void actors_remove(actor_list *list, int actor);

typedef enum component_kind {
    MARKER,  // a tag
    POINT,   // plain data, with a default
    STORY,   // a string and a list of strings
    POINTER, // refers to an entity, directly and in a list
    TRACKED, // has every hook
    ENGINE,  // requires Story
    VEHICLE, // requires Engine and Point
    SCRATCH, // transient
    NAME,
    DISABLED,
    IS_RESOURCE,
    COMPONENT_KINDS,
} component_kind;

typedef enum relation_kind {
    CHILD_OF,
    FOLLOWS,
    LIKES,
    NEEDS,
    HELD_BY,
    SHARED_BY,
    ALLIED,
    MARRIED,
    BOUND_TO,
    RELATION_KINDS,
} relation_kind;

typedef struct relation_rules {
    bool many;
    bool owned;
    bool acyclic;
    bool symmetric;
    component_kind data; // its data has the fields of this component
} relation_rules;

extern const relation_rules rules_of[RELATION_KINDS];

// Stands for a value of any component; stage.h makes the real one. Zeroed, it is the default.
typedef struct sample {
    int number;
    int reference; // an actor, for a Pointer
} sample;

enum {
    SAMPLE_NUMBERS = 1000,
    NAME_CHOICES = 5, // a Name's number counts modulo this, and zero is the empty name
};

typedef enum operation_kind {
    OP_SPAWN,           // `actors`, which are new, with `components`; see spawned_sample
    OP_DESPAWN,         // `actors`
    OP_CLEAR,           // `actor`
    OP_SET,             // `actor`, `component`, `value`
    OP_ADD,             // `actor`, `component`
    OP_REMOVE,          // `actor`, `component`
    OP_WRITE,           // `actor`, `component`, `value`: in place, if it is there
    OP_SET_RESOURCE,    // `component`, `value`; `actor` is new if the resource has no entity
    OP_REMOVE_RESOURCE, // `component`
    OP_WRITE_RESOURCE,  // `component`, `value`
    OP_LINK,            // `actor`, `relation`, `target`, and `value` if `has_value`
    OP_UNLINK,          // `actor`, `relation`, `target`
    OP_UNLINK_ALL,      // `actor`, `relation`
    OP_WRITE_LINK,      // `actor`, `relation`, `target`, `value`
    OP_REPLACE,         // `target`, `relation`, `actors`, `added`, `removed`, `despawn_dropped`
    OP_SPLICE,          // the same, with `first` and `length`
    OP_SORT,            // `target`, `relation`: by sort_key
    OP_CLONE,           // `actor`; `actors` are new, in the order of model_owned
    OP_DISABLE,         // `actor`
    OP_ENABLE,          // `actor`
    OP_TOGGLE,          // `actor`, `component`: on if `has_value`, and else off
    OP_CLEAR_WORLD,
    OPERATION_KINDS,
} operation_kind;

typedef struct operation {
    operation_kind kind;
    int actor;
    int target;
    component_kind component;
    unsigned components; // a bit for each component_kind
    relation_kind relation;
    sample value;
    bool has_value;
    actor_list actors;
    actor_list added;
    actor_list removed;
    bool despawn_dropped;
    int first;
    int length;
} operation;

// The value of each component of a spawn's `index`th entity.
sample spawned_sample(const operation *op, int index);

// What OP_SORT orders by, given the number of an entity's Point, or zero. It leaves many ties.
int sort_key(int number);

// Whether it writes through a pointer, and so is never queued.
bool operation_is_in_place(const operation *op);

// For a failure's message.
void operation_describe(const operation *op, char *buffer, size_t capacity);

#endif
