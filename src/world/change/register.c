// Registering a component, for the first time or again.
#include "type/build.h"
#include "type/shape.h"
#include "world/change/enable.h"
#include "world/component/component.h"

static qn_status refuse_layout(const qn_world *world, const qn_type *had, const qn_type *given) {
    char had_text[400];
    char given_text[400];
    qn_type_format(had, had_text, sizeof had_text);
    qn_type_format(given, given_text, sizeof given_text);
    return qn_fail(world, QN_ERROR_CONFLICT,
                   "%s is already registered with another layout: %s of %zu bytes, not %s of %zu",
                   had->name, had_text, had->size, given_text, given->size);
}

// Makes the type of a repeated registration keep what the descriptor does not mention.
static qn_status carry_over(qn_world *world, const qn_component_desc *desc, qn_registration *r) {
    const qn_type *had = r->existing->about.type;
    if (!qn_type_same_layout(had, r->type)) {
        return refuse_layout(world, had, r->type);
    }
    // Foreign functions and defaults may have gone with their library, so the new ones count.
    qn_type description = qn_type_same_binding(had, r->type) ? *had : *r->type;
    if (qn_type_hides_bytes(had) && desc->type->defaults != NULL) {
        description.defaults = r->type->defaults;
    }
    for (size_t i = 0; i < desc->type->count; i++) {
        if (qn_field_has_options(&desc->type->fields[i])) {
            description = *r->type;
        }
    }
    description.hooks = qn_hooks_any(&r->type->hooks) ? r->type->hooks : had->hooks;
    const qn_type *type = qn_world_build_type(world, &description, desc);
    if (type == NULL) {
        return qn_failure(world);
    }
    qn_type_free(qn_heap_of(world), r->type);
    r->type = type;
    if (qn_type_same_options(had, type)) {
        qn_type_free(qn_heap_of(world), type);
        r->type = had;
    }
    return QN_OK;
}

// The component that a registration is for, or null after reporting why there can be none.
static qn_info *find_or_add(qn_world *world, const qn_component_desc *desc, qn_registration *r) {
    if (qn_enable_prepare(world, r->type->name) != QN_OK) {
        return NULL;
    }
    if (r->existing != NULL) {
        return carry_over(world, desc, r) == QN_OK ? r->existing : NULL;
    }
    qn_info *info = qn_store_add_info(qn_store_of(world), r->type, r->is);
    if (info == NULL) {
        qn_report_memory(world);
    }
    return info;
}

qn_component qn_component_register(qn_world *world, const qn_component_desc *desc) {
    qn_registration r;
    qn_registration_make(world, desc, &r);
    if (r.type == NULL) {
        return (qn_component){0};
    }
    qn_info *info = find_or_add(world, desc, &r);
    if (info == NULL) {
        qn_registration_drop(world, &r);
        return (qn_component){0};
    }
    qn_registration_install(world, info, &r);
    return info->about.component;
}

qn_status qn_component_register_types(qn_world *world, const qn_type *const *types, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (qn_component_register(world, &(qn_component_desc){.type = types[i]}).id == 0) {
            return qn_failure(world);
        }
    }
    return QN_OK;
}
