// What registering and migrating a component share.
#ifndef QUOIN_WORLD_COMPONENT_COMPONENT_H
#define QUOIN_WORLD_COMPONENT_COMPONENT_H

#include "world/core/core.h"

// A descriptor, checked and copied. It owns its type and its list until it is installed.
typedef struct qn_registration {
    qn_info *existing;
    const qn_type *type;
    qn_component_options is;
    const qn_component *direct; // the descriptor's list
    qn_component *required;
    size_t required_count;
    const char *was;
    bool compiled;
} qn_registration;

// Reports a failure, after which `r->type` is null and there is nothing to drop.
qn_status qn_registration_make(qn_world *world, const qn_component_desc *desc, qn_registration *r);
void qn_registration_drop(qn_world *world, qn_registration *r);

// Refuses a type whose values cannot be copied, as each direction of a link has its own.
qn_status qn_check_symmetric_data(const qn_world *world, const qn_type *type);

// Gives a component another type, and leaves the old one to the caller.
void qn_retype(qn_store *store, qn_info *info, const qn_type *type);

// Gives a component the registration's type, required components and former name.
void qn_registration_install(qn_world *world, qn_info *info, qn_registration *r);

// Leaves a message with the nearest known name, without reporting it.
void qn_error_unknown_component(const qn_store *store, qn_error *error, const char *name,
                                size_t length);

// Builds a type in which nested structs that are registered bring their options along.
const qn_type *qn_world_build_type(const qn_world *world, const qn_type *description,
                                   const qn_component_desc *options);

#endif
