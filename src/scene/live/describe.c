#include "scene/live/describe.h"
#include "scene/resolve/type/catalog.h"

typedef struct prefab_describer {
    qn_load *load;
    const qn_record *record;
    const qn_prefab_state *state;
    qn_description *description;
    const qn_type **recorded; // by type: what its values are encoded as
    qn_file_place where;
} prefab_describer;

static bool describe_type(const prefab_describer *d, uint32_t index) {
    qn_load *load = d->load;
    const qn_kept_type *kept = &d->record->types.items[index];
    const qn_component_info *info = qn_find_registered(load->world, kept->name);
    if (info == NULL) {
        return qn_load_fail(load, QN_NOWHERE, QN_ERROR_NOT_FOUND,
                            "the prefab's component %.100s is not registered", kept->name);
    }
    d->recorded[index] = info->type;
    if (!qn_record_has_schema(load, d->record, kept->schema, info->type)) {
        qn_bytes schema = qn_record_bytes(d->record, kept->schema);
        d->recorded[index] = qn_value_pool_adopt_type(load, &d->description->pool, QN_NOWHERE,
                                                      qn_type_decode(load->world, &schema));
    }
    const qn_described_type type = {
        .type = info->type, .component = info->component, .is = info->is, .where = d->where};
    return d->recorded[index] != NULL && qn_load_push(load, &d->description->types, type);
}

// `number` counts the record's values, and then its links.
static qn_described_value describe_value(const prefab_describer *d, qn_kept_value kept,
                                         uint32_t number) {
    qn_value_pool *pool = &d->description->pool;
    const qn_type *present = qn_type_at(d->description, kept.type)->type;
    const qn_type *recorded = d->recorded[kept.type];
    qn_described_value value = {
        .type = kept.type, .number = QN_NO_INDEX, .implied = kept.data == QN_NO_INDEX};
    if (value.implied || d->state->bare.items[number] || present->size == 0) {
        return value;
    }
    value.data =
        qn_value_pool_decode(d->load, pool, recorded, qn_record_bytes(d->record, kept.data));
    if (value.data != NULL && recorded != present) {
        value.data =
            qn_value_pool_convert(d->load, pool, QN_NOWHERE, present, recorded, value.data);
        if (value.data == NULL) {
            qn_load_fail_from_core(d->load, QN_NOWHERE, present->name);
        }
    }
    return value;
}

bool qn_describe_prefab(qn_load *load, const qn_record *record, const qn_prefab_state *state,
                        qn_description *description) {
    const prefab_describer d = {load,
                                record,
                                state,
                                description,
                                QN_SCRATCH(load, const qn_type *, record->types.count),
                                {.file = load->top_name}};
    if (d.recorded == NULL) {
        return false;
    }
    description->keys = record->keys;
    description->first_resource = record->first_resource;
    for (uint32_t i = 0; i < record->types.count; i++) {
        if (!describe_type(&d, i)) {
            return false;
        }
    }
    for (uint32_t i = 0; i < record->keys.entries.count; i++) {
        qn_load_push(load, &description->entity_places, d.where);
    }
    for (uint32_t i = 0; i < record->bindings.count; i++) {
        qn_load_push(load, &description->bindings,
                     (qn_described_binding){record->bindings.items[i].name, d.where});
    }
    for (uint32_t i = 0; i < record->first_resource; i++) {
        qn_load_push(load, &description->values, describe_value(&d, record->values.items[i], i));
    }
    for (uint32_t i = 0; i < record->links.count; i++) {
        const qn_kept_link *link = &record->links.items[i];
        const qn_described_value value = describe_value(&d, link->value, record->values.count + i);
        qn_load_push(load, &description->links,
                     (qn_described_link){link->source, link->target, value, d.where});
    }
    return !qn_load_failed(load);
}

void qn_prefab_description_free(const qn_world *world, qn_description *description) {
    description->keys = (qn_keys){0};
    qn_description_free(world, description);
}
