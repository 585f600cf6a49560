#include "scene/apply/request.h"

#include "scene/apply/last_save.h"
#include "scene/file/source.h"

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

qn_scene_desc qn_request_complete(qn_scene_desc desc, const qn_record *previous, qn_entity host) {
    desc.path = desc.path != NULL || previous->path[0] == '\0' ? desc.path : previous->path;
    desc.root = desc.root != NULL || previous->root[0] == '\0' ? desc.root : previous->root;
    desc.allow_unbound |= previous->allow_unbound;
    desc.under = host;
    return desc;
}

qn_status qn_request_finish(qn_stage *stage, bool staged) {
    qn_edit *edit = stage->edit;
    stage->edit = NULL;
    staged = staged && !qn_load_failed(stage->load);
    if (!staged && edit != NULL) {
        qn_edit_cancel(edit);
    }
    // The load ends first, so that the world hears of its observers' failures as usual.
    qn_status status = qn_load_end(stage->load, stage->desc);
    if (staged) {
        // The scene stands even if what an observer queued has failed.
        status = qn_edit_commit_telling(edit, &stage->description->keeper.delivered);
    }
    if (stage->description->keeper.delivered) {
        qn_stage_report(stage);
    }
    return status;
}

// The same top file names the same nested ones, so nothing needs to be parsed to know.
static bool is_unchanged(qn_world *world, const qn_scene_desc *given, const qn_record *record) {
    const qn_kept_file *files = record->files.items;
    bool unchanged = !given->reset && given->binding_count == 0 && given->root == NULL &&
                     (!given->forbid_nesting || record->files.count == 1) &&
                     (given->text != NULL || record->from_file) &&
                     (given->path == NULL || strcmp(given->path, record->path) == 0);
    for (uint32_t i = 0; unchanged && i < record->files.count; i++) {
        qn_scene_desc file = {.path = files[i].path};
        unchanged =
            qn_source_hash(world, i == 0 && given->text != NULL ? given : &file) == files[i].hash;
    }
    return unchanged;
}

static bool stage_all(qn_stage *stage, qn_request *request) {
    qn_world *world = stage->load->world;
    if (!qn_stage_begin(stage)) {
        return false;
    }
    if (request->kind == QN_REQUEST_UNLOAD) {
        return qn_stage_entities(stage) && qn_stage_links(stage) &&
               (qn_edit_despawn(stage->edit, request->scene.record) == QN_OK ||
                qn_load_blame(stage->load, QN_NOWHERE, NULL));
    }
    if (!qn_stage_record(stage) || !qn_stage_entities(stage)) {
        return false;
    }
    qn_stage_translate(stage, (qn_range){0, stage->description->values.count});
    qn_stage_translate_links(stage);
    if (!qn_stage_resources(stage) || !qn_stage_components(stage) || !qn_stage_links(stage)) {
        return false;
    }
    if (request->kind == QN_REQUEST_LOAD) {
        request->scene.record =
            qn_instance_spawn(world, stage->edit, &stage->made, stage->desc->under);
    }
    bool recorded = request->kind == QN_REQUEST_LOAD
                        ? request->scene.record != 0
                        : qn_instance_update(world, stage->edit, request->scene, &stage->made);
    return recorded || qn_load_blame(stage->load, QN_NOWHERE, NULL);
}

static qn_status run(qn_world *world, qn_request *request, const qn_record *previous) {
    qn_load load;
    qn_load_begin(&load, world, qn_request_name(&request->desc));
    qn_description description = {0};
    qn_stage stage = {.load = &load,
                      .description = &description,
                      .desc = &request->desc,
                      .scene = request->scene};
    if (previous != NULL) {
        stage.old = *previous;
    }
    bool described = request->kind == QN_REQUEST_UNLOAD ||
                     qn_description_read(&load, &request->desc, previous, &description);
    if (request->approve != NULL && !load.out_of_memory &&
        !request->approve(&description.files, request->context)) {
        load.fault_count = 0;
        described = false;
    }
    qn_status status = qn_request_finish(&stage, described && stage_all(&stage, request));
    if (request->kind == QN_REQUEST_LOAD && !description.keeper.delivered) {
        request->scene = (qn_scene){0};
    }
    qn_stage_free(&stage);
    qn_description_free(world, &description);
    return status;
}

qn_status qn_request_run(qn_world *world, qn_request *request) {
    if (request->kind == QN_REQUEST_LOAD) {
        return run(world, request, NULL);
    }
    const qn_record *record = qn_instance_record(world, request->scene);
    if (record == NULL) {
        return qn_last_error(world)->status;
    }
    if (!qn_record_is_sound(record)) {
        return qn_fail(world, QN_ERROR_INVALID, "the scene's record is damaged");
    }
    qn_entity host = qn_instance_host(world, request->scene);
    if (request->kind == QN_REQUEST_RELOAD) {
        if (request->desc.under != 0 && request->desc.under != host) {
            return qn_fail(world, QN_ERROR_INVALID, "a reload cannot give a scene another host");
        }
        if (qn_request_check(world, "qn_scene_reload", &request->desc, record) != QN_OK) {
            return QN_ERROR_INVALID;
        }
        if (is_unchanged(world, &request->desc, record)) {
            return QN_OK;
        }
    }
    // A save may have put the host into the file, which then says all there is about parents.
    if (host != 0 && (qn_record_lists(record, host) ||
                      qn_last_save_lists(world, request->scene, record, host))) {
        host = 0;
    }
    request->desc = qn_request_complete(request->desc, record, host);
    return run(world, request, record);
}
