// Registering a sender's types, for a receiver that has none of its own.
#include "state/wire/input.h"
#include "state/wire/schema.h"

#include "sdk/edit.h"

#define MOST_WEIGHT ((size_t)16 << 20)
#define COMPONENT_WEIGHT 1024

typedef struct lesson {
    qn_world *world;
    qn_edit *edit;
    qn_input in;
    size_t weight;
} lesson;

static bool has_element(const qn_type *type) {
    return type->kind == QN_KIND_ARRAY || type->kind == QN_KIND_LIST;
}

// About what a built type takes: each of its parts has a default value.
static size_t weigh(const qn_type *type) {
    size_t weight = sizeof *type + type->size + (has_element(type) ? weigh(type->element) : 0);
    weight += type->kind == QN_KIND_ENUM ? type->count * QN_MAX_NAME : 0;
    for (size_t i = 0; type->kind == QN_KIND_STRUCT && i < type->count; i++) {
        weight += weigh(type->fields[i].type);
    }
    return weight;
}

static bool bear(lesson *l, size_t weight) {
    l->weight += weight;
    if (l->weight > MOST_WEIGHT && l->in.status == QN_OK) {
        l->in.status = qn_fail(l->world, QN_ERROR_LIMIT, "the types to learn take over 16 MiB");
    }
    return l->in.status == QN_OK;
}

// What earlier lessons left counts too, or a sender could go on teaching for ever.
static void bear_all_learnt(lesson *l) {
    l->weight = 0;
    const qn_component_info *info;
    for (size_t i = 0; (info = qn_component_at(l->world, i)) != NULL; i++) {
        bear(l, qn_is_provisional(l->world, info->component) ? COMPONENT_WEIGHT + weigh(info->type)
                                                             : 0);
    }
}

// Moves past a field's options, with those within it, and says whether it is sent.
static bool pass_field(qn_input *in, const qn_type *type) {
    uint8_t option = qn_take_byte(in);
    if (option == FIELD_STEPPED) {
        qn_take(in, sizeof(double));
    }
    while (has_element(type)) {
        type = type->element;
    }
    for (size_t i = 0; option != FIELD_UNSENT && type->kind == QN_KIND_STRUCT && i < type->count;
         i++) {
        pass_field(in, type->fields[i].type);
    }
    return option != FIELD_UNSENT;
}

static bool adopt(const lesson *l, const qn_type *type, unsigned flags) {
    qn_component component = qn_component_id(type->name, strlen(type->name));
    const qn_component_info *known = qn_component_get_info(l->world, component);
    if (known == NULL) {
        qn_component_desc desc = {.type = type,
                                  .is = {.hides = (flags & PART_HIDES) != 0,
                                         .relation = (flags & PART_RELATION) != 0,
                                         .many = (flags & PART_MANY) != 0,
                                         .owned = (flags & PART_OWNED) != 0,
                                         .acyclic = (flags & PART_ACYCLIC) != 0}};
        return qn_edit_register(l->edit, &desc) != NULL;
    }
    if (!qn_is_provisional(l->world, component)) {
        return true;
    }
    const qn_type *built = qn_type_create(l->world, type);
    bool done =
        built != NULL && (qn_type_same_layout(built, known->type) ||
                          qn_edit_migrate(l->edit, type, (qn_waiver){0}, &(bool){false}) == QN_OK);
    qn_type_destroy(l->world, built);
    return done;
}

static bool learn_part(lesson *l, const qn_type *theirs, unsigned flags) {
    if (theirs->kind != QN_KIND_STRUCT || theirs->name == NULL) {
        return qn_input_refuse(&l->in, "the schema lists what is no component");
    }
    if (!bear(l, weigh(theirs))) {
        return false;
    }
    qn_field *fields = qn_memory_resize(l->world, NULL, (theirs->count + 1) * sizeof *fields);
    qn_type sent = {.name = theirs->name};
    for (size_t i = 0; fields != NULL && i < theirs->count; i++) {
        if (pass_field(&l->in, theirs->fields[i].type)) {
            fields[sent.count++] =
                (qn_field){.name = theirs->fields[i].name, .type = theirs->fields[i].type};
            sent.fields = fields;
        }
    }
    bool done = l->in.status == QN_OK &&
                ((fields != NULL && adopt(l, &sent, flags)) || qn_input_fail(&l->in));
    qn_wire_release(l->world, fields);
    return done;
}

static void learn_schema(lesson *l) {
    qn_bytes start = l->in.left;
    uint64_t count = qn_take_varint(&l->in, QN_MAX_SCHEMA_PARTS);
    for (; count > 0 && l->in.status == QN_OK; count--) {
        unsigned flags = qn_take_byte(&l->in);
        const qn_type *theirs =
            l->in.status == QN_OK ? qn_type_decode(l->world, &l->in.left) : NULL;
        if (theirs == NULL) {
            qn_input_fail(&l->in);
            return;
        }
        learn_part(l, theirs, flags);
        qn_type_destroy(l->world, theirs);
    }
    const qn_schema *schema = l->in.status == QN_OK ? qn_schema_decode(l->world, &start) : NULL;
    if (schema == NULL) {
        qn_input_fail(&l->in);
    }
    qn_schema_destroy(l->world, schema);
}

qn_status qn_schema_learn(qn_world *world, qn_bytes schemas) {
    lesson l = {.world = world, .edit = qn_edit_begin(world), .in = {world, schemas, QN_OK}};
    if (l.edit == NULL) {
        return qn_wire_failure(world);
    }
    while (l.in.status == QN_OK && l.in.left.length > 0) {
        learn_schema(&l);
    }
    bear_all_learnt(&l);
    if (l.in.status == QN_OK) {
        return qn_edit_commit(l.edit);
    }
    qn_edit_cancel(l.edit);
    return l.in.status;
}
