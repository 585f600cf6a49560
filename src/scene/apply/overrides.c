#include "scene/apply/overrides.h"

// Saved games hold these digests, so this must not change.
uint64_t qn_override_path(uint64_t path, const char *field) {
    path = qn_hash_step(path, '.');
    for (; *field != '\0'; field++) {
        path = qn_hash_step(path, (unsigned char)*field);
    }
    return path;
}

static bool add_differing(const qn_heap *heap, qn_overrides *overrides, qn_typed_path at,
                          const char *given, const char *own) {
    if (own != NULL && qn_value_equal(at.type, given, own)) {
        return true;
    }
    if (at.type->kind != QN_KIND_STRUCT) {
        return qn_push(heap, overrides, at.path);
    }
    for (size_t i = 0; i < at.type->count; i++) {
        const qn_field *field = &at.type->fields[i];
        const qn_typed_path inner = {field->type, qn_override_path(at.path, field->name)};
        if (!add_differing(heap, overrides, inner, given + field->offset,
                           own != NULL ? own + field->offset : NULL)) {
            return false;
        }
    }
    return true;
}

bool qn_overrides_add(const qn_heap *heap, qn_overrides *overrides, const qn_component_info *info,
                      const void *given, const void *own) {
    const qn_typed_path whole = {info->type, info->component.id};
    if (!qn_push(heap, overrides, whole.path)) {
        return false;
    }
    return info->type->size == 0 || add_differing(heap, overrides, whole, given, own);
}

// The field that a migration gives the value of the old one, or null.
static const qn_field *heir_of(const qn_field *field, const qn_type *old, const qn_type *now) {
    if (now == NULL || now->kind != QN_KIND_STRUCT) {
        return NULL;
    }
    const qn_field *namesake = qn_type_field(now, field->name, strlen(field->name));
    if (namesake != NULL) {
        return namesake;
    }
    for (size_t i = 0; i < now->count; i++) {
        const qn_field *heir = &now->fields[i];
        if (heir->was != NULL && strcmp(heir->was, field->name) == 0 &&
            qn_type_field(old, heir->name, strlen(heir->name)) == NULL) {
            return heir;
        }
    }
    return NULL;
}

void qn_path_changes_add(qn_load *load, qn_path_changes *changes, qn_typed_path old,
                         qn_typed_path now) {
    if (old.path != now.path && qn_load_push(load, &changes->new_paths, now.path)) {
        qn_sorted_add(load, &changes->by_old, old.path, 0, 0, changes->new_paths.count - 1);
    }
    if (old.type->kind != QN_KIND_STRUCT) {
        return;
    }
    for (size_t i = 0; i < old.type->count; i++) {
        const qn_field *field = &old.type->fields[i];
        const qn_field *heir = heir_of(field, old.type, now.type);
        qn_typed_path inner = {0};
        if (heir != NULL) {
            inner = (qn_typed_path){heir->type, qn_override_path(now.path, heir->name)};
        }
        qn_path_changes_add(load, changes,
                            (qn_typed_path){field->type, qn_override_path(old.path, field->name)},
                            inner);
    }
}

void qn_path_changes_free(const qn_load *load, const qn_path_changes *changes) {
    qn_heap_free(load->heap, changes->by_old.items);
    qn_heap_free(load->heap, changes->new_paths.items);
}

bool qn_path_changes_apply(qn_load *load, const qn_path_changes *changes, qn_overrides *overrides) {
    if (changes->by_old.count == 0 || overrides->count == 0) {
        return false;
    }
    qn_overrides changed = {.items = QN_SCRATCH(load, uint64_t, overrides->count)};
    if (changed.items == NULL) {
        return false;
    }
    bool differs = false;
    for (uint32_t i = 0; i < overrides->count; i++) {
        uint64_t path = overrides->items[i];
        const uint32_t found = qn_sorted_find(&changes->by_old, path, 0, 0);
        if (found != QN_NO_INDEX) {
            path = changes->new_paths.items[found];
            differs = true;
        }
        if (path != 0) {
            changed.items[changed.count++] = path;
        }
    }
    *overrides = changed;
    return differs;
}
