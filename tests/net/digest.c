#include "digest.h"

#include <math.h>
#include <string.h>

static uint64_t mix(uint64_t a, uint64_t b) {
    uint64_t mixed = (a ^ a >> 29) * 0xBF58476D1CE4E5B9U + b * 0x94D049BB133111EBU + 1;
    return mixed ^ mixed >> 32;
}

static uint64_t of_text(const char *text) {
    return qn_component_id(text, strlen(text)).id;
}

static uint64_t of_real(const viewpoint *view, const qn_type *type, double real, double step) {
    if (view->quantises && step != 0 && fabs(real / step) < 1e15) {
        real = round(real / step) * step + 0.0;
        real = type->kind == QN_KIND_F32 ? (double)(float)real : real;
    }
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static uint64_t of_value(const viewpoint *view, const qn_type *type, const char *value,
                         double step) {
    uint64_t sum = 0;
    if (type->kind == QN_KIND_STRUCT) {
        for (const qn_field *field = type->fields;
             field != NULL && field < type->fields + type->count; field++) {
            uint64_t part = field->not_replicated
                                ? 0
                                : of_value(view, field->type, value + field->offset,
                                           field->step != 0 ? field->step : step);
            sum += part != 0 ? mix(of_text(field->name), part) : 0;
        }
        return sum;
    }
    if (type->kind == QN_KIND_ARRAY || type->kind == QN_KIND_LIST) {
        qn_list list = {(void *)value, (uint32_t)type->count, 0};
        if (type->kind == QN_KIND_LIST) {
            memcpy(&list, value, sizeof list);
        }
        for (size_t i = 0; i < list.count; i++) {
            sum = mix(sum, of_value(view, type->element,
                                    (char *)list.items + i * type->element->size, step));
        }
        return sum;
    }
    qn_scalar scalar = qn_scalar_read(type, value);
    switch (scalar.kind) {
    case QN_SCALAR_NULL:
        return 0;
    case QN_SCALAR_BOOL:
        return scalar.as.boolean;
    case QN_SCALAR_REAL:
        return of_real(view, type, scalar.as.real, step);
    case QN_SCALAR_STRING:
        return of_text(scalar.as.string);
    case QN_SCALAR_ENTITY:
        // A client's reference is never to a dead entity, or to one of its own.
        return view->name == NULL ? 0
               : view->quantises || view->name(scalar.as.entity, view->context) != 0
                   ? view->name(scalar.as.entity, view->context)
                   : UINT64_MAX;
    default:
        return scalar.as.natural;
    }
}

static uint64_t of_links(const viewpoint *view, const qn_type *type, qn_walk walk) {
    uint64_t sum = 0;
    while (qn_walk_next(&walk)) {
        qn_entity other = view->name(walk.entity, view->context);
        sum = other != 0 ? mix(mix(sum, other), of_value(view, type, walk.data, 0)) : sum;
    }
    return sum;
}

uint64_t digest_entity(const viewpoint *view, qn_entity entity) {
    uint64_t sum = 0;
    for (const char *const *name = view->components; *name != NULL; name++) {
        qn_component component = qn_component_id(*name, strlen(*name));
        const qn_component_info *info = qn_component_get_info(view->world, component);
        if (info == NULL || (view->skipped != NULL && strcmp(*name, view->skipped) == 0)) {
            continue;
        }
        if (info->is.relation && view->name != NULL) {
            sum =
                mix(sum, of_links(view, info->type, qn_targets_id(view->world, entity, component)));
            sum =
                mix(sum, of_links(view, info->type, qn_sources_id(view->world, entity, component)));
        } else if (!info->is.relation && qn_has_id(view->world, entity, component)) {
            const void *value = qn_get_id(view->world, entity, component, info->type->size);
            sum = mix(sum, mix(component.id, of_value(view, info->type, value, 0)));
            sum = mix(sum, qn_is_on_id(view->world, entity, component));
        }
    }
    return sum | 1;
}
