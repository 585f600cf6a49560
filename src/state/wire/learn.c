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

// About what a built type takes: each type within it has a default value.
static size_t weigh(const qn_type *type) {
    size_t weight = sizeof *type + type->size;
    if (has_element(type)) {
        weight += weigh(type->element);
    } else if (type->enumerators != NULL) {
        weight += type->count * QN_MAX_NAME;
    } else if (type->kind == QN_KIND_STRUCT) {
        for (size_t i = 0; i < type->count; i++) {
            weight += weigh(type->fields[i].type);
        }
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
        if (qn_is_provisional(l->world, info->component)) {
            bear(l, COMPONENT_WEIGHT + weigh(info->type));
        }
    }
}

// Moves past a field's options, with those within it, and says whether it is sent.
static bool pass_field(qn_input *in, const qn_type *type) {
    uint8_t option = qn_take_byte(in);
    if (option == FIELD_UNSENT) {
        return false;
    }
    if (option == FIELD_STEPPED) {
        qn_take(in, sizeof(double));
    }
    while (has_element(type)) {
        type = type->element;
    }
    if (type->kind == QN_KIND_STRUCT) {
        for (size_t i = 0; i < type->count; i++) {
            pass_field(in, type->fields[i].type);
        }
    }
    return true;
}

static bool adopt(const lesson *l, const qn_type *type, unsigned flags) {
    qn_component component = qn_component_id(type->name, strlen(type->name));
    const qn_component_info *known = qn_component_get_info(l->world, component);
    if (known == NULL) {
        qn_component_desc desc = {.type = type,
                                  .is = {.hides = (flags & ITEM_HIDES) != 0,
                                         .relation = (flags & ITEM_RELATION) != 0,
                                         .many = (flags & ITEM_MANY) != 0,
                                         .owned = (flags & ITEM_OWNED) != 0,
                                         .acyclic = (flags & ITEM_ACYCLIC) != 0,
                                         .symmetric = (flags & ITEM_SYMMETRIC) != 0}};
        return qn_edit_register(l->edit, &desc) != NULL;
    }
    if (!qn_is_provisional(l->world, component)) {
        return true;
    }
    const qn_type *built = qn_type_create(l->world, type);
    if (built == NULL) {
        return false;
    }
    bool is_same = qn_type_same_layout(built, known->type);
    qn_type_destroy(l->world, built);
    return is_same || qn_edit_migrate(l->edit, type, (qn_waiver){0}, &(bool){false}) == QN_OK;
}

// A failure is left in the input, here and below.
static void learn_item(lesson *l, const qn_type *theirs, unsigned flags) {
    if (theirs->kind != QN_KIND_STRUCT || theirs->name == NULL) {
        qn_input_refuse(&l->in, "the schema lists what is no component");
        return;
    }
    if (!bear(l, weigh(theirs))) {
        return;
    }
    QN_VECTOR(qn_field) fields = {0};
    if (!qn_vector_reserve(l->world, &fields, theirs->count)) {
        qn_input_fail(&l->in);
        return;
    }
    for (size_t i = 0; i < theirs->count; i++) {
        const qn_field *field = &theirs->fields[i];
        if (pass_field(&l->in, field->type)) {
            qn_vector_append(&fields, (qn_field){.name = field->name, .type = field->type});
        }
    }
    qn_type sent = {.name = theirs->name,
                    .count = fields.count,
                    .fields = fields.count > 0 ? fields.items : NULL};
    if (l->in.status == QN_OK && !adopt(l, &sent, flags)) {
        qn_input_fail(&l->in);
    }
    qn_vector_free(l->world, &fields);
}

static void learn_schema(lesson *l) {
    qn_bytes start = l->in.left;
    uint64_t count = qn_take_varint(&l->in, QN_MAX_SCHEMA_PARTS);
    for (uint64_t i = 0; i < count; i++) {
        unsigned flags = qn_take_byte(&l->in);
        const qn_type *theirs = qn_take_type(&l->in);
        if (theirs == NULL) {
            return;
        }
        learn_item(l, theirs, flags);
        qn_type_destroy(l->world, theirs);
    }
    if (l->in.status != QN_OK) {
        return;
    }
    // The types that the game registered itself have been left alone, and must suit the sender too.
    const qn_schema *schema = qn_schema_decode(l->world, &start);
    if (schema == NULL) {
        qn_input_fail(&l->in);
    }
    qn_schema_destroy(l->world, schema);
}

qn_status qn_schema_learn(qn_world *world, qn_bytes schemas) {
    lesson l = {.world = world, .edit = qn_edit_begin(world), .in = {world, schemas, QN_OK}};
    if (l.edit == NULL) {
        return qn_last_failure(world);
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
