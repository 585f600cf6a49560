// Values, entities and links as text: JSON for programs, or the lighter spelling of scenes.
#ifndef QUOIN_CLI_OUTPUT_PRINT_H
#define QUOIN_CLI_OUTPUT_PRINT_H

#include "cli/output/text.h"

#include <quoin/quoin.h>

typedef struct printer {
    const qn_world *world;
    bool json;
    text out;
    qn_component *components; // room for those of one entity
    size_t component_capacity;
} printer;

void print_entity(printer *to, qn_entity entity);
void print_value(printer *to, const qn_type *type, const void *value);

// `"name":`, after a separator unless it is the first of its object.
void print_key(printer *to, const char *name, bool first);

// The entity's value of a component, or its links.
void print_component(printer *to, qn_entity entity, qn_component component);

// The entity's components and links as keys and values, except those that `skip` picks. Returns
// whether its object is still without a key, as `first` says it was.
bool print_components(printer *to, qn_entity entity, bool first,
                      bool (*skip)(qn_component component, const void *context),
                      const void *context);

void printer_free(printer *to);

#endif
