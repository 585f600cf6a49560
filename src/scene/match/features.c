#include "scene/match/features.h"
#include "scene/common/pool.h"
#include "scene/match/digest.h"

// Where one type's values are decoded, one after another.
typedef struct value_decoder {
    const qn_type *type;
    char *value;
} value_decoder;

typedef struct feature_reader {
    qn_load *load;
    const qn_record *record;
    bool use_fingerprints;
    qn_value_pool pool;
    value_decoder *decoders; // by the record's type; each is made when first needed
    qn_model_node *entities;
} feature_reader;

static const char *type_name(const qn_record *record, uint32_t type) {
    return record->types.items[type].name;
}

static qn_kept_value value_at(const qn_record *record, uint32_t index) {
    return record->values.items[index];
}

bool qn_record_may_have_nodes(const qn_record *record) {
    for (uint32_t i = 0; i < record->types.count; i++) {
        if (strcmp(type_name(record, i), "GltfNode") == 0) {
            return true;
        }
    }
    return false;
}

bool qn_record_has_fingerprints(const qn_record *record) {
    for (uint32_t i = 0; i < record->keys.entries.count; i++) {
        qn_mesh_fingerprint mesh = qn_keys_mesh(&record->keys, i);
        if (mesh.geometry != 0 || mesh.name != 0) {
            return true;
        }
    }
    return false;
}

static bool is_digits(const char *text, size_t length) {
    return length > 0 && strspn(text, "0123456789") >= length;
}

// Takes `~2` off a namesake's key. Nothing is left of `node7`, which stands in for no name.
static void read_name(const char *key, qn_model_node *entity) {
    const char *tilde = strrchr(key, '~');
    size_t length = strlen(key);
    if (tilde != NULL && is_digits(tilde + 1, strlen(tilde + 1))) {
        length = (size_t)(tilde - key);
        entity->numbered = true;
    }
    if (strncmp(key, "node", 4) == 0 && is_digits(key + 4, length - 4)) {
        entity->numbered = true;
    } else {
        entity->digests[QN_FEATURE_NAME] = qn_digest_text(0, key, length);
    }
}

// Null on failure. The value lasts until the next one of its type is decoded.
static const value_decoder *decode(feature_reader *work, qn_kept_value kept) {
    const qn_record *record = work->record;
    value_decoder *decoder = &work->decoders[kept.type];
    if (decoder->value == NULL) {
        qn_bytes schema = qn_record_bytes(record, record->types.items[kept.type].schema);
        decoder->type = qn_value_pool_adopt_type(work->load, &work->pool, QN_NOWHERE,
                                                 qn_type_decode(work->load->world, &schema));
        if (decoder->type == NULL) {
            return NULL;
        }
        decoder->value = qn_value_pool_default(work->load, &work->pool, QN_NOWHERE, decoder->type);
        if (decoder->value == NULL) {
            return NULL;
        }
    }
    qn_bytes bytes = qn_record_bytes(record, kept.data);
    if (qn_value_decode(work->load->world, decoder->type, decoder->value, &bytes) != QN_OK) {
        qn_load_fail_from_core(work->load, QN_NOWHERE, "the scene's record");
        return NULL;
    }
    return decoder;
}

// Indexes shift from one export to the next, so a target counts by its name.
static uint64_t digest_target(const feature_reader *work, uint64_t digest, uint32_t target) {
    if (target >= work->record->keys.entries.count) {
        return digest;
    }
    return qn_digest(digest, work->entities[target].digests[QN_FEATURE_NAME]);
}

static uint64_t digest_scalar(const feature_reader *work, uint64_t digest, qn_scalar scalar) {
    switch (scalar.kind) {
    case QN_SCALAR_REAL:
        return qn_digest_number(digest, scalar.as.real);
    case QN_SCALAR_STRING:
        return qn_digest_text(digest, scalar.as.string, strlen(scalar.as.string));
    case QN_SCALAR_ENTITY:
        return digest_target(work, digest, qn_entity_generation(scalar.as.entity));
    case QN_SCALAR_BOOL:
        return qn_digest(digest, scalar.as.boolean);
    case QN_SCALAR_NULL:
        return qn_digest(digest, 0);
    default:
        return qn_digest(digest, scalar.as.natural);
    }
}

// The depth of types bounds the recursion.
static uint64_t digest_value(const feature_reader *work, uint64_t digest, const qn_type *type,
                             const char *value) {
    if (type->size == 0) {
        return digest;
    }
    if (type->kind == QN_KIND_STRUCT) {
        for (const qn_field *field = type->fields; field < type->fields + type->count; field++) {
            digest = digest_value(work, digest, field->type, value + field->offset);
        }
        return digest;
    }
    if (type->element == NULL) {
        return digest_scalar(work, digest, qn_scalar_read(type, value));
    }
    if (type->element->size == 0) {
        return digest;
    }
    size_t count = type->count;
    if (type->kind == QN_KIND_LIST) {
        const qn_list list = qn_list_view(type, value);
        count = list.count;
        value = list.items;
    }
    for (size_t i = 0; i < count; i++) {
        digest = digest_value(work, digest, type->element, value + i * type->element->size);
    }
    return digest;
}

// Zero for what is no number.
static double read_number(const qn_type *type, const char *value) {
    qn_scalar scalar = qn_scalar_read(type, value);
    if (scalar.kind == QN_SCALAR_INT) {
        return (double)scalar.as.integer;
    }
    return scalar.kind == QN_SCALAR_REAL ? scalar.as.real : 0;
}

// A program's own Transform may have the translation as an array or as a struct, or lack it.
static void read_position(const value_decoder *transform, double *position) {
    const qn_field *field = qn_type_field(transform->type, "translation", strlen("translation"));
    if (field == NULL) {
        return;
    }
    const qn_type *type = field->type;
    const char *value = transform->value + field->offset;
    for (size_t i = 0; i < 3 && i < type->count; i++) {
        if (type->kind == QN_KIND_ARRAY) {
            position[i] = read_number(type->element, value + i * type->element->size);
        } else if (type->kind == QN_KIND_STRUCT) {
            position[i] = read_number(type->fields[i].type, value + type->fields[i].offset);
        }
    }
}

static void read_mesh(const feature_reader *work, uint32_t index, const value_decoder *gltf_node) {
    uint64_t *digests = work->entities[index].digests;
    const qn_field *field = qn_type_field(gltf_node->type, "mesh", strlen("mesh"));
    double mesh = field != NULL ? read_number(field->type, gltf_node->value + field->offset) : -1;
    qn_mesh_fingerprint known = {0};
    if (work->use_fingerprints) {
        known = qn_keys_mesh(&work->record->keys, index);
    }
    digests[QN_FEATURE_MESH_NAME] = known.name;
    if (known.geometry != 0 || known.name != 0) {
        digests[QN_FEATURE_GEOMETRY] = known.geometry != 0 ? known.geometry : known.name;
    } else if (mesh >= 0) {
        digests[QN_FEATURE_GEOMETRY] = qn_digest_number(0, mesh);
    }
}

static void read_value(feature_reader *work, uint32_t index, qn_kept_value kept) {
    qn_model_node *node = &work->entities[index];
    const char *name = type_name(work->record, kept.type);
    // A node without a name has its index in its Name.
    if (kept.data == QN_NO_INDEX || strcmp(name, "Name") == 0) {
        return;
    }
    const value_decoder *decoded = decode(work, kept);
    if (decoded == NULL) {
        return;
    }
    if (strcmp(name, "GltfNode") == 0) {
        read_mesh(work, index, decoded);
        return;
    }
    uint64_t digest =
        digest_value(work, qn_digest_text(0, name, strlen(name)), decoded->type, decoded->value);
    if (strcmp(name, "Transform") == 0) {
        node->digests[QN_FEATURE_TRANSFORM] = digest;
        read_position(decoded, node->position);
    } else {
        node->digests[QN_FEATURE_EXTRAS] += digest;
    }
}

static void find_nodes(const feature_reader *work) {
    const qn_record *record = work->record;
    for (uint32_t i = 0; i < record->keys.entries.count; i++) {
        const qn_key *key = qn_keys_at(&record->keys, i);
        qn_model_node *entity = &work->entities[i];
        *entity = (qn_model_node){
            .parent = key->parent, .first_child = QN_NO_INDEX, .next_sibling = QN_NO_INDEX};
        read_name(qn_keys_text(&record->keys, key->key), entity);
        qn_range values = qn_values_of(&record->keys, record->first_resource, i);
        for (uint32_t j = values.first; j < values.end; j++) {
            entity->is_node |= strcmp(type_name(record, value_at(record, j).type), "GltfNode") == 0;
        }
    }
}

static void read_links(const feature_reader *work) {
    const qn_record *record = work->record;
    for (uint32_t i = 0; i < record->links.count; i++) {
        const qn_kept_link *link = record->links.items + i;
        qn_model_node *source = &work->entities[link->source];
        const char *name = type_name(record, link->value.type);
        if (strcmp(name, "ChildOf") != 0) {
            source->digests[QN_FEATURE_EXTRAS] +=
                digest_target(work, qn_digest_text(0, name, strlen(name)), link->target);
        } else if (link->target < link->source && work->entities[link->target].is_node) {
            // The keys of a deep tree lie flat, and only its links have its shape.
            source->parent = link->target;
        }
    }
}

// Going backwards finishes each node before its parent, and leaves siblings in their order.
static void join_nodes(qn_model_forest *forest, uint32_t count) {
    qn_model_node *entities = forest->entities;
    for (uint32_t i = count; i-- > 0;) {
        qn_model_node *node = &entities[i];
        if (!node->is_node) {
            continue;
        }
        node->next_sibling = qn_first_node_under(forest, node->parent);
        if (node->parent == QN_NO_INDEX) {
            forest->first_root = i;
            continue;
        }
        qn_model_node *parent = &entities[node->parent];
        parent->first_child = i;
        parent->holds_namesake |=
            parent->digests[QN_FEATURE_NAME] == node->digests[QN_FEATURE_NAME];
        uint64_t whole = 0;
        for (size_t feature = 0; feature < QN_FEATURE_COUNT; feature++) {
            whole = qn_digest(whole, node->digests[feature]);
        }
        parent->digests[QN_FEATURE_CHILDREN] += whole;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (entities[i].next_sibling != QN_NO_INDEX) {
            entities[entities[i].next_sibling].rank = entities[i].rank + 1;
        }
    }
}

bool qn_model_forest_read(qn_load *load, const qn_record *record, bool use_fingerprints,
                          qn_model_forest *forest) {
    const uint32_t count = record->keys.entries.count;
    feature_reader work = {.load = load, .record = record, .use_fingerprints = use_fingerprints};
    work.decoders = QN_SCRATCH(load, value_decoder, record->types.count);
    work.entities = QN_SCRATCH(load, qn_model_node, count);
    if (work.decoders == NULL || work.entities == NULL) {
        return false;
    }
    memset(work.decoders, 0, record->types.count * sizeof *work.decoders);
    find_nodes(&work);
    read_links(&work);
    for (uint32_t i = 0; i < count; i++) {
        if (!work.entities[i].is_node) {
            continue;
        }
        qn_range values = qn_values_of(&record->keys, record->first_resource, i);
        for (uint32_t j = values.first; j < values.end; j++) {
            read_value(&work, i, value_at(record, j));
        }
        if (qn_load_failed(load)) {
            break;
        }
    }
    qn_value_pool_free(load->world, &work.pool);
    *forest = (qn_model_forest){work.entities, QN_NO_INDEX};
    join_nodes(forest, count);
    return !qn_load_failed(load);
}
