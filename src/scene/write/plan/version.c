#include "scene/write/plan/version.h"
#include "scene/resolve/type/catalog.h"

static bool is_parent_link(const qn_version *version, const qn_kept_link *link) {
    const qn_component_info *info = version->types[link->value.type].info;
    return info != NULL && info->component.id == QN_ID(ChildOf).id;
}

// A counting sort, which keeps each source's links in their order.
static void group_links(qn_version *version) {
    const qn_record *record = version->record;
    const uint32_t count = qn_version_count(version);
    for (uint32_t i = 0; i < count; i++) {
        version->parent_links[i] = QN_NO_INDEX;
        version->first_link[i] = 0;
    }
    version->first_link[count] = 0;
    for (uint32_t i = 0; i < record->links.count; i++) {
        const qn_kept_link *link = &record->links.items[i];
        if (is_parent_link(version, link)) {
            version->parent_links[link->source] = i;
        } else {
            version->first_link[link->source]++;
        }
    }
    for (uint32_t i = 1; i <= count; i++) {
        version->first_link[i] += version->first_link[i - 1];
    }
    for (uint32_t i = record->links.count; i-- > 0;) {
        const qn_kept_link *link = &record->links.items[i];
        if (!is_parent_link(version, link)) {
            version->links[--version->first_link[link->source]] = i;
        }
    }
}

bool qn_version_open(qn_version *version) {
    qn_load *load = version->load;
    const qn_record *record = version->record;
    const uint32_t count = qn_version_count(version);
    version->handles = QN_SCRATCH(load, qn_entity, (size_t)count + record->bindings.count);
    version->types = QN_SCRATCH(load, qn_version_type, record->types.count);
    version->parent_links = QN_SCRATCH(load, uint32_t, count);
    version->first_link = QN_SCRATCH(load, uint32_t, (size_t)count + 1);
    version->links = QN_SCRATCH(load, uint32_t, record->links.count);
    if (load->stopped) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        version->handles[i] = qn_keys_at(&record->keys, i)->entity;
    }
    for (uint32_t i = 0; i < record->bindings.count; i++) {
        version->handles[count + i] = record->bindings.items[i].entity;
    }
    for (uint32_t i = 0; i < record->types.count; i++) {
        const qn_kept_type *kept = &record->types.items[i];
        const qn_component_info *info = qn_find_registered(load->world, kept->name);
        version->types[i] = (qn_version_type){
            .info = info,
            .same = info != NULL && qn_record_has_schema(load, record, kept->schema, info->type)};
    }
    group_links(version);
    return !load->stopped;
}

qn_range qn_version_values(const qn_version *version, uint32_t index) {
    const qn_record *record = version->record;
    if (index == QN_NO_INDEX) {
        return (qn_range){record->first_resource, record->values.count};
    }
    return qn_values_of(&record->keys, record->first_resource, index);
}

const qn_component_info *qn_version_component(const qn_version *version, uint32_t number) {
    const qn_component_info *info = version->types[version->record->values.items[number].type].info;
    return info != NULL && !info->is.relation ? info : NULL;
}

uint32_t qn_version_find(const qn_version *version, uint32_t index, const qn_component_info *info) {
    const qn_range values = qn_version_values(version, index);
    for (uint32_t i = values.first; i < values.end; i++) {
        if (qn_version_component(version, i) == info) {
            return i;
        }
    }
    return QN_NO_INDEX;
}

static const qn_type *decode_type(const qn_version *version, qn_bytes bytes) {
    return qn_value_pool_adopt_type(version->load, version->pool, QN_NOWHERE,
                                    qn_type_decode(version->load->world, &bytes));
}

// Hooks would take a decoded value for the world's, and free what it names.
static bool make_types(const qn_version *version, uint32_t index) {
    qn_version_type *type = &version->types[index];
    if (type->decoded == NULL) {
        const uint32_t schema = version->record->types.items[index].schema;
        type->decoded = decode_type(version, qn_record_bytes(version->record, schema));
    }
    if (type->decoded != NULL && !type->same && type->unhooked == NULL) {
        const size_t length = qn_type_encode(type->info->type, NULL, 0);
        uint8_t *bytes = QN_SCRATCH(version->load, uint8_t, length);
        if (bytes == NULL) {
            return false;
        }
        qn_type_encode(type->info->type, bytes, length);
        type->unhooked = decode_type(version, (qn_bytes){bytes, length});
    }
    return type->decoded != NULL && (type->same || type->unhooked != NULL);
}

static void translate(qn_entity *reference, void *context) {
    const qn_version *version = context;
    if (qn_is_placeholder(*reference)) {
        const size_t target = qn_entity_generation(*reference);
        const size_t count = (size_t)qn_version_count(version) + version->record->bindings.count;
        *reference = target < count ? version->handles[target] : 0;
    }
}

static qn_typed decode(const qn_version *version, qn_kept_value kept) {
    qn_load *load = version->load;
    const qn_version_type *type = &version->types[kept.type];
    const qn_type *present = type->info->type;
    if (kept.data == QN_NO_INDEX || present->size == 0) {
        return (qn_typed){present, present->defaults};
    }
    if (load->stopped || !make_types(version, kept.type)) {
        return (qn_typed){0};
    }
    char *data = qn_value_pool_default(load, version->pool, QN_NOWHERE, type->decoded);
    qn_bytes bytes = qn_record_bytes(version->record, kept.data);
    if (data == NULL) {
        return (qn_typed){0};
    }
    if (qn_value_decode(load->world, type->decoded, data, &bytes) != QN_OK) {
        qn_load_fail_from_core(load, QN_NOWHERE, "the scene's record");
        return (qn_typed){0};
    }
    qn_value_visit_entities(type->decoded, data, translate, (void *)version);
    if (type->same) {
        return (qn_typed){type->decoded, data};
    }
    data =
        qn_value_pool_convert(load, version->pool, QN_NOWHERE, type->unhooked, type->decoded, data);
    // What no longer fits the type differs from any value that does.
    if (data == NULL && qn_last_error(load->world)->status == QN_ERROR_MEMORY) {
        qn_load_fail_memory(load);
    }
    return data != NULL ? (qn_typed){type->unhooked, data} : (qn_typed){0};
}

qn_typed qn_version_value(const qn_version *version, uint32_t number) {
    if (number == QN_NO_INDEX) {
        return (qn_typed){0};
    }
    return decode(version, version->record->values.items[number]);
}

qn_typed qn_version_link_data(const qn_version *version, uint32_t link) {
    return decode(version, version->record->links.items[link].value);
}

qn_entity qn_version_target(const qn_version *version, uint32_t link) {
    const uint32_t target = version->record->links.items[link].target;
    return target == QN_TARGET_HOST ? version->host : version->handles[target];
}

qn_entity qn_version_parent(const qn_version *version, uint32_t index) {
    const uint32_t link = version->parent_links[index];
    return link != QN_NO_INDEX ? qn_version_target(version, link) : version->host;
}

bool qn_version_list_links(const qn_version *version, uint32_t index,
                           const qn_component_info *relation, qn_link_listing *listing) {
    listing->count = 0;
    for (uint32_t i = version->first_link[index]; i < version->first_link[index + 1]; i++) {
        const uint32_t link = version->links[i];
        if (version->types[version->record->links.items[link].value.type].info != relation) {
            continue;
        }
        const qn_listed_link listed = {qn_version_target(version, link), link,
                                       qn_version_link_data(version, link)};
        if (!qn_load_push(version->load, listing, listed)) {
            return false;
        }
    }
    return !version->load->stopped;
}

bool qn_world_list_links(qn_load *load, qn_entity source, const qn_component_info *relation,
                         qn_link_listing *listing) {
    listing->count = 0;
    qn_walk walk = qn_targets_id(load->world, source, relation->component);
    while (qn_walk_next(&walk)) {
        const qn_listed_link listed = {walk.entity, QN_NO_INDEX, {relation->type, walk.data}};
        if (!qn_load_push(load, listing, listed)) {
            return false;
        }
    }
    return true;
}
