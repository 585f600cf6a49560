// Building a struct type from a map of fields.
#include "scene/resolve/type/catalog.h"
#include "scene/resolve/type/values.h"
#include "sdk/text.h"

#include <string.h>

typedef struct type_builder {
    qn_catalog *catalog;
    bool actual;  // whether a named type means the world's rather than the file's
    bool differs; // whether the two differ for any that was named
} type_builder;

typedef enum field_option {
    OPTION_TYPE,
    OPTION_ENUM,
    OPTION_DEFAULT,
    OPTION_WAS,
    OPTION_COUNT,
} field_option;

static const char *const option_names[] = {"type", "enum", "default", "was", NULL};

static const char *const primitive_names[] = {"bool", "i8",     "i16",    "i32", "i64",
                                              "u8",   "u16",    "u32",    "u64", "f32",
                                              "f64",  "entity", "string", NULL};

static const qn_type *build_type(type_builder *builder, const qn_node *node);

static const qn_type *create(type_builder *builder, const qn_node *node, qn_type description) {
    return qn_keeper_type(builder->catalog->load, builder->catalog->keeper, node->place,
                          &description);
}

static const qn_type *named_type(type_builder *builder, const qn_node *node) {
    for (int kind = QN_KIND_BOOL; kind <= QN_KIND_STRING; kind++) {
        const qn_type *primitive = qn_type_primitive((qn_kind)kind);
        if (primitive != NULL && strcmp(primitive->name, node->as.text) == 0) {
            return primitive;
        }
    }
    const qn_catalog_entry *entry =
        qn_catalog_find(builder->catalog, node, "type", primitive_names);
    if (entry == NULL) {
        return NULL;
    }
    builder->differs |= entry->actual != entry->written;
    return builder->actual ? entry->actual : entry->written;
}

static const qn_type *sequence_type(type_builder *builder, const qn_node *node) {
    qn_load *load = builder->catalog->load;
    if (node->count != 1 && node->count != 2) {
        qn_load_fail(load, node->place, QN_ERROR_INVALID,
                     "a list type is written as [f32], and an array type as [f32, 4]");
        return NULL;
    }
    const qn_type *element = build_type(builder, &node->as.items[0]);
    uint32_t length = 0;
    bool is_array = node->count == 2;
    if (element == NULL ||
        (is_array &&
         !qn_node_read_as(load, &node->as.items[1], "an array's length", QN_KIND_U32, &length))) {
        return NULL;
    }
    qn_kind kind = is_array ? QN_KIND_ARRAY : QN_KIND_LIST;
    return create(builder, node, (qn_type){.kind = kind, .count = length, .element = element});
}

// From [calm, angry], numbered from zero, or from {calm: 1, angry: 5}.
static const qn_type *enum_type(type_builder *builder, const qn_node *node) {
    qn_load *load = builder->catalog->load;
    if (qn_node_has_text(node)) {
        qn_node_fail(load, node, "enum", "a sequence of names");
        return NULL;
    }
    qn_enumerator *enumerators = QN_SCRATCH(load, qn_enumerator, node->count);
    bool numbered = node->kind == QN_NODE_MAP;
    bool read = enumerators != NULL;
    for (size_t i = 0; i < node->count && read; i++) {
        const qn_node *name = numbered ? qn_node_key(node, i) : &node->as.items[i];
        read = qn_node_has_text(name) || qn_node_fail(load, name, "enum", "a name");
        enumerators[i] = (qn_enumerator){name->as.text, (int32_t)i};
        if (numbered) {
            read = qn_node_read_as(load, qn_node_value(node, i), name->as.text, QN_KIND_I32,
                                   &enumerators[i].value);
        }
    }
    qn_type description = {.kind = QN_KIND_ENUM, .count = node->count, .enumerators = enumerators};
    return read ? create(builder, node, description) : NULL;
}

static const qn_type *type_from_options(type_builder *builder, const qn_node *node,
                                        const qn_node **options) {
    qn_load *load = builder->catalog->load;
    if (!qn_node_options(load, node, "field option", option_names, options)) {
        return NULL;
    }
    if ((options[OPTION_TYPE] == NULL) == (options[OPTION_ENUM] == NULL)) {
        qn_load_fail(load, node->place, QN_ERROR_INVALID, "a field needs either 'type' or 'enum'");
        return NULL;
    }
    return options[OPTION_TYPE] != NULL ? build_type(builder, options[OPTION_TYPE])
                                        : enum_type(builder, options[OPTION_ENUM]);
}

static const qn_type *build_type(type_builder *builder, const qn_node *node) {
    qn_load *load = builder->catalog->load;
    if (node->kind == QN_NODE_SCALAR) {
        return named_type(builder, node);
    }
    if (node->kind == QN_NODE_SEQUENCE) {
        return sequence_type(builder, node);
    }
    if (node->kind == QN_NODE_NULL) {
        qn_node_fail(load, node, "a field", "a type");
        return NULL;
    }
    const qn_node *options[OPTION_COUNT];
    const qn_type *type = type_from_options(builder, node, options);
    if (options[OPTION_DEFAULT] != NULL || options[OPTION_WAS] != NULL) {
        qn_load_fail(load, node->place, QN_ERROR_INVALID,
                     "'default' and 'was' belong to the field, not to a part of its type");
        return NULL;
    }
    return type;
}

// Gives the field the default that it has in `other`, if it is there and converts.
static void borrow_default(qn_catalog *catalog, qn_place place, const qn_type *other,
                           qn_field *field) {
    const qn_field *same = qn_type_field(other, field->name, strlen(field->name));
    for (size_t i = 0; i < other->count && same == NULL; i++) {
        const char *was = other->fields[i].was;
        same = was != NULL && strcmp(was, field->name) == 0 ? &other->fields[i] : NULL;
    }
    if (same != NULL) {
        field->default_value =
            qn_keeper_convert(catalog->load, catalog->keeper, place, field->type, same->type,
                              (const char *)other->defaults + same->offset);
    }
}

static bool read_default(qn_catalog *catalog, const qn_node *node, qn_field *field) {
    void *value = qn_keeper_default(catalog->load, catalog->keeper, node->place, field->type);
    field->default_value = value;
    qn_value_reader reader = {.load = catalog->load};
    return value != NULL && qn_node_read(&reader, node, field->name, field->type, value);
}

static bool check_name(qn_load *load, const qn_node *name, const char *what) {
    if (qn_node_has_text(name) && qn_text_is_identifier(name->as.text, name->count)) {
        return true;
    }
    return qn_node_fail(load, name, what, "up to 64 bytes of letters, digits and _");
}

static bool build_field(type_builder *builder, const qn_catalog_entry *entry, size_t index,
                        qn_field *field) {
    qn_catalog *catalog = builder->catalog;
    const qn_node *key = qn_node_key(entry->fields, index);
    const qn_node *node = qn_node_value(entry->fields, index);
    const qn_node *options[OPTION_COUNT] = {NULL};
    if (!check_name(catalog->load, key, "a field's name")) {
        return false;
    }
    *field = (qn_field){.name = key->as.text};
    field->type = node->kind == QN_NODE_MAP ? type_from_options(builder, node, options)
                                            : build_type(builder, node);
    const qn_node *was = options[OPTION_WAS];
    if (field->type == NULL || (was != NULL && !check_name(catalog->load, was, "was"))) {
        return false;
    }
    field->was = was != NULL ? was->as.text : NULL;
    if (builder->actual) {
        borrow_default(catalog, node->place, entry->written, field);
    } else if (options[OPTION_DEFAULT] != NULL) {
        // A file leaves out values that equal its defaults, so those it states are its values.
        return read_default(catalog, options[OPTION_DEFAULT], field);
    } else if (!entry->defines) {
        borrow_default(catalog, node->place, entry->actual, field);
    }
    return true;
}

static const qn_type *build_struct(type_builder *builder, const qn_catalog_entry *entry) {
    qn_load *load = builder->catalog->load;
    size_t count = qn_node_pairs(entry->fields);
    qn_field *fields = QN_SCRATCH(load, qn_field, count);
    bool built = qn_node_expect_map(load, entry->fields, entry->name);
    for (size_t i = 0; i < count && !load->stopped; i++) {
        built &= build_field(builder, entry, i, &fields[i]);
    }
    if (!built || load->stopped) {
        return NULL;
    }
    qn_type description = {.name = entry->name, .count = count, .fields = count ? fields : NULL};
    return qn_keeper_type(load, builder->catalog->keeper, entry->spot.place, &description);
}

bool qn_catalog_build(qn_catalog *catalog, qn_catalog_entry *entry) {
    type_builder builder = {.catalog = catalog};
    entry->written = build_struct(&builder, entry);
    if (entry->written != NULL && entry->defines) {
        builder.actual = true;
        entry->actual = builder.differs ? build_struct(&builder, entry) : entry->written;
    }
    return entry->written != NULL && entry->actual != NULL;
}
