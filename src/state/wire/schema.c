// A schema is always built from its bytes, so the sender's goes through the receiver's checks too.
#include "state/wire/schema.h"
#include "state/wire/input.h"

#include <quoin/toggle.h>

#include <math.h>
#include <stdio.h>

typedef struct owned_schema {
    qn_schema schema;
    qn_arena arena; // for all that it points to
} owned_schema;

typedef struct builder {
    qn_input in;
    owned_schema *result;
    char path[400]; // "Health.hp"
} builder;

static unsigned flags_of(qn_component_options is) {
    unsigned flags = 0;
    flags |= is.relation ? ITEM_RELATION : 0U;
    flags |= is.many ? ITEM_MANY : 0U;
    flags |= is.owned ? ITEM_OWNED : 0U;
    flags |= is.acyclic ? ITEM_ACYCLIC : 0U;
    flags |= is.hides ? ITEM_HIDES : 0U;
    flags |= is.symmetric ? ITEM_SYMMETRIC : 0U;
    return flags;
}

static void put_options(qn_buffer *out, const qn_type *type) {
    while (type->kind == QN_KIND_ARRAY || type->kind == QN_KIND_LIST) {
        type = type->element;
    }
    if (type->kind != QN_KIND_STRUCT) {
        return;
    }
    for (size_t i = 0; i < type->count; i++) {
        const qn_field *field = &type->fields[i];
        if (field->not_replicated) {
            qn_put_byte(out, FIELD_UNSENT);
            continue;
        }
        if (field->step != 0) {
            qn_put_byte(out, FIELD_STEPPED);
            qn_put_number(out, &field->step, sizeof field->step);
        } else {
            qn_put_byte(out, FIELD_EXACT);
        }
        put_options(out, field->type);
    }
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " ");
}

static bool put_item(qn_buffer *out, const char *name) {
    name = skip_spaces(name != NULL ? name : "");
    bool resource = strncmp(name, "res ", 4) == 0;
    if (resource) {
        name = skip_spaces(name + 4);
    }
    const qn_component_info *info = qn_component_find(out->world, name, strlen(name));
    if (info == NULL) {
        return false;
    }
    qn_put_byte(out, flags_of(info->is) | (resource ? ITEM_RESOURCE : 0U));
    size_t length = qn_type_encode(info->type, NULL, 0);
    void *place = qn_buffer_add(out, length);
    if (place != NULL) {
        qn_type_encode(info->type, place, length);
    }
    put_options(out, info->type);
    return !out->failed;
}

static bool put_items(qn_buffer *out, const char *const *names, size_t count) {
    qn_put_varint(out, count);
    for (size_t i = 0; i < count; i++) {
        if (!put_item(out, names[i])) {
            return false;
        }
    }
    return !out->failed;
}

const qn_schema *qn_schema_create(qn_world *world, const char *const *names, size_t count) {
    if (count > 0 && names == NULL) {
        qn_fail(world, QN_ERROR_INVALID, "the names of the components to send are missing");
        return NULL;
    }
    qn_buffer out = {.world = world};
    const qn_schema *schema = NULL;
    if (put_items(&out, names, count)) {
        schema = qn_schema_decode(world, &(qn_bytes){out.data, out.length});
    }
    qn_buffer_free(&out);
    return schema;
}

static void *allocate(builder *b, size_t size) {
    void *block = qn_memory_take(b->in.world, &b->result->arena, size, QN_MALLOC_ALIGN);
    if (block == NULL) {
        qn_input_fail(&b->in);
        return NULL;
    }
    return memset(block, 0, size);
}

static bool mismatch(builder *b, const char *how) {
    qn_fail(b->in.world, QN_ERROR_CONFLICT, "the sender has another schema: %s %s", b->path, how);
    return qn_input_fail(&b->in);
}

static bool unsendable(builder *b, const char *why) {
    qn_fail(b->in.world, QN_ERROR_INVALID, "%s cannot be sent: %s", b->path, why);
    return qn_input_fail(&b->in);
}

static bool mismatch_of_types(builder *b, const qn_type *theirs, const qn_type *ours) {
    char there[200];
    char here[200];
    char how[sizeof there + sizeof here + 32];
    qn_type_format(theirs, there, sizeof there);
    qn_type_format(ours, here, sizeof here);
    (void)snprintf(how, sizeof how, "is %s there and %s here", there, here);
    return mismatch(b, how);
}

static void step_into(builder *b, size_t length, const char *name) {
    (void)snprintf(b->path + length, sizeof b->path - length, ".%s", name);
}

static bool has_enumerator(const qn_type *type, const qn_enumerator *wanted) {
    for (size_t i = 0; i < type->count; i++) {
        const qn_enumerator *own = &type->enumerators[i];
        if (own->value == wanted->value && strcmp(own->name, wanted->name) == 0) {
            return true;
        }
    }
    return false;
}

static bool check_enumerators(builder *b, const qn_type *theirs, const qn_type *ours) {
    for (size_t i = 0; i < theirs->count; i++) {
        const qn_enumerator *wanted = &theirs->enumerators[i];
        if (!has_enumerator(ours, wanted)) {
            step_into(b, strlen(b->path), wanted->name);
            return mismatch(b, "is missing here, or has another number");
        }
    }
    return true;
}

static bool build(builder *b, qn_wire *wire, const qn_type *theirs);

static bool build_field(builder *b, qn_wire *wire, qn_wire *fields, const qn_field *theirs) {
    uint8_t option = qn_take_byte(&b->in);
    double step = wire->step;
    const uint8_t *given = option == FIELD_STEPPED ? qn_take(&b->in, sizeof step) : NULL;
    if (given != NULL) {
        qn_copy_number(&step, given, sizeof step);
    }
    if (b->in.status != QN_OK || option > FIELD_UNSENT || step < 0 || !isfinite(step)) {
        return qn_input_refuse(&b->in, "a field has no valid option");
    }
    if (option == FIELD_UNSENT) {
        return true;
    }
    const qn_field *ours = qn_type_field(wire->type, theirs->name, strlen(theirs->name));
    if (ours == NULL || ours->not_replicated) {
        return mismatch(b, ours == NULL ? "is missing here" : "is not replicated here");
    }
    qn_wire *field = &fields[wire->count++];
    *field = (qn_wire){.type = ours->type, .offset = ours->offset, .step = step};
    bool built = build(b, field, theirs->type);
    wire->size += field->size;
    wire->varies |= field->varies;
    wire->refers |= field->refers;
    return built;
}

static bool build_struct(builder *b, qn_wire *wire, const qn_type *theirs) {
    const qn_type *ours = wire->type;
    size_t length = strlen(b->path);
    if (ours->count == 0 && ours->size > 0) {
        return unsendable(b, "its fields are not listed");
    }
    qn_wire *fields = allocate(b, theirs->count * sizeof *fields);
    if (fields == NULL) {
        return false;
    }
    wire->parts = fields;
    for (size_t i = 0; i < theirs->count; i++) {
        step_into(b, length, theirs->fields[i].name);
        if (!build_field(b, wire, fields, &theirs->fields[i])) {
            return false;
        }
    }
    for (size_t i = 0; i < ours->count; i++) {
        const qn_field *field = &ours->fields[i];
        if (!field->not_replicated &&
            qn_type_field(theirs, field->name, strlen(field->name)) == NULL) {
            step_into(b, length, field->name);
            return mismatch(b, "is missing there");
        }
    }
    return true;
}

static bool build_sequence(builder *b, qn_wire *wire, const qn_type *theirs) {
    qn_wire *element = allocate(b, sizeof *element);
    if (element == NULL) {
        return false;
    }
    *element = (qn_wire){.type = wire->type->element, .step = wire->step};
    bool built = build(b, element, theirs->element);
    wire->parts = element;
    wire->count = theirs->kind == QN_KIND_ARRAY ? theirs->count : 0;
    wire->size = wire->count * element->size;
    wire->varies = element->varies || theirs->kind == QN_KIND_LIST;
    wire->refers = element->refers;
    return built;
}

static bool build(builder *b, qn_wire *wire, const qn_type *theirs) {
    const qn_type *ours = wire->type;
    if (theirs->kind != ours->kind ||
        (ours->kind == QN_KIND_ARRAY && theirs->count != ours->count)) {
        return mismatch_of_types(b, theirs, ours);
    }
    if (ours->kind == QN_KIND_STRUCT) {
        return build_struct(b, wire, theirs);
    }
    if (ours->kind == QN_KIND_ARRAY || ours->kind == QN_KIND_LIST) {
        return build_sequence(b, wire, theirs);
    }
    if (ours->kind != QN_KIND_F32 && ours->kind != QN_KIND_F64) {
        wire->step = 0;
    }
    wire->varies = ours->kind == QN_KIND_STRING;
    wire->refers = ours->kind == QN_KIND_ENTITY;
    wire->size = wire->varies ? 0 : ours->size;
    return ours->enumerators == NULL || check_enumerators(b, theirs, ours);
}

static const char *kind_there(unsigned flags) {
    if ((flags & ITEM_RELATION) == 0) {
        return "is no relation there";
    }
    if ((flags & ITEM_MANY) != 0) {
        return "is a relation with many targets there";
    }
    return "is a relation with one target there";
}

static bool check_item(builder *b, const qn_schema_part *item, unsigned flags) {
    const qn_component_info *info = item->info;
    for (const qn_schema_part *other = b->result->schema.parts; other < item; other++) {
        if (other->info == info && other->resource == item->resource) {
            return unsendable(b, "it is listed twice");
        }
    }
    if (((flags ^ flags_of(info->is)) & ITEM_MUST_AGREE) != 0) {
        return mismatch(b, kind_there(flags));
    }
    if (info->is.transient) {
        return unsendable(b, "it is transient");
    }
    if (info->component.id == QN_ID(IsResource).id) {
        return unsendable(b, "list \"res Name\" instead");
    }
    if (item->resource && info->is.relation) {
        return unsendable(b, "a relation is no resource");
    }
    return true;
}

// No program registers the tag that says that a component is off, so a receiver takes it on trust.
static bool accept_off_tag(builder *b, qn_world *world, const char *name) {
    size_t prefix = strlen(QN_OFF_TAG_PREFIX);
    if (strncmp(name, QN_OFF_TAG_PREFIX, prefix) != 0) {
        return true;
    }
    qn_component subject = qn_component_id(name + prefix, strlen(name + prefix));
    if (qn_component_get_info(world, subject) == NULL ||
        qn_toggle_register(world, subject).id != 0) {
        return true;
    }
    qn_input_fail(&b->in);
    return false;
}

static bool build_item(builder *b, qn_world *world, qn_schema_part *item, const qn_type *theirs,
                       unsigned flags) {
    if (theirs->kind != QN_KIND_STRUCT || theirs->name == NULL || flags > ITEM_ALL) {
        return qn_input_refuse(&b->in, "the schema lists what is no component");
    }
    (void)snprintf(b->path, sizeof b->path, "%s", theirs->name);
    qn_component component = qn_component_id(theirs->name, strlen(theirs->name));
    if (qn_component_get_info(world, component) == NULL &&
        !accept_off_tag(b, world, theirs->name)) {
        return false;
    }
    item->info = qn_component_get_info(world, component);
    item->resource = (flags & ITEM_RESOURCE) != 0;
    if (item->info == NULL || strcmp(item->info->name, theirs->name) != 0) {
        return mismatch(b, "is not registered here");
    }
    item->wire.type = item->info->type;
    return check_item(b, item, flags) && build(b, &item->wire, theirs);
}

static bool build_items(builder *b, qn_world *world) {
    qn_schema *schema = &b->result->schema;
    uint64_t count = qn_take_varint(&b->in, UINT64_MAX);
    if (count > QN_MAX_SCHEMA_PARTS) {
        b->in.status = qn_fail(world, QN_ERROR_LIMIT, "a schema may list at most %d components",
                               QN_MAX_SCHEMA_PARTS);
        return false;
    }
    qn_schema_part *items = allocate(b, (size_t)count * sizeof *items);
    if (items == NULL) {
        return false;
    }
    schema->parts = items;
    schema->count = (size_t)count;
    for (size_t i = 0; i < count; i++) {
        unsigned flags = qn_take_byte(&b->in);
        const qn_type *theirs = qn_take_type(&b->in);
        if (theirs == NULL) {
            return false;
        }
        bool is_built = build_item(b, world, &items[i], theirs, flags);
        qn_type_destroy(world, theirs);
        if (!is_built) {
            return false;
        }
    }
    return b->in.status == QN_OK;
}

// Keeps the bytes that have been read since `start`.
static bool keep_encoded(builder *b, qn_bytes start) {
    size_t length = start.length - b->in.left.length;
    uint8_t *encoded = allocate(b, length);
    if (encoded == NULL) {
        return false;
    }
    b->result->schema.encoded = (qn_bytes){memcpy(encoded, start.data, length), length};
    return true;
}

const qn_schema *qn_schema_decode(qn_world *world, qn_bytes *bytes) {
    builder b = {.in = {world, *bytes, QN_OK},
                 .result = qn_memory_zeroed(world, sizeof(owned_schema))};
    if (b.result == NULL) {
        return NULL;
    }
    qn_schema *schema = &b.result->schema;
    if (!build_items(&b, world) || !keep_encoded(&b, *bytes)) {
        qn_schema_destroy(world, schema);
        return NULL;
    }
    schema->revision = qn_component_revision(world);
    *bytes = b.in.left;
    return schema;
}

void qn_schema_destroy(const qn_world *world, const qn_schema *schema) {
    if (schema != NULL) {
        qn_arena_free(qn_world_heap(world), &((owned_schema *)schema)->arena);
        qn_memory_free(world, schema);
    }
}
