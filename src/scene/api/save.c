// A save from end to end: choose, order, write the text, replace the file.
#include "scene/file/source.h"
#include "scene/save/losses.h"
#include "scene/save/record_swap.h"
#include "sdk/file/replace.h"

#include <stdio.h>

static void write_component(qn_saver *saver, qn_entity entity, const qn_component_info *info) {
    const qn_type *type = info->type;
    const void *value = type->size > 0
                            ? qn_get_id(saver->world, entity, info->component, type->size)
                            : type->defaults;
    qn_saver_write_value(saver, type, value);
}

static void write_resources(qn_saver *saver) {
    size_t written = 0;
    for (size_t i = 0; i < saver->kind_count; i++) {
        const qn_component_info *info = saver->kinds[i].info;
        if (!saver->kinds[i].as_resource) {
            continue;
        }
        qn_entity entity = qn_resource_entity_id(saver->world, info->component);
        saver->component = info;
        qn_emit_entry(&saver->out, "resources", &written, info->name);
        write_component(saver, entity, info);
        for (size_t j = 0, count = qn_saver_list_kinds(saver, entity); j < count; j++) {
            if (saver->listed[j]->info != info) {
                qn_saver_warn(
                    saver, 0, info->name, saver->listed[j]->info->name, 0,
                    " is not saved, since a scene gives a resource's entity nothing else");
            }
        }
    }
    qn_emit_end_entries(&saver->out, written);
}

static void write_name(qn_saver *saver, qn_entity entity, const char *key) {
    const qn_name *name = qn_saver_keeps(saver, "Name") ? qn_get(saver->world, entity, Name) : NULL;
    if (name == NULL) {
        qn_emit_key(&saver->out, "Name");
        qn_emit_word(&saver->out, "null");
    } else if (strcmp(name->value, key) != 0) {
        qn_emit_key(&saver->out, "Name");
        qn_emit_text(&saver->out, name->value);
    }
}

static void write_components(qn_saver *saver, uint32_t index) {
    qn_entity entity = saver->entities[index];
    // Nesting says who the parent is, and a subtree is meant to come away from its own.
    bool needs_no_parent = saver->items[index].holder != QN_NO_INDEX || entity == saver->desc.root;
    saver->owner = entity;
    write_name(saver, entity, saver->items[index].key);
    for (size_t i = 0, count = qn_saver_list_kinds(saver, entity); i < count; i++) {
        const qn_component_info *info = saver->listed[i]->info;
        saver->component = info;
        if (info->component.id == QN_ID(Name).id ||
            (info->component.id == QN_ID(ChildOf).id && needs_no_parent)) {
            continue;
        }
        if (info->is.relation) {
            qn_saver_write_links(saver, entity, info);
        } else {
            qn_emit_key(&saver->out, info->name);
            write_component(saver, entity, info);
        }
    }
}

// The outline's levels bound the recursion.
static void write_entities(qn_saver *saver, const char *section, uint32_t first) {
    size_t written = 0;
    for (uint32_t i = first; i != QN_NO_INDEX && !saver->load.stopped; i = saver->items[i].next) {
        qn_emit_entry(&saver->out, section, &written, saver->items[i].key);
        qn_emit_map(&saver->out, QN_LINE_EACH);
        write_components(saver, i);
        write_entities(saver, "children", saver->items[i].first);
        qn_emit_end(&saver->out);
    }
    qn_emit_end_entries(&saver->out, written);
}

static void write_scene(qn_saver *saver) {
    if (!qn_saver_choose(saver) || !qn_saver_order(saver)) {
        return;
    }
    qn_emit_map(&saver->out, QN_LINE_EACH);
    qn_emit_key(&saver->out, "quoin");
    qn_emit_word(&saver->out, "1");
    qn_saver_write_types(saver);
    if (qn_load_failed(&saver->load)) {
        return;
    }
    write_resources(saver);
    write_entities(saver, "entities", saver->count > 0 ? 0 : QN_NO_INDEX);
    qn_emit_end(&saver->out);
    if (saver->warnings > QN_MAX_SAVE_WARNINGS) {
        char message[sizeof "and 18446744073709551615 more"];
        (void)snprintf(message, sizeof message, "and %zu more",
                       saver->warnings - QN_MAX_SAVE_WARNINGS);
        saver->desc.on_warning(message, saver->desc.context);
    }
}

static void print_warning(const char *message, void *context) {
    (void)context;
    (void)fprintf(stderr, "quoin: warning: %s\n", message);
}

static bool is_filter(const qn_scene_save_filter *filter) {
    return (filter->allow != NULL || filter->allow_count == 0) &&
           (filter->deny != NULL || filter->deny_count == 0);
}

// From the last dot of the file's own name on, or empty. A name such as `.level` has none.
static const char *extension_of(const char *path) {
    const char *dot = strrchr(path, '.');
    if (dot == NULL || dot == path || strpbrk(dot - 1, "/\\") != NULL || dot[1] == '\0') {
        return "";
    }
    return dot;
}

// Other programs, and a load, go by the extension. A name without one promises nothing.
static bool check_extension(qn_load *load, const char *path) {
    const char *extension = extension_of(path);
    if (extension[0] == '\0' || qn_path_has_extension(path, ".yaml") ||
        qn_path_has_extension(path, ".yml") || qn_path_has_extension(path, ".json")) {
        return true;
    }
    return qn_load_fail(load, QN_NOWHERE, QN_ERROR_INVALID,
                        "a scene is saved as .yaml, .yml or .json, not as %.40s", extension);
}

static bool check_request(qn_saver *saver, const char *path) {
    const qn_scene_save_desc *desc = &saver->desc;
    if (path != NULL && !check_extension(&saver->load, path)) {
        return false;
    }
    if (!is_filter(&desc->components) || !is_filter(&desc->resources)) {
        return qn_load_fail(&saver->load, QN_NOWHERE, QN_ERROR_INVALID,
                            "a filter has a count without a list");
    }
    return desc->root == 0 || qn_alive(saver->world, desc->root) ||
           qn_load_fail(&saver->load, QN_NOWHERE, QN_ERROR_DEAD, "the root entity is dead");
}

static void write_file(qn_saver *saver, const char *path) {
    qn_record_swap swap;
    if (!qn_record_swap_prepare(saver, path, &swap)) {
        return;
    }
    const char *cause = qn_file_replace(path, saver->out.out.items, saver->out.out.count);
    qn_record_swap_finish(saver->world, &swap, cause == NULL);
    if (cause != NULL) {
        qn_load_fail(&saver->load, QN_NOWHERE, QN_ERROR_IO, "cannot write the file: %s", cause);
    }
}

// Writes the file or, without a path, hands the text over.
static qn_status save(qn_world *world, const char *path, const qn_scene_save_desc *desc,
                      char **text) {
    qn_world_flush(world);
    qn_saver saver = {.world = world, .desc = desc != NULL ? *desc : (qn_scene_save_desc){0}};
    qn_load *load = &saver.load;
    qn_list *bytes = &saver.out.out;
    // The saver holds pointers into the world, so what `on_warning` changes has to wait.
    qn_defer_begin(world);
    qn_load_begin(load, world, path != NULL ? path : "<text>");
    saver.desc.on_warning = saver.desc.on_warning != NULL ? saver.desc.on_warning : print_warning;
    saver.out.load = load;
    saver.out.json = saver.desc.json || (path != NULL && qn_path_has_extension(path, ".json"));
    if (check_request(&saver, path)) {
        write_scene(&saver);
    }
    if (!qn_load_failed(load) && path != NULL) {
        write_file(&saver, path);
    } else if (!qn_load_failed(load) && text != NULL) {
        *text = qn_load_resize(load, bytes->items, (size_t)bytes->count + 1);
        if (*text != NULL) {
            (*text)[bytes->count] = '\0';
            bytes->items = NULL;
        }
    }
    qn_load_free(world, bytes->items);
    qn_load_free(world, saver.path.items);
    qn_dictionary_free(world, &saver.kind_by_name);
    qn_status status = qn_load_end(load, NULL);
    qn_status queued = qn_defer_end(world);
    return status != QN_OK ? status : queued;
}

qn_status qn_scene_save(qn_world *world, const char *path, const qn_scene_save_desc *desc) {
    if (path == NULL || *path == '\0') {
        return qn_fail(world, QN_ERROR_INVALID, "saving needs a file's name");
    }
    return save(world, path, desc, NULL);
}

qn_status qn_scene_check_replace(qn_world *world, const char *path) {
    if (path == NULL || *path == '\0') {
        return qn_fail(world, QN_ERROR_INVALID, "saving needs a file's name");
    }
    qn_load load;
    qn_description description = {0};
    qn_load_begin(&load, world, path);
    if (check_extension(&load, path)) {
        qn_handwriting_find(&load, path, &description);
    }
    qn_status status = qn_load_end(&load, NULL);
    qn_description_free(world, &description);
    return status;
}

char *qn_scene_save_text(qn_world *world, const qn_scene_save_desc *desc) {
    char *text = NULL;
    save(world, NULL, desc, &text);
    return text;
}
