#include "scene/save/write.h"
#include "scene/save/choose.h"
#include "scene/save/order.h"
#include "scene/save/types.h"
#include "scene/save/values.h"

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
    const qn_name *name =
        qn_saver_keeps(saver, QN_ID(Name)) ? qn_get(saver->world, entity, Name) : NULL;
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
    for (uint32_t i = first; i != QN_NO_INDEX; i = saver->items[i].next) {
        if (saver->load.stopped) {
            break;
        }
        qn_emit_entry(&saver->out, section, &written, saver->items[i].key);
        qn_emit_map(&saver->out, QN_LINE_EACH);
        write_components(saver, i);
        write_entities(saver, "children", saver->items[i].first);
        qn_emit_end(&saver->out);
    }
    qn_emit_end_entries(&saver->out, written);
}

void qn_saver_write_scene(qn_saver *saver) {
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
