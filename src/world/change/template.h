// Templates: groups of entities that are prepared once and spawned many times.
#ifndef QUOIN_WORLD_CHANGE_TEMPLATE_H
#define QUOIN_WORLD_CHANGE_TEMPLATE_H

#include <quoin/component.h>

// A reference to the entity of that number in a group that has no handles yet. No entity has its
// slot.
QN_INLINE qn_entity qn_placeholder(uint32_t number) {
    return (qn_entity)number << 32 | UINT32_MAX;
}

QN_INLINE bool qn_is_placeholder(qn_entity entity) {
    return qn_entity_slot(entity) == UINT32_MAX;
}

// A group of entities to spawn again and again, each time all or none. The first is its root.
// References in values and the targets of links are handles or placeholders.
typedef struct qn_template qn_template;

typedef struct qn_template_value {
    uint32_t owner;   // the number of an entity; values come in that order, and links come last
    qn_entity target; // of a link; null for a component
    qn_value value;
} qn_template_value;

// The links must be valid among themselves. Destroy it before the world; queued spawns still run.
QN_API qn_template *qn_template_create(qn_world *world, uint32_t entity_count,
                                       const qn_template_value *values, size_t value_count);
QN_API void qn_template_destroy(qn_template *group);

// What one spawn makes.
typedef struct qn_template_choice {
    qn_template *group;
    qn_value mark; // one more value for the root, which is copied at once
} qn_template_choice;

typedef struct qn_template_chooser {
    // Called in the spawn's turn, on the stepping thread, with the values that the spawn was given.
    // It may read the world, and reports its own failure.
    qn_status (*choose)(void *context, const qn_value *given, size_t count,
                        qn_template_choice *choice);
    void (*release)(void *context); // once the template is destroyed, and its last spawn has run
    void *context;
} qn_template_chooser;

// A template whose content is decided anew for each spawn. On failure `release` is not called.
QN_API qn_template *qn_template_create_chosen(qn_world *world, qn_template_chooser chooser);

// As qn_spawn_values, whose values here replace or join the root's.
QN_API qn_entity qn_template_spawn(qn_world *world, qn_template *group, const qn_value *values,
                                   size_t value_count);

// The root's value of a component, or null. For the stepping thread.
QN_API const void *qn_template_get(qn_template *group, qn_component component, size_t size);

#endif
