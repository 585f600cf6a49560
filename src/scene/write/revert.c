#include "scene/write/revert.h"
#include "scene/write/plan/changes.h"

#include <quoin/toggle.h>

typedef struct reverter {
    qn_write_back *w;
    qn_edit *edit;
    uint32_t index;
    qn_entity entity;
    QN_VECTOR(qn_value) values;
    QN_VECTOR(qn_component) removed;
    QN_VECTOR(qn_entity) order;
} reverter;

static bool check(const reverter *r, qn_status status) {
    return status == QN_OK || qn_load_fail_from_core(r->w->load, QN_NOWHERE, NULL);
}

static void forget_unborn(qn_entity *reference, void *context) {
    (void)context;
    if (qn_is_placeholder(*reference)) {
        *reference = 0;
    }
}

static void overlay_saved(qn_load *load, const qn_type *type, char *to, const char *from) {
    if (type->kind != QN_KIND_STRUCT) {
        qn_overlay_part(load, type, to, from);
        return;
    }
    for (size_t i = 0; i < type->count; i++) {
        const qn_field *field = &type->fields[i];
        if (!field->not_saved) {
            overlay_saved(load, field->type, to + field->offset, from + field->offset);
        }
    }
}

// The recorded value, with what a file does not hold taken from the live one if there is one.
static bool make_value(const reverter *r, const qn_component_info *info, qn_typed recorded,
                       const void *live, qn_value *value) {
    qn_write_back *w = r->w;
    const qn_type *type = info->type;
    *value = (qn_value){info->component, type->size, NULL};
    if (recorded.type == NULL) {
        return qn_write_back_fail(w, r->index, info->name, QN_ERROR_INVALID,
                                  "the file's value does not fit the type any more");
    }
    if (type->size == 0) {
        return true;
    }
    // The pool's own type, since an observer may register the world's anew.
    type = qn_value_pool_create_type(w->load, &w->pool, QN_NOWHERE, type);
    char *made = NULL;
    if (type != NULL) {
        made = qn_value_pool_convert(w->load, &w->pool, QN_NOWHERE, type, recorded.type,
                                     recorded.data);
    }
    if (made == NULL) {
        return qn_load_fail_from_core(w->load, QN_NOWHERE, info->name);
    }
    qn_value_visit_entities(type, made, forget_unborn, NULL);
    value->data = made;
    if (live != NULL && type->foreign != NULL) {
        char *own = qn_value_pool_imitate(w->load, &w->pool, type, live);
        if (own == NULL) {
            return false;
        }
        qn_value_pool_mark_for_world(&w->pool, qn_value_pool_newest(&w->pool, type));
        overlay_saved(w->load, type, own, made);
        value->data = own;
        return !qn_load_failed(w->load);
    }
    // Such a value cannot be put together from two.
    if (live == NULL || (type->traits & (QN_TRAIT_UNIQUE | QN_TRAIT_MOVES)) != 0) {
        qn_value_pool_mark_for_world(&w->pool, qn_value_pool_newest(&w->pool, type));
        return true;
    }
    char *merged = qn_load_take(w->load, &w->load->scratch, type->size, type->align);
    if (merged != NULL) {
        overlay_saved(w->load, type, memcpy(merged, live, type->size), made);
        value->data = merged;
    }
    return merged != NULL;
}

static void revert_value(reverter *r, const qn_component_info *info) {
    qn_write_back *w = r->w;
    const uint32_t number = qn_version_find(&w->recorded, r->index, info);
    qn_value value;
    if (number == QN_NO_INDEX) {
        qn_load_push(w->load, &r->removed, info->component);
    } else if (make_value(r, info, qn_version_value(&w->recorded, number),
                          qn_live_value(w, r->index, info).data, &value)) {
        qn_load_push(w->load, &r->values, value);
    }
}

// `positions` has the recorded targets.
static bool cut_added_links(reverter *r, const qn_component_info *relation) {
    qn_write_back *w = r->w;
    const qn_link_listing *live = &w->listings[1];
    for (uint32_t i = 0; i < live->count; i++) {
        if (qn_map_get(&w->positions, live->items[i].target) == QN_NO_INDEX &&
            !check(r, qn_edit_unlink(r->edit, r->entity, relation->component,
                                     live->items[i].target))) {
            return false;
        }
    }
    return true;
}

static void cut_links(reverter *r, const qn_component_info *relation) {
    qn_write_back *w = r->w;
    if (!qn_version_list_links(&w->recorded, r->index, relation, &w->listings[0]) ||
        !qn_world_list_links(w->load, r->entity, relation, &w->listings[1])) {
        return;
    }
    qn_map_clear(&w->positions);
    for (uint32_t i = 0; i < w->listings[0].count; i++) {
        qn_write_back_note(w, &w->positions, w->listings[0].items[i].target, i);
    }
    if (!w->load->stopped) {
        cut_added_links(r, relation);
    }
}

static void restore_links(reverter *r, const qn_component_info *relation) {
    qn_write_back *w = r->w;
    if (!qn_version_list_links(&w->recorded, r->index, relation, &w->listings[0])) {
        return;
    }
    for (uint32_t i = 0; i < w->listings[0].count; i++) {
        const qn_listed_link *link = &w->listings[0].items[i];
        if (!qn_alive(w->world, link->target)) {
            continue;
        }
        const qn_typed live = {relation->type,
                               qn_get_link_id(w->world, r->entity, relation->component,
                                              link->target, relation->type->size)};
        qn_value value;
        if (live.data != NULL && qn_same_value(w->world, relation->type, link->data, live)) {
            continue;
        }
        if (!make_value(r, relation, link->data, live.data, &value) ||
            !check(r, qn_edit_link(r->edit, r->entity, value, link->target))) {
            return;
        }
    }
}

static void order_links(reverter *r, const qn_component_info *relation) {
    qn_write_back *w = r->w;
    r->order.count = 0;
    if (!relation->is.many ||
        !qn_version_list_links(&w->recorded, r->index, relation, &w->listings[0])) {
        return;
    }
    for (uint32_t i = 0; i < w->listings[0].count; i++) {
        if (qn_alive(w->world, w->listings[0].items[i].target)) {
            qn_load_push(w->load, &r->order, w->listings[0].items[i].target);
        }
    }
    if (!w->load->stopped) {
        const qn_link_list list = {relation->component, r->entity, false};
        check(r, qn_edit_order(r->edit, list, r->order.items, r->order.count));
    }
}

static void restore_parent(reverter *r) {
    qn_write_back *w = r->w;
    const qn_entity recorded = qn_version_parent(&w->recorded, r->index);
    const qn_entity live = qn_target(w->world, r->entity, ChildOf);
    if (recorded != 0 && !qn_alive(w->world, recorded)) {
        qn_write_back_fail(w, r->index, "ChildOf", QN_ERROR_DEAD,
                           "the parent that the file gives it has been despawned");
    } else if (live == 0 || check(r, qn_edit_unlink(r->edit, r->entity, QN_ID(ChildOf), live))) {
        check(r, recorded != 0 ? qn_edit_link(r->edit, r->entity, QN(ChildOf), recorded) : QN_OK);
    }
}

// Lists the children that the record gives a parent and that are below it, in the record's order.
static bool list_children(reverter *r, qn_entity parent) {
    qn_write_back *w = r->w;
    const qn_record *record = w->recorded.record;
    const qn_link_list list = {QN_ID(ChildOf), parent, true};
    r->order.count = 0;
    for (uint32_t i = 0; i < record->links.count; i++) {
        const uint32_t source = record->links.items[i].source;
        const qn_entity child = w->recorded.handles[source];
        if (w->recorded.parent_links[source] == i && qn_version_target(&w->recorded, i) == parent &&
            qn_alive(w->world, child) && qn_edit_lists(r->edit, list, child)) {
            qn_load_push(w->load, &r->order, child);
        }
    }
    return !w->load->stopped;
}

// It goes back before the sibling that followed it.
static void restore_place(reverter *r) {
    const qn_entity parent = qn_version_parent(&r->w->recorded, r->index);
    if (parent == 0 || !list_children(r, parent)) {
        return;
    }
    for (uint32_t i = 0; i + 1 < r->order.count; i++) {
        if (r->order.items[i] == r->entity) {
            const qn_link_list list = {QN_ID(ChildOf), parent, true};
            check(r, qn_edit_place(r->edit, list, r->entity, r->order.items[i + 1], false));
        }
    }
}

static void restore_children(reverter *r) {
    if (list_children(r, r->entity)) {
        const qn_link_list list = {QN_ID(ChildOf), r->entity, true};
        check(r, qn_edit_order(r->edit, list, r->order.items, r->order.count));
    }
}

static void edit_values(reverter *r) {
    if (r->index != QN_NO_INDEX && r->values.count + r->removed.count > 0) {
        check(r, qn_edit_entity(r->edit, r->entity, r->values.items, r->values.count,
                                r->removed.items, r->removed.count));
    } else if (r->values.count > 0) {
        assert(r->values.count == 1);
        check(r, qn_edit_resource(r->edit, r->values.items[0]));
    }
}

// Leaves one change for each value or list that is to be reverted.
static void keep_wanted(qn_write_back *w, const qn_component_info *only) {
    const qn_component_info *off_tag =
        only != NULL ? qn_toggle_tag(w->world, only->component) : NULL;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < w->changes.count; i++) {
        const qn_found_change change = w->changes.items[i];
        const bool repeats = kept > 0 && w->changes.items[kept - 1].info == change.info;
        if ((only == NULL || change.info == only || change.info == off_tag) && !repeats) {
            w->changes.items[kept++] = change;
        }
    }
    w->changes.count = kept;
}

// An edit can cut no link once it has ordered a list, so the two come in passes.
static void revert_changes(reverter *r) {
    qn_write_back *w = r->w;
    for (uint32_t i = 0; i < w->changes.count; i++) {
        if (qn_load_failed(w->load)) {
            return;
        }
        const qn_component_info *info = w->changes.items[i].info;
        if (info == w->child_of) {
            restore_parent(r);
        } else if (info->is.relation) {
            cut_links(r, info);
            restore_links(r, info);
        } else {
            revert_value(r, info);
        }
    }
    for (uint32_t i = 0; i < w->changes.count; i++) {
        if (qn_load_failed(w->load)) {
            return;
        }
        const qn_component_info *info = w->changes.items[i].info;
        if (info == w->child_of) {
            restore_place(r);
        } else if (info->is.relation) {
            order_links(r, info);
        }
    }
}

bool qn_revert(qn_write_back *w, qn_edit *edit, uint32_t index, const qn_component_info *only) {
    reverter r = {.w = w, .edit = edit, .index = index, .entity = qn_entity_at(w, index)->entity};
    const bool reorders = index != QN_NO_INDEX && (only == NULL || only == w->child_of) &&
                          !qn_children_are_as_recorded(w, index);
    if (qn_find_changes_of(w, index)) {
        keep_wanted(w, only);
        revert_changes(&r);
    }
    if (reorders && !qn_load_failed(w->load)) {
        restore_children(&r);
    }
    if (!qn_load_failed(w->load)) {
        edit_values(&r);
    }
    qn_heap_free(w->load->heap, r.values.items);
    qn_heap_free(w->load->heap, r.removed.items);
    qn_heap_free(w->load->heap, r.order.items);
    return !qn_load_failed(w->load);
}
