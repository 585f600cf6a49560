// A write-back, its preview and its list of changes, from end to end.
#include "scene/apply/types.h"
#include "scene/record/instance.h"
#include "scene/record/last_save.h"
#include "scene/resolve/resolve.h"
#include "scene/text/line_diff.h"
#include "scene/write/commit.h"
#include "scene/write/draft/drafting.h"
#include "scene/write/plan/changes.h"
#include "scene/write/plan/reading.h"
#include "scene/write/vacated.h"
#include "scene/write/verify.h"

// It must not move once it has begun.
typedef struct write_job {
    qn_load load;
    qn_write_back state;
    // The new text has a load of its own, whose problems are not at any line of the files.
    qn_load rereading;
    bool is_rereading;
    qn_cache_session cache;
    qn_file_reading written;
} write_job;

static qn_status check_desc(const qn_world *world, const qn_write_back_desc *desc) {
    const bool lacks_list =
        desc != NULL && ((desc->entities == NULL && desc->entity_count > 0) ||
                         (desc->components.allow == NULL && desc->components.allow_count > 0) ||
                         (desc->components.deny == NULL && desc->components.deny_count > 0));
    return lacks_list ? qn_fail(world, QN_ERROR_INVALID, "a filter has a count without a list")
                      : QN_OK;
}

static qn_status check_scene(qn_world *world, qn_scene scene, const qn_record *record,
                             bool needs_file) {
    // Its keys have no handles, so all its entities would count as despawned.
    if (qn_prefab_state_of(world, scene.record) != NULL) {
        return qn_fail(world, QN_ERROR_INVALID, "this is a live prefab's record, and no scene");
    }
    if (needs_file && !record->from_file) {
        return qn_fail(world, QN_ERROR_INVALID, "the scene came from a text, and has no file");
    }
    return QN_OK;
}

// If it fails, the world has the error and there is nothing to end. Otherwise the job has its
// changes, unless its load has failed.
static bool begin(write_job *job, qn_world *world, qn_scene scene, const qn_write_back_desc *desc,
                  bool needs_file) {
    const qn_record *record = qn_scene_record(world, scene);
    if (record == NULL || check_desc(world, desc) != QN_OK ||
        check_scene(world, scene, record, needs_file) != QN_OK) {
        return false;
    }
    *job = (write_job){0};
    qn_load_begin(&job->load, world, record->path[0] != '\0' ? record->path : "<text>");
    if (qn_write_back_open(&job->state, &job->load, scene, desc)) {
        qn_find_changes(&job->state);
    }
    return true;
}

static bool has_work(const write_job *job) {
    return !qn_load_failed(&job->load) && job->state.changes.count > 0;
}

static bool lend_text(void *context, const char *name, qn_source *source) {
    return qn_files_lend(context, name, source);
}

// Makes the new text, and checks it.
static bool make_text(write_job *job) {
    qn_write_back *w = &job->state;
    if (!qn_draft_files(w)) {
        return false;
    }
    qn_load_begin(&job->rereading, w->world, job->load.top_name);
    job->cache = qn_cache_begin(w->world, w->scene);
    const qn_resolve_hooks hooks = {.substitute = lend_text, .context = &w->files};
    qn_description_read_with(&job->rereading, &w->source, w->recorded.record, &job->cache, hooks,
                             &job->written.description);
    job->is_rereading = !qn_load_failed(&job->rereading);
    if (!job->is_rereading) {
        qn_load_end(&job->rereading, NULL);
        return qn_load_fail_from_core(&job->load, QN_NOWHERE, "the new text would not load");
    }
    return qn_verify(w, &job->written);
}

// Reports the job's problems.
static qn_status end_loads(write_job *job) {
    qn_write_back_free(&job->state);
    if (job->is_rereading) {
        qn_load_end(&job->rereading, NULL);
    }
    return qn_load_end(&job->load, NULL);
}

// `applied` is the scene if it has the new record, or else null.
static void release(write_job *job, qn_scene applied) {
    const qn_world *world = job->load.world;
    qn_reading_free(world, &job->written);
    qn_reading_free(world, &job->state.read);
    qn_value_pool_free(world, &job->state.pool);
    qn_heap_free(qn_world_heap(world), job->state.vacated.items);
    qn_cache_end(world, &job->cache, applied);
}

static qn_status end(write_job *job, qn_status visited) {
    const qn_status status = end_loads(job);
    release(job, (qn_scene){0});
    return status != QN_OK ? status : visited;
}

// ---- Writing ----

// The edit's memory is reserved last, since that cannot be taken back while the files can.
static bool replace_files(write_job *job, qn_scene_patch *patch, qn_last_save **last_save) {
    qn_write_back *w = &job->state;
    if (!qn_prepare_commit(w, &job->written, patch) || !qn_patch_claim_types(patch)) {
        return false;
    }
    if (w->structure_changed) {
        *last_save = qn_last_save_create(w->load, w->scene, &patch->made);
    }
    if (qn_load_failed(w->load) || !qn_files_replace(w->load, &w->files)) {
        return false;
    }
    if (qn_edit_reserve(patch->edit) == QN_OK) {
        return true;
    }
    qn_load_fail_from_core(w->load, QN_NOWHERE, NULL);
    qn_files_restore(w->load, &w->files);
    return false;
}

static qn_status write_back(qn_world *world, qn_scene scene, const qn_write_back_desc *desc) {
    write_job job;
    if (!begin(&job, world, scene, desc, true)) {
        return qn_last_error(world)->status;
    }
    qn_scene_patch patch = {.load = &job.load};
    qn_last_save *last_save = NULL;
    const bool replaced =
        has_work(&job) && make_text(&job) && replace_files(&job, &patch, &last_save);
    qn_edit *edit = patch.edit;
    patch.edit = NULL;
    if (!replaced && edit != NULL) {
        qn_edit_cancel(edit);
    }
    if (last_save != NULL && replaced) {
        qn_last_save_keep(world, last_save);
    } else if (last_save != NULL) {
        qn_last_save_destroy(world, last_save);
    }
    // The loads end first, so that the world hears of its observers' failures as usual.
    qn_status status = end_loads(&job);
    if (replaced) {
        status = qn_edit_commit_telling(edit, &job.written.description.pool.delivered);
        const qn_status despawned = qn_despawn_vacated(world, &job.state.vacated);
        status = status != QN_OK ? status : despawned;
    }
    qn_patch_free(&patch);
    release(&job, replaced ? scene : (qn_scene){0});
    return status;
}

// With copies of all that it was given.
typedef struct queued_write {
    qn_arena memory; // holds this struct too
    qn_scene scene;
    qn_write_back_desc desc;
} queued_write;

static void free_queued(const qn_world *world, void *context) {
    qn_arena memory = ((queued_write *)context)->memory;
    qn_arena_free(qn_world_heap(world), &memory);
}

static qn_status write_in_turn(qn_world *world, void *context) {
    const queued_write *queued = context;
    const qn_status status = write_back(world, queued->scene, &queued->desc);
    free_queued(world, context);
    return status;
}

static const void *copy_list(qn_load *load, qn_arena *memory, const void *items, size_t size) {
    void *copy = items != NULL ? qn_load_take(load, memory, size, _Alignof(qn_component)) : NULL;
    return copy != NULL ? memcpy(copy, items, size) : NULL;
}

static qn_status queue_write(qn_world *world, qn_scene scene, qn_write_back_desc desc) {
    qn_load load = qn_load_make(world);
    qn_arena memory = {0};
    qn_scene_save_filter *filter = &desc.components;
    desc.entities = copy_list(&load, &memory, desc.entities, desc.entity_count * sizeof(qn_entity));
    filter->allow =
        copy_list(&load, &memory, filter->allow, filter->allow_count * sizeof(qn_component));
    filter->deny =
        copy_list(&load, &memory, filter->deny, filter->deny_count * sizeof(qn_component));
    queued_write *queued = qn_load_take(&load, &memory, sizeof *queued, _Alignof(queued_write));
    if (queued == NULL || qn_load_failed(&load)) {
        qn_arena_free(load.heap, &memory);
        return QN_ERROR_MEMORY;
    }
    *queued = (queued_write){memory, scene, desc};
    const qn_status status = qn_defer(world, write_in_turn, free_queued, queued);
    if (status != QN_OK) {
        free_queued(world, queued);
    }
    return status;
}

qn_status qn_scene_write_back(qn_world *world, qn_scene scene, const qn_write_back_desc *desc) {
    if (!qn_is_deferred(world)) {
        qn_world_flush(world);
        return write_back(world, scene, desc);
    }
    const qn_status status = check_desc(world, desc);
    if (status != QN_OK) {
        return status;
    }
    return queue_write(world, scene, desc != NULL ? *desc : (qn_write_back_desc){0});
}

// ---- Looking ----

// A callback's own failures are for the world's handler, which the job has silenced.
static qn_error_handler unsilence(const write_job *job) {
    return qn_world_set_error_handler(job->load.world, job->load.on_error);
}

static qn_scene_change publish(qn_write_back *w, const qn_found_change *found) {
    const qn_scene_entity *entity = qn_entity_at(w, found->index);
    qn_scene_change change = {.kind = found->kind, .target = found->target};
    if (found->info != NULL) {
        change.component = found->info->component;
    }
    if (found->index != QN_NO_INDEX || found->info == w->child_of) {
        change.entity = entity->entity;
    }
    change.key = entity->is_new ? NULL : entity->key;
    return change;
}

qn_status qn_scene_changes(qn_world *world, qn_scene scene, const qn_write_back_desc *desc,
                           qn_status (*visit)(const qn_scene_change *change, void *context),
                           void *context) {
    if (visit == NULL) {
        return qn_fail(world, QN_ERROR_INVALID, "qn_scene_changes needs a callback");
    }
    qn_world_flush(world);
    write_job job;
    if (!begin(&job, world, scene, desc, false)) {
        return qn_last_error(world)->status;
    }
    qn_status status = QN_OK;
    qn_write_back *w = &job.state;
    // The job holds pointers into the world, so what the callback changes has to wait.
    qn_defer_begin(world);
    const qn_error_handler silent = unsilence(&job);
    const uint32_t count = has_work(&job) ? w->changes.count : 0;
    for (uint32_t i = 0; i < count; i++) {
        const qn_found_change *found = &w->changes.items[i];
        if (qn_entity_at(w, found->index)->is_new && found->kind != QN_SCENE_SPAWN) {
            continue;
        }
        const qn_scene_change change = publish(w, found);
        status = visit(&change, context);
        if (status != QN_OK) {
            break;
        }
    }
    qn_world_set_error_handler(world, silent);
    status = end(&job, status);
    const qn_status queued = qn_defer_end(world);
    return status != QN_OK ? status : queued;
}

static qn_status show_file(write_job *job, const qn_edited_file *file,
                           qn_status (*visit)(const qn_scene_file_edit *edit, void *context),
                           void *context) {
    qn_load *load = &job->load;
    const qn_source *before = &file->draft.source;
    const qn_source after = {.text = file->text.items, .length = file->text.count};
    const char *copy = qn_load_copy_text(load, &load->scratch, before->text, before->length);
    qn_char_list diff = {0};
    qn_status status = QN_ERROR_MEMORY;
    if (copy != NULL && qn_line_diff(load, file->name, before, &after, &diff)) {
        const qn_error_handler silent = unsilence(job);
        status = visit(&(qn_scene_file_edit){file->name, copy, after.text, diff.items}, context);
        qn_world_set_error_handler(load->world, silent);
    }
    qn_heap_free(load->heap, diff.items);
    return status;
}

qn_status qn_scene_preview(qn_world *world, qn_scene scene, const qn_write_back_desc *desc,
                           qn_status (*visit)(const qn_scene_file_edit *edit, void *context),
                           void *context) {
    if (visit == NULL) {
        return qn_fail(world, QN_ERROR_INVALID, "qn_scene_preview needs a callback");
    }
    qn_world_flush(world);
    write_job job;
    if (!begin(&job, world, scene, desc, true)) {
        return qn_last_error(world)->status;
    }
    qn_status status = QN_OK;
    qn_defer_begin(world);
    const qn_edited_files *files = &job.state.files;
    const uint32_t count = has_work(&job) && make_text(&job) ? files->list.count : 0;
    for (uint32_t i = 0; i < count; i++) {
        if (status == QN_OK && files->list.items[i]->is_edited) {
            status = show_file(&job, files->list.items[i], visit, context);
        }
    }
    status = end(&job, status);
    const qn_status queued = qn_defer_end(world);
    return status != QN_OK ? status : queued;
}
