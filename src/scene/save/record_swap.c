#include "scene/save/record_swap.h"
#include "scene/apply/new_record.h"
#include "scene/file/same_file.h"
#include "scene/resolve/resolve.h"

static bool has_saved_entity(const qn_saver *saver, const qn_record *record) {
    if (qn_saver_is_whole(saver)) {
        return true;
    }
    for (uint32_t i = 0; i < record->keys.entries.count; i++) {
        if (qn_saver_index(saver, qn_keys_at(&record->keys, i)->entity) != QN_NO_INDEX) {
            return true;
        }
    }
    return false;
}

static bool nests(const qn_record *record, const char *path) {
    const qn_kept_file *files = record->files.items;
    for (uint32_t i = 1; i < record->files.count; i++) {
        if (qn_is_same_file(files[i].path, path)) {
            return true;
        }
    }
    return false;
}

// The scene that the saved entities will belong to, or null. Other scenes from the same file see an
// ordinary edit of it, which is right as long as none of their own entities is in it.
static qn_scene choose_scene(qn_saver *saver, const char *path, const qn_scene_list *scenes) {
    qn_scene saved = {0};
    qn_scene any = {0};
    size_t count = 0;
    for (uint32_t i = 0; i < scenes->count; i++) {
        qn_scene scene = scenes->items[i];
        const qn_record *record = qn_scene_record(saver->world, scene);
        if (record == NULL || !qn_record_is_sound(record)) {
            continue;
        }
        if (nests(record, path) && has_saved_entity(saver, record)) {
            qn_load_fail(&saver->load, QN_NOWHERE, QN_ERROR_CONFLICT,
                         "a loaded scene nests this file, and would then hold its own entities "
                         "twice; save to another file, or unload the scene");
            return (qn_scene){0};
        }
        if (!record->from_file || !qn_is_same_file(record->path, path)) {
            continue;
        }
        any = scene;
        count++;
        if (!has_saved_entity(saver, record)) {
            continue;
        }
        if (saved.record != 0) {
            qn_load_fail(&saver->load, QN_NOWHERE, QN_ERROR_CONFLICT,
                         "this file is loaded more than once, and each scene would gain the "
                         "others' entities; save to another file, or only one scene's entities");
            return (qn_scene){0};
        }
        saved = scene;
    }
    return count == 1 ? any : saved;
}

// Reads the saved text as a reload would, but takes the saved entities for the file's.
static bool make_record(qn_saver *saver, qn_scene scene, qn_record_swap *swap) {
    qn_load *load = &saver->load;
    const qn_record *previous = qn_scene_record(saver->world, scene);
    const qn_scene_desc text = {.text = saver->out.out.items, .length = saver->out.out.count};
    const qn_scene_desc desc = qn_record_complete_desc(text, previous, 0);
    qn_description description = {0};
    qn_scene_patch patch = {
        .load = load, .description = &description, .desc = &desc, .old = *previous};
    bool made = qn_description_read(load, &desc, previous, NULL, &description) &&
                !qn_load_failed(load) && qn_patch_make_record(&patch);
    if (made) {
        assert(description.keys.entries.count == saver->count && description.files.count == 1);
        for (uint32_t i = 0; i < saver->count; i++) {
            qn_keys_at(&description.keys, i)->entity = saver->entities[i];
        }
        // The scene keeps its own spelling of the path, and the bindings that an edit may use.
        description.files.items[0].path = previous->path;
        qn_record record = patch.made;
        record.keys = description.keys;
        record.bindings = previous->bindings;
        made = qn_value_copy(saver->world, swap->type, &swap->next, &record) == QN_OK ||
               qn_load_fail_from_core(load, QN_NOWHERE, NULL);
    }
    qn_patch_free(&patch);
    qn_description_free(saver->world, &description);
    return made;
}

bool qn_record_swap_prepare(qn_saver *saver, const char *path, qn_record_swap *swap) {
    *swap = (qn_record_swap){0};
    qn_scene_list scenes = {0};
    qn_scene scene = {0};
    if (qn_list_scenes(&saver->load, &scenes)) {
        scene = choose_scene(saver, path, &scenes);
    }
    qn_heap_free(saver->load.heap, scenes.items);
    if (scene.record == 0) {
        return !qn_load_failed(&saver->load);
    }
    swap->type = qn_record_registered_type(saver->world);
    if (!make_record(saver, scene, swap)) {
        return false;
    }
    swap->last_save = qn_last_save_create(&saver->load, scene, &swap->next);
    if (swap->last_save == NULL) {
        qn_value_free(saver->world, swap->type, &swap->next);
        return false;
    }
    swap->live = qn_scene_record_mut(saver->world, scene);
    if (swap->live == NULL) {
        qn_last_save_destroy(saver->world, swap->last_save);
        qn_value_free(saver->world, swap->type, &swap->next);
        return qn_load_fail_from_core(&saver->load, QN_NOWHERE, NULL);
    }
    return true;
}

void qn_record_swap_finish(const qn_world *world, qn_record_swap *swap, bool replaced) {
    if (swap->live == NULL) {
        return;
    }
    qn_value_free(world, swap->type, replaced ? swap->live : &swap->next);
    if (replaced) {
        *swap->live = swap->next;
        qn_last_save_keep(world, swap->last_save);
    } else {
        qn_last_save_destroy(world, swap->last_save);
    }
}
