#include "print.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_NUMBER = 64
};

// Whether a string could be taken for something else, or its ends be missed, without quotes.
static bool needs_quotes(const char *string) {
    for (const char *at = string; *at != '\0'; at++) {
        if ((unsigned char)*at < ' ' || strchr("\"\\,:[]{}", *at) != NULL ||
            (*at == ' ' && (at == string || at[1] == ' ' || at[1] == '\0'))) {
            return true;
        }
    }
    return string[0] == '\0' || strcmp(string, "-") == 0 || strcmp(string, "null") == 0;
}

static void print_string(printer *to, const char *string) {
    if (to->json || needs_quotes(string)) {
        text_add_quoted(&to->out, string);
    } else {
        text_add_printable(&to->out, string);
    }
}

static void print_separator(printer *to, bool first) {
    if (!first) {
        text_add(&to->out, to->json ? "," : ", ");
    }
}

void print_key(printer *to, const char *name, bool first) {
    print_separator(to, first);
    print_string(to, name);
    text_add(&to->out, to->json ? ":" : ": ");
}

void print_entity(printer *to, qn_entity entity) {
    if (entity == 0) {
        text_add(&to->out, "null");
        return;
    }
    to->scratch.length = 0;
    size_t length = qn_path(to->world, entity, to->scratch.bytes, to->scratch.capacity);
    if (length >= to->scratch.capacity) {
        qn_path(to->world, entity, text_reserve(&to->scratch, length), length + 1);
    }
    print_string(to, to->scratch.bytes);
}

static void print_scalar(printer *to, const qn_type *type, const void *value) {
    qn_scalar scalar = qn_value_read(type, value);
    if (scalar.kind == QN_SCALAR_STRING) {
        print_string(to, scalar.as.string);
    } else if (scalar.kind == QN_SCALAR_ENTITY) {
        print_entity(to, scalar.as.entity);
    } else if (to->json && scalar.kind == QN_SCALAR_REAL && !isfinite(scalar.as.real)) {
        // JSON has no such numbers. JavaScript, Python and scenes all convert these strings.
        const char *infinity = scalar.as.real > 0 ? "Infinity" : "-Infinity";
        print_string(to, isnan(scalar.as.real) ? "NaN" : infinity);
    } else {
        char number[MAX_NUMBER];
        qn_value_format(type, value, number, sizeof number);
        text_add(&to->out, number);
    }
}

static void print_fields(printer *to, const qn_type *type, const void *value, bool first) {
    for (size_t i = 0; i < type->count; i++) {
        const qn_field *field = &type->fields[i];
        print_key(to, field->name, first && i == 0);
        print_value(to, field->type, (const char *)value + field->offset);
    }
}

static void print_items(printer *to, const qn_type *element, const void *items, size_t count) {
    text_add(&to->out, "[");
    for (size_t i = 0; i < count; i++) {
        print_separator(to, i == 0);
        print_value(to, element, (const char *)items + i * element->size);
    }
    text_add(&to->out, "]");
}

void print_value(printer *to, const qn_type *type, const void *value) {
    if (type->kind == QN_KIND_STRUCT) {
        text_add(&to->out, "{");
        print_fields(to, type, value, true);
        text_add(&to->out, "}");
    } else if (type->kind == QN_KIND_ARRAY) {
        print_items(to, type->element, value, type->count);
    } else if (type->kind == QN_KIND_LIST) {
        const qn_list *list = value;
        print_items(to, type->element, list->items, list->count);
    } else {
        print_scalar(to, type, value);
    }
}

static void print_link(printer *to, const qn_type *type, const qn_walk *link) {
    if (!to->json && type->count == 0) {
        print_entity(to, link->entity);
        return;
    }
    text_add(&to->out, "{");
    print_key(to, "to", true);
    print_entity(to, link->entity);
    print_fields(to, type, link->data, false);
    text_add(&to->out, "}");
}

void print_links(printer *to, const qn_component_info *relation, qn_entity source) {
    text_add(&to->out, relation->is.many ? "[" : "");
    bool first = true;
    for (qn_walk link = qn_targets_id(to->world, source, relation->component);
         qn_walk_next(&link);) {
        print_separator(to, first);
        print_link(to, relation->type, &link);
        first = false;
    }
    text_add(&to->out, relation->is.many ? "]" : "");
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
        const qn_component_info *info = qn_component_get_info(to->world, to->components[i]);
        print_key(to, info->name, first);
        first = false;
        if (info->is.relation) {
            print_links(to, info, entity);
        } else {
            print_value(to, info->type,
                        qn_get_id(to->world, entity, info->component, info->type->size));
        }
    }
    return first;
}

void printer_free(printer *to) {
    text_free(&to->out);
    text_free(&to->scratch);
    free(to->components);
}
