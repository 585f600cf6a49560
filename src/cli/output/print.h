// Values, entities and links as text: JSON for programs, or the lighter spelling of scenes.
#ifndef QUOIN_CLI_OUTPUT_PRINT_H
#define QUOIN_CLI_OUTPUT_PRINT_H

#include "cli/support/text.h"

#include <quoin/quoin.h>

typedef struct value_printer {
    const qn_world *world;
    bool json;
    qn_writer out;
    QN_VECTOR(const qn_component_info *) components; // of one entity
    QN_VECTOR(qn_component) ids;                     // the same, as the library lists them
} value_printer;

void print_entity(value_printer *to, qn_entity entity);
void print_value(value_printer *to, const qn_type *type, const void *value);

// `"name":`, after a separator unless it is the first of its object.
void print_key(value_printer *to, const char *name, bool first);

// The entity's value of a component, or its links.
void print_component(value_printer *to, qn_entity entity, qn_component component);

// The entity's components and links as keys and values, except those that `skip` picks. Returns
// whether its object is still without a key, as `first` says it was.
bool print_components(value_printer *to, qn_entity entity, bool first,
                      bool (*skip)(qn_component component, const void *context),
                      const void *context);

void value_printer_free(value_printer *to);

#endif
