#include "instance.h"

typedef struct QuoinScene {
    qn_string path; // empty for a text
    qn_keys keys;
} QuoinScene;

QN_REFLECT(qn_key, (qn_entity, entity), (uint32_t, parent), (uint32_t, key), (uint32_t, id),
           (uint32_t, was), (uint32_t, namesake));
QN_REFLECT(qn_keys, (qn_key, entries, QN_LIST), (uint8_t, text, QN_LIST),
           (uint32_t, by_parent, QN_LIST), (uint32_t, by_key, QN_LIST));
QN_REFLECT(QuoinScene, (qn_string, path), (qn_keys, keys));
QN_TAG(QuoinSceneOf);

bool qn_instance_reserves(qn_component component) {
    return component.id == QN_ID(QuoinScene).id || component.id == QN_ID(QuoinSceneOf).id ||
           component.id == QN_ID(IsResource).id;
}

static bool ensure(qn_world *world, qn_edit *edit, qn_value value, qn_component_desc desc) {
    return qn_component_get_info(world, value.component) != NULL ||
           qn_edit_register(edit, &desc) != NULL;
}

qn_entity qn_instance_record(qn_world *world, qn_edit *edit, const char *path, qn_entity host,
                             const qn_keys *keys) {
    QuoinScene record = {path, *keys};
    qn_value value = {QN_ID(QuoinScene), sizeof record, &record};
    if (!ensure(world, edit, value,
                (qn_component_desc){.type = QN_TYPE(QuoinScene), .is.hides = true})) {
        return 0;
    }
    qn_entity entity = qn_edit_spawn(edit);
    if (entity == 0 || qn_edit_entity(edit, entity, &value, 1, NULL, 0) != QN_OK) {
        return 0;
    }
    if (host == 0) {
        return entity;
    }
    qn_value link = {QN_ID(QuoinSceneOf), 0, NULL};
    qn_component_desc relation = {.type = QN_TYPE(QuoinSceneOf),
                                  .is = {.relation = true, .owned = true}};
    bool linked =
        ensure(world, edit, link, relation) && qn_edit_link(edit, entity, link, host) == QN_OK;
    return linked ? entity : 0;
}

qn_entity qn_scene_find(const qn_world *world, qn_scene scene, const char *path) {
    if (qn_component_get_info(world, QN_ID(QuoinScene)) == NULL ||
        !qn_has(world, scene.record, QuoinScene)) {
        qn_fail(world, QN_ERROR_DEAD, "the scene is null, or has gone with its host");
        return 0;
    }
    if (path == NULL) {
        qn_fail(world, QN_ERROR_INVALID, "qn_scene_find needs a path");
        return 0;
    }
    const qn_keys *keys = &qn_get(world, scene.record, QuoinScene)->keys;
    uint32_t index = qn_keys_find(keys, path).index;
    qn_entity entity = index != QN_NO_INDEX ? qn_keys_at(keys, index)->entity : 0;
    return qn_alive(world, entity) ? entity : 0;
}
