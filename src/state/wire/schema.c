// A schema is always built from its bytes, so the sender's goes through the receiver's checks too.
#include "state/wire/schema.h"
#include "state/wire/input.h"

#include <math.h>
#include <stdio.h>

typedef struct owned_schema {
    qn_schema schema;
    qn_buffer blocks; // all that it has allocated
} owned_schema;

typedef struct builder {
    qn_input in;
    owned_schema *result;
    char path[400]; // "Health.hp"
} builder;

static unsigned flags_of(qn_component_options is) {
    return (is.relation ? PART_RELATION : 0U) | (is.many ? PART_MANY : 0U) |
           (is.owned ? PART_OWNED : 0U) | (is.acyclic ? PART_ACYCLIC : 0U) |
           (is.hides ? PART_HIDES : 0U);
}

static void put_options(qn_buffer *out, const qn_type *type) {
    while (type->kind == QN_KIND_ARRAY || type->kind == QN_KIND_LIST) {
        type = type->element;
    }
    for (size_t i = 0; type->kind == QN_KIND_STRUCT && i < type->count; i++) {
        const qn_field *field = &type->fields[i];
        if (field->not_replicated) {
            qn_put_byte(out, FIELD_UNSENT);
            continue;
        }
        qn_put_byte(out, field->step != 0 ? FIELD_STEPPED : FIELD_EXACT);
        qn_put_number(out, &field->step, field->step != 0 ? sizeof field->step : 0);
        put_options(out, field->type);
    }
}

static bool put_part(qn_buffer *out, const char *name) {
    name = name == NULL ? "" : name + strspn(name, " ");
    bool resource = strncmp(name, "res ", 4) == 0;
    name += resource ? 4 + strspn(name + 4, " ") : 0;
    const qn_component_info *info = qn_component_find(out->world, name, strlen(name));
    if (info == NULL) {
        return false;
    }
    qn_put_byte(out, flags_of(info->is) | (resource ? PART_RESOURCE : 0U));
    size_t length = qn_type_encode(info->type, NULL, 0);
    void *place = qn_buffer_add(out, length);
    if (place != NULL) {
        qn_type_encode(info->type, place, length);
    }
    put_options(out, info->type);
    return !out->failed;
}

const qn_schema *qn_schema_create(qn_world *world, const char *const *names, size_t count) {
    if (count > 0 && names == NULL) {
        qn_fail(world, QN_ERROR_INVALID, "the names of the components to send are missing");
        return NULL;
    }
    qn_buffer out = {.world = world};
    qn_put_varint(&out, count);
    bool written = !out.failed;
    for (size_t i = 0; written && i < count; i++) {
        written = put_part(&out, names[i]);
    }
    const qn_schema *schema =
        written ? qn_schema_decode(world, &(qn_bytes){out.data, out.length}) : NULL;
    qn_buffer_free(&out);
    return schema;
}

static void *allocate(builder *b, size_t size) {
    void *block = qn_buffer_ensure(&b->result->blocks, sizeof block)
                      ? qn_memory_resize(b->in.world, NULL, size + 1)
                      : NULL;
    if (block == NULL) {
        qn_input_fail(&b->in);
        return NULL;
    }
    qn_put(&b->result->blocks, (const void *)&block, sizeof block);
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

static bool check_enumerators(builder *b, const qn_type *theirs, const qn_type *ours) {
    for (size_t i = 0; i < theirs->count; i++) {
        const qn_enumerator *wanted = &theirs->enumerators[i];
        size_t at = 0;
        while (at < ours->count && (ours->enumerators[at].value != wanted->value ||
                                    strcmp(ours->enumerators[at].name, wanted->name) != 0)) {
            at++;
        }
        if (at == ours->count) {
            step_into(b, strlen(b->path), wanted->name);
            return mismatch(b, "is missing here, or has another number");
        }
    }
    return true;
}

static bool build(builder *b, qn_wire *wire, const qn_type *theirs);

static bool build_field(builder *b, qn_wire *wire, qn_wire *parts, const qn_field *theirs) {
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
    qn_wire *part = &parts[wire->count++];
    *part = (qn_wire){.type = ours->type, .offset = ours->offset, .step = step};
    bool built = build(b, part, theirs->type);
    wire->size += part->size;
    wire->varies |= part->varies;
    wire->refers |= part->refers;
    return built;
}

static bool build_struct(builder *b, qn_wire *wire, const qn_type *theirs) {
    const qn_type *ours = wire->type;
    size_t length = strlen(b->path);
    if (ours->count == 0 && ours->size > 0) {
        return unsendable(b, "its fields are not listed");
    }
    qn_wire *parts = allocate(b, theirs->count * sizeof *parts);
    bool built = parts != NULL;
    wire->parts = parts;
    for (size_t i = 0; built && i < theirs->count; i++) {
        step_into(b, length, theirs->fields[i].name);
        built = build_field(b, wire, parts, &theirs->fields[i]);
    }
    for (size_t i = 0; built && i < ours->count; i++) {
        const qn_field *field = &ours->fields[i];
        step_into(b, length, field->name);
        built = field->not_replicated ||
                qn_type_field(theirs, field->name, strlen(field->name)) != NULL ||
                mismatch(b, "is missing there");
    }
    return built;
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
    wire->step = ours->kind == QN_KIND_F32 || ours->kind == QN_KIND_F64 ? wire->step : 0;
    wire->varies = ours->kind == QN_KIND_STRING;
    wire->refers = ours->kind == QN_KIND_ENTITY;
    wire->size = wire->varies ? 0 : ours->size;
    return ours->kind != QN_KIND_ENUM || check_enumerators(b, theirs, ours);
}

static bool check_part(builder *b, const qn_schema_part *part, unsigned flags) {
    const qn_component_info *info = part->info;
    for (const qn_schema_part *other = b->result->schema.parts; other < part; other++) {
        if (other->info == info && other->resource == part->resource) {
            return unsendable(b, "it is listed twice");
        }
    }
    if (((flags ^ flags_of(info->is)) & PART_MUST_AGREE) != 0) {
        return mismatch(b, (flags & PART_RELATION) == 0 ? "is no relation there"
                           : (flags & PART_MANY) != 0   ? "is a relation with many targets there"
                                                        : "is a relation with one target there");
    }
    const char *why = info->is.transient                           ? "it is transient"
                      : info->component.id == QN_ID(IsResource).id ? "list \"res Name\" instead"
                      : part->resource && info->is.relation        ? "a relation is no resource"
                                                                   : NULL;
    return why == NULL || unsendable(b, why);
}

static bool build_part(builder *b, qn_world *world, qn_schema_part *part, const qn_type *theirs,
                       unsigned flags) {
    if (theirs->kind != QN_KIND_STRUCT || theirs->name == NULL || flags > PART_ALL) {
        return qn_input_refuse(&b->in, "the schema lists what is no component");
    }
    (void)snprintf(b->path, sizeof b->path, "%s", theirs->name);
    qn_component component = qn_component_id(theirs->name, strlen(theirs->name));
    part->info = qn_component_get_info(world, component);
    part->resource = (flags & PART_RESOURCE) != 0;
    if (part->info == NULL || strcmp(part->info->name, theirs->name) != 0) {
        return mismatch(b, "is not registered here");
    }
    part->wire.type = part->info->type;
    return check_part(b, part, flags) && build(b, &part->wire, theirs);
}

static void build_parts(builder *b, qn_world *world) {
    qn_schema *schema = &b->result->schema;
    uint64_t count = qn_take_varint(&b->in, UINT64_MAX);
    if (count > QN_MAX_SCHEMA_PARTS) {
        b->in.status = qn_fail(world, QN_ERROR_LIMIT, "a schema may list at most %d components",
                               QN_MAX_SCHEMA_PARTS);
        return;
    }
    qn_schema_part *parts = allocate(b, (size_t)count * sizeof *parts);
    schema->parts = parts;
    for (; parts != NULL && b->in.status == QN_OK && schema->count < count; schema->count++) {
        unsigned flags = qn_take_byte(&b->in);
        const qn_type *theirs = b->in.status == QN_OK ? qn_type_decode(world, &b->in.left) : NULL;
        if (theirs == NULL) {
            qn_input_fail(&b->in);
            return;
        }
        build_part(b, world, &parts[schema->count], theirs, flags);
        qn_type_destroy(world, theirs);
    }
}

const qn_schema *qn_schema_decode(qn_world *world, qn_bytes *bytes) {
    builder b = {.in = {world, *bytes, QN_OK},
                 .result = qn_memory_resize(world, NULL, sizeof(owned_schema))};
    if (b.result == NULL) {
        return NULL;
    }
    *b.result = (owned_schema){.blocks.world = world};
    qn_schema *schema = &b.result->schema;
    build_parts(&b, world);
    size_t length = bytes->length - b.in.left.length;
    uint8_t *encoded = b.in.status == QN_OK ? allocate(&b, length) : NULL;
    if (encoded == NULL) {
        qn_schema_destroy(world, schema);
        return NULL;
    }
    schema->encoded = (qn_bytes){memcpy(encoded, bytes->data, length), length};
    schema->revision = qn_component_revision(world);
    *bytes = b.in.left;
    return schema;
}

void qn_schema_destroy(const qn_world *world, const qn_schema *schema) {
    if (schema == NULL) {
        return;
    }
    qn_buffer *blocks = &((owned_schema *)schema)->blocks;
    for (size_t i = 0; i < QN_COUNT_IN(blocks, void *); i++) {
        qn_wire_release(world, QN_ITEMS_OF(blocks, void *)[i]);
    }
    qn_wire_release(world, blocks->data);
    qn_wire_release(world, schema);
}
