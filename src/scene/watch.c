// Polling files. Their size, times and inode say when to read them, and their content when to act.
#define _POSIX_C_SOURCE 200809L

#include "request.h"
#include "source.h"

#include <quoin/watch.h>

#include <sys/stat.h>
#include <time.h>

enum {
    // A file's times may be this coarse, so one that is younger can change without them.
    COARSEST_SECONDS = 2
};

typedef struct watched_file {
    qn_scene scene; // null for a file of the user's
    char *path;
    uint64_t marks[4]; // zero if they cannot be relied on
    uint64_t seen;     // its content at the last look; zero if it was missing or empty
    uint64_t handled;  // the content that was last acted on
    bool settled;      // the last two looks agree
    bool wanted;       // the scene nests it, or did in the last attempt
    bool attempted;
} watched_file;

struct qn_watcher {
    qn_world *world;
    qn_watcher_desc desc;
    qn_list files; // watched_file
    qn_scene reloading;
    double next_look;
    bool looked;
    bool polling;
};

static watched_file *file_at(const qn_watcher *watcher, size_t index) {
    return (watched_file *)watcher->files.items + index;
}

// Finds the file, or begins to watch it as if that content had been seen. Null without memory.
static watched_file *enrol(qn_watcher *watcher, qn_scene scene, qn_kept_file kept) {
    for (size_t i = 0; i < watcher->files.count; i++) {
        if (file_at(watcher, i)->scene.record == scene.record &&
            strcmp(file_at(watcher, i)->path, kept.path) == 0) {
            return file_at(watcher, i);
        }
    }
    qn_load load = {.world = watcher->world};
    size_t size = strlen(kept.path) + 1;
    char *path = qn_load_resize(&load, NULL, size);
    watched_file *file = path != NULL ? QN_APPEND(&load, &watcher->files, watched_file) : NULL;
    if (file == NULL) {
        qn_load_free(watcher->world, path);
        return NULL;
    }
    *file = (watched_file){.scene = scene,
                           .path = memcpy(path, kept.path, size),
                           .seen = kept.hash,
                           .handled = kept.hash};
    return file;
}

static qn_status enrol_scenes(qn_watcher *watcher) {
    qn_world *world = watcher->world;
    size_t count = qn_scenes(world, NULL, 0);
    qn_scene *scenes = qn_memory_resize(world, NULL, (count + 1) * sizeof *scenes);
    bool enrolled = scenes != NULL && qn_scenes(world, scenes, count) == count;
    for (size_t i = 0; enrolled && i < count; i++) {
        const qn_record *record = qn_instance_record(world, scenes[i]);
        for (size_t j = 0;
             enrolled && record != NULL && record->from_file && j < record->files.count; j++) {
            watched_file *file =
                enrol(watcher, scenes[i], ((const qn_kept_file *)record->files.items)[j]);
            enrolled = file != NULL;
            if (enrolled) {
                file->wanted = true;
            }
        }
    }
    qn_load_free(world, scenes);
    return enrolled ? QN_OK : QN_ERROR_MEMORY;
}

static void forget_unwanted(qn_watcher *watcher) {
    uint32_t kept = 0;
    for (size_t i = 0; i < watcher->files.count; i++) {
        watched_file file = *file_at(watcher, i);
        if (file.scene.record == 0 || file.wanted ||
            (file.attempted && qn_alive(watcher->world, file.scene.record))) {
            file.wanted = false;
            *file_at(watcher, kept++) = file;
        } else {
            qn_load_free(watcher->world, file.path);
        }
    }
    watcher->files.count = kept;
}

static void look(qn_world *world, watched_file *file) {
    struct stat status = {0};
    bool present = stat(file->path, &status) == 0 && status.st_size > 0;
    const uint64_t marks[] = {(uint64_t)status.st_size, (uint64_t)status.st_mtime,
                              (uint64_t)status.st_ctime, (uint64_t)status.st_ino};
    bool same = memcmp(marks, file->marks, sizeof marks) == 0;
    double age =
        difftime(time(NULL), status.st_mtime > status.st_ctime ? status.st_mtime : status.st_ctime);
    uint64_t seen = !present ? 0
                    : same   ? file->seen
                             : qn_source_hash(world, &(qn_scene_desc){.path = file->path});
    file->settled = seen == file->seen;
    file->seen = seen;
    memcpy(file->marks, marks, sizeof marks);
    if (seen == 0 || (age >= -COARSEST_SECONDS && age <= COARSEST_SECONDS)) {
        memset(file->marks, 0, sizeof marks);
    }
}

static bool is_due(const qn_watcher *watcher, const watched_file *file) {
    bool due = file->settled && file->seen != 0 && file->seen != file->handled;
    for (size_t i = 0; due && file->scene.record != 0 && i < watcher->files.count; i++) {
        due =
            file_at(watcher, i)->scene.record != file->scene.record || file_at(watcher, i)->settled;
    }
    return due;
}

static void note_attempt(qn_kept_file kept, void *context) {
    qn_watcher *watcher = context;
    watched_file *file = enrol(watcher, watcher->reloading, kept);
    if (file != NULL) {
        file->handled = kept.hash;
        file->settled = false;
        file->attempted = true;
    }
}

static qn_status reload(qn_watcher *watcher, qn_scene scene) {
    const qn_watcher_desc *desc = &watcher->desc;
    for (size_t i = 0; i < watcher->files.count; i++) {
        watched_file *file = file_at(watcher, i);
        if (file->scene.record == scene.record) {
            file->handled = file->seen;
            file->attempted = false;
        }
    }
    watcher->reloading = scene;
    qn_request request = {.kind = QN_REQUEST_RELOAD,
                          .scene = scene,
                          .desc = {.reset = desc->reset,
                                   .on_problem = desc->on_problem,
                                   .on_change = desc->on_change,
                                   .context = desc->context},
                          .on_file = note_attempt,
                          .context = watcher};
    qn_status status = qn_request_run(watcher->world, &request);
    if (desc->on_reload != NULL) {
        desc->on_reload(scene, status, desc->context);
    }
    return status;
}

// A callback may add files, and so move them.
static qn_status act(qn_watcher *watcher) {
    qn_status first = QN_OK;
    for (size_t i = 0; i < watcher->files.count; i++) {
        watched_file *file = file_at(watcher, i);
        if (!is_due(watcher, file)) {
            continue;
        }
        file->handled = file->seen;
        if (qn_alive(watcher->world, file->scene.record)) {
            qn_status status = reload(watcher, file->scene);
            first = first != QN_OK ? first : status;
        } else if (file->scene.record == 0 && watcher->desc.on_file != NULL) {
            watcher->desc.on_file(file->path, watcher->desc.context);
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
                       "poll a watcher between steps, and not from its own callbacks");
    }
    if (watcher->looked && now < watcher->next_look) {
        return QN_OK;
    }
    watcher->looked = true;
    watcher->next_look = now + watcher->desc.interval;
    if (enrol_scenes(watcher) != QN_OK) {
        return QN_ERROR_MEMORY;
    }
    forget_unwanted(watcher);
    for (size_t i = 0; i < watcher->files.count; i++) {
        look(watcher->world, file_at(watcher, i));
    }
    watcher->polling = true;
    qn_status status = act(watcher);
    watcher->polling = false;
    return status;
}

qn_status qn_watcher_add(qn_watcher *watcher, const char *path) {
    if (watcher == NULL) {
        return QN_ERROR_INVALID;
    }
    if (path == NULL) {
        return qn_fail(watcher->world, QN_ERROR_INVALID, "qn_watcher_add needs a path");
    }
    qn_kept_file file = {path, qn_source_hash(watcher->world, &(qn_scene_desc){.path = path})};
    return enrol(watcher, (qn_scene){0}, file) != NULL ? QN_OK : QN_ERROR_MEMORY;
}

qn_watcher *qn_watcher_create(qn_world *world, const qn_watcher_desc *desc) {
    qn_watcher *watcher = qn_memory_resize(world, NULL, sizeof *watcher);
    if (watcher != NULL) {
        *watcher =
            (qn_watcher){.world = world, .desc = desc != NULL ? *desc : (qn_watcher_desc){0}};
        watcher->desc.interval = watcher->desc.interval > 0 ? watcher->desc.interval : 0.2;
    }
    return watcher;
}

void qn_watcher_destroy(qn_watcher *watcher) {
    if (watcher == NULL) {
        return;
    }
    for (size_t i = 0; i < watcher->files.count; i++) {
        qn_load_free(watcher->world, file_at(watcher, i)->path);
    }
    qn_load_free(watcher->world, watcher->files.items);
    qn_load_free(watcher->world, watcher);
}
