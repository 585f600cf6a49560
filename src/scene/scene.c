// A load from end to end: source, document, description, edit.
#include "apply.h"

#include <string.h>

// A load that waits in a queue, with copies of all that it was given.
typedef struct queued_load {
    qn_region memory; // holds this struct too
    qn_scene_desc desc;
    bool from_file;
} queued_load;

static const char *name_of(const qn_scene_desc *desc) {
    return desc->path != NULL ? desc->path : "<text>";
}

// `path` is the file that the scene came from, or null.
static qn_status load_now(qn_world *world, const qn_scene_desc *desc, const char *path,
                          qn_scene *scene) {
    qn_load load;
    qn_load_begin(&load, world, name_of(desc));
    qn_source source;
    qn_node root;
    bool parsed = qn_source_open(&load, desc, &source) && qn_document_parse(&load, &source, &root);
    qn_source_free(world, &source);

    qn_description description = {.path = path};
    qn_edit *edit = NULL;
    qn_entity record = 0;
    if (parsed) {
        qn_description_read(&load, &root, &description);
        edit = qn_description_stage(&load, &description, desc, &record);
    }
    // The load ends first, so that the world hears of its observers' failures as usual.
    qn_status status = qn_load_end(&load, desc);
    if (edit != NULL) {
        status = qn_edit_commit(edit);
        // The scene stands even if what an observer queued has failed.
        description.keeper.delivered = status == QN_OK || qn_alive(world, record);
    }
    if (scene != NULL && description.keeper.delivered) {
        scene->record = record;
    }
    qn_description_free(world, &description);
    return status;
}

static void free_request(const qn_world *world, void *context) {
    qn_region memory = ((queued_load *)context)->memory;
    qn_region_free(world, &memory);
}

static qn_status load_in_turn(qn_world *world, void *context) {
    const queued_load *queued = context;
    qn_status status =
        load_now(world, &queued->desc, queued->from_file ? queued->desc.path : NULL, NULL);
    free_request(world, context);
    return status;
}

static const char *copy_string(qn_load *load, qn_region *memory, const char *text) {
    return text != NULL ? qn_region_text(load, memory, text, strlen(text)) : NULL;
}

static queued_load *copy_request(qn_load *load, const qn_scene_desc *desc,
                                 const qn_source *source) {
    qn_region memory = {0};
    qn_scene_desc copy = *desc;
    qn_scene_binding *bindings = qn_region_take(
        load, &memory, desc->binding_count * sizeof *bindings, _Alignof(qn_scene_binding));
    for (size_t i = 0; i < desc->binding_count && bindings != NULL; i++) {
        bindings[i].name = copy_string(load, &memory, desc->bindings[i].name);
        bindings[i].entity = desc->bindings[i].entity;
    }
    copy.bindings = bindings;
    copy.path = copy_string(load, &memory, desc->path);
    copy.text = qn_region_text(load, &memory, source->text, source->length);
    copy.length = source->length;
    queued_load *queued = qn_region_take(load, &memory, sizeof *queued, _Alignof(queued_load));
    if (qn_load_failed(load)) {
        qn_region_free(load->world, &memory);
        return NULL;
    }
    *queued = (queued_load){memory, copy, desc->text == NULL};
    return queued;
}

static qn_status load_later(qn_world *world, const qn_scene_desc *desc) {
    // Not qn_load_begin: a system on a worker thread must leave the error handler alone.
    qn_load load = {.world = world, .name = name_of(desc)};
    qn_source source;
    queued_load *queued =
        qn_source_open(&load, desc, &source) ? copy_request(&load, desc, &source) : NULL;
    qn_source_free(world, &source);
    qn_status status = qn_load_end(&load, desc);
    if (queued == NULL) {
        return status;
    }
    status = qn_defer(world, load_in_turn, free_request, queued);
    if (status != QN_OK) {
        free_request(world, queued);
    }
    return status;
}

static const char *find_misuse(const qn_scene_desc *desc) {
    if (desc == NULL || (desc->path == NULL && desc->text == NULL)) {
        return "a path or a text";
    }
    for (size_t i = 0; i < desc->binding_count; i++) {
        if (desc->bindings == NULL || desc->bindings[i].name == NULL) {
            return "a name for each binding";
        }
    }
    return NULL;
}

qn_status qn_scene_load(qn_world *world, const qn_scene_desc *desc, qn_scene *scene) {
    if (scene != NULL) {
        *scene = (qn_scene){0};
    }
    const char *missing = find_misuse(desc);
    if (missing != NULL) {
        return qn_fail(world, QN_ERROR_INVALID, "qn_scene_load needs %s", missing);
    }
    if (qn_is_deferred(world)) {
        return load_later(world, desc);
    }
    return load_now(world, desc, desc->text == NULL ? desc->path : NULL, scene);
}
