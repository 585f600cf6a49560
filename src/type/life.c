#include "type/life.h"

#include "type/packed.h"
#include "type/shape.h"

#include <quoin/value.h>

void qn_life_free_string(const qn_heap *heap, const void *value) {
    qn_string string = qn_string_load(value);
    if (string[0] == '\0') {
        return;
    }
    if (qn_is_packed(string)) {
        qn_packed_free(heap, string);
    } else {
        qn_heap_free(heap, string);
    }
}

// Does not free what `value` held.
static bool store_string(const qn_heap *heap, void *value, const char *text, size_t length) {
    qn_string string = "";
    if (length > 0 && text[0] != '\0') {
        char *copy = qn_heap_resize(heap, NULL, length + 1, 1);
        if (copy == NULL) {
            return false;
        }
        memcpy(copy, text, length);
        copy[length] = '\0';
        string = copy;
    }
    memcpy(value, &string, sizeof string);
    return true;
}

bool qn_life_set_string(const qn_heap *heap, void *value, const char *text, size_t length) {
    qn_string old = qn_string_load(value);
    if (!store_string(heap, value, text, length)) {
        return false;
    }
    qn_life_free_string(heap, &old);
    return true;
}

// Whether the first `count` subvalues are items that own nothing, and so need no visit.
static bool are_plain_items(const qn_type *type, size_t count) {
    return type->kind != QN_KIND_STRUCT && count > 0 &&
           (type->element->traits & QN_TRAIT_OWNS) == 0;
}

// Unmakes the first `count` subvalues, and frees what the library allocated for the value itself.
static void unmake_subvalues(const qn_heap *heap, const qn_type *type, void *value, size_t count,
                             qn_birth birth) {
    if (!are_plain_items(type, count)) {
        for (size_t i = 0; i < count; i++) {
            qn_subvalue inner = qn_subvalue_at(type, value, i);
            qn_life_unmake(heap, inner.type, inner.value, birth);
        }
    }
    if (type->kind == QN_KIND_LIST) {
        qn_heap_free(heap, qn_list_load(value).items);
    } else if (type->kind == QN_KIND_STRING) {
        qn_life_free_string(heap, value);
    }
}

// Whether a foreign value that is born so is one of its own, and not its original handed over.
static bool is_constructed(const qn_foreign *foreign, qn_birth birth) {
    if (birth == QN_BIRTH_COPY || birth == QN_BIRTH_LEND) {
        return foreign->copy != NULL;
    }
    return birth != QN_BIRTH_RAW;
}

static bool make_foreign(const qn_foreign *foreign, void *to, const void *from, qn_birth birth) {
    if (is_constructed(foreign, birth)) {
        bool copies = birth != QN_BIRTH_INIT && foreign->copy != NULL;
        return copies ? foreign->copy(to, from) : foreign->create(to);
    }
    if (birth == QN_BIRTH_COPY) {
        foreign->move(to, (void *)from);
    }
    return true;
}

void qn_life_unmake(const qn_heap *heap, const qn_type *type, void *value, qn_birth birth) {
    if ((type->traits & QN_TRAIT_OWNS) == 0) {
        return;
    }
    if (type->foreign != NULL) {
        if (is_constructed(type->foreign, birth)) {
            type->foreign->destroy(value);
        }
        return;
    }
    const qn_hooks *hooks = &type->hooks;
    // A copy that no `copy` hook made still shares with its original whatever `free` would release.
    if (hooks->free != NULL &&
        (birth == QN_BIRTH_INIT || (birth != QN_BIRTH_RAW && hooks->copy != NULL))) {
        hooks->free(value, hooks->context);
    }
    unmake_subvalues(heap, type, value, qn_subvalue_count(type, value), birth);
}

static bool copy_items(const qn_heap *heap, const qn_type *type, void *value) {
    qn_list list = qn_list_load(value);
    qn_list copy = {NULL, list.count, list.count};
    if (list.count > 0) {
        copy.items = qn_heap_resize(heap, NULL, list.count, type->element->size);
        if (copy.items == NULL) {
            return false;
        }
        memcpy(copy.items, list.items, list.count * type->element->size);
    }
    memcpy(value, &copy, sizeof copy);
    return true;
}

// Makes what pointed into the original point into the copy. A `move` hook may go by such pointers,
// so they must be right if the copy is ever moved into the world.
static void rebase_inner_pointers(char *to, const char *from, size_t size) {
    for (size_t offset = 0; offset + sizeof(uintptr_t) <= size; offset += _Alignof(void *)) {
        uintptr_t address;
        memcpy(&address, to + offset, sizeof address);
        if (address - (uintptr_t)from <= size) {
            address += (uintptr_t)to - (uintptr_t)from;
            memcpy(to + offset, &address, sizeof address);
        }
    }
}

static bool run_birth_hook(const qn_type *type, void *to, const void *from, qn_birth birth) {
    const qn_hooks *hooks = &type->hooks;
    bool copies = birth != QN_BIRTH_INIT && birth != QN_BIRTH_RAW;
    if (birth == QN_BIRTH_INIT && (type->needed_hooks & QN_NEEDS_VALUE) != 0) {
        return false;
    }
    if (birth == QN_BIRTH_INIT && hooks->init != NULL) {
        hooks->init(to, hooks->context);
    } else if (copies && hooks->copy != NULL) {
        return hooks->copy(to, from, hooks->context);
    } else if (birth == QN_BIRTH_COPY && hooks->move != NULL) {
        hooks->move(to, (void *)from, hooks->context);
    } else if (birth == QN_BIRTH_KEEP && hooks->move != NULL) {
        rebase_inner_pointers(to, from, type->size);
    }
    return true;
}

// `to` holds the bytes of `from`; this gives it what those point to.
static bool detach(const qn_heap *heap, const qn_type *type, void *to, const void *from,
                   qn_birth birth) {
    if ((type->traits & QN_TRAIT_OWNS) == 0) {
        return true;
    }
    if (type->foreign != NULL) {
        return make_foreign(type->foreign, to, from, birth);
    }
    if (type->kind == QN_KIND_STRING) {
        qn_string text = qn_string_load(from);
        if (!store_string(heap, to, text, strlen(text))) {
            return false;
        }
    } else if (type->kind == QN_KIND_LIST && !copy_items(heap, type, to)) {
        return false;
    }
    size_t count = qn_subvalue_count(type, to);
    // Subvalues come before the hook, which then sees a whole value. On failure, only those that
    // are `done` have anything of their own to unmake.
    size_t done = are_plain_items(type, count) ? count : 0;
    for (; done < count; done++) {
        qn_subvalue inner = qn_subvalue_at(type, to, done);
        if (!detach(heap, inner.type, inner.value, qn_subvalue_at(type, from, done).value, birth)) {
            break;
        }
    }
    if (done == count && run_birth_hook(type, to, from, birth)) {
        return true;
    }
    unmake_subvalues(heap, type, to, done, birth);
    return false;
}

qn_status qn_life_copy(const qn_heap *heap, const qn_type *type, void *to, const void *from,
                       qn_birth birth) {
    qn_copy_bytes(to, from, type->size);
    return detach(heap, type, to, from, birth) ? QN_OK : QN_ERROR_MEMORY;
}

void qn_life_take_over(const qn_type *type, void *to, void *from) {
    if (type->foreign != NULL) {
        if (!is_constructed(type->foreign, QN_BIRTH_LEND)) {
            type->foreign->move(to, from);
        }
        return;
    }
    size_t count = qn_subvalue_count(type, to);
    for (size_t i = 0; i < count; i++) {
        qn_subvalue inner = qn_subvalue_at(type, to, i);
        if ((inner.type->traits & QN_TRAIT_OWNS) != 0) {
            qn_life_take_over(inner.type, inner.value, qn_subvalue_at(type, from, i).value);
        }
    }
    if (type->hooks.move != NULL && type->hooks.copy == NULL) {
        type->hooks.move(to, from, type->hooks.context);
    }
}

void qn_life_tell_moved(const qn_type *type, void *to, void *from) {
    if (type->foreign != NULL) {
        type->foreign->move(to, from);
        return;
    }
    size_t count = type->kind == QN_KIND_LIST ? 0 : qn_subvalue_count(type, to);
    for (size_t i = 0; i < count; i++) {
        qn_subvalue inner = qn_subvalue_at(type, to, i);
        if ((inner.type->traits & QN_TRAIT_MOVES) != 0) {
            qn_life_tell_moved(inner.type, inner.value, qn_subvalue_at(type, from, i).value);
        }
    }
    if (type->hooks.move != NULL) {
        type->hooks.move(to, from, type->hooks.context);
    }
}

void qn_value_move(const qn_type *type, void *to, void *from) {
    qn_copy_bytes(to, from, type->size);
    // A description has no traits to say that it is foreign.
    if ((type->traits & QN_TRAIT_MOVES) != 0 || type->foreign != NULL) {
        qn_life_tell_moved(type, to, from);
    }
}

static void unmake_items(const qn_heap *heap, const qn_type *element, char *items, size_t first,
                         size_t end, qn_birth birth) {
    for (size_t i = first; i < end; i++) {
        qn_life_unmake(heap, element, items + i * element->size, birth);
    }
}

bool qn_life_resize_list(const qn_heap *heap, const qn_type *type, void *value, size_t count,
                         qn_birth birth) {
    if (type->foreign != NULL) {
        return count <= UINT32_MAX && type->foreign->resize(value, count);
    }
    const qn_type *element = type->element;
    qn_list old = qn_list_load(value);
    qn_list list = old;
    if (count > old.capacity) {
        list.capacity = qn_grown_capacity(old.capacity, count);
        list.items =
            list.capacity == 0 ? NULL : qn_heap_resize(heap, NULL, list.capacity, element->size);
        if (list.items == NULL) {
            return false;
        }
    }
    // Making the new items can fail, so the old ones are ended or moved only after that.
    char *items = list.items;
    for (size_t i = old.count; i < count; i++) {
        if (qn_life_copy(heap, element, items + i * element->size, element->defaults, birth) !=
            QN_OK) {
            unmake_items(heap, element, items, old.count, i, birth);
            if (list.items != old.items) {
                qn_heap_free(heap, list.items);
            }
            return false;
        }
    }
    unmake_items(heap, element, items, count, old.count, birth);
    if (list.items != old.items) {
        for (size_t i = 0; i < old.count; i++) {
            qn_life_move(element, items + i * element->size, (char *)old.items + i * element->size);
        }
        qn_heap_free(heap, old.items);
    }
    list.count = (uint32_t)count;
    memcpy(value, &list, sizeof list);
    return true;
}
