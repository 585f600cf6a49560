#include "cli/output/print.h"

#include <stdlib.h>
#include <string.h>

static qn_print_style style_of(const printer *to) {
    return to->json ? QN_PRINT_JSON : QN_PRINT_PLAIN;
}

void print_value(printer *to, const qn_type *type, const void *value) {
    TEXT_ADD_WRITTEN(&to->out, qn_print_value, to->world, type, value, style_of(to));
}

void print_entity(printer *to, qn_entity entity) {
    print_value(to, qn_type_primitive(QN_KIND_ENTITY), &entity);
}

void print_key(printer *to, const char *name, bool first) {
    text_add(&to->out, first ? "" : to->json ? "," : ", ");
    print_value(to, qn_type_primitive(QN_KIND_STRING), (const void *)&name);
    text_add(&to->out, to->json ? ":" : ": ");
}

void print_component(printer *to, qn_entity entity, qn_component component) {
    TEXT_ADD_WRITTEN(&to->out, qn_print_component, to->world, entity, component, style_of(to));
}

static size_t list_components(printer *to, qn_entity entity) {
    size_t count = qn_components_of(to->world, entity, to->components, to->component_capacity);
    if (count > to->component_capacity) {
        to->components = resize_or_exit(to->components, count, sizeof *to->components);
        to->component_capacity = count;
        qn_components_of(to->world, entity, to->components, count);
    }
    return count;
}

// Ids are hashes, so their order means nothing to a reader.
static void sort_by_name(const qn_world *world, qn_component *components, size_t count) {
    for (size_t i = 1; i < count; i++) {
        qn_component moved = components[i];
        const char *name = qn_component_get_info(world, moved)->name;
        size_t at = i;
        for (; at > 0 && strcmp(qn_component_get_info(world, components[at - 1])->name, name) > 0;
             at--) {
            components[at] = components[at - 1];
        }
        components[at] = moved;
    }
}

bool print_components(printer *to, qn_entity entity, bool first,
                      bool (*skip)(qn_component component, const void *context),
                      const void *context) {
    size_t count = entity != 0 ? list_components(to, entity) : 0;
    sort_by_name(to->world, to->components, count);
    for (size_t i = 0; i < count; i++) {
        if (skip(to->components[i], context)) {
            continue;
        }
        print_key(to, qn_component_get_info(to->world, to->components[i])->name, first);
        print_component(to, entity, to->components[i]);
        first = false;
    }
    return first;
}

void printer_free(printer *to) {
    text_free(&to->out);
    free(to->components);
}
