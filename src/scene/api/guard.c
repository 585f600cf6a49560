// Keeping the records that a snapshot, a diff or a server brings from naming other files.
#include "scene/common/dictionary.h"
#include "scene/record/record.h"

#include <stdio.h>
#include <string.h>

struct qn_scene_guard {
    qn_world *world;
    qn_arena memory;       // holds the texts of these two sets
    qn_dictionary paths;   // of the files that scenes have read
    qn_dictionary origins; // see origin_of
};

// A scene's file and its root count only together. Null on failure.
static const char *origin_of(qn_load *load, qn_arena *memory, const qn_record *record) {
    const char *path = record->from_file ? record->path : "";
    // The length keeps one pair from reading as another.
    size_t size = strlen(path) + strlen(record->root) + sizeof "18446744073709551615:";
    char *text = qn_load_take(load, memory, size, 1);
    if (text != NULL) {
        (void)snprintf(text, size, "%zu:%s%s", strlen(path), path, record->root);
    }
    return text;
}

// Unlike qn_list_scenes it finds the records that another component hides, for now.
static void list_all_records(qn_load *load, qn_scene_list *records) {
    qn_world *world = load->world;
    if (qn_component_get_info(world, qn_record_component()) == NULL) {
        return;
    }
    QN_VECTOR(qn_term) terms = {0};
    const qn_component_info *info = NULL;
    for (size_t i = 0; (info = qn_component_at(world, i)) != NULL; i++) {
        bool is_record = info->component.id == qn_record_component().id;
        if (is_record || info->is.hides) {
            const qn_term term = {.kind = is_record ? QN_TERM_WITH : QN_TERM_ALLOW,
                                  .component = info->component};
            qn_load_push(load, &terms, term);
        }
    }
    const qn_term filter = {.kind = QN_TERM_ALL, .terms = terms.items, .count = terms.count};
    const qn_fetch fetch = {.kind = QN_FETCH_ENTITY};
    const qn_query_desc desc = {.fetches = &fetch, .fetch_count = 1, .filter = &filter};
    qn_query *query = qn_load_failed(load) ? NULL : qn_query_create(world, &desc);
    qn_heap_free(qn_world_heap(world), terms.items);
    if (query == NULL) {
        qn_load_fail_memory(load);
        return;
    }
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            qn_load_push(load, records, (qn_scene){it.entities[i]});
        }
    }
    qn_query_destroy(query);
}

static void note_record(qn_load *load, qn_scene_guard *guard, const qn_record *record) {
    const char *origin = origin_of(load, &guard->memory, record);
    if (origin != NULL) {
        qn_dictionary_set(load, &guard->origins, origin, guard);
    }
    // The first file of a text is only its name.
    const qn_kept_file *files = record->files.items;
    for (uint32_t i = record->from_file ? 0 : 1; i < record->files.count; i++) {
        const char *path =
            qn_load_copy_text(load, &guard->memory, files[i].path, strlen(files[i].path));
        if (path != NULL) {
            qn_dictionary_set(load, &guard->paths, path, guard);
        }
    }
}

static void free_guard(qn_scene_guard *guard) {
    qn_dictionary_free(qn_world_heap(guard->world), &guard->paths);
    qn_dictionary_free(qn_world_heap(guard->world), &guard->origins);
    qn_arena_free(qn_world_heap(guard->world), &guard->memory);
    qn_heap_free(qn_world_heap(guard->world), guard);
}

qn_scene_guard *qn_scene_guard_begin(qn_world *world) {
    qn_load load = qn_load_make(world);
    qn_scene_guard *guard = qn_load_resize(&load, NULL, sizeof *guard);
    if (guard == NULL) {
        return NULL;
    }
    *guard = (qn_scene_guard){.world = world};
    qn_scene_list scenes = {0};
    list_all_records(&load, &scenes);
    for (uint32_t i = 0; i < scenes.count; i++) {
        const qn_record *record = qn_scene_record(world, scenes.items[i]);
        if (record != NULL) {
            note_record(&load, guard, record);
        }
    }
    qn_heap_free(qn_world_heap(world), scenes.items);
    if (qn_load_failed(&load)) {
        free_guard(guard);
        return NULL;
    }
    return guard;
}

static void check_record(qn_load *load, qn_scene_guard *guard, qn_scene scene) {
    qn_world *world = guard->world;
    const qn_record *record = qn_scene_record(world, scene);
    if (record == NULL) {
        return;
    }
    const char *origin = origin_of(load, &guard->memory, record);
    bool is_known = origin != NULL && qn_dictionary_get(&guard->origins, origin) != NULL;
    if (!is_known && (record->from_file || record->root[0] != '\0')) {
        qn_record *written = qn_scene_record_mut(world, scene);
        if (written != NULL) {
            written->from_file = false;
            qn_string_set(world, &written->path, "");
            qn_string_set(world, &written->root, "");
        }
    }
    // A reload learns the nested files' paths anew from the file that nests them.
    for (uint32_t i = record->from_file ? 0 : 1; i < record->files.count; i++) {
        qn_kept_file *file = record->files.items + i;
        if (file->path[0] != '\0' && qn_dictionary_get(&guard->paths, file->path) == NULL &&
            qn_scene_record_mut(world, scene) != NULL) {
            qn_string_set(world, &file->path, "");
        }
    }
}

qn_status qn_scene_guard_end(qn_scene_guard *guard) {
    if (guard == NULL) {
        return QN_OK;
    }
    qn_load load = qn_load_make(guard->world);
    qn_scene_list scenes = {0};
    list_all_records(&load, &scenes);
    for (uint32_t i = 0; i < scenes.count; i++) {
        check_record(&load, guard, scenes.items[i]);
    }
    qn_heap_free(qn_world_heap(guard->world), scenes.items);
    free_guard(guard);
    return qn_load_failed(&load) ? QN_ERROR_MEMORY : QN_OK;
}
