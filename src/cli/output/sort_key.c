#include "cli/output/sort_key.h"
#include "sdk/fetch_label.h"
#include "sdk/text.h"

#include <stdlib.h>
#include <string.h>

// Without a type if a path leads nowhere; without a value if only this one lacks it.
typedef struct value_part {
    const qn_type *type;
    const char *value;
} value_part;

static value_part enter_field(value_part whole, const qn_field *field) {
    return (value_part){field->type, whole.value != NULL ? whole.value + field->offset : NULL};
}

static value_part enter_item(value_part whole, size_t index) {
    // As in a query, a struct with one field may be indexed as if it were that field.
    while (whole.type->kind == QN_KIND_STRUCT && whole.type->count == 1) {
        whole = enter_field(whole, &whole.type->fields[0]);
    }
    const qn_type *type = whole.type;
    const char *items = whole.value;
    if (type->kind == QN_KIND_LIST && items != NULL) {
        const qn_list list = qn_list_view(type, whole.value);
        items = index < list.count ? list.items : NULL;
    } else if (type->kind != QN_KIND_LIST &&
               (type->kind != QN_KIND_ARRAY || index >= type->count)) {
        return (value_part){0};
    }
    return (value_part){type->element, items != NULL ? items + index * type->element->size : NULL};
}

static value_part follow_path(value_part part, const char *path) {
    while (*path != '\0' && part.type != NULL) {
        const char *word = path + 1;
        const size_t length = strcspn(word, ".[]");
        const bool is_index = length > 0 && strspn(word, "0123456789") == length;
        if (*path == '.' && part.type->kind == QN_KIND_STRUCT) {
            const qn_field *field = qn_type_field(part.type, word, length);
            part = field != NULL ? enter_field(part, field) : (value_part){0};
            path = word + length;
        } else if (*path == '[' && is_index && word[length] == ']') {
            part = enter_item(part, strtoul(word, NULL, 10));
            path = word + length + 1;
        } else {
            return (value_part){0};
        }
    }
    return part;
}

static bool check_path(const qn_world *world, const sort_key *key, const char *text) {
    const qn_type *type = follow_path((value_part){key->info->type, NULL}, key->path).type;
    if (type == NULL) {
        qn_fail(world, QN_ERROR_NOT_FOUND, "cannot sort by '%.200s': %s has no such field", text,
                key->info->name);
        return false;
    }
    if (type->kind == QN_KIND_STRUCT || type->kind == QN_KIND_ARRAY || type->kind == QN_KIND_LIST) {
        qn_fail(world, QN_ERROR_INVALID,
                "cannot sort by '%.200s': name one field or item of it, such as Health.hp", text);
        return false;
    }
    return true;
}

static size_t find_fetch(const qn_query *query, const char *label, size_t length) {
    size_t count = 0;
    const qn_fetch *fetches = qn_query_fetches(query, &count);
    for (size_t i = 0; i < count; i++) {
        if (qn_text_is(label, length, qn_label_fetch(&fetches[i]).text)) {
            return i;
        }
    }
    return SIZE_MAX;
}

bool sort_key_find(const qn_world *world, const qn_query *query, const char *text, sort_key *key) {
    const size_t length = strcspn(text, ".[");
    *key = (sort_key){.fetch = find_fetch(query, text, length), .path = text + length};
    if (strcmp(text, "entity") == 0 || strcmp(text, "Entity") == 0) {
        key->source = SORT_BY_ENTITY;
        return true;
    }
    size_t count = 0;
    const qn_fetch *fetches = qn_query_fetches(query, &count);
    const qn_fetch *fetch = key->fetch != SIZE_MAX ? &fetches[key->fetch] : NULL;
    if (fetch != NULL && fetch->kind == QN_FETCH_HAS && *key->path == '\0') {
        key->source = SORT_BY_PRESENCE;
        return true;
    }
    if (fetch != NULL && fetch->variable != NULL && fetch->kind == QN_FETCH_ENTITY &&
        *key->path == '\0') {
        key->source = SORT_BY_VARIABLE;
        return true;
    }
    if (fetch != NULL && fetch->kind == QN_FETCH_VALUE) {
        key->info = qn_component_get_info(world, fetch->component);
    } else if (fetch == NULL && qn_text_is_identifier(text, length)) {
        key->info = qn_component_find(world, text, length);
    } else {
        qn_fail(world, QN_ERROR_NOT_FOUND, "cannot sort by '%.200s': the query has no such column",
                text);
    }
    if (key->info == NULL) {
        return false;
    }
    if (key->info->is.relation) {
        key->source = SORT_BY_TARGET;
        if (key->info->is.many || *key->path != '\0') {
            qn_fail(world, QN_ERROR_INVALID,
                    "cannot sort by '%.200s': of links, only a lone target has an order", text);
            return false;
        }
        return true;
    }
    key->source = SORT_BY_FIELD;
    return check_path(world, key, text);
}

static qn_scalar read_field(const qn_world *world, const sort_key *key, const qn_iter *it,
                            size_t row) {
    const qn_type *type = key->info->type;
    const void *value = NULL;
    if (key->fetch != SIZE_MAX) {
        value = qn_iter_item(it, key->fetch, row);
    } else if (it->entities[row] != 0) {
        value = qn_get_id(world, it->entities[row], key->info->component, type->size);
    }
    const value_part part = follow_path((value_part){type, value}, key->path);
    if (part.value == NULL) {
        return (qn_scalar){.kind = QN_SCALAR_NULL};
    }
    type = part.type;
    if (type->enumerators != NULL) {
        type = qn_type_primitive(type->kind == QN_KIND_ENUM ? QN_KIND_I32 : type->kind);
    }
    return qn_scalar_read(type, part.value);
}

qn_scalar sort_key_read(const qn_world *world, const sort_key *key, const qn_iter *it, size_t row) {
    if (key->source == SORT_BY_FIELD) {
        return read_field(world, key, it, row);
    }
    if (key->source == SORT_BY_PRESENCE) {
        return qn_scalar_bool(qn_iter_item(it, key->fetch, row) != NULL);
    }
    qn_entity entity = it->entities[row];
    if (key->source == SORT_BY_VARIABLE) {
        const qn_entity *bound = qn_iter_item(it, key->fetch, row);
        entity = bound != NULL ? *bound : 0;
    } else if (key->source == SORT_BY_TARGET && entity != 0) {
        entity = qn_target_id(world, entity, key->info->component);
    }
    return qn_scalar_read(qn_type_primitive(QN_KIND_ENTITY), &entity);
}
