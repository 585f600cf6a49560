// Polling files. Their size, times and inode say when to read them, and their content when to act.
#define _POSIX_C_SOURCE 200809L

#include "scene/apply/request.h"
#include "scene/file/source.h"

#include <quoin/watch.h>

#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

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

typedef struct watched_scene {
    qn_scene scene;
    qn_list files;  // watched_file: the record's, or those that a failed reload read or looked for
    uint64_t stamp; // of the record's files, when they were last taken from it
} watched_scene;

struct qn_watcher {
    qn_world *world;
    qn_watcher_desc desc;
    qn_list scenes; // watched_scene, in the order of qn_scenes
    qn_list others; // watched_file, from qn_watcher_add
    double next_look;
    bool looked;
    bool polling;
    bool destroyed; // by one of its callbacks, so the poll has yet to free it
};

typedef struct attempt {
    qn_world *world;
    watched_scene *watched;
    bool put_off;
} attempt;

static watched_file *file_at(const qn_list *files, size_t index) {
    return (watched_file *)files->items + index;
}

static watched_scene *scene_at(const qn_list *scenes, size_t index) {
    return (watched_scene *)scenes->items + index;
}

static const qn_kept_file *kept_at(const qn_list *files, size_t index) {
    return (const qn_kept_file *)files->items + index;
}

static bool is_empty(const qn_kept_file *file) {
    return file->hash == qn_content_hash("", 0);
}

static void free_files(const qn_world *world, const qn_list *files) {
    for (size_t i = 0; i < files->count; i++) {
        qn_load_free(world, file_at(files, i)->path);
    }
    qn_load_free(world, files->items);
}

// Begins to watch a file as if that content had been seen.
static watched_file fresh_file(const qn_kept_file *kept) {
    uint64_t content = is_empty(kept) ? 0 : kept->hash;
    return (watched_file){.seen = content, .handled = content};
}

static bool add_file(qn_load *load, qn_list *files, const char *path, watched_file file) {
    size_t size = strlen(path) + 1;
    file.path = qn_load_resize(load, NULL, size);
    watched_file *added = file.path != NULL ? QN_APPEND(load, files, watched_file) : NULL;
    if (added == NULL) {
        qn_load_free(load->world, file.path);
        return false;
    }
    memcpy(file.path, path, size);
    *added = file;
    return true;
}

// Watches exactly these files, in their order, and keeps what is known of any of them.
static bool take_files(qn_world *world, watched_scene *watched, const qn_list *kept) {
    qn_load load = {.world = world};
    qn_dictionary known = {0};
    qn_list files = {0};
    bool taken = true;
    for (size_t i = 0; taken && i < watched->files.count; i++) {
        watched_file *file = file_at(&watched->files, i);
        taken = qn_dictionary_set(&load, &known, file->path, file);
    }
    for (size_t i = 0; taken && i < kept->count; i++) {
        const watched_file *file = qn_dictionary_get(&known, kept_at(kept, i)->path);
        taken = add_file(&load, &files, kept_at(kept, i)->path,
                         file != NULL ? *file : fresh_file(kept_at(kept, i)));
    }
    qn_dictionary_free(world, &known);
    free_files(world, taken ? &watched->files : &files);
    watched->files = taken ? files : watched->files;
    return taken;
}

// The program too may reload a scene, from other files.
static bool follow_record(qn_world *world, watched_scene *watched) {
    const qn_record *record = qn_instance_record(world, watched->scene);
    const qn_list files = record != NULL && record->from_file ? record->files : (qn_list){0};
    uint64_t stamp = 1;
    for (size_t i = 0; i < files.count; i++) {
        const qn_kept_file *file = kept_at(&files, i);
        stamp = stamp * 31 + file->hash + qn_content_hash(file->path, strlen(file->path));
    }
    bool followed = stamp == watched->stamp || take_files(world, watched, &files);
    watched->stamp = followed ? stamp : 0;
    return followed;
}

static void free_scenes(const qn_world *world, const qn_list *scenes) {
    for (size_t i = 0; i < scenes->count; i++) {
        free_files(world, &scene_at(scenes, i)->files);
    }
    qn_load_free(world, scenes->items);
}

static bool follow_scenes(qn_watcher *watcher) {
    qn_world *world = watcher->world;
    const qn_list old = watcher->scenes;
    size_t count = qn_scenes(world, NULL, 0);
    qn_scene *scenes = qn_memory_resize(world, NULL, (count + 1) * sizeof *scenes);
    watched_scene *watched = scenes != NULL && qn_scenes(world, scenes, count) == count
                                 ? qn_memory_resize(world, NULL, (count + 1) * sizeof *watched)
                                 : NULL;
    bool followed = watched != NULL;
    for (size_t i = 0, j = 0; watched != NULL && i < count; i++) {
        while (j < old.count &&
               qn_entity_slot(scene_at(&old, j)->scene.record) < qn_entity_slot(scenes[i].record)) {
            j++;
        }
        watched[i] = (watched_scene){.scene = scenes[i]};
        if (j < old.count && scene_at(&old, j)->scene.record == scenes[i].record) {
            watched[i] = *scene_at(&old, j);
            scene_at(&old, j)->files = (qn_list){0};
        }
        followed = followed && follow_record(world, &watched[i]);
    }
    if (watched != NULL) {
        free_scenes(world, &old);
        watcher->scenes = (qn_list){watched, (uint32_t)count, (uint32_t)count};
    }
    qn_load_free(world, scenes);
    return followed;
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
        const uint64_t both[] = {hash, qn_content_hash(piece, length)};
        hash = qn_content_hash((const char *)both, sizeof both);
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
    return qn_source_hash(world, &(qn_scene_desc){.path = file->path});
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

static bool has_news(const watched_file *file) {
    return file->settled && file->seen != 0 && file->seen != file->handled;
}

static bool is_due(qn_world *world, const qn_list *files) {
    bool settled = true;
    bool news = false;
    for (size_t i = 0; i < files->count; i++) {
        look(world, file_at(files, i));
        settled &= file_at(files, i)->settled;
        news |= has_news(file_at(files, i));
    }
    return settled && news;
}

static bool has_been_emptied(const qn_record *record, const qn_kept_file *file) {
    for (size_t i = 0; is_empty(file) && i < record->files.count; i++) {
        if (strcmp(kept_at(&record->files, i)->path, file->path) == 0) {
            return !is_empty(kept_at(&record->files, i));
        }
    }
    return false;
}

// One file's news must not bring in another that is being written, which would drop its entities.
static bool approve(const qn_list *read, void *context) {
    attempt *a = context;
    const qn_record *record = qn_instance_record(a->world, a->watched->scene);
    bool taken = take_files(a->world, a->watched, read);
    a->put_off = !taken;
    for (size_t i = 0; taken && i < read->count; i++) {
        watched_file *file = file_at(&a->watched->files, i);
        bool steady = fresh_file(kept_at(read, i)).seen == file->seen &&
                      !has_been_emptied(record, kept_at(read, i));
        file->handled = steady ? file->seen : 0;
        a->put_off |= !steady;
    }
    return !a->put_off;
}

static qn_status reload(qn_watcher *watcher, watched_scene *watched) {
    const qn_watcher_desc *desc = &watcher->desc;
    attempt a = {watcher->world, watched, false};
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
        file_at(&watched->files, i)->handled = file_at(&watched->files, i)->seen;
    }
    watched->stamp = status == QN_OK ? 0 : watched->stamp;
    if (desc->on_reload != NULL) {
        desc->on_reload(watched->scene, status, desc->context);
    }
    return status;
}

// A callback may end scenes or the watcher, and may add other files and so move them.
static qn_status act(qn_watcher *watcher) {
    qn_status first = QN_OK;
    for (size_t i = 0; i < watcher->scenes.count; i++) {
        watched_scene *watched = scene_at(&watcher->scenes, i);
        if (qn_alive(watcher->world, watched->scene.record) &&
            is_due(watcher->world, &watched->files)) {
            qn_status status = reload(watcher, watched);
            first = first != QN_OK ? first : status;
        }
        if (watcher->destroyed) {
            return first;
        }
    }
    for (size_t i = 0; i < watcher->others.count; i++) {
        watched_file *file = file_at(&watcher->others, i);
        look(watcher->world, file);
        if (has_news(file) && watcher->desc.on_file != NULL) {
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
        if (strcmp(file_at(&watcher->others, i)->path, path) == 0) {
            return QN_OK;
        }
    }
    qn_load load = {.world = watcher->world};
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
    qn_load_free(world, watcher);
    qn_world_release(world);
}
