// The limit on a type's depth bounds each recursion here.
#include "scene/write/plan/compare.h"
#include "scene/save/fields.h"
#include "sdk/type.h"

#include <stdio.h>

qn_field_label qn_label_of(const char *component) {
    qn_field_label label;
    (void)snprintf(label.text, sizeof label.text, "%s", component);
    return label;
}

qn_field_label qn_label_with(const qn_field_label *label, const char *field) {
    qn_field_label longer = *label;
    const size_t length = strlen(label->text);
    if (length + 1 + strlen(field) < sizeof longer.text) {
        longer.text[length] = '.';
        memcpy(longer.text + length + 1, field, strlen(field) + 1);
    }
    return longer;
}

qn_entity qn_living(const qn_world *world, qn_entity entity) {
    return qn_is_placeholder(entity) || qn_alive(world, entity) ? entity : 0;
}

qn_typed qn_typed_field(qn_typed value, const qn_type *shape, const qn_field *field) {
    if (value.type == NULL) {
        return value;
    }
    assert(value.type->count == shape->count);
    const qn_field *own = &value.type->fields[field - shape->fields];
    return (qn_typed){own->type, own->type->size > 0 ? value.data + own->offset : value.data};
}

size_t qn_typed_length(qn_typed list_or_array) {
    if (list_or_array.type == NULL) {
        return 0;
    }
    if (list_or_array.type->kind == QN_KIND_ARRAY) {
        return list_or_array.type->count;
    }
    return qn_list_view(list_or_array.type, list_or_array.data).count;
}

qn_typed qn_typed_item(qn_typed list_or_array, size_t index) {
    if (list_or_array.type == NULL) {
        return list_or_array;
    }
    const char *items = list_or_array.data;
    if (list_or_array.type->kind == QN_KIND_LIST) {
        items = qn_list_view(list_or_array.type, items).items;
    }
    const qn_type *element = list_or_array.type->element;
    return (qn_typed){element, items + index * element->size};
}

static qn_entity reference_in(const qn_world *world, qn_typed value) {
    qn_entity entity = 0;
    memcpy(&entity, value.data, sizeof entity);
    return qn_living(world, entity);
}

bool qn_same_value(const qn_world *world, const qn_type *shape, qn_typed a, qn_typed b) {
    if (a.type == NULL || b.type == NULL) {
        return a.type == b.type;
    }
    size_t index = 0;
    switch (shape->kind) {
    case QN_KIND_STRUCT:
        for (const qn_field *field; (field = qn_next_saved_field(shape, &index)) != NULL;) {
            if (!qn_same_value(world, field->type, qn_typed_field(a, shape, field),
                               qn_typed_field(b, shape, field))) {
                return false;
            }
        }
        return true;
    case QN_KIND_ARRAY:
    case QN_KIND_LIST:
        if (qn_typed_length(a) != qn_typed_length(b)) {
            return false;
        }
        for (; index < qn_typed_length(a); index++) {
            if (!qn_same_value(world, shape->element, qn_typed_item(a, index),
                               qn_typed_item(b, index))) {
                return false;
            }
        }
        return true;
    case QN_KIND_ENTITY:
        return reference_in(world, a) == reference_in(world, b);
    case QN_KIND_STRING:
        // Either may be foreign, and no file holds one that goes on after a zero byte.
        if (qn_value_has_cut_string(a.type, a.data) || qn_value_has_cut_string(b.type, b.data)) {
            return false;
        }
        return strcmp(qn_scalar_read(a.type, a.data).as.string,
                      qn_scalar_read(b.type, b.data).as.string) == 0;
    default:
        return qn_value_equal(shape, a.data, b.data);
    }
}

// Of two values of one type, neither's encoding can be the beginning of the other's. References
// rule this shortcut out, as their placeholders shift with edits.
static bool is_encoded_alike(const qn_version *a, uint32_t a_number, const qn_version *b,
                             uint32_t b_number) {
    const qn_kept_value x = a->record->values.items[a_number];
    const qn_kept_value y = b->record->values.items[b_number];
    if (x.data == QN_NO_INDEX || y.data == QN_NO_INDEX || !a->types[x.type].same ||
        !b->types[y.type].same || (a->types[x.type].info->type->traits & QN_TRAIT_ENTITIES) != 0) {
        return false;
    }
    const size_t length = a->description->values.items[a_number].encoded_length;
    const qn_bytes other = qn_record_bytes(b->record, y.data);
    return length <= other.length &&
           memcmp(qn_record_bytes(a->record, x.data).data, other.data, length) == 0;
}

bool qn_same_in_versions(const qn_version *a, uint32_t a_number, const qn_version *b,
                         uint32_t b_number) {
    if (a_number == QN_NO_INDEX || b_number == QN_NO_INDEX) {
        return a_number == b_number;
    }
    return is_encoded_alike(a, a_number, b, b_number) ||
           qn_same_value(a->load->world, qn_version_component(a, a_number)->type,
                         qn_version_value(a, a_number), qn_version_value(b, b_number));
}

void qn_drop_dead_links(const qn_world *world, qn_link_listing *listing) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < listing->count; i++) {
        if (qn_living(world, listing->items[i].target) != 0) {
            listing->items[kept++] = listing->items[i];
        }
    }
    listing->count = kept;
}

static int by_target(const void *a, const void *b, void *context) {
    (void)context;
    const qn_entity x = ((const qn_listed_link *)a)->target;
    const qn_entity y = ((const qn_listed_link *)b)->target;
    return (x > y) - (x < y);
}

bool qn_same_links(qn_load *load, const qn_component_info *relation, qn_link_listing *a,
                   qn_link_listing *b) {
    qn_drop_dead_links(load->world, a);
    qn_drop_dead_links(load->world, b);
    if (a->count != b->count) {
        return false;
    }
    if (relation->is.symmetric && a->count > 1) {
        const qn_sorter sorter = {sizeof(qn_listed_link), by_target, NULL,
                                  QN_SCRATCH(load, qn_listed_link, a->count)};
        if (sorter.scratch == NULL) {
            return false;
        }
        qn_sort(&sorter, a->items, a->count);
        qn_sort(&sorter, b->items, b->count);
    }
    for (uint32_t i = 0; i < a->count; i++) {
        if (a->items[i].target != b->items[i].target ||
            !qn_same_value(load->world, relation->type, a->items[i].data, b->items[i].data)) {
            return false;
        }
    }
    return true;
}

typedef bool field_test(const qn_world *world, const qn_type *shape, qn_value_history value);

static bool find_field(const qn_world *world, const qn_type *shape, qn_value_history value,
                       field_test *test, qn_field_label *label) {
    if (shape->kind != QN_KIND_STRUCT) {
        return test(world, shape, value);
    }
    size_t index = 0;
    for (const qn_field *field; (field = qn_next_saved_field(shape, &index)) != NULL;) {
        const qn_value_history part = {
            qn_typed_field(value.recorded, shape, field), qn_typed_field(value.live, shape, field),
            qn_typed_field(value.read, shape, field), qn_typed_field(value.written, shape, field)};
        qn_field_label longer = qn_label_with(label, field->name);
        if (find_field(world, field->type, part, test, &longer)) {
            *label = longer;
            return true;
        }
    }
    return false;
}

static bool clashes(const qn_world *world, const qn_type *shape, qn_value_history value) {
    return !qn_same_value(world, shape, value.recorded, value.live) &&
           !qn_same_value(world, shape, value.recorded, value.read) &&
           !qn_same_value(world, shape, value.live, value.read);
}

static bool is_miswritten(const qn_world *world, const qn_type *shape, qn_value_history value) {
    if (!qn_same_value(world, shape, value.recorded, value.live)) {
        return !qn_same_value(world, shape, value.live, value.written);
    }
    return value.read.type != NULL && !qn_same_value(world, shape, value.read, value.written);
}

bool qn_find_clash(const qn_world *world, const qn_type *shape, qn_value_history value,
                   qn_field_label *label) {
    return find_field(world, shape, value, clashes, label);
}

bool qn_find_miswritten(const qn_world *world, const qn_type *shape, qn_value_history value,
                        qn_field_label *label) {
    return find_field(world, shape, value, is_miswritten, label);
}
