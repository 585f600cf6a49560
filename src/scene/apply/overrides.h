// Which fields of an instance's root its spawn has overridden, so that no reload writes them.
//
// A component that the spawn gave is listed by its id. A field is listed by a digest of that id and
// the names that lead to it, which outlasts any change of layout. As in a reload, structs go field
// by field, and all else is one field.
#ifndef QUOIN_SCENE_APPLY_OVERRIDES_H
#define QUOIN_SCENE_APPLY_OVERRIDES_H

#include "scene/common/sorted.h"
#include "scene/record/instance.h"

// `path` is a component's id, or what this gave for the struct that has the field.
uint64_t qn_override_path(uint64_t path, const char *field);

// `overrides` may be null.
static inline bool qn_overrides_have(const qn_overrides *overrides, uint64_t path) {
    if (overrides == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < overrides->count; i++) {
        if (overrides->items[i] == path) {
            return true;
        }
    }
    return false;
}

// Adds the component, and the fields in which `given` differs from `own`, which is the prefab's
// value. Without that it adds every field. False if memory runs out.
bool qn_overrides_add(const qn_heap *heap, qn_overrides *overrides, const qn_component_info *info,
                      const void *given, const void *own);

// What edits of types do to paths.
typedef struct qn_path_changes {
    qn_sorted_list by_old;
    qn_overrides new_paths; // zero for a field that is gone
} qn_path_changes;

typedef struct qn_typed_path {
    const qn_type *type; // null for a field that is gone
    uint64_t path;
} qn_typed_path;

// Notes the fields of a component that are renamed or dropped.
void qn_path_changes_add(qn_load *load, qn_path_changes *changes, qn_typed_path old,
                         qn_typed_path now);
void qn_path_changes_free(const qn_load *load, const qn_path_changes *changes);

// Once `by_old` is sorted: gives `overrides` another list, in scratch memory, if any has changed.
// Returns whether it did.
bool qn_path_changes_apply(qn_load *load, const qn_path_changes *changes, qn_overrides *overrides);

#endif
