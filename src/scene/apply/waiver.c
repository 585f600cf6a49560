#include "scene/apply/waiver.h"
#include "scene/file/same_file.h"

// One record's part in the list.
typedef struct value_lister {
    qn_scene_waiver *waiver;
    qn_given_value given; // all but its `data`
    uint32_t type;        // its index in the record
} value_lister;

// Null for an entity that was never spawned.
static qn_entity handle_of(const qn_instance *holder, uint32_t target) {
    const qn_record *record = holder->record;
    if (target >= record->keys.entries.count) {
        target -= record->keys.entries.count;
        return target < record->bindings.count ? record->bindings.items[target].entity : 0;
    }
    qn_entity entity = qn_keys_at(&record->keys, target)->entity;
    if (holder->state != NULL) {
        qn_instance_entity(holder, target, &entity);
    }
    return entity;
}

static void add_value(value_lister *lister, qn_kept_value kept, qn_entity entity,
                      qn_entity target) {
    qn_scene_waiver *waiver = lister->waiver;
    qn_load *load = waiver->patch->load;
    if (kept.type != lister->type || kept.data == QN_NO_INDEX || entity == 0) {
        return;
    }
    lister->given.data = kept.data;
    if (qn_load_push(load, &waiver->values, lister->given)) {
        qn_sorted_add(load, &waiver->by_place, entity, target, 0, waiver->values.count - 1);
    }
}

static void add_holder(value_lister *lister) {
    const qn_instance *holder = &lister->given.holder;
    const qn_record *record = holder->record;
    for (uint32_t i = 0; i < record->keys.entries.count; i++) {
        const qn_range range = qn_values_of(&record->keys, record->first_resource, i);
        for (uint32_t j = range.first; j < range.end; j++) {
            add_value(lister, record->values.items[j], handle_of(holder, i), 0);
        }
    }
    for (uint32_t i = 0; i < record->links.count; i++) {
        const qn_kept_link *link = &record->links.items[i];
        add_value(lister, link->value, handle_of(holder, link->source),
                  handle_of(holder, link->target));
    }
}

static void add_resources(value_lister *lister) {
    const qn_record *record = lister->given.holder.record;
    const qn_described_type *type = lister->waiver->type;
    if (type->is.relation) {
        return;
    }
    qn_entity entity = qn_resource_entity_id(lister->waiver->patch->load->world, type->component);
    for (uint32_t i = record->first_resource; i < record->values.count; i++) {
        add_value(lister, record->values.items[i], entity, 0);
    }
}

static void add_instances(value_lister *lister, qn_entity prefab) {
    const qn_world *world = lister->waiver->patch->load->world;
    qn_instance *holder = &lister->given.holder;
    if (!qn_live_components_fit(world) ||
        !qn_prefab_state_is_sound(holder->prefab, holder->record)) {
        return;
    }
    for (qn_holders roots = {world, .component = qn_instance_component()};
         qn_holders_next(&roots);) {
        for (uint32_t i = 0; i < roots.count; i++) {
            holder->root = roots.entities[i];
            holder->state = qn_instance_state_of(world, holder->root);
            if (holder->state->prefab == prefab) {
                add_holder(lister);
            }
        }
    }
}

static uint32_t index_of_type(const qn_record *record, const char *name) {
    for (uint32_t i = 0; i < record->types.count; i++) {
        if (strcmp(record->types.items[i].name, name) == 0) {
            return i;
        }
    }
    return QN_NO_INDEX;
}

// Two instances of a text have no file, and are known by having been given the same text.
static bool shares_the_file(const qn_scene_waiver *waiver, const qn_record *record) {
    const qn_kept_files *own = &waiver->patch->old.files;
    if (own->count > 0 && own->items[0].hash == record->files.items[0].hash) {
        return true;
    }
    for (uint32_t i = record->from_file ? 0 : 1; i < record->files.count; i++) {
        if (qn_is_same_file(record->files.items[i].path, waiver->type->where.file)) {
            return true;
        }
    }
    return false;
}

static void add_record(qn_scene_waiver *waiver, qn_scene scene) {
    qn_scene_patch *patch = waiver->patch;
    const qn_world *world = patch->load->world;
    const qn_record *record = qn_scene_record(world, scene);
    if (record == NULL || !qn_record_is_sound(record)) {
        return;
    }
    const bool is_own = scene.record == patch->scene.record;
    value_lister lister = {waiver, .type = index_of_type(record, waiver->type->type->name)};
    if (lister.type == QN_NO_INDEX || (!is_own && !shares_the_file(waiver, record))) {
        return;
    }
    // A copy of the type, since a migration frees the world's while the pool still has the values.
    qn_bytes schema = qn_record_bytes(record, record->types.items[lister.type].schema);
    lister.given = (qn_given_value){
        .holder = {.record = record, .prefab = qn_prefab_state_of(world, scene.record)},
        .type = qn_value_pool_adopt_type(patch->load, &patch->description->pool, QN_NOWHERE,
                                         qn_type_decode(world, &schema)),
        .is_being_reset = is_own && patch->desc->reset};
    if (lister.given.type == NULL) {
        return;
    }
    if (is_own) {
        add_resources(&lister);
    }
    if (lister.given.holder.prefab != NULL) {
        add_instances(&lister, scene.record);
    } else {
        add_holder(&lister);
    }
}

static void list_values(qn_scene_waiver *waiver) {
    waiver->listed = true;
    for (qn_holders scenes = {waiver->patch->load->world, .component = qn_record_component()};
         qn_holders_next(&scenes);) {
        for (uint32_t i = 0; i < scenes.count; i++) {
            add_record(waiver, (qn_scene){scenes.entities[i]});
        }
    }
    qn_sorted_sort(&waiver->by_place);
}

static void translate(qn_entity *reference, void *holder) {
    if (qn_is_placeholder(*reference)) {
        *reference = handle_of(holder, qn_entity_generation(*reference));
    }
}

bool qn_scene_waiver_covers(const qn_unfit_value *unfit, void *context) {
    qn_scene_waiver *waiver = context;
    qn_load *load = waiver->patch->load;
    if (!waiver->listed) {
        list_values(waiver);
    }
    const uint32_t found = qn_sorted_find(&waiver->by_place, unfit->entity, unfit->target, 0);
    if (found == QN_NO_INDEX) {
        return false;
    }
    qn_given_value *given = &waiver->values.items[found];
    if (given->is_being_reset) {
        return true;
    }
    if (!qn_type_same_layout(given->type, unfit->type)) {
        return false;
    }
    void *value = qn_value_pool_decode(load, &waiver->patch->description->pool, given->type,
                                       qn_record_bytes(given->holder.record, given->data));
    if (value == NULL) {
        return false;
    }
    qn_value_visit_entities(given->type, value, translate, &given->holder);
    return qn_value_equal(unfit->type, value, unfit->value);
}

void qn_scene_waiver_free(const qn_scene_waiver *waiver) {
    qn_heap_free(waiver->patch->load->heap, waiver->values.items);
    qn_heap_free(waiver->patch->load->heap, waiver->by_place.items);
}
