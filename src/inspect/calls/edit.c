// The calls that change values. Each edits a copy and then sets it, so that a failure changes
// nothing, and observers and change filters see an ordinary write.
#include "inspect/calls/calls.h"
#include "inspect/core/path.h"
#include "inspect/core/place.h"
#include "sdk/core.h"

#include <string.h>

typedef void value_editor(qn_call *call, qn_value_at inner);

static void *open_place(qn_world *world, qn_edit_place at) {
    size_t size = at.info->type->size;
    if (at.target != 0) {
        return qn_get_link_mut_id(world, at.entity, at.info->component, at.target, size);
    }
    return qn_get_mut_id(world, at.entity, at.info->component, size);
}

static qn_status write_place(qn_world *world, qn_edit_place at, const void *value) {
    size_t size = at.info->type->size;
    if (at.target != 0) {
        return qn_link_id(world, at.entity, at.info->component, at.target, size, value);
    }
    return qn_set_id(world, at.entity, at.info->component, size, value);
}

// Writes the copy unless the call has failed, and ends it either way.
static void write_copy(qn_call *call, qn_edit_place at, void *copy) {
    if (qn_call_failed(call) || write_place(call->world, at, copy) != QN_OK) {
        qn_value_free(call->world, at.info->type, copy);
        return;
    }
    // An observer may have registered the component again, which ends the type that it had.
    qn_value_free_after_set(call->world, at.info->type, copy);
}

static qn_value_at follow_path(qn_call *call, qn_edit_place at, const void *value) {
    qn_value_at inner = qn_follow_path(call, (qn_value_at){at.info->type, (void *)value},
                                       qn_call_argument(call, "path"), 0);
    if (inner.type != NULL && inner.value == NULL) {
        qn_fail(call->world, QN_ERROR_NOT_FOUND, "the path leads past the end of a list");
    }
    return inner;
}

// A value that cannot be copied, such as a physics body, has the one field replaced where it is.
static void edit_in_place(qn_call *call, qn_edit_place at, const void *old, value_editor *edit) {
    qn_world *world = call->world;
    qn_value_at inner = follow_path(call, at, old);
    if (inner.value == NULL) {
        return;
    }
    const unsigned stays = inner.type->foreign != NULL ? QN_TRAIT_UNIQUE : QN_TRAIT_HOOKS;
    if (inner.type->traits & stays) {
        qn_fail(world, QN_ERROR_INVALID, "%s cannot be copied; edit its plain fields one at a time",
                at.info->name);
        return;
    }
    void *copy = qn_call_take(call, 1, inner.type->size);
    if (copy == NULL || qn_value_copy(world, inner.type, copy, inner.value) != QN_OK) {
        return;
    }
    edit(call, (qn_value_at){inner.type, copy});
    void *whole = qn_call_failed(call) ? NULL : open_place(world, at);
    void *live = whole != NULL ? follow_path(call, at, whole).value : NULL;
    if (live == NULL) {
        qn_value_free(world, inner.type, copy);
        return;
    }
    qn_value_free(world, inner.type, live);
    qn_value_move(inner.type, live, copy);
    qn_announce_set_id(world, at.entity, at.info->component, at.target);
}

static void edit_place(qn_call *call, value_editor *edit) {
    qn_world *world = call->world;
    qn_edit_place at;
    if (!qn_edit_place_find(call, &at)) {
        return;
    }
    const qn_type *type = at.info->type;
    const void *old = type->size > 0 ? qn_edit_place_read(world, at) : NULL;
    if (old != NULL && (type->traits & QN_TRAIT_UNIQUE)) {
        edit_in_place(call, at, old, edit);
        return;
    }
    void *copy = qn_call_take(call, 1, type->size);
    if (copy == NULL) {
        return;
    }
    qn_status status =
        old != NULL ? qn_value_copy(world, type, copy, old) : qn_value_init(world, type, copy);
    if (status != QN_OK) {
        return;
    }
    qn_value_at inner = follow_path(call, at, copy);
    if (inner.value != NULL) {
        edit(call, inner);
    }
    write_copy(call, at, copy);
}

static void overwrite(qn_call *call, qn_value_at inner) {
    qn_write_json(call, inner, json_object_get(call->arguments, "value"));
}

static bool need_list(qn_call *call, qn_value_at inner) {
    if (inner.type->kind != QN_KIND_LIST) {
        qn_fail(call->world, QN_ERROR_INVALID, "the path leads to no list");
        return false;
    }
    return true;
}

static void append(qn_call *call, qn_value_at inner) {
    if (!need_list(call, inner)) {
        return;
    }
    const qn_type *element = inner.type->element;
    const size_t count = qn_list_view(inner.type, inner.value).count;
    if (qn_list_resize(call->world, inner.type, inner.value, count + 1) == QN_OK &&
        element->size > 0) {
        char *items = qn_list_view(inner.type, inner.value).items;
        overwrite(call, (qn_value_at){element, items + count * element->size});
    }
}

// The item goes to the end of the list, where shortening the list ends it.
static void erase(qn_call *call, qn_value_at inner) {
    const bool is_list = need_list(call, inner);
    size_t index = qn_call_count(call, "index", SIZE_MAX, INT32_MAX);
    if (!is_list || qn_call_failed(call)) {
        return;
    }
    const qn_list list = qn_list_view(inner.type, inner.value);
    if (index >= list.count) {
        qn_fail(call->world, QN_ERROR_NOT_FOUND, "index must be below the list's length, %u",
                (unsigned)list.count);
        return;
    }
    const qn_type *element = inner.type->element;
    char *erased = qn_call_take(call, 1, element->size);
    if (erased == NULL) {
        return;
    }
    char *place = (char *)list.items + index * element->size;
    qn_value_move(element, erased, place);
    for (size_t i = index + 1; i < list.count; i++, place += element->size) {
        qn_value_move(element, place, place + element->size);
    }
    qn_value_move(element, place, erased);
    qn_list_resize(call->world, inner.type, inner.value, list.count - 1);
}

void qn_call_set(qn_call *call) {
    edit_place(call, overwrite);
}

void qn_call_append(qn_call *call) {
    edit_place(call, append);
}

void qn_call_erase(qn_call *call) {
    edit_place(call, erase);
}

// With one target, linking to another is the whole move, so it is made or refused as one.
void qn_call_retarget(qn_call *call) {
    qn_world *world = call->world;
    qn_edit_place at;
    if (!qn_edit_place_find(call, &at)) {
        return;
    }
    if (!at.info->is.relation || at.info->is.many) {
        qn_fail(world, QN_ERROR_INVALID, "%s is no relation with one target", at.info->name);
        return;
    }
    const void *data = qn_edit_place_read(world, at);
    if (data == NULL) {
        qn_fail(world, QN_ERROR_NOT_FOUND, "the entity no longer has that %s link", at.info->name);
        return;
    }
    at.target = qn_call_entity(call, qn_call_argument(call, "to"), "to");
    void *copy = qn_call_take(call, 1, at.info->type->size);
    if (!qn_call_failed(call) && qn_value_copy(world, at.info->type, copy, data) == QN_OK) {
        write_copy(call, at, copy);
    }
}

void qn_call_remove(qn_call *call) {
    qn_edit_place at;
    if (!qn_edit_place_find(call, &at)) {
        return;
    }
    if (at.target != 0) {
        qn_unlink_id(call->world, at.entity, at.info->component, at.target);
    } else {
        qn_remove_id(call->world, at.entity, at.info->component);
    }
}
