#include "query/compile/field.h"

#include "base/number.h"

typedef struct path_resolver {
    qn_scanner *s;
    const qn_type *type;
    size_t *offset;
    qn_hop **next_hop;
} path_resolver;

static bool enter_field(path_resolver *r, const char *name, size_t length) {
    const qn_field *field = NULL;
    if (r->type->kind != QN_KIND_STRUCT || r->type->count == 0) {
        bool opaque = r->type->kind == QN_KIND_STRUCT && r->type->size > 0;
        qn_error_set(r->s->error, QN_ERROR_INVALID, "%s %s", qn_type_label(r->type),
                     opaque ? "is opaque: its fields are not listed" : "has no fields");
    } else {
        field = qn_type_find_field(r->type, name, length, r->s->error);
    }
    if (field != NULL) {
        r->type = field->type;
        *r->offset += field->offset;
    }
    return field != NULL;
}

static bool enter_element(path_resolver *r, const char *digits, size_t length) {
    while (r->type->kind == QN_KIND_STRUCT && r->type->count == 1) {
        enter_field(r, r->type->fields[0].name, strlen(r->type->fields[0].name));
    }
    const qn_type *type = r->type;
    if (type->kind != QN_KIND_ARRAY && type->kind != QN_KIND_LIST) {
        qn_error_set(r->s->error, QN_ERROR_INVALID, "%s is not an array or a list",
                     qn_type_label(type));
        return false;
    }
    qn_scalar index;
    size_t limit = type->kind == QN_KIND_ARRAY ? type->count : UINT32_MAX;
    if (qn_read_integer(digits, length, &index) != QN_READING_OK || index.as.natural >= limit) {
        qn_error_set(r->s->error, QN_ERROR_INVALID, "the index must be from 0 to %zu", limit - 1);
        return false;
    }
    if (type->kind == QN_KIND_LIST) {
        qn_hop *hop = qn_scan_allocate(r->s, 1, sizeof *hop);
        if (hop == NULL) {
            return false;
        }
        hop->foreign = type->foreign;
        hop->index = (uint32_t)index.as.natural;
        *r->next_hop = hop;
        r->next_hop = &hop->next;
        r->offset = &hop->offset;
    }
    *r->offset += (size_t)index.as.natural * type->element->size;
    r->type = type->element;
    return true;
}

bool qn_field_resolve(qn_scanner *s, const qn_type *type, qn_word path, qn_field_path *result) {
    *result = (qn_field_path){0};
    path_resolver r = {s, type, &result->offset, &result->hops};
    const char *at = path.text;
    while (*at != '\0') {
        bool is_field = *at++ == '.';
        size_t length = strcspn(at, ".[]");
        if (!(is_field ? enter_field(&r, at, length) : enter_element(&r, at, length))) {
            return qn_error_point(s->error, s->text, path.at + (size_t)(at - path.text));
        }
        at += length + !is_field;
    }
    result->type = r.type;
    if (qn_kind_is_composite(r.type->kind)) {
        qn_error_set(s->error, QN_ERROR_INVALID, "this is a whole %s; name one %s of it",
                     qn_type_label(r.type), r.type->kind == QN_KIND_STRUCT ? "field" : "element");
        return qn_error_point(s->error, s->text, path.at + (size_t)(at - path.text));
    }
    return true;
}
