#include "cli/output/print.h"
#include "sdk/core.h"

#include <stdlib.h>
#include <string.h>

static qn_print_style style_of(const value_printer *to) {
    return to->json ? QN_PRINT_JSON : QN_PRINT_PLAIN;
}

void print_value(value_printer *to, const qn_type *type, const void *value) {
    QN_WRITE_PRINTED(&to->out, qn_print_value, to->world, type, value, style_of(to));
}

void print_entity(value_printer *to, qn_entity entity) {
    print_value(to, qn_type_primitive(QN_KIND_ENTITY), &entity);
}

void print_key(value_printer *to, const char *name, bool first) {
    if (!first) {
        qn_write_text(&to->out, to->json ? "," : ", ");
    }
    print_value(to, qn_type_primitive(QN_KIND_STRING), (const void *)&name);
    qn_write_text(&to->out, to->json ? ":" : ": ");
}

void print_component(value_printer *to, qn_entity entity, qn_component component) {
    QN_WRITE_PRINTED(&to->out, qn_print_component, to->world, entity, component, style_of(to));
}

static int compare_names(const void *a, const void *b) {
    const qn_component_info *const *first = a;
    const qn_component_info *const *second = b;
    return strcmp((*first)->name, (*second)->name);
}

// By name: ids are hashes, so their order means nothing to a reader.
static void list_components(value_printer *to, qn_entity entity) {
    to->components.count = 0;
    if (entity == 0) {
        return;
    }
    size_t count = qn_components_of(to->world, entity, NULL, 0);
    if (count == 0) {
        return;
    }
    if (!qn_reserve(command_heap(), &to->ids, count)) {
        exit_out_of_memory();
    }
    qn_components_of(to->world, entity, to->ids.items, count);
    for (size_t i = 0; i < count; i++) {
        push_or_exit(&to->components, qn_component_get_info(to->world, to->ids.items[i]));
    }
    qsort((void *)to->components.items, count, sizeof *to->components.items, compare_names);
}

bool print_components(value_printer *to, qn_entity entity, bool first,
                      bool (*skip)(qn_component component, const void *context),
                      const void *context) {
    list_components(to, entity);
    for (size_t i = 0; i < to->components.count; i++) {
        const qn_component_info *info = to->components.items[i];
        if (skip(info->component, context)) {
            continue;
        }
        print_key(to, info->name, first);
        print_component(to, entity, info->component);
        first = false;
    }
    return first;
}

void value_printer_free(value_printer *to) {
    qn_writer_free(&to->out);
    free((void *)to->components.items);
    free(to->ids.items);
}
