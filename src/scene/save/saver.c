#include "scene/save/saver.h"

#include <stdio.h>

enum {
    LONGEST_PATH = 300
};

const qn_saved_kind *qn_saver_find_kind(const qn_saver *saver, const char *name) {
    const uint32_t index = qn_map_get(&saver->kind_by_id, qn_component_id(name, strlen(name)).id);
    if (index == QN_NO_INDEX || strcmp(saver->kinds[index].info->name, name) != 0) {
        return NULL;
    }
    return &saver->kinds[index];
}

// The kinds lie in the order of their names.
static int by_address(const void *a, const void *b, void *context) {
    (void)context;
    const qn_saved_kind *x = *(qn_saved_kind *const *)a;
    const qn_saved_kind *y = *(qn_saved_kind *const *)b;
    return (x > y) - (x < y);
}

size_t qn_saver_list_kinds(qn_saver *saver, qn_entity entity) {
    size_t count = qn_components_of(saver->world, entity, saver->components, saver->kind_count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t index = qn_map_get(&saver->kind_by_id, saver->components[i].id);
        assert(index < saver->kind_count);
        qn_saved_kind *kind = &saver->kinds[index];
        if (kind->on_entities) {
            saver->listed[kept++] = kind;
        }
    }
    const qn_sorter sorter = {.size = sizeof(qn_saved_kind *),
                              .compare = by_address,
                              .scratch = saver->listed + saver->kind_count};
    qn_sort(&sorter, saver->listed, kept);
    return kept;
}

void qn_saver_warn(qn_saver *saver, qn_entity entity, const char *component, const char *before,
                   qn_entity other, const char *after) {
    if (saver->load.stopped || saver->warnings++ >= QN_MAX_SAVE_WARNINGS) {
        return;
    }
    char subject[LONGEST_PATH] = "resources";
    char object[LONGEST_PATH] = "";
    if (entity != 0) {
        qn_path(saver->world, entity, subject, sizeof subject);
    }
    if (other != 0) {
        qn_path(saver->world, other, object, sizeof object);
    }
    char raw[QN_MAX_ERROR_TEXT];
    (void)snprintf(raw, sizeof raw, "%s: %s: %s%s%s", subject, component, before, object, after);
    char message[QN_MAX_ERROR_TEXT];
    qn_copy_printable(message, sizeof message, raw);
    saver->desc.on_warning(message, saver->desc.context);
}
