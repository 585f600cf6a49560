// A run is resumed by setting the world up as the first time, and then replacing it with the
// snapshot. That way the script has its types and systems, and the handles in its variables are
// those that were saved.
//
// A script that comes after the snapshot may be the one that made it, or one that only reads it or
// adds to it, and must see it. That shows only once it runs: the first kind repeats some of the
// snapshot, and then makes entities. It is stopped there, and all starts again in the other order.
#define _POSIX_C_SOURCE 200809L

#include "cli/session/resume.h"
#include "cli/session/load.h"
#include "cli/session/script.h"
#include "cli/session/spawners.h"
#include "cli/support/text.h"

#include <quoin/snapshot.h>

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct file_identity {
    dev_t device;
    ino_t inode;
} file_identity;

// The files of a world's scenes, however their paths are spelt.
typedef QN_VECTOR(file_identity) scene_files;

typedef struct resume_state {
    session *work;
    qn_writer notes;   // for the user, once it is clear that there will be no restart
    bool is_restarted; // so the snapshot is known to be of a run of these files
    bool has_setup;    // a script has made entities since the last snapshot

    // Of the last snapshot that was loaded:
    char **snapshot; // its place among the paths; null if there is none
    scene_files scenes;
    size_t type_count; // the world's first so many components were there once it had loaded
    bool is_repeated;  // another file has declared one of those, or named one of its scenes
} resume_state;

static scene_files list_scene_files(qn_world *world) {
    size_t count = qn_scenes(world, NULL, 0);
    qn_scene *scenes = resize_or_exit(NULL, count, sizeof *scenes);
    qn_scenes(world, scenes, count);
    scene_files files = {0};
    for (size_t i = 0; i < count; i++) {
        qn_scene_info info;
        struct stat file;
        if (qn_scene_get_info(world, scenes[i], &info) && info.path != NULL &&
            stat(info.path, &file) == 0) {
            file_identity identity = {file.st_dev, file.st_ino};
            push_or_exit(&files, identity);
        }
    }
    free(scenes);
    return files;
}

static bool has_file(const scene_files *files, file_identity wanted) {
    for (size_t i = 0; i < files->count; i++) {
        if (files->items[i].device == wanted.device && files->items[i].inode == wanted.inode) {
            return true;
        }
    }
    return false;
}

static bool has_path(const scene_files *files, const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && has_file(files, (file_identity){file.st_dev, file.st_ino});
}

// A fault in the snapshot is left for the real load to report.
static scene_files list_scene_files_of_snapshot(const char *path) {
    scene_files files = {0};
    session scratch;
    bool opened = session_open(&scratch);
    scratch.is_restarting = true; // which keeps it silent
    if (opened &&
        qn_snapshot_load(scratch.world, &(qn_snapshot_load_desc){.path = path}) == QN_OK) {
        files = list_scene_files(scratch.world);
    }
    session_close(&scratch);
    return files;
}

static bool shares_a_scene(qn_world *world, const char *snapshot_path) {
    scene_files loaded = list_scene_files(world);
    scene_files saved = {0};
    // Finding the snapshot's scenes takes a whole load, so it is done only if it can matter.
    if (loaded.count > 0) {
        saved = list_scene_files_of_snapshot(snapshot_path);
    }
    bool shares = false;
    for (size_t i = 0; i < loaded.count; i++) {
        shares |= has_file(&saved, loaded.items[i]);
    }
    free(loaded.items);
    free(saved.items);
    return shares;
}

static void add_note(resume_state *load, const char *path, const char *words) {
    qn_write_text(&load->notes, "quoin: ");
    text_write_printable(&load->notes, path);
    qn_write_text(&load->notes, words);
}

static bool load_snapshot(resume_state *load, char **place) {
    session *work = load->work;
    load->is_repeated = load->is_restarted || shares_a_scene(work->world, *place);
    // What came before was the setup of the saved run, which the snapshot replaces. Otherwise it is
    // something else, into which the snapshot is merged.
    bool resumes = load->has_setup || load->is_repeated;
    bool loaded = resumes ? session_replace_world(work, *place) : session_load(work, *place);
    if (!loaded) {
        return false;
    }
    if (resumes) {
        add_note(load, *place,
                 " is resumed, in place of the entities that were set up before it\n");
    }
    free(load->scenes.items);
    load->scenes = list_scene_files(work->world);
    load->type_count = qn_world_get_stats(work->world).components;
    load->snapshot = place;
    load->has_setup = false;
    return true;
}

static bool is_type_of_snapshot(const resume_state *load, const char *name) {
    for (size_t i = 0; i < load->type_count; i++) {
        if (strcmp(qn_component_at(load->work->world, i)->name, name) == 0) {
            return true;
        }
    }
    return false;
}

static bool repeats_snapshot(const resume_state *load, const script_call *call) {
    if (call->text == NULL) {
        return false;
    }
    if (strcmp(call->name, "component") == 0 || strcmp(call->name, "relation") == 0) {
        return is_type_of_snapshot(load, call->text);
    }
    // Under a host, it is one more instance of the scene.
    return strcmp(call->name, "load") == 0 && !call->has_host &&
           has_path(&load->scenes, call->text);
}

static bool makes_entities(const script_call *call) {
    static const char *const names[] = {"spawn", "spawn_many", "spawn_prefab",
                                        "clone", "load",       "load_text"};
    for (size_t i = 0; i < QN_COUNT_OF(names); i++) {
        if (strcmp(call->name, names[i]) == 0) {
            return true;
        }
    }
    return false;
}

// Declaring a type again proves nothing, as a script that only reads the snapshot does that too. It
// is making entities afterwards that shows the script to be the run's setup.
static bool allow_call(const script_call *call, void *context) {
    resume_state *load = context;
    load->is_repeated |= repeats_snapshot(load, call);
    load->work->is_restarting |= load->is_repeated && makes_entities(call);
    return !load->work->is_restarting;
}

static size_t count_entities_but_resources(qn_world *world) {
    return qn_world_get_stats(world).entities - qn_resources(world, NULL, 0);
}

static bool run_script(resume_state *load, const char *path, bool follows_last_snapshot) {
    session *work = load->work;
    size_t before = count_entities_but_resources(work->world);
    // Only such a script can be in the wrong order.
    script_listener listener = {allow_call, load};
    if (!script_run(work, path, follows_last_snapshot ? &listener : NULL)) {
        return false;
    }
    bool has_spawned = count_entities_but_resources(work->world) > before;
    load->has_setup |= has_spawned;
    if (has_spawned) {
        spawners_add(work, path);
    }
    if (has_spawned && follows_last_snapshot) {
        add_note(load, path,
                 " has added entities to those of the snapshot. To resume a run of it "
                 "instead, name that run's files and then the snapshot.\n");
    }
    return true;
}

static char **find_last_snapshot(char **paths, size_t count) {
    char **last = NULL;
    for (size_t i = 0; i < count; i++) {
        if (session_names_snapshot(paths[i])) {
            last = &paths[i];
        }
    }
    return last;
}

// Returns how many were loaded before one failed, or called for a restart.
static size_t load_in_order(session *work, char **paths, size_t count, bool is_restarted) {
    char **last_snapshot = find_last_snapshot(paths, count);
    resume_state load = {.work = work, .is_restarted = is_restarted, .notes = text_writer()};
    size_t loaded = 0;
    for (; loaded < count; loaded++) {
        const char *path = paths[loaded];
        bool done = true;
        if (session_names_snapshot(path)) {
            done = load_snapshot(&load, &paths[loaded]);
        } else if (script_has_extension(path)) {
            done = run_script(&load, path, last_snapshot != NULL && load.snapshot == last_snapshot);
        } else if (has_path(&load.scenes, path)) {
            // The snapshot holds this scene already, as the run left it.
            load.is_repeated = true;
        } else {
            done = session_load(work, path);
        }
        // With a snapshot among the files, it is that which says what is resumed.
        if (done && last_snapshot == NULL) {
            done = spawners_check(work);
        }
        if (!done || work->failed || work->is_restarting) {
            break;
        }
    }
    if (!work->is_restarting) {
        (void)text_flush(&load.notes, stderr);
    }
    qn_writer_free(&load.notes);
    free(load.scenes.items);
    return loaded;
}

bool resume_load_files(session *work, char **paths, size_t count) {
    size_t loaded = load_in_order(work, paths, count, false);
    // The snapshot moves past a script each time, so this ends.
    while (work->is_restarting) {
        char **snapshot = find_last_snapshot(paths, count);
        char **script = &paths[loaded];
        assert(loaded < count && snapshot != NULL && snapshot < script);
        char *moved = *snapshot;
        memmove((void *)snapshot, (void *)(snapshot + 1),
                (size_t)(script - snapshot) * sizeof *paths);
        *script = moved;
        if (!session_restart(work)) {
            return false;
        }
        loaded = load_in_order(work, paths, count, true);
    }
    return loaded == count;
}
