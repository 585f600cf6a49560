#include "scene/live/identity.h"

#include <xxhash.h>

// These are added up, so that their order does not count. Nor does a name that is bound to null.
static uint64_t digest_binding(const char *name, qn_entity entity) {
    return entity != 0 ? XXH3_64bits_withSeed(name, strlen(name), entity) : 0;
}

qn_prefab_identity qn_identity_of_desc(const qn_scene_desc *desc) {
    qn_prefab_identity identity = {.path = desc->path != NULL ? desc->path : "",
                                   .host = desc->under};
    for (size_t i = 0; i < desc->binding_count; i++) {
        identity.bindings += digest_binding(desc->bindings[i].name, desc->bindings[i].entity);
    }
    const char *source = identity.path;
    size_t length = strlen(source);
    if (length == 0 && desc->text != NULL) {
        source = desc->text;
        length = desc->length > 0 ? desc->length : strlen(source);
    }
    identity.source = XXH3_64bits_withSeed(source, length, identity.bindings + identity.host);
    return identity;
}

qn_prefab_identity qn_identity_of_record(const qn_record *record, const qn_prefab_state *state) {
    qn_prefab_identity identity = {record->path, state->source, state->host, 0};
    for (uint32_t i = 0; i < record->bindings.count; i++) {
        const qn_kept_binding *binding = &record->bindings.items[i];
        identity.bindings += digest_binding(binding->name, binding->entity);
    }
    return identity;
}

static bool has_identity(const qn_world *world, qn_scene scene, const qn_prefab_identity *wanted) {
    if (qn_component_get_info(world, qn_record_component()) == NULL ||
        !qn_has_id(world, scene.record, qn_record_component())) {
        return false;
    }
    const qn_record *record = qn_scene_record(world, scene);
    if (record == NULL || strcmp(record->path, wanted->path) != 0) {
        return false;
    }
    const qn_prefab_identity own =
        qn_identity_of_record(record, qn_prefab_state_of(world, scene.record));
    return (own.path[0] != '\0' || own.source == wanted->source) && own.host == wanted->host &&
           own.bindings == wanted->bindings;
}

qn_scene qn_prefab_find(const qn_world *world, const qn_prefab_identity *wanted, qn_scene after) {
    qn_scene found = {0};
    for (qn_holders prefabs = {world, .component = qn_prefab_component()};
         qn_holders_next(&prefabs);) {
        for (uint32_t i = 0; i < prefabs.count; i++) {
            const qn_scene scene = {prefabs.entities[i]};
            const uint32_t slot = qn_entity_slot(scene.record);
            const bool is_next = (after.record == 0 || slot > qn_entity_slot(after.record)) &&
                                 (found.record == 0 || slot < qn_entity_slot(found.record));
            if (is_next && has_identity(world, scene, wanted)) {
                found = scene;
            }
        }
    }
    return found;
}

bool qn_prefab_has_twin(const qn_world *world, qn_scene prefab) {
    const qn_prefab_identity identity = qn_identity_of_record(
        qn_scene_record(world, prefab), qn_prefab_state_of(world, prefab.record));
    return qn_prefab_find(world, &identity, (qn_scene){0}).record != prefab.record ||
           qn_prefab_find(world, &identity, prefab).record != 0;
}
