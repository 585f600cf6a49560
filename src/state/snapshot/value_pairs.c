// Walking two values side by side.
#include <quoin/state.h>
#include <quoin/value.h>

#include <stdio.h>
#include <string.h>

typedef struct walk {
    bool (*visit)(const qn_piece_pair *pair, void *context);
    void *context;
    char path[(QN_MAX_TYPE_DEPTH + 1) * (QN_MAX_NAME + 1) + 1];
} walk;

static bool pair_up(walk *w, qn_piece_pair pair, size_t length);

static qn_piece field_of(qn_piece whole, const char *name) {
    const qn_field *field = qn_type_field(whole.type, name, strlen(name));
    if (field == NULL) {
        return (qn_piece){0};
    }
    return (qn_piece){field->type, (const char *)whole.value + field->offset};
}

static bool pair_field(walk *w, qn_piece_pair pair, size_t length, const char *name) {
    pair.first = field_of(pair.first, name);
    pair.second = field_of(pair.second, name);
    w->path[length] = '.';
    memcpy(w->path + length + 1, name, strlen(name) + 1);
    return pair_up(w, pair, length + 1 + strlen(name));
}

static bool pair_fields(walk *w, qn_piece_pair pair, size_t length) {
    const qn_type *first = pair.first.type;
    const qn_type *second = pair.second.type;
    bool going = true;
    for (size_t i = 0; going && i < first->count; i++) {
        going = pair_field(w, pair, length, first->fields[i].name);
    }
    for (size_t i = 0; going && i < second->count; i++) {
        const char *name = second->fields[i].name;
        going =
            qn_type_field(first, name, strlen(name)) != NULL || pair_field(w, pair, length, name);
    }
    return going;
}

static qn_piece item_of(qn_piece whole, size_t index) {
    qn_list list = {(void *)whole.value, (uint32_t)whole.type->count, 0};
    if (whole.type->kind == QN_KIND_LIST) {
        list = qn_list_view(whole.type, whole.value);
    }
    const qn_type *element = whole.type->element;
    return index < list.count ? (qn_piece){element, (char *)list.items + index * element->size}
                              : (qn_piece){0};
}

static bool pair_items(walk *w, qn_piece_pair pair, size_t length) {
    for (size_t i = 0;; i++) {
        qn_piece_pair items = {item_of(pair.first, i), item_of(pair.second, i), w->path};
        if (items.first.type == NULL && items.second.type == NULL) {
            return true;
        }
        int added = snprintf(w->path + length, sizeof w->path - length, "[%zu]", i);
        if (!pair_up(w, items, length + (size_t)added)) {
            return false;
        }
    }
}

static bool pair_up(walk *w, qn_piece_pair pair, size_t length) {
    const qn_type *first = pair.first.type;
    const qn_type *second = pair.second.type;
    if (first == NULL || second == NULL) {
        return first == second || w->visit(&pair, w->context);
    }
    if (first->kind == QN_KIND_STRUCT && second->kind == QN_KIND_STRUCT) {
        return pair_fields(w, pair, length);
    }
    return first->element != NULL && second->element != NULL ? pair_items(w, pair, length)
                                                             : w->visit(&pair, w->context);
}

bool qn_value_visit_pairs(qn_piece first, qn_piece second,
                          bool (*visit)(const qn_piece_pair *pair, void *context), void *context) {
    walk w;
    w.visit = visit;
    w.context = context;
    w.path[0] = '\0';
    return pair_up(&w, (qn_piece_pair){first, second, w.path}, 0);
}
