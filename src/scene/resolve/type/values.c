#include "scene/resolve/type/values.h"
#include "sdk/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

// What a message calls a value: `Health.hp`. It is spelt out only when there is a problem.
typedef struct value_label {
    const char *owner;
    const char *field; // or null
} value_label;

typedef struct value_label_text {
    char text[2 * QN_MAX_NAME + 2];
} value_label_text;

static bool read_value(const qn_value_reader *reader, const qn_doc_node *node, value_label name,
                       const qn_type *type, void *value);

static value_label_text spell(value_label name) {
    value_label_text spelt;
    (void)snprintf(spelt.text, sizeof spelt.text, "%s%s%s", name.owner, name.field ? "." : "",
                   name.field ? name.field : "");
    return spelt;
}

static const char *name_of(const qn_type *type) {
    return type->name != NULL ? type->name : "struct";
}

static bool fail_shape(const qn_value_reader *reader, const qn_doc_node *node, value_label name,
                       const qn_type *type) {
    char expected[200];
    qn_type_format(type, expected, sizeof expected);
    return qn_doc_fail(reader->load, node, spell(name).text, expected);
}

static bool read_field(const qn_value_reader *reader, const qn_doc_node *node, const qn_type *type,
                       const qn_field *field, void *value) {
    return read_value(reader, node, (value_label){name_of(type), field->name}, field->type,
                      (char *)value + field->offset);
}

static const qn_field *find_field(qn_load *load, const qn_doc_node *map, const qn_doc_node *key,
                                  const qn_type *type) {
    const qn_field *found = qn_type_field(type, key->as.text, key->count);
    if (found != NULL) {
        return found;
    }
    qn_suggestion suggestion = {.wanted = key->as.text, .length = key->count};
    for (size_t i = 0; i < type->count; i++) {
        const qn_field *field = &type->fields[i];
        if (field->was != NULL && strcmp(field->was, key->as.text) == 0 &&
            qn_doc_find(map, field->name) == NULL) {
            return field;
        }
        qn_suggestion_offer(&suggestion, field->name);
    }
    char what[QN_MAX_NAME + sizeof " field"];
    (void)snprintf(what, sizeof what, "%s field", name_of(type));
    if (key->count > 0 && strspn(key->as.text, "0123456789") == key->count) {
        qn_load_fail(load, key->place, QN_ERROR_NOT_FOUND,
                     "unknown %s '%.100s'; a comma ends a value, so write numbers as 1234.5", what,
                     key->as.text);
    } else {
        qn_load_fail_unknown(load, key->place, what, &suggestion);
    }
    return NULL;
}

bool qn_doc_read_fields(const qn_value_reader *reader, const qn_doc_node *map, const char *skipped,
                        const qn_type *type, void *value) {
    bool read = true;
    for (size_t i = 0; i < qn_doc_pairs(map); i++) {
        if (reader->load->stopped) {
            break;
        }
        const qn_doc_node *key = qn_doc_key(map, i);
        if (skipped == NULL || strcmp(key->as.text, skipped) != 0) {
            const qn_field *field = find_field(reader->load, map, key, type);
            read &= field != NULL && read_field(reader, qn_doc_value(map, i), type, field, value);
        }
    }
    return read;
}

static bool read_fields_in_order(const qn_value_reader *reader, const qn_doc_node *node,
                                 const qn_type *type, void *value) {
    if (node->count > type->count) {
        return qn_load_fail(reader->load, node->as.items[type->count].place, QN_ERROR_INVALID,
                            "%s has %zu field%s, but the sequence gives %u", name_of(type),
                            type->count, type->count == 1 ? "" : "s", (unsigned)node->count);
    }
    bool read = true;
    for (size_t i = 0; i < node->count; i++) {
        read &= read_field(reader, &node->as.items[i], type, &type->fields[i], value);
    }
    return read;
}

static bool has_members(const qn_type *type) {
    return type->kind == QN_KIND_STRUCT || type->kind == QN_KIND_ARRAY ||
           type->kind == QN_KIND_LIST;
}

static bool gives_only_field(const qn_doc_node *node, const qn_type *type) {
    return type->count == 1 && (node->kind == QN_DOC_SCALAR || has_members(type->fields[0].type));
}

bool qn_doc_says(const qn_world *world, const qn_doc_node *node, bool answer) {
    bool flag = false;
    return node->kind == QN_DOC_SCALAR &&
           qn_scalar_parse(world, qn_type_primitive(QN_KIND_BOOL), &flag, node->as.text,
                           node->count) == QN_OK &&
           flag == answer;
}

static bool read_struct(const qn_value_reader *reader, const qn_doc_node *node, value_label name,
                        const qn_type *type, void *value) {
    if (node->kind == QN_DOC_NULL) {
        return true;
    }
    if (type->count == 0 && type->size > 0 && node->count > 0) {
        return qn_load_fail(reader->load, node->place, QN_ERROR_INVALID,
                            "%s is opaque: the program does not list its fields", name_of(type));
    }
    if (node->kind == QN_DOC_MAP) {
        return qn_doc_read_fields(reader, node, NULL, type, value);
    }
    if (gives_only_field(node, type)) {
        if (reader->on_short_form != NULL && node->kind == QN_DOC_SCALAR &&
            (type->traits & QN_TRAIT_ENTITIES) != 0) {
            reader->on_short_form(reader->context, &type->fields[0]);
        }
        return read_field(reader, node, type, &type->fields[0], value);
    }
    if (node->kind == QN_DOC_SEQUENCE) {
        return read_fields_in_order(reader, node, type, value);
    }
    if ((type->count == 0 && qn_doc_says(reader->load->world, node, true))) {
        return true;
    }
    return fail_shape(reader, node, name, type);
}

static bool read_items(const qn_value_reader *reader, const qn_doc_node *node, value_label name,
                       const qn_type *element, void *items) {
    bool read = true;
    for (size_t i = 0; i < node->count; i++) {
        if (reader->load->stopped) {
            break;
        }
        void *item = element->size > 0 ? (char *)items + i * element->size : items;
        read &= read_value(reader, &node->as.items[i], name, element, item);
    }
    return read;
}

static bool read_array(const qn_value_reader *reader, const qn_doc_node *node, value_label name,
                       const qn_type *type, void *value) {
    if (node->kind != QN_DOC_SEQUENCE) {
        if (node->kind == QN_DOC_NULL) {
            return true;
        }
        return fail_shape(reader, node, name, type);
    }
    if (node->count != type->count) {
        return qn_load_fail(reader->load, node->place, QN_ERROR_INVALID,
                            "%s: expected %zu items, not %u", spell(name).text, type->count,
                            (unsigned)node->count);
    }
    return read_items(reader, node, name, type->element, value);
}

static bool read_list(const qn_value_reader *reader, const qn_doc_node *node, value_label name,
                      const qn_type *type, void *value) {
    qn_load *load = reader->load;
    if (node->kind != QN_DOC_SEQUENCE && node->kind != QN_DOC_NULL) {
        return fail_shape(reader, node, name, type);
    }
    size_t count = node->kind == QN_DOC_SEQUENCE ? node->count : 0;
    if (!qn_load_count_bytes(load, node->place, count, type->element->size)) {
        return false;
    }
    // Emptied first, so that nothing of a default list's items shows through.
    if (qn_list_resize(load->world, type, value, 0) != QN_OK ||
        qn_list_resize(load->world, type, value, count) != QN_OK) {
        return qn_load_fail_from_core(load, node->place, spell(name).text);
    }
    return count == 0 ||
           read_items(reader, node, name, type->element, qn_list_view(type, value).items);
}

static bool read_reference(const qn_value_reader *reader, const qn_doc_node *node, value_label name,
                           qn_entity *entity) {
    if (node->kind == QN_DOC_NULL) {
        *entity = 0;
        return true;
    }
    if (node->kind != QN_DOC_SCALAR || reader->refer == NULL) {
        return qn_doc_fail(reader->load, node, spell(name).text,
                           reader->refer != NULL ? "an entity's key or path" : "null");
    }
    return reader->refer(reader->context, node, entity);
}

// A NaN with all its bits, as a save writes any but the usual one: nan(0xffc00000). They are copied
// as they are, since a conversion may change them.
static bool read_nan_bits(const qn_world *world, const qn_doc_node *node, const qn_type *type,
                          void *value) {
    const char *text = node->as.text;
    if ((type->kind != QN_KIND_F32 && type->kind != QN_KIND_F64) || text[node->count - 1] != ')') {
        return false;
    }
    const qn_type *bits = qn_type_primitive(type->kind == QN_KIND_F32 ? QN_KIND_U32 : QN_KIND_U64);
    return qn_scalar_parse(world, bits, value, text + 4, node->count - 5) == QN_OK &&
           isnan(qn_scalar_read(type, value).as.real);
}

static bool read_scalar(const qn_value_reader *reader, const qn_doc_node *node, value_label name,
                        const qn_type *type, void *value) {
    bool is_null = node->kind == QN_DOC_NULL;
    // A null string is the empty one, and an enumerator may be called null.
    bool takes_null = type->kind == QN_KIND_STRING || (type->enumerators != NULL && node->count);
    if (!qn_doc_has_text(node) || (is_null && !takes_null)) {
        return fail_shape(reader, node, name, type);
    }
    size_t length = is_null && type->kind == QN_KIND_STRING ? 0 : node->count;
    const qn_world *world = reader->load->world;
    if (qn_scalar_parse(world, type, value, node->as.text, length) == QN_OK) {
        return true;
    }
    if (strncmp(node->as.text, "nan(", 4) == 0) {
        if (read_nan_bits(world, node, type, value)) {
            return true;
        }
        return fail_shape(reader, node, name, type);
    }
    if (!node->quoted && strchr(node->as.text, ':') != NULL) {
        return fail_shape(reader, node, name, type);
    }
    return qn_load_fail_from_core(reader->load, node->place, spell(name).text);
}

static bool read_value(const qn_value_reader *reader, const qn_doc_node *node, value_label name,
                       const qn_type *type, void *value) {
    if (node->hides_colour && type->size > 0) {
        return qn_load_fail(reader->load, node->place, QN_ERROR_INVALID,
                            "%s: # starts a comment, so put a colour in quotes, as in \"#ff0000\"",
                            spell(name).text);
    }
    switch (type->kind) {
    case QN_KIND_STRUCT:
        return read_struct(reader, node, name, type, value);
    case QN_KIND_ARRAY:
        return read_array(reader, node, name, type, value);
    case QN_KIND_LIST:
        return read_list(reader, node, name, type, value);
    case QN_KIND_ENTITY:
        return read_reference(reader, node, name, value);
    default:
        return read_scalar(reader, node, name, type, value);
    }
}

bool qn_doc_read(const qn_value_reader *reader, const qn_doc_node *node, const char *subject,
                 const qn_type *type, void *value) {
    return read_value(reader, node, (value_label){subject, NULL}, type, value) &&
           !reader->load->stopped;
}

static const qn_field *field_called(const qn_type *type, const char *name) {
    return name != NULL ? qn_type_field(type, name, strlen(name)) : NULL;
}

// What a struct's node says of one field, or null.
static const qn_doc_node *node_of_field(const qn_doc_node *node, const qn_type *type,
                                        const qn_field *field) {
    if (node->kind == QN_DOC_MAP) {
        const qn_doc_node *found = qn_doc_find(node, field->name);
        bool by_former = found == NULL && field->was != NULL && !field_called(type, field->was);
        return by_former ? qn_doc_find(node, field->was) : found;
    }
    size_t index = (size_t)(field - type->fields);
    if (node->kind == QN_DOC_NULL) {
        return NULL;
    }
    if (gives_only_field(node, type)) {
        return node;
    }
    if (node->kind == QN_DOC_SEQUENCE && index < node->count) {
        return &node->as.items[index];
    }
    return NULL;
}

void qn_doc_swap_given(const qn_doc_node *node, const qn_type *written, const qn_type *type,
                       char *a, char *b) {
    if (type->kind != QN_KIND_STRUCT) {
        // Null says nothing of an array, whereas it empties a list or a string.
        if (written->kind == QN_KIND_ARRAY && node->kind == QN_DOC_NULL) {
            return;
        }
        for (size_t i = 0; i < type->size; i++) {
            char byte = a[i];
            a[i] = b[i];
            b[i] = byte;
        }
        return;
    }
    for (size_t i = 0; i < type->count; i++) {
        const qn_field *field = &type->fields[i];
        const qn_field *source = field_called(written, field->name);
        if (source == NULL) {
            source = field_called(written, field->was);
        }
        if (source == NULL) {
            continue;
        }
        const qn_doc_node *given_node = node_of_field(node, written, source);
        if (given_node != NULL) {
            qn_doc_swap_given(given_node, source->type, field->type, a + field->offset,
                              b + field->offset);
        }
    }
}

bool qn_doc_read_as(qn_load *load, const qn_doc_node *node, const char *subject, qn_kind kind,
                    void *value) {
    return qn_doc_read(&(qn_value_reader){.load = load}, node, subject, qn_type_primitive(kind),
                       value);
}
