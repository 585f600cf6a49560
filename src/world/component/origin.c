#include "world/component/origin.h"

#include "world/core/core.h"

// Null unless the component is registered with this layout.
static const qn_info *origin_info(const qn_world *world) {
    const qn_info *info = qn_store_info(qn_store_of(world), QN_ID(QuoinOrigin));
    return info != NULL && info->sparse != NULL && info->size == sizeof(qn_origin) ? info : NULL;
}

uint32_t qn_receiver_add(qn_world *world, qn_receiver_kind kind) {
    qn_component_desc desc = {.type = QN_TYPE(QuoinOrigin), .is.sparse = true};
    for (size_t i = 0; i < desc.type->count; i++) {
        desc.fields[i] = (qn_field){.name = desc.type->fields[i].name, .not_replicated = true};
    }
    if (qn_component_register(world, &desc).id == 0) {
        return 0;
    }
    // A snapshot may have brought the copies of another process's receivers.
    const qn_sparse *origins = origin_info(world)->sparse;
    uint32_t newest = world->core_->store.origins.receivers;
    for (uint32_t row = 0; row < origins->set.count; row++) {
        const qn_origin *origin = qn_column_at(&origins->column, row);
        newest = QN_MAX(newest, origin->receiver);
    }
    uint32_t next_even = (newest | 1) + 1;
    if (next_even == 0) {
        qn_fail(world, QN_ERROR_LIMIT, "the world has had too many clients and diff readers");
        return 0;
    }
    world->core_->store.origins.receivers = next_even | kind;
    return next_even | kind;
}

const qn_origin *qn_origin_of(const qn_world *world, uint32_t receiver, qn_entity entity) {
    const qn_info *info = origin_info(world);
    if (info == NULL || qn_store_record(qn_store_of(world), entity) == NULL) {
        return NULL;
    }
    const qn_origin *origin = qn_value_of(qn_store_of(world), info, entity);
    return origin != NULL && origin->receiver == receiver && origin->entity == entity ? origin
                                                                                      : NULL;
}

const qn_origin *qn_origin_next(const qn_world *world, uint32_t receiver, uint32_t *cursor) {
    const qn_info *info = origin_info(world);
    while (info != NULL && *cursor < info->sparse->set.count) {
        uint32_t row = (*cursor)++;
        const qn_origin *origin = qn_column_at(&info->sparse->column, row);
        if (origin->receiver == receiver && origin->entity == info->sparse->set.entities[row]) {
            return origin;
        }
    }
    return NULL;
}

const qn_component_info *qn_resource_of(const qn_world *world, qn_entity entity) {
    const qn_store *store = qn_store_of(world);
    if (!qn_entity_has(world->core_->built_in.is_resource, entity, qn_record_of(store, entity))) {
        return NULL;
    }
    for (uint32_t i = 0; i < store->infos.count; i++) {
        if (store->infos.items[i]->resource == entity) {
            return &store->infos.items[i]->about;
        }
    }
    return NULL;
}

uint64_t qn_replacement_count(const qn_world *world) {
    return world->core_->store.origins.replacements;
}

qn_attachment **qn_attachments(const qn_world *world) {
    return &world->core_->attachments;
}

void qn_receipt_note(qn_world *world) {
    world->core_->store.origins.receipts++;
}

uint64_t qn_setback_count(const qn_world *world) {
    return world->core_->store.origins.setbacks;
}
