// Polling files. Their size, times and inode say when to read them, and their content when to act.
#define _POSIX_C_SOURCE 200809L

#include "scene/api/request.h"
#include "scene/common/dictionary.h"
#include "scene/file/read.h"
#include "sdk/origin.h"

#include <quoin/watch.h>

#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <xxhash.h>

enum {
    // A file's times may be this coarse, so one that is younger can change without them.
    COARSEST_SECONDS = 2
};

typedef struct watched_file {
    char *path;
    uint64_t marks[4]; // zero if they cannot be relied on
    uint64_t seen;     // its content at the last look; zero if it was missing or empty
    uint64_t handled;  // the content that was last acted on
    bool settled;      // the last two looks agree
    bool is_other;     // from qn_watcher_add
} watched_file;

typedef QN_VECTOR(watched_file) watched_files;

typedef struct watched_scene {
    qn_scene scene;
    watched_files files;   // the record's, or those that a failed reload read or looked for
    uint64_t stamp;        // of the record's files, when they were last taken from it
    uint64_t replacements; // of the world, when the record was last seen or reloaded
} watched_scene;

typedef QN_VECTOR(watched_scene) watched_scenes;

struct qn_watcher {
    qn_world *world;
    qn_watcher_desc desc;
    watched_scenes scenes; // in the order of qn_records
    watched_files others;  // from qn_watcher_add
    double next_look;
    bool looked;
    bool polling;
    bool destroyed; // by one of its callbacks, so the poll has yet to free it
};

typedef struct reload_attempt {
    qn_world *world;
    watched_scene *watched;
    bool put_off;
} reload_attempt;

static bool is_empty(const qn_kept_file *file) {
    return file->hash == qn_content_hash("", 0);
}

static void free_files(const qn_world *world, const watched_files *files) {
    for (size_t i = 0; i < files->count; i++) {
        qn_heap_free(qn_world_heap(world), files->items[i].path);
    }
    qn_heap_free(qn_world_heap(world), files->items);
}

// Begins to watch a file as if that content had been seen.
static watched_file fresh_file(const qn_kept_file *kept) {
    uint64_t content = is_empty(kept) ? 0 : kept->hash;
    return (watched_file){.seen = content, .handled = content};
}

static bool add_file(qn_load *load, watched_files *files, const char *path, watched_file file) {
    file.path = qn_heap_string(load->heap, path);
    if (file.path == NULL) {
        return qn_load_allocation_failed(load);
    }
    if (!qn_load_push(load, files, file)) {
        qn_heap_free(load->heap, file.path);
        return false;
    }
    return true;
}

// Adds the files to `files`, each with what `old` knows of it.
static bool copy_files(qn_load *load, const watched_files *old, const qn_kept_files *kept,
                       qn_dictionary *known, watched_files *files) {
    for (size_t i = 0; i < old->count; i++) {
        if (!qn_dictionary_set(load, known, old->items[i].path, &old->items[i])) {
            return false;
        }
    }
    for (size_t i = 0; i < kept->count; i++) {
        const qn_kept_file *wanted = &kept->items[i];
        const watched_file *file = qn_dictionary_get(known, wanted->path);
        if (!add_file(load, files, wanted->path, file != NULL ? *file : fresh_file(wanted))) {
            return false;
        }
    }
    return true;
}

// Watches exactly these files, in their order, and keeps what is known of any of them.
static bool take_files(qn_world *world, watched_scene *watched, const qn_kept_files *kept) {
    qn_load load = qn_load_make(world);
    qn_dictionary known = {0};
    watched_files files = {0};
    bool copied = copy_files(&load, &watched->files, kept, &known, &files);
    qn_dictionary_free(load.heap, &known);
    if (!copied) {
        free_files(world, &files);
        return false;
    }
    free_files(world, &watched->files);
    watched->files = files;
    return true;
}

// What the program makes of a file of its own is unknown, so every byte counts, however many.
static uint64_t hash_whole_file(const char *path) {
    FILE *stream = fopen(path, "rb");
    if (stream == NULL) {
        return 0;
    }
    uint64_t hash = 0;
    char piece[BUFSIZ];
    size_t length = fread(piece, 1, sizeof piece, stream);
    while (length > 0) {
        hash = XXH3_64bits_withSeed(piece, length, hash) | 1; // zero stands for no content
        length = fread(piece, 1, sizeof piece, stream);
    }
    bool failed = ferror(stream) != 0;
    (void)fclose(stream);
    return failed ? 0 : hash;
}

static uint64_t hash_content(qn_world *world, const watched_file *file) {
    if (file->is_other) {
        return hash_whole_file(file->path);
    }
    qn_source source;
    bool opened = qn_source_try_open(world, &(qn_scene_desc){.path = file->path}, &source);
    uint64_t hash = opened ? qn_source_content_hash(&source) : 0;
    qn_source_free(world, &source);
    return hash;
}

// What the program has saved or reloaded by itself is no edit to act on. A reload would apply
// nothing, or with `reset` take back what has been changed since.
static void skip_applied(qn_world *world, const watched_scene *watched, const qn_kept_files *kept) {
    for (size_t i = 0; i < kept->count; i++) {
        watched_file *file = &watched->files.items[i];
        const uint64_t applied = fresh_file(&kept->items[i]).handled;
        if (file->handled != applied && hash_content(world, file) == applied) {
            file->handled = applied;
            file->seen = applied;
            memset(file->marks, 0, sizeof file->marks);
        }
    }
}

// The program too may reload a scene, from other files.
static bool follow_record(qn_world *world, watched_scene *watched) {
    const qn_record *record = qn_scene_record(world, watched->scene);
    qn_kept_files files = {0};
    if (record != NULL && record->from_file) {
        files = record->files;
    }
    uint64_t stamp = 1;
    for (size_t i = 0; i < files.count; i++) {
        const qn_kept_file *file = &files.items[i];
        stamp = XXH3_64bits_withSeed(file->path, strlen(file->path), stamp ^ file->hash) | 1;
    }
    bool followed = stamp == watched->stamp || take_files(world, watched, &files);
    if (!followed) {
        watched->stamp = 0;
        return false;
    }
    // A restore that takes the record back leaves the files' edits to be applied again. An undo
    // takes it back on purpose, and is no replacement.
    if (stamp != watched->stamp && watched->replacements != qn_replacement_count(world)) {
        for (size_t i = 0; i < files.count; i++) {
            watched->files.items[i].handled = fresh_file(&files.items[i]).handled;
        }
    } else if (stamp != watched->stamp) {
        skip_applied(world, watched, &files);
    }
    watched->stamp = stamp;
    watched->replacements = qn_replacement_count(world);
    return true;
}

static void free_scenes(const qn_world *world, const watched_scenes *scenes) {
    for (size_t i = 0; i < scenes->count; i++) {
        free_files(world, &scenes->items[i].files);
    }
    qn_heap_free(qn_world_heap(world), scenes->items);
}

// Watches exactly these scenes, and keeps what is known of any of them.
static bool take_scenes(qn_watcher *watcher, const qn_scene *scenes, size_t count) {
    qn_world *world = watcher->world;
    watched_scene *watched = qn_memory_resize(world, NULL, (count + 1) * sizeof *watched);
    if (watched == NULL) {
        return false;
    }
    const watched_scenes old = watcher->scenes;
    bool followed = true;
    size_t j = 0;
    for (size_t i = 0; i < count; i++) {
        // Both lists are in the order of their slots.
        while (j < old.count &&
               qn_entity_slot(old.items[j].scene.record) < qn_entity_slot(scenes[i].record)) {
            j++;
        }
        watched[i] = (watched_scene){.scene = scenes[i]};
        if (j < old.count && old.items[j].scene.record == scenes[i].record) {
            watched[i] = old.items[j];
            old.items[j].files = (watched_files){0};
        }
        followed = followed && follow_record(world, &watched[i]);
    }
    free_scenes(world, &old);
    watcher->scenes = (watched_scenes){watched, (uint32_t)count, (uint32_t)count};
    return followed;
}

static bool follow_scenes(qn_watcher *watcher) {
    qn_world *world = watcher->world;
    size_t count = qn_records(world, NULL, 0);
    qn_scene *scenes = qn_memory_resize(world, NULL, (count + 1) * sizeof *scenes);
    if (scenes == NULL) {
        return false;
    }
    bool followed =
        qn_records(world, scenes, count) == count && take_scenes(watcher, scenes, count);
    qn_heap_free(qn_world_heap(world), scenes);
    return followed;
}

static bool has_content(const char *path, struct stat *status) {
    return stat(path, status) == 0 && status->st_size > 0;
}

static void look(qn_world *world, watched_file *file) {
    struct stat status = {0};
    bool present = has_content(file->path, &status);
    const uint64_t marks[] = {(uint64_t)status.st_size, (uint64_t)status.st_mtime,
                              (uint64_t)status.st_ctime, (uint64_t)status.st_ino};
    bool same = memcmp(marks, file->marks, sizeof marks) == 0;
    double age =
        difftime(time(NULL), status.st_mtime > status.st_ctime ? status.st_mtime : status.st_ctime);
    uint64_t seen = 0;
    if (present) {
        seen = same ? file->seen : hash_content(world, file);
    }
    file->settled = seen == file->seen;
    file->seen = seen;
    memcpy(file->marks, marks, sizeof marks);
    if (seen == 0 || (age >= -COARSEST_SECONDS && age <= COARSEST_SECONDS)) {
        memset(file->marks, 0, sizeof marks);
    }
}

static bool has_changed(const watched_file *file) {
    return file->settled && file->seen != 0 && file->seen != file->handled;
}

static bool is_due(qn_world *world, const watched_files *files) {
    bool settled = true;
    bool changed = false;
    for (size_t i = 0; i < files->count; i++) {
        look(world, &files->items[i]);
        settled &= files->items[i].settled;
        changed |= has_changed(&files->items[i]);
    }
    return settled && changed;
}

static bool has_been_emptied(const qn_record *record, const qn_kept_file *file) {
    if (!is_empty(file)) {
        return false;
    }
    for (size_t i = 0; i < record->files.count; i++) {
        if (strcmp(record->files.items[i].path, file->path) == 0) {
            return !is_empty(&record->files.items[i]);
        }
    }
    return false;
}

// One file's change must not bring in another that is being written, which would drop its entities.
static bool approve(const qn_kept_files *read, void *context) {
    reload_attempt *a = context;
    const qn_record *record = qn_scene_record(a->world, a->watched->scene);
    if (!take_files(a->world, a->watched, read)) {
        a->put_off = true;
        return false;
    }
    assert(a->watched->files.count == read->count);
    for (size_t i = 0; i < read->count; i++) {
        watched_file *file = &a->watched->files.items[i];
        bool steady = fresh_file(&read->items[i]).seen == file->seen &&
                      !has_been_emptied(record, &read->items[i]);
        file->handled = steady ? file->seen : 0;
        a->put_off |= !steady;
    }
    return !a->put_off;
}

static qn_status reload(qn_watcher *watcher, watched_scene *watched) {
    const qn_watcher_desc *desc = &watcher->desc;
    reload_attempt a = {watcher->world, watched, false};
    qn_request request = {.kind = QN_REQUEST_RELOAD,
                          .scene = watched->scene,
                          .desc = {.reset = desc->reset,
                                   .on_problem = desc->on_problem,
                                   .on_change = desc->on_change,
                                   .context = desc->context},
                          .approve = approve,
                          .context = &a};
    qn_status status = qn_request_run(watcher->world, &request);
    if (a.put_off) {
        return status;
    }
    for (size_t i = 0; i < watched->files.count; i++) {
        watched->files.items[i].handled = watched->files.items[i].seen;
    }
    if (status == QN_OK) {
        watched->stamp = 0;
    }
    if (desc->on_reload != NULL) {
        desc->on_reload(watched->scene, status, desc->context);
    }
    return status;
}

// A callback may end scenes or the watcher, and may add other files and so move them.
static qn_status act(qn_watcher *watcher) {
    qn_status first = QN_OK;
    for (size_t i = 0; i < watcher->scenes.count; i++) {
        watched_scene *watched = &watcher->scenes.items[i];
        if (qn_alive(watcher->world, watched->scene.record) &&
            is_due(watcher->world, &watched->files)) {
            qn_status status = reload(watcher, watched);
            if (first == QN_OK) {
                first = status;
            }
        }
        if (watcher->destroyed) {
            return first;
        }
    }
    for (size_t i = 0; i < watcher->others.count; i++) {
        watched_file *file = &watcher->others.items[i];
        look(watcher->world, file);
        if (has_changed(file) && watcher->desc.on_file != NULL) {
            file->handled = file->seen;
            watcher->desc.on_file(file->path, watcher->desc.context);
        }
        if (watcher->destroyed) {
            return first;
        }
    }
    return first;
}

qn_status qn_watcher_poll(qn_watcher *watcher, double now) {
    if (watcher == NULL) {
        return QN_ERROR_INVALID;
    }
    if (watcher->polling || qn_is_deferred(watcher->world)) {
        return qn_fail(watcher->world, QN_ERROR_STATE,
                       "poll a watcher between steps, not from its own callbacks, and only until "
                       "its world is destroyed");
    }
    if (watcher->looked && now < watcher->next_look) {
        return QN_OK;
    }
    watcher->looked = true;
    watcher->next_look = now + watcher->desc.interval;
    if (!follow_scenes(watcher)) {
        return QN_ERROR_MEMORY;
    }
    watcher->polling = true;
    qn_status status = act(watcher);
    watcher->polling = false;
    if (watcher->destroyed) {
        qn_watcher_destroy(watcher);
    }
    return status;
}

qn_status qn_watcher_add(qn_watcher *watcher, const char *path) {
    if (watcher == NULL) {
        return QN_ERROR_INVALID;
    }
    if (path == NULL) {
        return qn_fail(watcher->world, QN_ERROR_INVALID, "qn_watcher_add needs a path");
    }
    for (size_t i = 0; i < watcher->others.count; i++) {
        if (strcmp(watcher->others.items[i].path, path) == 0) {
            return QN_OK;
        }
    }
    qn_load load = qn_load_make(watcher->world);
    struct stat status;
    uint64_t content = has_content(path, &status) ? hash_whole_file(path) : 0;
    watched_file file = {.seen = content, .handled = content, .is_other = true};
    return add_file(&load, &watcher->others, path, file) ? QN_OK : QN_ERROR_MEMORY;
}

qn_watcher *qn_watcher_create(qn_world *world, const qn_watcher_desc *desc) {
    qn_watcher *watcher = qn_memory_resize(world, NULL, sizeof *watcher);
    if (watcher != NULL) {
        *watcher =
            (qn_watcher){.world = world, .desc = desc != NULL ? *desc : (qn_watcher_desc){0}};
        watcher->desc.interval = watcher->desc.interval > 0 ? watcher->desc.interval : 0.2;
        qn_world_retain(world);
    }
    return watcher;
}

void qn_watcher_destroy(qn_watcher *watcher) {
    if (watcher == NULL) {
        return;
    }
    if (watcher->polling) {
        watcher->destroyed = true;
        return;
    }
    const qn_world *world = watcher->world;
    free_scenes(world, &watcher->scenes);
    free_files(world, &watcher->others);
    qn_heap_free(qn_world_heap(world), watcher);
    qn_world_release(world);
}
