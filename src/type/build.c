#include "type/build.h"

#include "base/arena.h"
#include "base/text.h"
#include "type/convert.h"
#include "type/foreign.h"
#include "type/life.h"
#include "type/needed_hooks.h"
#include "type/scalar.h"
#include "type/shape.h"

#include <math.h>

// A built type and everything that it points to, the strings and lists of its defaults included.
typedef struct built_type {
    qn_type root;
    qn_arena arena;
} built_type;

typedef struct type_builder {
    const qn_heap *heap;
    qn_heap arena_heap;
    qn_arena arena;
    const qn_type_source *source;
    qn_error *error;
    size_t entries; // fields and enumerators, of all the types within it
    size_t default_bytes;
} type_builder;

// Defaults are only ever allocated, and freed along with the arena.
static void *resize_in_arena(void *block, size_t size, void *context) {
    type_builder *builder = context;
    return block != NULL ? NULL
                         : qn_arena_take(builder->heap, &builder->arena, size, QN_MALLOC_ALIGN);
}

static bool refuse(type_builder *builder, qn_status status, const char *message) {
    qn_error_set(builder->error, status, "%s", message);
    return false;
}

static bool out_of_memory(type_builder *builder) {
    qn_error_memory(builder->error);
    return false;
}

static bool copy_name(type_builder *builder, const char **name) {
    const char *given = *name == NULL ? "" : *name;
    size_t length = strlen(given);
    if (!qn_text_is_identifier(given, length)) {
        qn_error_set(builder->error, QN_ERROR_INVALID,
                     "'%.*s' is not an identifier of at most %d bytes",
                     qn_quoted_length(given, length), given, QN_MAX_NAME);
        return false;
    }
    *name = qn_arena_string(builder->heap, &builder->arena, given, length);
    return *name != NULL || out_of_memory(builder);
}

static void *copy_entries(type_builder *builder, const void *entries, size_t count, size_t size) {
    if (count > QN_MAX_TYPE_PARTS - builder->entries) {
        qn_error_set(builder->error, QN_ERROR_LIMIT,
                     "a type may have at most %d fields and enumerators", QN_MAX_TYPE_PARTS);
        return NULL;
    }
    if (entries == NULL && count > 0) {
        refuse(builder, QN_ERROR_INVALID, "it has a count, but no fields or enumerators");
        return NULL;
    }
    builder->entries += count;
    void *copy = qn_arena_zeroed(builder->heap, &builder->arena, count, size);
    if (copy == NULL) {
        out_of_memory(builder);
    } else if (count > 0) {
        memcpy(copy, entries, count * size);
    }
    return copy;
}

static bool too_large(type_builder *builder) {
    qn_error_set(builder->error, QN_ERROR_LIMIT, "a value may have at most %d bytes",
                 QN_MAX_TYPE_SIZE);
    return false;
}

// Zeroed room for the type's default value.
static char *make_defaults(type_builder *builder, qn_type *type) {
    builder->default_bytes += type->size;
    if (type->size > QN_MAX_TYPE_SIZE || builder->default_bytes > (size_t)8 * QN_MAX_TYPE_SIZE) {
        too_large(builder);
        return NULL;
    }
    char *defaults = qn_arena_take(builder->heap, &builder->arena, type->size, type->align);
    if (defaults == NULL) {
        out_of_memory(builder);
        return NULL;
    }
    type->defaults = defaults;
    return memset(defaults, 0, type->size);
}

static bool copy_default(type_builder *builder, const qn_type *type, void *to, const void *from) {
    return qn_life_copy(&builder->arena_heap, type, to, from, QN_BIRTH_RAW) == QN_OK ||
           out_of_memory(builder);
}

static bool build_into(type_builder *builder, qn_type *type, int depth);

// The registered type that has the name and layout of a struct, or null.
static const qn_type *find_known(const type_builder *builder, const qn_type *type) {
    if (type->kind != QN_KIND_STRUCT || type->name == NULL || builder->source->known == NULL) {
        return NULL;
    }
    const qn_type *known = builder->source->known(type->name, builder->source->context);
    return known != NULL && qn_type_same_layout(known, type) ? known : NULL;
}

static const qn_type *build_part(type_builder *builder, const qn_type *outer,
                                 const qn_type *description, int depth);

// The C type with the same fields and defaults as a foreign one.
static const qn_type *build_c_twin(type_builder *builder, const qn_type *outer,
                                   const qn_type *foreign, int depth) {
    qn_type description = *foreign;
    description.foreign = NULL;
    description.size = 0;
    description.align = 0;
    description.defaults = NULL;
    qn_type *twin = (qn_type *)build_part(builder, outer, &description, depth);
    if (twin == NULL || qn_field_count(twin) == 0) {
        return twin;
    }
    char *defaults = qn_arena_take(builder->heap, &builder->arena, twin->size, twin->align);
    if (defaults == NULL) {
        out_of_memory(builder);
        return NULL;
    }
    if (qn_convert(&builder->arena_heap, twin, defaults, foreign, foreign->defaults, QN_BIRTH_INIT,
                   builder->error) != QN_OK) {
        return NULL;
    }
    twin->defaults = defaults;
    qn_field *fields = (qn_field *)twin->fields;
    for (size_t i = 0; i < twin->count; i++) {
        fields[i].default_value = defaults + fields[i].offset;
    }
    return twin;
}

static const qn_type *build_nested(type_builder *builder, const qn_type *outer,
                                   const qn_type *description, int depth) {
    // Only a foreign type's own functions could make its defaults, so no other can hold one.
    if (description != NULL && description->foreign != NULL && outer->foreign == NULL) {
        const char *fault = qn_foreign_fault(description);
        if (fault != NULL) {
            refuse(builder, QN_ERROR_INVALID, fault);
            return NULL;
        }
        return build_c_twin(builder, outer, description, depth);
    }
    const qn_type *part = build_part(builder, outer, description, depth);
    const char *fault = part != NULL && outer->foreign != NULL ? qn_foreign_part_fault(part) : NULL;
    if (fault != NULL) {
        refuse(builder, QN_ERROR_INVALID, fault);
        return NULL;
    }
    return part;
}

static const qn_type *build_part(type_builder *builder, const qn_type *outer,
                                 const qn_type *description, int depth) {
    if (description == NULL) {
        refuse(builder, QN_ERROR_INVALID, "it has no type");
        return NULL;
    }
    if (depth > QN_MAX_TYPE_DEPTH) {
        qn_error_set(builder->error, QN_ERROR_LIMIT,
                     "types may nest at most %d deep, and cannot contain themselves",
                     QN_MAX_TYPE_DEPTH);
        return NULL;
    }
    const qn_type *primitive = qn_type_primitive(description->kind);
    if (primitive != NULL && !qn_hooks_any(&description->hooks) && description->foreign == NULL &&
        description->enumerators == NULL) {
        return primitive;
    }
    qn_type *type = qn_arena_zeroed(builder->heap, &builder->arena, 1, sizeof *type);
    if (type == NULL) {
        out_of_memory(builder);
        return NULL;
    }
    *type = *description;
    size_t entries = builder->entries;
    if (!build_into(builder, type, depth)) {
        return NULL;
    }
    const qn_type *known = find_known(builder, type);
    if (known == NULL || qn_type_same_options(known, type)) {
        return type;
    }
    // Within a foreign type no hook would run, and another library's functions may not last.
    bool has_hooks = (known->traits & QN_TRAIT_HOOKS) != 0;
    if (outer->foreign != NULL && has_hooks &&
        (known->foreign == NULL || !qn_type_same_binding(known, type))) {
        return type;
    }
    // A nested struct that is registered too takes its hooks, defaults and options from there. It
    // is built again from that, since the registered type may be freed before this one.
    builder->entries = entries;
    *type = *known;
    type->needed_hooks |= description->needed_hooks;
    return build_into(builder, type, depth) ? type : NULL;
}

static bool build_enumerators(type_builder *builder, qn_type *type) {
    qn_enumerator *enumerators =
        copy_entries(builder, type->enumerators, type->count, sizeof *enumerators);
    if (enumerators == NULL) {
        return false;
    }
    for (size_t i = 0; i < type->count; i++) {
        if (!copy_name(builder, &enumerators[i].name)) {
            return false;
        }
        for (size_t j = 0; j < i; j++) {
            if (strcmp(enumerators[i].name, enumerators[j].name) == 0) {
                qn_error_set(builder->error, QN_ERROR_CONFLICT,
                             "the enumerator '%s' is given twice", enumerators[i].name);
                return false;
            }
        }
    }
    type->enumerators = enumerators;
    return true;
}

static bool build_enum(type_builder *builder, qn_type *type) {
    if (type->count == 0 || (type->size != 0 && type->size != sizeof(int32_t))) {
        return refuse(builder, QN_ERROR_INVALID, "an enum has 32 bits and at least one enumerator");
    }
    if (!build_enumerators(builder, type)) {
        return false;
    }
    type->size = sizeof(int32_t);
    type->align = _Alignof(int32_t);
    type->defaults = &type->enumerators[0].value;
    return true;
}

// A narrow enum is an integer with enumerators. Whatever only computes or carries its values need
// not know of those.
static bool build_narrow_enum(type_builder *builder, qn_type *type) {
    const qn_type *number = qn_type_primitive(type->kind);
    if (type->count == 0 || number->size >= sizeof(int32_t)) {
        return refuse(builder, QN_ERROR_INVALID,
                      "an integer with enumerators has 8 or 16 bits, and at least one of them");
    }
    if (type->name == NULL) {
        type->name = number->name;
    }
    if (!copy_name(builder, &type->name) || !build_enumerators(builder, type)) {
        return false;
    }
    void *defaults = qn_arena_zeroed(builder->heap, &builder->arena, 1, number->size);
    if (defaults == NULL) {
        return out_of_memory(builder);
    }
    // Storing each checks its range. The first comes last, and stays as the default.
    for (size_t i = type->count; i > 0; i--) {
        qn_scalar value = qn_scalar_int(type->enumerators[i - 1].value);
        if (qn_scalar_store(builder->heap, number, defaults, value, builder->error) != QN_OK) {
            return false;
        }
    }
    type->size = number->size;
    type->align = number->align;
    type->defaults = defaults;
    return true;
}

static bool build_sequence(type_builder *builder, qn_type *type, int depth) {
    const qn_type *element = build_nested(builder, type, type->element, depth + 1);
    if (element == NULL) {
        return false;
    }
    if (element->size == 0) {
        return refuse(builder, QN_ERROR_INVALID,
                      "the elements of an array or a list must have data");
    }
    type->element = element;
    type->traits = element->traits;
    if (type->foreign != NULL) {
        type->count = type->kind == QN_KIND_LIST ? 0 : type->count;
        return type->kind == QN_KIND_LIST || type->count == type->size / element->size ||
               refuse(builder, QN_ERROR_INVALID, "its size is not that of its elements");
    }
    if (type->kind == QN_KIND_LIST) {
        if (element->align > QN_MALLOC_ALIGN) {
            return refuse(builder, QN_ERROR_LIMIT,
                          "a list's items can be aligned only as malloc aligns");
        }
        // A list's items stay where they are when the list itself moves.
        type->traits = (type->traits | QN_TRAIT_OWNS) & ~(uint32_t)QN_TRAIT_MOVES;
        type->count = 0;
        type->size = sizeof(qn_list);
        type->align = _Alignof(qn_list);
        return make_defaults(builder, type) != NULL;
    }
    if (type->count == 0) {
        return refuse(builder, QN_ERROR_INVALID, "an array has at least one element");
    }
    if (type->count > QN_MAX_TYPE_SIZE / element->size) {
        return too_large(builder);
    }
    type->size = type->count * element->size;
    type->align = element->align;
    char *defaults = make_defaults(builder, type);
    if (defaults == NULL) {
        return false;
    }
    for (size_t i = 0; i < type->count; i++) {
        // Defaults are never freed one by one, so the elements can share their strings.
        memcpy(defaults + i * element->size, element->defaults, element->size);
    }
    return true;
}

static bool apply_options(type_builder *builder, const qn_type *type, qn_field *fields) {
    for (size_t i = 0; i < builder->source->option_count; i++) {
        qn_field options = builder->source->options[i];
        if (options.name == NULL) {
            continue;
        }
        const qn_field *field =
            qn_type_find_field(type, options.name, strlen(options.name), builder->error);
        if (field == NULL) {
            return false;
        }
        options.type = field->type;
        options.offset = field->offset;
        fields[field - fields] = options;
    }
    return true;
}

static bool build_field(type_builder *builder, const qn_type *type, size_t index, int depth) {
    qn_field *fields = (qn_field *)type->fields;
    qn_field *field = &fields[index];
    for (size_t i = 0; i < index; i++) {
        if (strcmp(fields[i].name, field->name) == 0) {
            return refuse(builder, QN_ERROR_CONFLICT, "it is given twice");
        }
    }
    field->type = build_nested(builder, type, field->type, depth + 1);
    if (field->type == NULL || (field->was != NULL && !copy_name(builder, &field->was))) {
        return false;
    }
    if (type->foreign != NULL && field->default_value != NULL) {
        return refuse(builder, QN_ERROR_INVALID,
                      "a foreign struct's constructor gives its defaults");
    }
    if (field->default_size != 0 && field->default_size != field->type->size) {
        return refuse(builder, QN_ERROR_INVALID, "its default has the size of another type");
    }
    return (field->step >= 0 && isfinite(field->step)) ||
           refuse(builder, QN_ERROR_INVALID, "its step must be finite and not negative");
}

// Lays the fields out as a C compiler would, and gives the struct the size up to the last one's
// end.
static bool choose_offsets(type_builder *builder, qn_type *type, qn_field *fields) {
    size_t end = 0;
    for (size_t i = 0; i < type->count; i++) {
        fields[i].offset = qn_round_up(end, fields[i].type->align);
        end = fields[i].offset + fields[i].type->size;
        if (end > QN_MAX_TYPE_SIZE) {
            return too_large(builder);
        }
    }
    type->size = end;
    return true;
}

// Whether a field is aligned, lies within the struct, and overlaps no earlier one.
static bool fits(const qn_type *type, const qn_field *fields, size_t index) {
    size_t offset = fields[index].offset;
    size_t size = fields[index].type->size;
    if (size > type->size || offset > type->size - size ||
        offset % fields[index].type->align != 0) {
        return false;
    }
    for (size_t i = 0; i < index; i++) {
        if (offset + size > fields[i].offset && fields[i].offset + fields[i].type->size > offset) {
            return false;
        }
    }
    return true;
}

static bool check_offsets(type_builder *builder, const qn_type *type, const qn_field *fields) {
    for (size_t i = 0; i < type->count; i++) {
        if (!fits(type, fields, i)) {
            qn_error_set(
                builder->error, QN_ERROR_INVALID,
                "the field '%s' is misaligned, overlaps another or lies outside the struct",
                fields[i].name);
            return false;
        }
    }
    return true;
}

// The least alignment that the struct can have.
static size_t natural_align(const qn_type *type, const qn_field *fields) {
    if (type->size != 0 && type->count == 0 && type->align == 0) {
        // Nothing is known of an opaque type but that its alignment divides its size.
        return QN_MIN(type->size & (0 - type->size), QN_MALLOC_ALIGN);
    }
    size_t align = 1;
    for (size_t i = 0; i < type->count; i++) {
        align = QN_MAX(align, fields[i].type->align);
    }
    return align;
}

// A description with a size comes from a compiler, whose offsets are checked. Any other is laid out
// here.
static bool lay_out(type_builder *builder, qn_type *type, qn_field *fields) {
    size_t align = natural_align(type, fields);
    type->align = QN_MAX(type->align, align);
    if (type->size != 0) {
        if (!check_offsets(builder, type, fields)) {
            return false;
        }
    } else {
        if (!choose_offsets(builder, type, fields)) {
            return false;
        }
        type->size = qn_round_up(type->size, type->align);
    }
    if ((type->align & (type->align - 1)) != 0 || type->align > QN_MAX_TYPE_ALIGN ||
        type->size % type->align != 0) {
        return refuse(builder, QN_ERROR_INVALID,
                      "its alignment must be a power of two, up to 64, that divides its size");
    }
    return true;
}

static bool fill_defaults(type_builder *builder, qn_type *type, qn_field *fields) {
    if (type->foreign != NULL) {
        return type->size <= QN_MAX_TYPE_SIZE || too_large(builder);
    }
    const void *given = type->defaults;
    char *defaults = make_defaults(builder, type);
    if (defaults == NULL) {
        return false;
    }
    // They are for the bytes that no field covers.
    if (given != NULL && (type->count == 0 || qn_type_hides_bytes(type))) {
        memcpy(defaults, given, type->size);
    }
    for (size_t i = 0; i < type->count; i++) {
        qn_field *field = &fields[i];
        char *place = defaults + field->offset;
        if (field->default_value == NULL) {
            memcpy(place, field->type->defaults, field->type->size);
            continue;
        }
        if (!copy_default(builder, field->type, place, field->default_value)) {
            return false;
        }
        field->default_value = place;
    }
    return true;
}

static bool build_struct(type_builder *builder, qn_type *type, int depth) {
    qn_field *fields = copy_entries(builder, type->fields, type->count, sizeof *fields);
    if (fields == NULL) {
        return false;
    }
    type->fields = fields;
    for (size_t i = 0; i < type->count; i++) {
        if (!copy_name(builder, &fields[i].name)) {
            return false;
        }
    }
    if (depth == 0 && !apply_options(builder, type, fields)) {
        return false;
    }
    for (size_t i = 0; i < type->count; i++) {
        if (!build_field(builder, type, i, depth)) {
            if (builder->error->status != QN_ERROR_MEMORY && depth < 4) {
                qn_error_set(builder->error, builder->error->status, "field '%s': %s",
                             fields[i].name, builder->error->message);
            }
            return false;
        }
        type->traits |= fields[i].type->traits;
    }
    if (!lay_out(builder, type, fields) || !fill_defaults(builder, type, fields)) {
        return false;
    }
    if (type->count == 0 && type->size != 0) {
        type->traits |= QN_TRAIT_OPAQUE;
    }
    return true;
}

static bool build_kind(type_builder *builder, qn_type *type, int depth) {
    if (qn_kind_is_integer(type->kind) && type->enumerators != NULL) {
        return build_narrow_enum(builder, type);
    }
    // In a built type, they are what tells an enum of any width.
    if (type->kind != QN_KIND_ENUM) {
        type->enumerators = NULL;
    }
    const qn_type *primitive = qn_type_primitive(type->kind);
    if (primitive != NULL && type->foreign != NULL) {
        type->name = primitive->name;
        return true;
    }
    if (primitive != NULL) {
        qn_hooks hooks = type->hooks;
        *type = *primitive;
        type->hooks = hooks;
        return true;
    }
    if (type->name != NULL && !copy_name(builder, &type->name)) {
        return false;
    }
    switch (type->kind) {
    case QN_KIND_STRUCT:
        return build_struct(builder, type, depth);
    case QN_KIND_ENUM:
        return build_enum(builder, type);
    case QN_KIND_ARRAY:
    case QN_KIND_LIST:
        return build_sequence(builder, type, depth);
    default:
        return refuse(builder, QN_ERROR_INVALID, "its kind is no qn_kind");
    }
}

static void add_hook_traits(qn_type *type) {
    if (qn_hooks_any(&type->hooks)) {
        type->traits |= QN_TRAIT_OWNS | QN_TRAIT_HOOKS;
    }
    if (type->hooks.move != NULL) {
        type->traits |= QN_TRAIT_MOVES;
    }
    if (type->hooks.free != NULL && type->hooks.copy == NULL) {
        type->traits |= QN_TRAIT_UNIQUE;
    }
}

// `type` holds a shallow copy of the description.
static bool build_into(type_builder *builder, qn_type *type, int depth) {
    type->traits = 0;
    const char *fault = type->foreign != NULL ? qn_foreign_fault(type) : NULL;
    if (fault != NULL) {
        return refuse(builder, QN_ERROR_INVALID, fault);
    }
    if (!build_kind(builder, type, depth)) {
        return false;
    }
    type->traits |= QN_TRAIT_BUILT;
    add_hook_traits(type);
    if (type->foreign != NULL) {
        qn_foreign_add_traits(type);
    }
    return true;
}

static bool build_root(type_builder *builder, qn_type *type) {
    if (!build_into(builder, type, 0)) {
        return false;
    }
    // A type that cannot do without hooks need not be given them again once it is registered.
    const qn_type *known = find_known(builder, type);
    if (known != NULL && type->needed_hooks != 0 && !qn_hooks_any(&type->hooks)) {
        type->hooks = known->hooks;
        add_hook_traits(type);
    }
    return qn_type_check_hooks(type, builder->error);
}

const qn_type *qn_type_build(const qn_heap *heap, const qn_type_source *source, qn_error *error) {
    if (source->description == NULL) {
        qn_error_set(error, QN_ERROR_INVALID, "no type was given");
        return NULL;
    }
    type_builder builder = {.heap = heap, .source = source, .error = error};
    builder.arena_heap = qn_heap_make((qn_allocator){resize_in_arena, &builder});
    built_type *built = qn_arena_zeroed(heap, &builder.arena, 1, sizeof *built);
    if (built == NULL) {
        qn_error_memory(error);
        return NULL;
    }
    built->root = *source->description;
    if (source->hooks != NULL) {
        built->root.hooks = *source->hooks;
    }
    if (!build_root(&builder, &built->root)) {
        qn_arena_free(heap, &builder.arena);
        return NULL;
    }
    built->arena = builder.arena;
    return &built->root;
}

void qn_type_free(const qn_heap *heap, const qn_type *type) {
    if (type != NULL) {
        qn_arena arena = ((const built_type *)type)->arena;
        qn_arena_free(heap, &arena);
    }
}
