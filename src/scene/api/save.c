// A save from end to end: check the request, write the text, replace the file.
#include "scene/common/dictionary.h"
#include "scene/file/paths.h"
#include "scene/file/same_file.h"
#include "scene/save/losses.h"
#include "scene/save/record_swap.h"
#include "scene/save/write.h"
#include "sdk/file/replace.h"
#include "sdk/shard.h"

#include <quoin/write_back.h>

#include <stdio.h>

static void print_warning(const char *message, void *context) {
    (void)context;
    (void)fprintf(stderr, "quoin: warning: %s\n", message);
}

static bool is_filter(const qn_scene_save_filter *filter) {
    return (filter->allow != NULL || filter->allow_count == 0) &&
           (filter->deny != NULL || filter->deny_count == 0);
}

// From the last dot of the file's own name on, or empty. A name such as `.level` has none.
static const char *extension_of(const char *path) {
    const char *dot = strrchr(path, '.');
    if (dot == NULL || dot == path || strpbrk(dot - 1, "/\\") != NULL || dot[1] == '\0') {
        return "";
    }
    return dot;
}

// Other programs, and a load, go by the extension. A name without one promises nothing.
static bool check_extension(qn_load *load, const char *path) {
    const char *extension = extension_of(path);
    if (extension[0] == '\0' || qn_path_has_extension(path, ".yaml") ||
        qn_path_has_extension(path, ".yml") || qn_path_has_extension(path, ".json")) {
        return true;
    }
    return qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID,
                        "a scene is saved as .yaml, .yml or .json, not as %.40s", extension);
}

static bool check_request(qn_saver *saver, const char *path) {
    const qn_scene_save_desc *desc = &saver->desc;
    if (path != NULL && !check_extension(&saver->load, path)) {
        return false;
    }
    if (!is_filter(&desc->components) || !is_filter(&desc->resources)) {
        return qn_load_fail(&saver->load, QN_NOWHERE, QN_ERROR_INVALID,
                            "a filter has a count without a list");
    }
    if (desc->root == 0 || qn_alive(saver->world, desc->root)) {
        return true;
    }
    return qn_load_fail(&saver->load, QN_NOWHERE, QN_ERROR_DEAD, "the root entity is dead");
}

static void write_file(qn_saver *saver, const char *path) {
    qn_record_swap swap;
    if (!qn_record_swap_prepare(saver, path, &swap)) {
        return;
    }
    const char *cause = qn_file_replace(path, saver->out.out.items, saver->out.out.count);
    qn_record_swap_finish(saver->world, &swap, cause == NULL);
    if (cause != NULL) {
        qn_load_fail(&saver->load, QN_NOWHERE, QN_ERROR_IO, "cannot write the file: %s", cause);
    }
}

// Writes the file or, without a path, hands the text over.
static qn_status save(qn_world *world, const char *path, const qn_scene_save_desc *desc,
                      char **text) {
    if (qn_need_whole(world, "save a scene") != QN_OK) {
        return QN_ERROR_STATE;
    }
    qn_world_flush(world);
    qn_saver saver = {.world = world, .desc = desc != NULL ? *desc : (qn_scene_save_desc){0}};
    qn_load *load = &saver.load;
    qn_char_list *bytes = &saver.out.out;
    // The saver holds pointers into the world, so what `on_warning` changes has to wait.
    qn_defer_begin(world);
    qn_load_begin(load, world, path != NULL ? path : "<text>");
    if (saver.desc.on_warning == NULL) {
        saver.desc.on_warning = print_warning;
    }
    saver.out.load = load;
    saver.out.json = saver.desc.json || (path != NULL && qn_path_has_extension(path, ".json"));
    if (check_request(&saver, path)) {
        qn_saver_write_scene(&saver);
    }
    if (!qn_load_failed(load) && path != NULL) {
        write_file(&saver, path);
    } else if (!qn_load_failed(load) && text != NULL) {
        *text = qn_load_resize(load, bytes->items, (size_t)bytes->count + 1);
        if (*text != NULL) {
            (*text)[bytes->count] = '\0';
            bytes->items = NULL;
        }
    }
    qn_heap_free(qn_world_heap(world), bytes->items);
    qn_heap_free(qn_world_heap(world), saver.path.items);
    qn_map_free(load->heap, &saver.kind_by_id);
    qn_status status = qn_load_end(load, NULL);
    qn_status queued = qn_defer_end(world);
    return status != QN_OK ? status : queued;
}

// Finds the scenes that were loaded from a file, and gives how many there are.
static size_t find_loaded(qn_load *load, const char *path, qn_scene *found) {
    qn_scene_list scenes = {0};
    size_t count = 0;
    qn_list_scenes(load, &scenes);
    for (uint32_t i = 0; i < scenes.count; i++) {
        const qn_record *record = qn_scene_record(load->world, scenes.items[i]);
        if (record->from_file && qn_is_same_file(record->path, path)) {
            *found = scenes.items[i];
            count++;
        }
    }
    qn_heap_free(load->heap, scenes.items);
    return count;
}

// The scene to write back in place of a save, if the file is a loaded scene's and has what no world
// holds. Where the save asks for something else than that scene could give, it fails.
static qn_status find_hand_written(qn_world *world, const char *path,
                                   const qn_scene_save_desc *desc, qn_scene *scene) {
    qn_load load;
    qn_description description = {0};
    qn_scene loaded = {0};
    qn_load_begin(&load, world, path);
    const size_t count = find_loaded(&load, path, &loaded);
    if (count > 0 && check_extension(&load, path)) {
        qn_find_save_losses(&load, path, &description);
        const bool is_whole = desc->root == 0 && desc->query == NULL &&
                              desc->components.allow == NULL && desc->resources.allow == NULL &&
                              desc->resources.deny == NULL;
        if (count == 1 && is_whole && load.problem_count > 0 && !load.out_of_memory) {
            qn_load_forget_problems(&load);
            *scene = loaded;
        }
    }
    const qn_status status = qn_load_end(&load, NULL);
    qn_description_free(world, &description);
    return status;
}

qn_status qn_scene_save(qn_world *world, const char *path, const qn_scene_save_desc *desc) {
    if (path == NULL || *path == '\0') {
        return qn_fail(world, QN_ERROR_INVALID, "saving needs a file's name");
    }
    const qn_scene_save_desc given = desc != NULL ? *desc : (qn_scene_save_desc){0};
    qn_scene scene = {0};
    qn_world_flush(world);
    const qn_status status = find_hand_written(world, path, &given, &scene);
    if (status != QN_OK) {
        return status;
    }
    if (scene.record == 0) {
        return save(world, path, desc, NULL);
    }
    return qn_scene_write_back(
        world, scene, &(qn_write_back_desc){.components = given.components, .adopt_all = true});
}

qn_status qn_scene_check_replace(qn_world *world, const char *path) {
    if (path == NULL || *path == '\0') {
        return qn_fail(world, QN_ERROR_INVALID, "saving needs a file's name");
    }
    qn_load load;
    qn_description description = {0};
    qn_load_begin(&load, world, path);
    if (check_extension(&load, path)) {
        qn_find_save_losses(&load, path, &description);
    }
    qn_status status = qn_load_end(&load, NULL);
    qn_description_free(world, &description);
    return status;
}

char *qn_scene_save_text(qn_world *world, const qn_scene_save_desc *desc) {
    char *text = NULL;
    save(world, NULL, desc, &text);
    return text;
}
