#include "history/layout.h"

#include "type/build.h"

static qn_kept_layout *make_layout(qn_core *core, const qn_info *info) {
    qn_kept_layout *layout = qn_heap_zeroed(&core->store.heap, 1, sizeof *layout);
    if (layout == NULL) {
        qn_report_memory(&core->root);
        return NULL;
    }
    layout->revision = info->revision;
    layout->copied = (info->about.type->traits & QN_TRAIT_HOOKS) == 0;
    layout->type = info->about.type;
    if (layout->copied) {
        // Built by itself, so that no nested struct takes on the options of a registered namesake.
        const qn_type_source source = {.description = info->about.type};
        layout->type = qn_type_build(&core->store.heap, &source, qn_error_of(&core->root));
    }
    if (layout->type == NULL) {
        qn_heap_free(&core->store.heap, layout);
        qn_report(&core->root);
        return NULL;
    }
    return layout;
}

qn_kept_layout *qn_layouts_find(qn_core *core, qn_kept_layouts *layouts, const qn_info *info) {
    qn_kept_layout **link = &layouts->first;
    while (*link != NULL && (*link)->revision != info->revision) {
        link = &(*link)->next;
    }
    qn_kept_layout *layout = *link;
    if (layout != NULL) {
        *link = layout->next;
    } else {
        layout = make_layout(core, info);
    }
    if (layout != NULL) {
        layout->next = layouts->first;
        layouts->first = layout;
    }
    return layout;
}

void qn_layouts_sweep(const qn_heap *heap, qn_kept_layouts *layouts) {
    qn_kept_layout **link = &layouts->first;
    while (*link != NULL) {
        qn_kept_layout *layout = *link;
        if (layout->users > 0) {
            link = &layout->next;
            continue;
        }
        *link = layout->next;
        if (layout->copied) {
            qn_type_free(heap, layout->type);
        }
        qn_heap_free(heap, layout);
    }
}

bool qn_layout_suits(const qn_kept_layout *layout, const qn_type *type) {
    if (layout->type == NULL) {
        return false;
    }
    return layout->type == type ||
           (layout->type->traits == type->traits && qn_type_same_layout(layout->type, type));
}
