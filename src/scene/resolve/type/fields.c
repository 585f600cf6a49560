#include "scene/resolve/type/fields.h"
#include "scene/resolve/type/values.h"

#include <string.h>

typedef struct field_builder {
    const qn_type_reader *reader;
    const qn_struct_text *text;
    qn_type_pair *types; // being built
    bool actual;         // whether a named type means the world's rather than the file's
    bool differs;        // whether the two differ for any that was named
} field_builder;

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

static const qn_type *build_type(field_builder *builder, const qn_doc_node *node);

static const qn_type *create(field_builder *builder, const qn_doc_node *node, qn_type description) {
    return qn_value_pool_create_type(builder->reader->load, builder->reader->pool, node->place,
                                     &description);
}

static const qn_type *named_type(field_builder *builder, const qn_doc_node *node) {
    for (int kind = QN_KIND_BOOL; kind <= QN_KIND_STRING; kind++) {
        const qn_type *primitive = qn_type_primitive((qn_kind)kind);
        if (primitive != NULL && strcmp(primitive->name, node->as.text) == 0) {
            return primitive;
        }
    }
    qn_type_pair found;
    if (!builder->reader->find(builder->reader->context, node, primitive_names, &found)) {
        return NULL;
    }
    builder->differs |= found.actual != found.written;
    return builder->actual ? found.actual : found.written;
}

static const qn_type *sequence_type(field_builder *builder, const qn_doc_node *node) {
    qn_load *load = builder->reader->load;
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
         !qn_doc_read_as(load, &node->as.items[1], "an array's length", QN_KIND_U32, &length))) {
        return NULL;
    }
    qn_kind kind = is_array ? QN_KIND_ARRAY : QN_KIND_LIST;
    return create(builder, node, (qn_type){.kind = kind, .count = length, .element = element});
}

// From [calm, angry], numbered from zero, or from {calm: 1, angry: 5}.
static const qn_type *enum_type(field_builder *builder, const qn_doc_node *node) {
    qn_load *load = builder->reader->load;
    if (qn_doc_has_text(node)) {
        qn_doc_fail(load, node, "enum", "a sequence of names");
        return NULL;
    }
    qn_enumerator *enumerators = QN_SCRATCH(load, qn_enumerator, node->count);
    if (enumerators == NULL) {
        return NULL;
    }
    bool numbered = node->kind == QN_DOC_MAP;
    for (size_t i = 0; i < node->count; i++) {
        const qn_doc_node *name = numbered ? qn_doc_key(node, i) : &node->as.items[i];
        if (!qn_doc_has_text(name)) {
            qn_doc_fail(load, name, "enum", "a name");
            return NULL;
        }
        enumerators[i] = (qn_enumerator){name->as.text, (int32_t)i};
        if (numbered && !qn_doc_read_as(load, qn_doc_value(node, i), name->as.text, QN_KIND_I32,
                                        &enumerators[i].value)) {
            return NULL;
        }
    }
    qn_type description = {.kind = QN_KIND_ENUM, .count = node->count, .enumerators = enumerators};
    return create(builder, node, description);
}

static const qn_type *type_from_options(field_builder *builder, const qn_doc_node *node,
                                        const qn_doc_node **options) {
    qn_load *load = builder->reader->load;
    if (!qn_doc_options(load, node, "field option", option_names, options)) {
        return NULL;
    }
    if ((options[OPTION_TYPE] == NULL) == (options[OPTION_ENUM] == NULL)) {
        qn_load_fail(load, node->place, QN_ERROR_INVALID, "a field needs either 'type' or 'enum'");
        return NULL;
    }
    return options[OPTION_TYPE] != NULL ? build_type(builder, options[OPTION_TYPE])
                                        : enum_type(builder, options[OPTION_ENUM]);
}

static const qn_type *build_type(field_builder *builder, const qn_doc_node *node) {
    qn_load *load = builder->reader->load;
    if (node->kind == QN_DOC_SCALAR) {
        return named_type(builder, node);
    }
    if (node->kind == QN_DOC_SEQUENCE) {
        return sequence_type(builder, node);
    }
    if (node->kind == QN_DOC_NULL) {
        qn_doc_fail(load, node, "a field", "a type");
        return NULL;
    }
    const qn_doc_node *options[OPTION_COUNT];
    const qn_type *type = type_from_options(builder, node, options);
    if (options[OPTION_DEFAULT] != NULL || options[OPTION_WAS] != NULL) {
        qn_load_fail(load, node->place, QN_ERROR_INVALID,
                     "'default' and 'was' belong to the field, not to a part of its type");
        return NULL;
    }
    return type;
}

// Gives the field the default that it has in `other`, if it is there and converts.
static void borrow_default(const qn_type_reader *reader, qn_place place, const qn_type *other,
                           qn_field *field) {
    const qn_field *same = qn_type_field(other, field->name, strlen(field->name));
    for (size_t i = 0; i < other->count && same == NULL; i++) {
        const char *was = other->fields[i].was;
        if (was != NULL && strcmp(was, field->name) == 0) {
            same = &other->fields[i];
        }
    }
    if (same != NULL) {
        field->default_value =
            qn_value_pool_convert(reader->load, reader->pool, place, field->type, same->type,
                                  (const char *)other->defaults + same->offset);
    }
}

static bool read_default(const qn_type_reader *reader, const qn_doc_node *node, qn_field *field) {
    void *value = qn_value_pool_default(reader->load, reader->pool, node->place, field->type);
    field->default_value = value;
    qn_value_reader values = {.load = reader->load};
    return value != NULL && qn_doc_read(&values, node, field->name, field->type, value);
}

static bool check_name(qn_load *load, const qn_doc_node *name, const char *what) {
    if (qn_doc_has_text(name) && qn_text_is_identifier(name->as.text, name->count)) {
        return true;
    }
    return qn_doc_fail(load, name, what, "up to 64 bytes of letters, digits and _");
}

static bool build_field(field_builder *builder, size_t index, qn_field *field) {
    const qn_type_reader *reader = builder->reader;
    const qn_doc_node *key = qn_doc_key(builder->text->fields, index);
    const qn_doc_node *node = qn_doc_value(builder->text->fields, index);
    const qn_doc_node *options[OPTION_COUNT] = {NULL};
    if (!check_name(reader->load, key, "a field's name")) {
        return false;
    }
    *field = (qn_field){.name = key->as.text};
    field->type = node->kind == QN_DOC_MAP ? type_from_options(builder, node, options)
                                           : build_type(builder, node);
    const qn_doc_node *was = options[OPTION_WAS];
    if (field->type == NULL || (was != NULL && !check_name(reader->load, was, "was"))) {
        return false;
    }
    field->was = was != NULL ? was->as.text : NULL;
    if (builder->actual) {
        borrow_default(reader, node->place, builder->types->written, field);
    } else if (options[OPTION_DEFAULT] != NULL) {
        // A file leaves out values that equal its defaults, so those it states are its values.
        return read_default(reader, options[OPTION_DEFAULT], field);
    } else if (!builder->text->defines) {
        borrow_default(reader, node->place, builder->types->actual, field);
    }
    return true;
}

static const qn_type *build_struct(field_builder *builder) {
    qn_load *load = builder->reader->load;
    size_t count = qn_doc_pairs(builder->text->fields);
    qn_field *fields = QN_SCRATCH(load, qn_field, count);
    bool built = qn_doc_expect_map(load, builder->text->fields, builder->text->name);
    for (size_t i = 0; i < count; i++) {
        if (load->stopped) {
            break;
        }
        built &= build_field(builder, i, &fields[i]);
    }
    if (!built || load->stopped) {
        return NULL;
    }
    qn_type description = {
        .name = builder->text->name, .count = count, .fields = count ? fields : NULL};
    return qn_value_pool_create_type(load, builder->reader->pool, builder->text->place,
                                     &description);
}

bool qn_read_struct_type(const qn_type_reader *reader, const qn_struct_text *text,
                         qn_type_pair *types) {
    field_builder builder = {.reader = reader, .text = text, .types = types};
    types->written = build_struct(&builder);
    if (types->written == NULL) {
        return false;
    }
    if (text->defines) {
        // The world's type must hold the world's structs, where the file has its own for some.
        builder.actual = true;
        types->actual = builder.differs ? build_struct(&builder) : types->written;
    }
    return types->actual != NULL;
}
