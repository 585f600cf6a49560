#include "state/diff/read/edit.h"

#include "state/replica/links.h"

typedef struct editing {
    qn_diff_plan *plan;
    qn_world *world;
    const qn_schema *schema;
    qn_replica_edit replica;
} editing;

static const qn_record_plan *record_at(const editing *e, uint32_t number) {
    return &e->plan->records.items[number - 1];
}

// The entity in this world, or null if the receiver has despawned it.
static qn_entity local_of(const editing *e, uint32_t index) {
    const qn_touched *touched = qn_touched_at(e->plan, index);
    return touched->arrives ? touched->copy.local : qn_copy_living(e->plan->reader, &touched->copy);
}

static uint64_t to_handle(uint64_t id, void *context) {
    editing *e = context;
    const qn_copy *copy = qn_diff_find(e->plan, (uint32_t)id);
    if (copy == NULL || copy->life != id >> 32) {
        qn_input_refuse(&e->plan->in,
                        "a value refers to an entity that was never sent, or is gone");
        return 0;
    }
    uint32_t index = qn_id_map_number(&e->plan->by_slot, (uint32_t)id);
    return index != 0 ? local_of(e, index) : qn_copy_living(e->plan->reader, copy);
}

// The receiver's own value, or the default, with the image written over it.
static bool make_value(editing *e, uint32_t item, const void *own, const uint8_t *before, size_t at,
                       qn_value *made) {
    const qn_schema_part *about = &e->schema->parts[item];
    const qn_type *type = about->wire.type;
    // A value that cannot be copied starts afresh, and then needs all of the image.
    if (own == NULL || (type->traits & QN_TRAIT_UNIQUE) != 0) {
        own = NULL;
        before = NULL;
    }
    void *value = qn_replica_make_value(&e->replica, type, own);
    if (value == NULL) {
        return false;
    }
    *made = (qn_value){about->info->component, type->size, value};
    qn_status status = qn_image_load(e->world, &about->wire, value, before,
                                     e->plan->images.data + at, (qn_translator){to_handle, e});
    return status == QN_OK && e->plan->in.status == QN_OK;
}

static const void *own_value(const editing *e, qn_entity entity, const qn_component_info *info) {
    return qn_alive(e->world, entity)
               ? qn_get_id(e->world, entity, info->component, info->type->size)
               : NULL;
}

// Adds the record to the values or the removals.
static bool add_record(editing *e, qn_entity entity, const qn_record_plan *record) {
    const qn_component_info *info = e->schema->parts[record->item].info;
    if (record->form == QN_FORM_REMOVED) {
        return qn_replica_remove(&e->replica, info->component);
    }
    const void *own = own_value(e, entity, info);
    const uint8_t *before = NULL;
    if (!e->plan->repairs) {
        before = qn_images_get(qn_received_images(e->plan->received, record->item), record->number);
    }
    if (own == NULL && before != NULL) {
        return true; // the game has removed it
    }
    qn_value value;
    return make_value(e, record->item, own, before, record->image, &value) &&
           qn_replica_set(&e->replica, value);
}

static bool is_sent(qn_component component, const void *context) {
    const qn_schema *schema = context;
    for (size_t i = 0; i < schema->count; i++) {
        if (schema->parts[i].info->component.id == component.id && !schema->parts[i].resource) {
            return true;
        }
    }
    return false;
}

// A restart takes away what the stream gave before, unless it gives that again. In a world that
// has been set back, that may be anything that it lists.
static bool remove_old_values(editing *e, const qn_touched *touched) {
    const qn_received *old = &e->plan->reader->received;
    for (size_t i = 0; i < old->schema->count; i++) {
        const qn_schema_part *item = &old->schema->parts[i];
        bool was_given = qn_images_get(qn_received_images(old, i), touched->number) != NULL;
        if (e->plan->repairs) {
            was_given = !item->resource && !item->info->is.relation;
        }
        if (was_given && !qn_replica_remove(&e->replica, item->info->component)) {
            return false;
        }
    }
    return true;
}

static bool edit_entity(editing *e, const qn_touched *touched) {
    qn_entity entity = touched->copy.local;
    qn_replica_next_entity(&e->replica);
    for (uint32_t at = touched->last_record; at != 0; at = record_at(e, at)->previous) {
        const qn_record_plan *record = record_at(e, at);
        const qn_component_info *info = e->schema->parts[record->item].info;
        if (!add_record(e, entity, record) ||
            !qn_replica_refuse_required(&e->replica, entity, info, is_sent, e->schema)) {
            return false;
        }
    }
    if (touched->kept && !remove_old_values(e, touched)) {
        return false;
    }
    return qn_replica_edit_entity(&e->replica, entity);
}

static bool remove_resource(editing *e, const qn_component_info *info) {
    qn_entity entity = qn_resource_entity_id(e->world, info->component);
    return entity == 0 || qn_replica_take_away(&e->replica, entity, info);
}

static bool set_resource(editing *e, qn_value value) {
    uint32_t receiver = e->plan->reader->copies.receiver;
    qn_entity entity = qn_replica_resource_entity(&e->replica, value.component);
    if (entity == 0 || qn_edit_resource_on(e->replica.edit, entity, value) != QN_OK) {
        return false;
    }
    qn_origin origin = {.entity = entity, .receiver = receiver, .kind = QN_ORIGIN_RESOURCE};
    return qn_origin_of(e->world, receiver, entity) != NULL ||
           qn_edit_origin(e->replica.edit, origin) == QN_OK;
}

static bool gives_resource(const editing *e, const qn_component_info *info) {
    uint32_t at = qn_touched_at(e->plan, 0)->last_record;
    while (at != 0 && e->schema->parts[record_at(e, at)->item].info != info) {
        at = record_at(e, at)->previous;
    }
    return at != 0;
}

static bool edit_resource(editing *e, const qn_record_plan *record) {
    const qn_component_info *info = e->schema->parts[record->item].info;
    if (record->form == QN_FORM_REMOVED) {
        return remove_resource(e, info);
    }
    qn_replica_next_entity(&e->replica);
    if (!add_record(e, qn_resource_entity_id(e->world, info->component), record)) {
        return false;
    }
    return e->replica.values.count == 0 || set_resource(e, e->replica.values.items[0]);
}

static bool edit_resources(editing *e) {
    for (uint32_t at = qn_touched_at(e->plan, 0)->last_record; at != 0;
         at = record_at(e, at)->previous) {
        if (!edit_resource(e, record_at(e, at))) {
            return false;
        }
    }
    // A restart takes away the resources that are left over. In a repair they go with the ghosts.
    const qn_received *old = &e->plan->reader->received;
    if (old == e->plan->received || e->plan->repairs) {
        return true;
    }
    for (size_t i = 0; i < old->images.count; i++) {
        const qn_component_info *info = old->schema->parts[i].info;
        bool was_given = qn_images_get(qn_received_images(old, i), 0) != NULL;
        if (was_given && !gives_resource(e, info) && !remove_resource(e, info)) {
            return false;
        }
    }
    return true;
}

// A ghost is what the stream once gave and has taken away since, and a setback has brought back.
static bool remove_ghost(editing *e, const qn_origin *origin) {
    const qn_component_info *resource = qn_resource_of(e->world, origin->entity);
    if (resource != NULL) {
        return gives_resource(e, resource) || remove_resource(e, resource);
    }
    const qn_copy *copy = qn_copies_find_origin(&e->plan->reader->copies, origin);
    return (copy != NULL && copy->local == origin->entity) ||
           qn_replica_take_away(&e->replica, origin->entity, NULL);
}

static bool remove_ghosts(editing *e) {
    const qn_origin *origin = NULL;
    for (uint32_t at = 0;
         (origin = qn_origin_next(e->world, e->plan->reader->copies.receiver, &at)) != NULL;) {
        if (!remove_ghost(e, origin)) {
            return false;
        }
    }
    return true;
}

static bool spawn_copy(const editing *e, qn_copy *copy) {
    copy->local = qn_edit_spawn(e->replica.edit);
    qn_origin origin = qn_copy_origin(&e->plan->reader->copies, copy);
    return copy->local != 0 && qn_edit_origin(e->replica.edit, origin) == QN_OK;
}

static bool spawn_or_despawn(editing *e, uint32_t index) {
    qn_touched *touched = qn_touched_at(e->plan, index);
    if (touched->arrives && !touched->kept) {
        return spawn_copy(e, &touched->copy);
    }
    if (touched->leaves && local_of(e, index) != 0) {
        return qn_replica_take_away(&e->replica, touched->copy.local, NULL);
    }
    return true;
}

static bool edit_entities(editing *e) {
    if (e->plan->repairs && !remove_ghosts(e)) {
        return false;
    }
    // Every entity has its handle before any value is made, as a value may refer to a later one.
    size_t count = e->plan->touched.count;
    for (uint32_t i = 1; i < count; i++) {
        if (!spawn_or_despawn(e, i)) {
            return false;
        }
    }
    for (uint32_t i = 1; i < count; i++) {
        if (local_of(e, i) != 0 && !edit_entity(e, qn_touched_at(e->plan, i))) {
            return false;
        }
    }
    return edit_resources(e);
}

static uint64_t key_of(qn_entity source, qn_entity target) {
    return qn_pair(qn_entity_slot(source), qn_entity_slot(target));
}

// What a restart leaves in place. Both maps are sets.
typedef struct restart {
    qn_id_map kept;  // entities
    qn_id_map given; // links of the relation at hand, by key_of
} restart;

static bool is_left_over(qn_entity source, qn_entity target, const void *context) {
    const restart *r = context;
    return qn_id_map_get(&r->kept, target) != 0 &&
           qn_id_map_get(&r->given, key_of(source, target)) == 0;
}

static bool cut_left_over(editing *e, const qn_component_info *relation, restart *r) {
    const qn_diff_plan *plan = e->plan;
    qn_id_map_free(e->world, &r->given);
    for (size_t i = 0; i < plan->links.count; i++) {
        const qn_link_plan *link = &plan->links.items[i];
        if (link->code != QN_CODE_LINK || e->schema->parts[link->item].info != relation) {
            continue;
        }
        uint64_t key = key_of(local_of(e, link->source), local_of(e, link->target));
        if (!qn_id_map_put(e->world, &r->given, key, 1)) {
            return false;
        }
    }
    for (uint32_t i = 1; i < plan->touched.count; i++) {
        const qn_touched *touched = qn_touched_at(plan, i);
        if (touched->kept && !qn_replica_cut_links(&e->replica, touched->copy.local,
                                                   relation->component, is_left_over, r)) {
            return false;
        }
    }
    return true;
}

// A restart cuts the links between the entities that it keeps, unless it gives them again.
static bool cut_stale_links(editing *e, restart *r) {
    for (uint32_t i = 1; i < e->plan->touched.count; i++) {
        const qn_touched *touched = qn_touched_at(e->plan, i);
        if (touched->kept && !qn_id_map_put(e->world, &r->kept, touched->copy.local, 1)) {
            return false;
        }
    }
    if (r->kept.count == 0) {
        return true;
    }
    const qn_schema *old = e->plan->reader->received.schema;
    for (size_t i = 0; i < old->count; i++) {
        if (old->parts[i].info->is.relation && !cut_left_over(e, old->parts[i].info, r)) {
            return false;
        }
    }
    return true;
}

static bool edit_order(editing *e, const qn_link_plan *link) {
    qn_link_list list = {e->schema->parts[link->item].info->component, local_of(e, link->source),
                         link->code == QN_CODE_SOURCES};
    const uint32_t *members = e->plan->members.items;
    for (size_t i = 0; i < link->target; i++) {
        if (!qn_replica_want(&e->replica, local_of(e, members[link->at + i]))) {
            return false;
        }
    }
    return qn_replica_order_last(&e->replica, list);
}

static bool edit_link(editing *e, const qn_link_plan *link) {
    const qn_component_info *info = e->schema->parts[link->item].info;
    qn_entity source = local_of(e, link->source);
    qn_entity target = local_of(e, link->target);
    if (source == 0 || target == 0) {
        return true;
    }
    if (link->code == QN_CODE_UNLINK) {
        return qn_edit_unlink(e->replica.edit, source, info->component, target) == QN_OK;
    }
    const void *own = qn_replica_link_data(&e->replica, source, info, target);
    if (own == NULL && link->code == QN_CODE_DATA) {
        return true; // the game has cut it
    }
    qn_value data;
    return make_value(e, link->item, own, NULL, link->at, &data) &&
           qn_replica_link(&e->replica, source, data, target);
}

static bool edit_links(editing *e) {
    restart r = {0};
    bool are_cut = cut_stale_links(e, &r);
    qn_id_map_free(e->world, &r.kept);
    qn_id_map_free(e->world, &r.given);
    if (!are_cut) {
        return false;
    }
    const qn_link_plan *links = e->plan->links.items;
    size_t count = e->plan->links.count;
    for (size_t i = 0; i < count; i++) {
        if (links[i].code < QN_CODE_SOURCES && !edit_link(e, &links[i])) {
            return false;
        }
    }
    // No link may be cut once a list has been put in order.
    for (size_t i = 0; i < count; i++) {
        if (links[i].code >= QN_CODE_SOURCES && !edit_order(e, &links[i])) {
            return false;
        }
    }
    return true;
}

qn_status qn_diff_edit(qn_diff_plan *plan, void (*sure)(void *plan)) {
    qn_world *world = plan->reader->world;
    editing e = {
        .plan = plan, .world = world, .schema = plan->received->schema, .replica.world = world};
    qn_status status;
    if (qn_replica_begin(&e.replica) && edit_entities(&e) && edit_links(&e)) {
        bool is_applied = false;
        status = qn_replica_commit(&e.replica, sure, plan, &is_applied);
    } else {
        status = qn_last_failure(world);
        qn_replica_cancel(&e.replica);
    }
    qn_replica_free(&e.replica);
    return status;
}
