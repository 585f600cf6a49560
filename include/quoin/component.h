// Registering components and relations, and asking about them.
#ifndef QUOIN_COMPONENT_H
#define QUOIN_COMPONENT_H

#include "declare.h"

QN_BEGIN_DECLARATIONS

#define QN_MAX_REQUIRED 16
#define QN_MAX_FIELD_OPTIONS 32

typedef struct qn_component_options {
    bool sparse;    // kept outside the tables: quick to add and remove, slower to iterate
    bool transient; // sparse, and never saved, cloned or sent: a physics body, a texture
    bool hides;     // entities that have it are left out of queries that do not name it
    bool relation;  // its values sit on links; see relation.h
    bool many;      // a relation whose source may have several targets
    bool owned;     // a relation whose sources die with their target
    bool acyclic;   // a relation that refuses cycles
    bool symmetric; // a relation in which linking a to b links b to a; see relation.h
} qn_component_options;

typedef struct qn_component_desc {
    const qn_type *type; // a struct; its name is the component's
    qn_component_options is;
    const char *was; // its former name
    // Added with it, with their defaults, to an entity that lacks them. Register them first.
    qn_component required[QN_MAX_REQUIRED];
    qn_hooks hooks;
    // Options for the type's fields, by `name`; `type` and `offset` are not read.
    qn_field fields[QN_MAX_FIELD_OPTIONS];
} qn_component_desc;

// In a qn_field, in C only: {.name = "max", QN_DEFAULT(float, 100)}.
#define QN_DEFAULT(type, ...) \
    .default_value = QN_TEMPORARY_(type, __VA_ARGS__), .default_size = sizeof(type)

// Registers a component, and returns its id or the null one.
//
// The name must be an identifier, and not one of `Entity mut res has any except allow sources
// children from id was`. A nested struct that is itself registered, with the same layout, brings
// its defaults and hooks along.
//
// Registering a name again is harmless: hooks, field options and required components replace the
// old ones where given, and stay where not. It is refused with another layout, or with an `is`
// that the first registration lacked. Not for systems other than exclusive ones.
QN_API qn_component qn_component_register(qn_world *world, const qn_component_desc *desc);

// qn_register(world, Burning, .is.sparse = true) registers a declared type with options. In C++
// an option has no braces: `.fields[0].name = "x", .fields[0].step = 0.01`.
#define qn_register(world, T, ...) \
    qn_component_register(world, QN_DESIGNATED_(qn_component_desc, .type = QN_TYPE(T), __VA_ARGS__))

// QN_REGISTER(world, Position, Velocity) registers up to 32 declared types without options, in
// turn, and stops at the first failure.
#define QN_REGISTER(world, ...)                                                      \
    qn_component_register_types(                                                     \
        world, QN_ITEMS_(qn_type_pointer_, QN_EACH_(QN_TYPE_ITEM_, ~, __VA_ARGS__)), \
        QN_COUNT_(__VA_ARGS__))
#define QN_TYPE_ITEM_(unused, T) &qn_type_of_##T,
typedef const qn_type *qn_type_pointer_;
QN_API qn_status qn_component_register_types(qn_world *world, const qn_type *const *types,
                                             size_t count);

// Gives a registered component another layout, as after reloading a game's library, and converts
// every live value as qn_value_convert does: all of them or none. Converted values count as
// changed. Its hooks and field options become those given. Its name and its `is` cannot change; a
// name that is new is simply registered. Refused while anything is queued, and during a step.
//
// The values live on under the new hooks, and no hook runs. So it refuses what would need one: a
// `move` hook, a type with hooks that does not list all its fields, a part with hooks that comes or
// goes.
QN_API qn_status qn_component_migrate(qn_world *world, const qn_component_desc *desc);

// The id of a name, whether or not it is registered anywhere.
QN_API qn_component qn_component_id(const char *name, size_t length);

typedef struct qn_component_info {
    qn_component component;
    const char *name;
    const qn_type *type; // built; lasts until the component is registered again or migrated
    qn_component_options is;
    const char *was;              // or null
    const qn_component *required; // with all that they require in turn
    size_t required_count;
    bool compiled; // the program has registered it as a C struct, so scripts cannot migrate it
} qn_component_info;

// What the world knows of a component, at an address that lasts as long as the world. Null if it is
// not registered, which is no failure.
QN_API const qn_component_info *qn_component_get_info(const qn_world *world,
                                                      qn_component component);

// As above, by name. An unknown name is a failure, whose message offers the nearest known one.
QN_API const qn_component_info *qn_component_find(const qn_world *world, const char *name,
                                                  size_t length);

// The components and relations in the order registered; null past the last.
QN_API const qn_component_info *qn_component_at(const qn_world *world, size_t index);

// Rises whenever a component is registered or migrated, for modules that remember types.
QN_API uint64_t qn_component_revision(const qn_world *world);

QN_END_DECLARATIONS

#endif
