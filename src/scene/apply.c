#include "apply.h"
#include "instance.h"

#include <string.h>

typedef struct stage {
    qn_load *load;
    qn_description *description;
    const qn_scene_desc *desc;
    qn_edit *edit;
    qn_entity *targets;
} stage;

static qn_entity bound_entity(const stage *staging, const qn_described_binding *binding) {
    const qn_scene_desc *desc = staging->desc;
    qn_suggestion suggestion = {.wanted = binding->name, .length = strlen(binding->name)};
    for (size_t i = 0; i < desc->binding_count; i++) {
        qn_scene_binding given = desc->bindings[i];
        if (strcmp(given.name, binding->name) == 0) {
            if (given.entity != 0 && !qn_alive(staging->load->world, given.entity)) {
                qn_load_fail(staging->load, binding->place, QN_ERROR_DEAD,
                             "'@%.100s' is bound to a dead entity", binding->name);
            }
            return given.entity;
        }
        qn_suggestion_offer(&suggestion, given.name);
    }
    if (!desc->allow_unbound) {
        qn_load_fail_unknown(staging->load, binding->place, "binding", &suggestion);
    }
    return 0;
}

static void look_up_bindings(const stage *staging) {
    const qn_description *description = staging->description;
    const qn_described_binding *bindings = description->bindings.items;
    for (size_t i = 0; i < description->bindings.count; i++) {
        staging->targets[description->entities.count + i] = bound_entity(staging, &bindings[i]);
    }
    if (staging->desc->under != 0 && !qn_alive(staging->load->world, staging->desc->under)) {
        qn_load_fail(staging->load, QN_NOWHERE, QN_ERROR_DEAD, "the host entity is dead");
    }
}

static bool register_types(const stage *staging) {
    const qn_described_type *types = staging->description->types.items;
    for (size_t i = 0; i < staging->description->types.count; i++) {
        qn_component_desc desc = {.type = types[i].type, .is = types[i].is};
        if (qn_edit_register(staging->edit, &desc) == NULL) {
            return qn_load_blame(staging->load, types[i].place, NULL);
        }
    }
    return true;
}

// Only what was read from the file is translated.
static bool assign_handles(const stage *staging) {
    const qn_description *description = staging->description;
    for (size_t i = 0; i < description->entities.count; i++) {
        staging->targets[i] = qn_edit_spawn(staging->edit);
        if (staging->targets[i] == 0) {
            return qn_load_blame(staging->load, QN_NOWHERE, NULL);
        }
        qn_keys_at(&description->keys, i)->entity = staging->targets[i];
    }
    const qn_described_reference *references = description->references.items;
    for (size_t i = 0; i < description->references.count; i++) {
        *references[i].at = staging->targets[references[i].target];
    }
    return true;
}

static bool set_resources(const stage *staging) {
    const qn_described_resource *resources = staging->description->resources.items;
    for (size_t i = 0; i < staging->description->resources.count; i++) {
        if (qn_edit_resource(staging->edit, resources[i].value) != QN_OK) {
            return qn_load_blame(staging->load, resources[i].place, NULL);
        }
    }
    return true;
}

// `values` has room for the entity's values and a name.
static qn_status set_entity(const stage *staging, size_t index, qn_value *values) {
    const qn_description *description = staging->description;
    const qn_described_entity *entity = (qn_described_entity *)description->entities.items + index;
    const qn_key *key = qn_keys_at(&description->keys, index);
    qn_name name = {qn_keys_text(&description->keys, key->key)};
    size_t count = 0;
    if (entity->named_by_key) {
        values[count++] = (qn_value){QN_ID(Name), sizeof name, &name};
    }
    for (size_t i = 0; i < entity->value_count; i++) {
        values[count++] = ((const qn_value *)description->values.items)[entity->first_value + i];
    }
    qn_status status = qn_edit_entity(staging->edit, key->entity, values, count, NULL, 0);
    qn_entity parent =
        key->parent != QN_NO_INDEX ? staging->targets[key->parent] : staging->desc->under;
    if (status != QN_OK || parent == 0 || entity->has_own_parent) {
        return status;
    }
    return qn_edit_link(staging->edit, key->entity, (qn_value){QN_ID(ChildOf), 0, NULL}, parent);
}

static bool set_entities(const stage *staging) {
    const qn_described_entity *entities = staging->description->entities.items;
    size_t count = staging->description->entities.count;
    size_t most = 0;
    for (size_t i = 0; i < count; i++) {
        most = entities[i].value_count > most ? entities[i].value_count : most;
    }
    qn_value *values = QN_SCRATCH(staging->load, qn_value, most + 1);
    for (size_t i = 0; i < count && values != NULL; i++) {
        if (set_entity(staging, i, values) != QN_OK) {
            return qn_load_blame(staging->load, entities[i].place, NULL);
        }
    }
    return values != NULL;
}

// The core's message would name handles, which mean nothing to the file's writer.
static bool fail_link(const stage *staging, const qn_described_link *link, qn_status status) {
    if (status != QN_ERROR_CYCLE && status != QN_ERROR_CONFLICT) {
        return qn_load_blame(staging->load, link->place, NULL);
    }
    const qn_keys *keys = &staging->description->keys;
    return qn_load_fail(staging->load, link->place, status, "%s: this link from '%.100s' %s",
                        qn_component_get_info(staging->load->world, link->data.component)->name,
                        qn_keys_text(keys, qn_keys_at(keys, link->source)->key),
                        status == QN_ERROR_CYCLE ? "closes a cycle" : "repeats an earlier one");
}

static bool make_links(const stage *staging) {
    const qn_described_link *links = staging->description->links.items;
    for (size_t i = 0; i < staging->description->links.count; i++) {
        qn_entity target = staging->targets[links[i].target];
        if (target == 0 && links[i].data.component.id == QN_ID(ChildOf).id) {
            target = staging->desc->under;
        }
        qn_entity source = staging->targets[links[i].source];
        qn_status status =
            target != 0 ? qn_edit_link(staging->edit, source, links[i].data, target) : QN_OK;
        if (status != QN_OK) {
            return fail_link(staging, &links[i], status);
        }
    }
    return true;
}

static bool fill_edit(const stage *staging, qn_entity *record) {
    if (!register_types(staging) || qn_load_failed(staging->load) || !assign_handles(staging) ||
        !set_resources(staging) || !set_entities(staging) || !make_links(staging)) {
        return false;
    }
    *record = qn_instance_record(staging->load->world, staging->edit, staging->description->path,
                                 staging->desc->under, &staging->description->keys);
    return *record != 0 || qn_load_blame(staging->load, QN_NOWHERE, NULL);
}

qn_edit *qn_description_stage(qn_load *load, qn_description *description, const qn_scene_desc *desc,
                              qn_entity *record) {
    stage staging = {.load = load, .description = description, .desc = desc};
    size_t target_count = (size_t)description->entities.count + description->bindings.count;
    staging.targets = load->stopped ? NULL : QN_SCRATCH(load, qn_entity, target_count);
    if (staging.targets == NULL) {
        return NULL;
    }
    look_up_bindings(&staging);
    staging.edit = qn_edit_begin(load->world);
    if (staging.edit == NULL) {
        qn_load_blame(load, QN_NOWHERE, NULL);
        return NULL;
    }
    if (!fill_edit(&staging, record)) {
        qn_edit_cancel(staging.edit);
        return NULL;
    }
    return staging.edit;
}
