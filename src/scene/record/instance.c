#include "scene/record/instance.h"

#include "sdk/restore.h"
#include "sdk/type.h"

typedef qn_prefab_state QuoinPrefab;
typedef qn_instance_state QuoinInstance;

QN_REFLECT(QuoinPrefab, (uint64_t, source), (uint64_t, version), (uint64_t, edition),
           (qn_entity, host), (uint32_t, root), (uint32_t, nodes, QN_LIST), (bool, bare, QN_LIST));
QN_REFLECT(qn_member, (qn_entity, entity), (uint32_t, node));
QN_REFLECT(QuoinInstance, (qn_entity, prefab), (uint64_t, edition), (qn_member, members, QN_LIST),
           (uint64_t, overrides, QN_LIST));

qn_component qn_prefab_component(void) {
    return QN_ID(QuoinPrefab);
}

qn_component qn_instance_component(void) {
    return QN_ID(QuoinInstance);
}

const qn_type *qn_prefab_state_type(void) {
    return QN_TYPE(QuoinPrefab);
}

static bool register_if_missing(qn_world *world, qn_edit *edit, qn_component component,
                                const qn_type *type) {
    const qn_component_desc desc = {.type = type,
                                    .fields = {{.name = "edition", .not_saved = true}}};
    return qn_component_get_info(world, component) != NULL || qn_edit_register(edit, &desc) != NULL;
}

bool qn_live_components_register(qn_world *world, qn_edit *edit) {
    return register_if_missing(world, edit, QN_ID(QuoinPrefab), QN_TYPE(QuoinPrefab)) &&
           register_if_missing(world, edit, QN_ID(QuoinInstance), QN_TYPE(QuoinInstance));
}

// Unlike qn_type_same_layout it takes a description, so that nothing has to be built.
static bool is_laid_out_as(const qn_type *type, const qn_type *wanted) {
    if (type->kind != wanted->kind || qn_field_count(type) != qn_field_count(wanted)) {
        return false;
    }
    // A description gives the size of a struct alone, as any other follows from its kind.
    if (wanted->kind == QN_KIND_STRUCT && type->size != wanted->size) {
        return false;
    }
    if (wanted->kind == QN_KIND_LIST) {
        return is_laid_out_as(type->element, wanted->element);
    }
    for (size_t i = 0; i < qn_field_count(wanted); i++) {
        if (type->fields[i].offset != wanted->fields[i].offset ||
            !is_laid_out_as(type->fields[i].type, wanted->fields[i].type)) {
            return false;
        }
    }
    return true;
}

static bool fits(const qn_world *world, qn_component component, const qn_type *wanted) {
    const qn_component_info *info = qn_component_get_info(world, component);
    return info != NULL && !info->is.relation && !info->is.sparse &&
           is_laid_out_as(info->type, wanted);
}

bool qn_live_components_fit(const qn_world *world) {
    return fits(world, QN_ID(QuoinPrefab), QN_TYPE(QuoinPrefab)) &&
           fits(world, QN_ID(QuoinInstance), QN_TYPE(QuoinInstance));
}

static bool holds(const qn_world *world, qn_entity entity, qn_component component, size_t size) {
    const qn_component_info *info = qn_component_get_info(world, component);
    return info != NULL && info->type->size == size && !info->is.relation &&
           qn_has_id(world, entity, component);
}

const qn_prefab_state *qn_prefab_state_of(const qn_world *world, qn_entity entity) {
    if (!holds(world, entity, QN_ID(QuoinPrefab), sizeof(QuoinPrefab))) {
        return NULL;
    }
    return qn_get(world, entity, QuoinPrefab);
}

const qn_instance_state *qn_instance_state_of(const qn_world *world, qn_entity entity) {
    if (!holds(world, entity, QN_ID(QuoinInstance), sizeof(QuoinInstance))) {
        return NULL;
    }
    return qn_get(world, entity, QuoinInstance);
}

bool qn_prefab_state_is_sound(const qn_prefab_state *state, const qn_record *record) {
    return state->root < record->keys.entries.count &&
           state->nodes.count == record->keys.entries.count &&
           state->bare.count == (size_t)record->values.count + record->links.count;
}

bool qn_instance_find(const qn_world *world, qn_entity root, qn_instance *instance) {
    const qn_instance_state *state = qn_instance_state_of(world, root);
    if (state == NULL || !qn_live_components_fit(world)) {
        return false;
    }
    const qn_prefab_state *prefab = qn_prefab_state_of(world, state->prefab);
    if (prefab == NULL || !holds(world, state->prefab, qn_record_component(), sizeof(qn_record))) {
        return false;
    }
    const qn_record *record = qn_scene_record(world, (qn_scene){state->prefab});
    *instance = (qn_instance){root, record, prefab, state};
    return qn_record_is_sound(record) && qn_prefab_state_is_sound(prefab, record);
}

bool qn_instance_entity(const qn_instance *instance, uint32_t index, qn_entity *entity) {
    const qn_prefab_state *prefab = instance->prefab;
    const qn_members *members = &instance->state->members;
    assert(index < prefab->nodes.count);
    *entity = 0;
    if (index == prefab->root) {
        *entity = instance->root;
        return true;
    }
    // Members are in the order of the keys, so the search nearly always ends where it begins.
    uint32_t position = index - (index > prefab->root);
    for (uint32_t step = 0; step < members->count; step++) {
        position = position < members->count ? position : members->count - 1;
        if (members->items[position].node == prefab->nodes.items[index]) {
            *entity = members->items[position].entity;
            return true;
        }
        position--;
    }
    return false;
}

bool qn_holders_next(qn_holders *holders) {
    if (qn_component_get_info(holders->world, holders->component) == NULL) {
        return false;
    }
    while (
        qn_view_table(holders->world, holders->next_table, &holders->entities, &holders->count)) {
        holders->next_table++;
        if (holders->count > 0 &&
            qn_has_id(holders->world, holders->entities[0], holders->component)) {
            return true;
        }
    }
    return false;
}
