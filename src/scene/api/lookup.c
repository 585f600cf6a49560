// What a program may ask about a loaded scene.
#include "scene/record/record.h"

qn_entity qn_scene_find(const qn_world *world, qn_scene scene, const char *path) {
    const qn_record *record = qn_scene_record(world, scene);
    if (record == NULL) {
        return 0;
    }
    if (path == NULL) {
        qn_fail(world, QN_ERROR_INVALID, "qn_scene_find needs a path");
        return 0;
    }
    uint32_t index = qn_keys_find(&record->keys, path);
    qn_entity entity = index != QN_NO_INDEX ? qn_keys_at(&record->keys, index)->entity : 0;
    return qn_alive(world, entity) ? entity : 0;
}

bool qn_scene_get_info(const qn_world *world, qn_scene scene, qn_scene_info *info) {
    const qn_record *record = qn_scene_record(world, scene);
    if (record != NULL) {
        *info = (qn_scene_info){record->from_file ? record->path : NULL,
                                qn_record_host(world, scene), record->keys.entries.count};
    }
    return record != NULL;
}
