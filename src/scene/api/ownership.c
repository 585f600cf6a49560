// Handing an entity over to a scene, and taking the file's values back.
#include "scene/record/adoption.h"
#include "scene/write/revert.h"

typedef struct entity_request {
    qn_status (*run)(qn_world *world, const struct entity_request *request);
    qn_scene scene;
    qn_entity entity;
    qn_component component;
} entity_request;

static void free_request(const qn_world *world, void *context) {
    qn_heap_free(qn_world_heap(world), context);
}

// What was queued for an entity or a scene that has gone meanwhile is dropped.
static qn_status run_in_turn(qn_world *world, void *context) {
    const entity_request request = *(const entity_request *)context;
    free_request(world, context);
    const bool gone = !qn_alive(world, request.scene.record) || !qn_alive(world, request.entity);
    return gone ? QN_OK : request.run(world, &request);
}

static qn_status submit(qn_world *world, entity_request request) {
    if (qn_is_deferred(world)) {
        entity_request *queued = qn_memory_resize(world, NULL, sizeof *queued);
        if (queued == NULL) {
            return QN_ERROR_MEMORY;
        }
        *queued = request;
        const qn_status status = qn_defer(world, run_in_turn, free_request, queued);
        if (status != QN_OK) {
            free_request(world, queued);
        }
        return status;
    }
    qn_world_flush(world);
    if (qn_scene_record(world, request.scene) == NULL) {
        return qn_last_error(world)->status;
    }
    if (!qn_alive(world, request.entity)) {
        return qn_fail(world, QN_ERROR_DEAD,
                       "the entity is dead; a reload with reset would spawn it");
    }
    return request.run(world, &request);
}

static qn_status link_to_scene(qn_world *world, qn_edit *edit, const entity_request *request) {
    const qn_entity entity = request->entity;
    const qn_component_desc relation = {.type = QN_TYPE(QuoinAdoptedBy), .is.relation = true};
    if (!qn_world_has_adoptions(world) && qn_edit_register(edit, &relation) == NULL) {
        return qn_last_error(world)->status;
    }
    const qn_entity earlier = qn_target(world, entity, QuoinAdoptedBy);
    qn_status status = QN_OK;
    if (earlier != 0 && earlier != request->scene.record) {
        status = qn_edit_unlink(edit, entity, QN_ID(QuoinAdoptedBy), earlier);
    }
    if (status == QN_OK && earlier != request->scene.record) {
        status = qn_edit_link(edit, entity, QN(QuoinAdoptedBy), request->scene.record);
    }
    const qn_entity host = qn_record_host(world, request->scene);
    if (status == QN_OK && host != 0 && qn_target(world, entity, ChildOf) == 0 &&
        !qn_has(world, entity, IsResource)) {
        status = qn_edit_link(edit, entity, QN(ChildOf), host);
    }
    return status;
}

static qn_status adopt(qn_world *world, const entity_request *request) {
    if (qn_has_id(world, request->entity, qn_record_component()) ||
        request->entity == qn_record_host(world, request->scene)) {
        return qn_fail(world, QN_ERROR_INVALID,
                       "a scene cannot adopt its host or a scene's record");
    }
    qn_edit *edit = qn_edit_begin(world);
    if (edit == NULL) {
        return qn_last_error(world)->status;
    }
    const qn_status status = link_to_scene(world, edit, request);
    if (status != QN_OK) {
        qn_edit_cancel(edit);
        return status;
    }
    return qn_edit_commit(edit);
}

qn_status qn_scene_adopt(qn_world *world, qn_scene scene, qn_entity entity) {
    return submit(world, (entity_request){adopt, scene, entity, {0}});
}

// The resource that lives on an entity, if the record lists it.
static const qn_component_info *resource_on(qn_write_back *w, qn_entity entity) {
    const qn_range values = qn_version_values(&w->recorded, QN_NO_INDEX);
    for (uint32_t i = values.first; i < values.end; i++) {
        const qn_component_info *info = qn_version_component(&w->recorded, i);
        if (info != NULL && qn_resource_entity_id(w->world, info->component) == entity) {
            return info;
        }
    }
    return NULL;
}

static bool prepare_revert(qn_write_back *w, qn_edit *edit, qn_entity entity,
                           const qn_component_info *only) {
    const uint32_t index = qn_index_of(w, entity);
    if (index != QN_NO_INDEX) {
        return qn_revert(w, edit, index, only);
    }
    const qn_component_info *resource = resource_on(w, entity);
    if (resource != NULL) {
        return (only != NULL && only != resource) || qn_revert(w, edit, QN_NO_INDEX, resource);
    }
    if (only != NULL || !qn_world_has_adoptions(w->world) ||
        qn_target(w->world, entity, QuoinAdoptedBy) != w->scene.record) {
        return qn_load_fail(w->load, QN_NOWHERE, QN_ERROR_NOT_FOUND,
                            "the scene's files do not list that entity");
    }
    return qn_edit_unlink(edit, entity, QN_ID(QuoinAdoptedBy), w->scene.record) == QN_OK ||
           qn_load_fail_from_core(w->load, QN_NOWHERE, NULL);
}

static qn_status revert(qn_world *world, const entity_request *request) {
    const qn_component_info *only = qn_component_get_info(world, request->component);
    if (only == NULL && request->component.id != 0) {
        return qn_fail(world, QN_ERROR_NOT_FOUND, "the component to revert is not registered");
    }
    qn_edit *edit = qn_edit_begin(world);
    if (edit == NULL) {
        return qn_last_error(world)->status;
    }
    const char *path = qn_scene_record(world, request->scene)->path;
    qn_load load;
    qn_write_back w;
    qn_load_begin(&load, world, path[0] != '\0' ? path : "<text>");
    const bool prepared = qn_write_back_open(&w, &load, request->scene, NULL) &&
                          prepare_revert(&w, edit, request->entity, only);
    if (!prepared) {
        qn_edit_cancel(edit);
    }
    qn_write_back_free(&w);
    qn_status status = qn_load_end(&load, NULL);
    if (prepared) {
        status = qn_edit_commit_telling(edit, &w.pool.delivered);
    }
    qn_value_pool_free(world, &w.pool);
    return status;
}

qn_status qn_scene_revert(qn_world *world, qn_scene scene, qn_entity entity,
                          qn_component component) {
    return submit(world, (entity_request){revert, scene, entity, component});
}
