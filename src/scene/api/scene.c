// Loading, reloading and unloading, at once or in their turn in a queue.
#include "scene/api/request.h"

// With copies of all that it was given.
typedef struct queued_request {
    qn_arena memory; // holds this struct too
    qn_request request;
} queued_request;

static void free_request(const qn_world *world, void *context) {
    qn_arena memory = ((queued_request *)context)->memory;
    qn_arena_free(qn_world_heap(world), &memory);
}

// A scene that has gone meanwhile is like an entity that has: what was queued for it is dropped.
static qn_status run_in_turn(qn_world *world, void *context) {
    qn_request *request = &((queued_request *)context)->request;
    bool gone = request->kind != QN_REQUEST_LOAD && !qn_alive(world, request->scene.record);
    qn_status status = gone ? QN_OK : qn_request_run(world, request);
    free_request(world, context);
    return status;
}

static const char *copy_string(qn_load *load, qn_arena *memory, const char *text) {
    return text != NULL ? qn_load_copy_text(load, memory, text, strlen(text)) : NULL;
}

static queued_request *copy_request(qn_load *load, qn_request request) {
    qn_arena memory = {0};
    qn_scene_desc *desc = &request.desc;
    qn_scene_binding *bindings = qn_load_take(load, &memory, desc->binding_count * sizeof *bindings,
                                              _Alignof(qn_scene_binding));
    if (bindings != NULL && desc->bindings != NULL) {
        for (size_t i = 0; i < desc->binding_count; i++) {
            bindings[i].name = copy_string(load, &memory, desc->bindings[i].name);
            bindings[i].entity = desc->bindings[i].entity;
        }
        desc->bindings = bindings;
    }
    desc->path = copy_string(load, &memory, desc->path);
    desc->root = copy_string(load, &memory, desc->root);
    desc->text = desc->text != NULL && desc->length > 0
                     ? qn_load_copy_text(load, &memory, desc->text, desc->length)
                     : copy_string(load, &memory, desc->text);
    queued_request *queued = qn_load_take(load, &memory, sizeof *queued, _Alignof(queued_request));
    if (queued == NULL || qn_load_failed(load)) {
        qn_arena_free(load->heap, &memory);
        return NULL;
    }
    *queued = (queued_request){memory, request};
    return queued;
}

static qn_status submit(qn_world *world, qn_request *request) {
    if (!qn_is_deferred(world)) {
        qn_world_flush(world);
        return qn_request_run(world, request);
    }

    qn_load load = qn_load_make(world);
    queued_request *queued = copy_request(&load, *request);
    if (queued == NULL) {
        return QN_ERROR_MEMORY;
    }
    qn_status status = qn_defer(world, run_in_turn, free_request, queued);
    if (status != QN_OK) {
        free_request(world, queued);
    }
    return status;
}

static qn_scene_desc or_empty(const qn_scene_desc *desc) {
    return desc != NULL ? *desc : (qn_scene_desc){0};
}

qn_status qn_scene_load(qn_world *world, const qn_scene_desc *desc, qn_scene *scene) {
    qn_request request = {.kind = QN_REQUEST_LOAD, .desc = or_empty(desc)};
    qn_status status = qn_request_check(world, "qn_scene_load", &request.desc, NULL);
    if (status == QN_OK && request.desc.live) {
        status = qn_fail(world, QN_ERROR_INVALID, "`live` is for prefabs, and this is a scene");
    }
    if (status == QN_OK) {
        status = submit(world, &request);
    }
    if (scene != NULL) {
        *scene = request.scene;
    }
    return status;
}

qn_status qn_scene_reload(qn_world *world, qn_scene scene, const qn_scene_desc *desc) {
    return submit(world,
                  &(qn_request){.kind = QN_REQUEST_RELOAD, .scene = scene, .desc = or_empty(desc)});
}

qn_status qn_scene_unload(qn_world *world, qn_scene scene) {
    return submit(world, &(qn_request){.kind = QN_REQUEST_UNLOAD, .scene = scene});
}

const char *qn_scene_change_name(qn_scene_change_kind kind) {
    static const char *const names[] = {
        [QN_SCENE_MIGRATE] = "migrate", [QN_SCENE_SPAWN] = "spawn",
        [QN_SCENE_DESPAWN] = "despawn", [QN_SCENE_ADD] = "add",
        [QN_SCENE_SET] = "set",         [QN_SCENE_REMOVE] = "remove",
        [QN_SCENE_LINK] = "link",       [QN_SCENE_UNLINK] = "unlink",
        [QN_SCENE_REORDER] = "reorder",
    };
    return (size_t)kind < sizeof names / sizeof *names ? names[kind] : NULL;
}
