#include "state/snapshot/saved.h"

#include "sdk/origin.h"

#include <quoin/audience.h>

bool qn_type_is_flat(const qn_type *type) {
    if (type->kind == QN_KIND_BOOL || (type->traits & QN_TRAIT_OWNS) != 0 ||
        !qn_is_little_endian()) {
        return false;
    }
    if (type->kind != QN_KIND_STRUCT) {
        return type->kind != QN_KIND_ARRAY || qn_type_is_flat(type->element);
    }
    size_t end = 0;
    for (size_t i = 0; i < type->count; i++) {
        if (type->fields[i].offset != end || !qn_type_is_flat(type->fields[i].type)) {
            return false;
        }
        end += type->fields[i].type->size;
    }
    return end == type->size;
}

static bool has_unsaved(const qn_type *type) {
    bool found = type->element != NULL && has_unsaved(type->element);
    for (size_t i = 0; !found && type->kind == QN_KIND_STRUCT && i < type->count; i++) {
        found = type->fields[i].not_saved || has_unsaved(type->fields[i].type);
    }
    return found;
}

static bool is_emptied(const qn_type *view, const qn_type *type) {
    return type->element != NULL ? is_emptied(view->element, type->element)
                                 : view->count == 0 && type->count > 0;
}

// The type with the same layout, but without the fields of which nothing is saved.
static const qn_type *make_view(qn_pool *pool, const qn_type *type) {
    if (!has_unsaved(type)) {
        return type;
    }
    size_t field_count = type->element == NULL ? type->count : 0;
    qn_type *view = qn_pool_take(pool, 1, sizeof *view + field_count * sizeof(qn_field));
    if (view == NULL) {
        return NULL;
    }
    qn_field *fields = (qn_field *)(view + 1);
    *view = *type;
    view->traits &= ~(uint32_t)QN_TRAIT_OPAQUE;
    if (type->element != NULL) {
        view->element = make_view(pool, type->element);
        if (view->element == NULL) {
            return NULL;
        }
        view->traits |= view->element->traits & QN_TRAIT_OPAQUE;
        return view;
    }
    view->fields = fields;
    view->count = 0;
    for (const qn_field *field = type->fields; field < type->fields + type->count; field++) {
        const qn_type *inner = make_view(pool, field->type);
        if (inner == NULL) {
            return NULL;
        }
        if (!field->not_saved && !is_emptied(inner, field->type)) {
            fields[view->count] = *field;
            fields[view->count++].type = inner;
            view->traits |= inner->traits & QN_TRAIT_OPAQUE;
        }
    }
    return view;
}

static int by_id(const void *a, const void *b, void *context) {
    (void)context;
    uint64_t x = ((const qn_saved_component *)a)->info->component.id;
    uint64_t y = ((const qn_saved_component *)b)->info->component.id;
    return (x > y) - (x < y);
}

bool qn_saved_list_make(qn_pool *pool, qn_saved_list *list) {
    size_t count = qn_world_get_stats(pool->world).components;
    *list = (qn_saved_list){qn_pool_take(pool, count, sizeof *list->items), 0};
    if (list->items == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const qn_component_info *info = qn_component_at(pool->world, i);
        list->items[list->count] = (qn_saved_component){info, make_view(pool, info->type)};
        if (list->items[list->count].type == NULL) {
            return false;
        }
        list->count += !info->is.transient;
    }
    qn_sorter sorter = {.size = sizeof *list->items, .compare = by_id};
    return qn_pool_sort(pool, sorter, list->items, list->count);
}

// These fields of a scene's or a prefab's record say where its files were read from. Two machines
// that play one level differ in them. What the files said is in the other fields.
static bool names_origin(const qn_field *field) {
    static const char *const names[] = {"path", "root", "from_file", "files", "source"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(field->name, names[i]) == 0) {
            return true;
        }
    }
    return false;
}

static const qn_type *without_origin(qn_pool *pool, const qn_type *record) {
    qn_type *view = qn_pool_take(pool, 1, sizeof *view + record->count * sizeof(qn_field));
    if (view == NULL) {
        return NULL;
    }
    qn_field *fields = (qn_field *)(view + 1);
    *view = *record;
    view->fields = fields;
    view->count = 0;
    for (size_t i = 0; i < record->count; i++) {
        if (!names_origin(&record->fields[i])) {
            fields[view->count++] = record->fields[i];
        }
    }
    return view;
}

// Peers' ids differ from run to run, as do the numbers by which copies name their receiver.
static bool names_other_end(qn_component component) {
    return component.id == QN_ID(QuoinOrigin).id || component.id == QN_ID(NetOwner).id ||
           component.id == QN_ID(NetVisibility).id;
}

bool qn_saved_list_drop_origins(qn_pool *pool, qn_saved_list *list) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        qn_saved_component saved = list->items[i];
        if (strcmp(saved.info->name, "QuoinScene") == 0 ||
            strcmp(saved.info->name, "QuoinPrefab") == 0) {
            saved.type = without_origin(pool, saved.type);
        }
        if (saved.type == NULL) {
            return false;
        }
        if (!names_other_end(saved.info->component)) {
            list->items[kept++] = saved;
        }
    }
    list->count = kept;
    return true;
}

bool qn_saved_check(const qn_world *world, const qn_saved_component *saved) {
    if ((saved->type->traits & QN_TRAIT_OPAQUE) == 0) {
        return true;
    }
    qn_fail(world, QN_ERROR_INVALID,
            "%s is opaque, or has a part that is: list the fields, or make it transient or the "
            "part not_saved",
            saved->info->name);
    return false;
}
