#include "scene/api/request.h"
#include "scene/apply/begin.h"
#include "scene/apply/components.h"
#include "scene/apply/entities.h"
#include "scene/apply/links.h"
#include "scene/apply/new_record.h"
#include "scene/apply/types.h"
#include "scene/apply/values.h"
#include "scene/file/read.h"
#include "scene/live/catch_up.h"
#include "scene/live/identity.h"
#include "scene/record/last_save.h"
#include "scene/resolve/resolve.h"
#include "scene/resolve/type/catalog.h"

qn_status qn_request_check(const qn_world *world, const char *call, const qn_scene_desc *desc,
                           const qn_record *previous) {
    if (desc->path == NULL && desc->text == NULL && (previous == NULL || !previous->from_file)) {
        return qn_fail(world, QN_ERROR_INVALID, "%s needs a path or a text%s", call,
                       previous != NULL ? ", as the scene came from a text" : "");
    }
    for (size_t i = 0; i < desc->binding_count; i++) {
        if (desc->bindings == NULL || desc->bindings[i].name == NULL) {
            return qn_fail(world, QN_ERROR_INVALID, "%s needs a name for each binding", call);
        }
    }
    return QN_OK;
}

qn_status qn_request_finish(qn_scene_patch *patch, bool prepared) {
    prepared = prepared && !qn_load_failed(patch->load) && qn_patch_claim_types(patch);
    qn_edit *edit = patch->edit;
    patch->edit = NULL;
    if (!prepared && edit != NULL) {
        qn_edit_cancel(edit);
    }
    // The load ends first, so that the world hears of its observers' failures as usual.
    qn_status status = qn_load_end(patch->load, patch->desc);
    if (prepared) {
        // The scene stands even if what an observer queued has failed.
        assert(edit != NULL);
        status = qn_edit_commit_telling(edit, &patch->description->pool.delivered);
    }
    if (patch->description->pool.delivered) {
        qn_patch_report(patch);
    }
    return status;
}

static bool has_hash(qn_world *world, qn_cache_session *cache, const qn_scene_desc *file,
                     uint64_t hash) {
    qn_source source;
    bool same =
        qn_source_try_open(world, file, &source) && qn_cache_identify(cache, &source).hash == hash;
    qn_source_free(world, &source);
    return same;
}

// Whether the record's values were fitted to a type that another scene has migrated since. The
// files may have said more than that type could hold.
static bool has_fallen_behind(qn_world *world, const qn_record *record) {
    qn_load load = qn_load_make(world);
    bool behind = false;
    for (uint32_t i = 0; i < record->types.count; i++) {
        const qn_kept_type *kept = &record->types.items[i];
        const qn_component_info *info = qn_find_registered(world, kept->name);
        if (!kept->defined && info != NULL && qn_is_provisional(world, info->component)) {
            behind |= !qn_record_has_schema(&load, record, kept->schema, info->type);
        }
    }
    qn_arena_free(load.heap, &load.scratch);
    return behind;
}

// The same top file names the same nested ones, so nothing needs to be parsed to know.
static bool is_unchanged(qn_world *world, qn_cache_session *cache, const qn_scene_desc *given,
                         const qn_record *record) {
    // With any of these, the same files could have another effect.
    if (given->reset || given->binding_count > 0 || given->root != NULL ||
        (given->forbid_nesting && record->files.count != 1)) {
        return false;
    }
    if (given->text == NULL && !record->from_file) {
        return false;
    }
    if (given->path != NULL && strcmp(given->path, record->path) != 0) {
        return false;
    }
    for (uint32_t i = 0; i < record->files.count; i++) {
        const qn_kept_file *kept = &record->files.items[i];
        const qn_scene_desc file = {.path = kept->path};
        const bool is_text = i == 0 && given->text != NULL;
        if (!has_hash(world, cache, is_text ? given : &file, kept->hash)) {
            return false;
        }
    }
    return !has_fallen_behind(world, record);
}

// The description is empty, so every entity counts as dropped.
static bool prepare_unload(qn_scene_patch *patch, qn_scene scene) {
    if (!qn_patch_entities(patch) || !qn_patch_links(patch)) {
        return false;
    }
    if (qn_edit_despawn(patch->edit, scene.record) != QN_OK) {
        return qn_load_fail_from_core(patch->load, QN_NOWHERE, NULL);
    }
    return true;
}

static bool store_record(qn_scene_patch *patch, qn_request *request) {
    qn_world *world = patch->load->world;
    if (request->kind == QN_REQUEST_RELOAD) {
        return qn_record_update(world, patch->edit, request->scene, &patch->made);
    }
    request->scene.record = qn_record_spawn(world, patch->edit, &patch->made, patch->desc->under);
    return request->scene.record != 0;
}

static bool prepare_patch(qn_scene_patch *patch, qn_request *request) {
    if (!qn_patch_begin(patch)) {
        return false;
    }
    if (request->kind == QN_REQUEST_UNLOAD) {
        return prepare_unload(patch, request->scene);
    }
    // The record keeps references as placeholders, so it is made before they become handles.
    if (!qn_patch_make_record(patch) || !qn_patch_entities(patch)) {
        return false;
    }
    qn_patch_translate(patch, (qn_range){0, patch->description->values.count});
    qn_patch_translate_links(patch);
    if (!qn_patch_resources(patch) || !qn_patch_components(patch) || !qn_patch_links(patch)) {
        return false;
    }
    if (!store_record(patch, request)) {
        return qn_load_fail_from_core(patch->load, QN_NOWHERE, NULL);
    }
    return true;
}

static qn_status run(qn_world *world, qn_request *request, const qn_record *previous,
                     qn_cache_session *cache) {
    qn_load load;
    qn_load_begin(&load, world, qn_request_name(&request->desc));
    qn_description description = {0};
    qn_scene_patch patch = {.load = &load,
                            .description = &description,
                            .desc = &request->desc,
                            .scene = request->scene};
    if (previous != NULL) {
        patch.old = *previous;
    }
    qn_live_reload live = {.patch = &patch, .copies = request->prefab, .scene = &request->scene};
    bool described = request->kind == QN_REQUEST_UNLOAD ||
                     qn_description_read(&load, &request->desc, previous, cache, &description);
    if (request->approve != NULL && !load.out_of_memory &&
        !request->approve(&description.files, request->context)) {
        load.problem_count = 0;
        described = false;
    }
    bool prepared = false;
    if (described) {
        prepared = request->desc.live ? qn_live_prepare(&live) : prepare_patch(&patch, request);
    }
    qn_status status = qn_request_finish(&patch, prepared);
    request->applied = description.pool.delivered;
    qn_live_end(&live);
    if (request->kind == QN_REQUEST_LOAD && !description.pool.delivered) {
        request->scene = (qn_scene){0};
    }
    const qn_scene applied = description.pool.delivered ? request->scene : (qn_scene){0};
    qn_patch_free(&patch);
    qn_description_free(world, &description);
    qn_cache_end(world, cache, applied);
    return status;
}

// A live prefab's host is only where its later spawns go, so it may change, and may have died.
static void complete_live_desc(const qn_world *world, qn_request *request, const qn_record *record,
                               const qn_prefab_state *state) {
    qn_entity host = request->desc.under;
    if (host == 0 && qn_alive(world, state->host)) {
        host = state->host;
    }
    request->desc = qn_record_complete_desc(request->desc, record, host);
    request->desc.live = true;
}

static qn_status run_load(qn_world *world, qn_request *request, qn_cache_session *cache) {
    const qn_prefab_copy *former = request->prefab.former;
    if (former == NULL) {
        return run(world, request, NULL, cache);
    }
    // The prefab's record has left the world, and its resources may have gone with it.
    qn_record previous = former->record;
    previous.values.count = previous.first_resource;
    complete_live_desc(world, request, &previous, &former->state);
    return run(world, request, &previous, cache);
}

static qn_status reload_live(qn_world *world, qn_request *request, const qn_record *record,
                             qn_cache_session *cache) {
    const qn_prefab_state *state = qn_prefab_state_of(world, request->scene.record);
    if (!qn_live_components_fit(world) || !qn_prefab_state_is_sound(state, record)) {
        return qn_fail(world, QN_ERROR_INVALID, "the prefab's record is damaged");
    }
    if (qn_request_check(world, "qn_scene_reload", &request->desc, record) != QN_OK) {
        return QN_ERROR_INVALID;
    }
    const bool keeps_host = request->desc.under == 0 || request->desc.under == state->host;
    if (keeps_host && !qn_prefab_has_twin(world, request->scene) &&
        is_unchanged(world, cache, &request->desc, record)) {
        return QN_OK;
    }
    complete_live_desc(world, request, record, state);
    return run(world, request, record, cache);
}

qn_status qn_request_run(qn_world *world, qn_request *request) {
    // A reload takes all instances to be of the record's version.
    if (qn_prefab_state_of(world, request->scene.record) != NULL &&
        qn_instances_catch_up(world) != QN_OK) {
        return qn_last_error(world)->status;
    }
    qn_cache_session cache = qn_cache_begin(world, request->scene);
    if (request->kind == QN_REQUEST_LOAD) {
        return run_load(world, request, &cache);
    }
    const qn_record *record = qn_scene_record(world, request->scene);
    if (record == NULL) {
        return qn_last_error(world)->status;
    }
    if (!qn_record_is_sound(record)) {
        return qn_fail(world, QN_ERROR_INVALID, "the scene's record is damaged");
    }
    if (request->kind == QN_REQUEST_RELOAD &&
        qn_prefab_state_of(world, request->scene.record) != NULL) {
        return reload_live(world, request, record, &cache);
    }
    if (request->desc.live) {
        return qn_fail(world, QN_ERROR_INVALID, "`live` is for prefabs, and this is a scene");
    }
    qn_entity host = qn_record_host(world, request->scene);
    if (request->kind == QN_REQUEST_RELOAD) {
        if (request->desc.under != 0 && request->desc.under != host) {
            return qn_fail(world, QN_ERROR_INVALID, "a reload cannot give a scene another host");
        }
        if (qn_request_check(world, "qn_scene_reload", &request->desc, record) != QN_OK) {
            return QN_ERROR_INVALID;
        }
        if (is_unchanged(world, &cache, &request->desc, record)) {
            return QN_OK;
        }
    }
    // A save may have put the host into the file, which then says all there is about parents.
    if (host != 0 && (qn_record_lists(record, host) ||
                      qn_last_save_lists(world, request->scene, record, host))) {
        host = 0;
    }
    request->desc = qn_record_complete_desc(request->desc, record, host);
    return run(world, request, record, &cache);
}
