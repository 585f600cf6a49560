// From a plan to an edit of the world. What the receiver has removed itself is passed over here.
#include "state/diff/reader.h"

#include "sdk/edit.h"

// A value that is handed to the edit. It is kept to the end, when it is known who owns its hooks.
typedef struct made_value {
    const qn_type *type;
    void *value;
} made_value;

typedef struct editing {
    qn_diff_plan *plan;
    qn_world *world;
    const qn_schema *schema;
    qn_edit *edit;
    void (*sure)(void *plan);
    bool is_sure;
    char *room; // for all the values
    size_t used;
    qn_buffer made;
    qn_buffer values;  // of one entity
    qn_buffer removed; // likewise; also the members of one list
} editing;

static const qn_record_plan *record_at(const editing *e, uint32_t number) {
    return &QN_ITEMS_OF(&e->plan->records, qn_record_plan)[number - 1];
}

// The entity in this world, or null if the receiver has despawned it.
static qn_entity local_of(const editing *e, uint32_t index) {
    const qn_touched *touched = qn_touched_at(e->plan, index);
    return touched->arrives ? touched->copy.local : qn_copy_living(e->plan->reader, &touched->copy);
}

static uint64_t to_handle(uint64_t id, void *context) {
    editing *e = context;
    const qn_copy *copy = qn_diff_find(e->plan, (uint32_t)id);
    if (copy == NULL || copy->stay != id >> 32) {
        qn_input_refuse(&e->plan->in,
                        "a value refers to an entity that was never sent, or is gone");
        return 0;
    }
    uint32_t index = qn_wire_recall(&e->plan->by_slot, (uint32_t)id);
    return index != 0 ? local_of(e, index) : qn_copy_living(e->plan->reader, copy);
}

static size_t room_for(const editing *e, uint32_t part) {
    const qn_type *type = e->schema->parts[part].wire.type;
    return type->size + type->align;
}

static bool make_room(editing *e) {
    const qn_diff_plan *plan = e->plan;
    size_t size = 1;
    for (uint32_t i = 0; i < QN_COUNT_IN(&plan->records, qn_record_plan); i++) {
        size += room_for(e, record_at(e, i + 1)->part);
    }
    for (size_t i = 0; i < QN_COUNT_IN(&plan->links, qn_link_plan); i++) {
        size += room_for(e, QN_ITEMS_OF(&plan->links, qn_link_plan)[i].part);
    }
    e->room = qn_memory_resize(e->world, NULL, size);
    return e->room != NULL;
}

// The receiver's own value, or the default, with the image written over it.
static bool make_value(editing *e, uint32_t part, const void *own, const uint8_t *before, size_t at,
                       qn_value *made) {
    const qn_schema_part *about = &e->schema->parts[part];
    const qn_type *type = about->wire.type;
    size_t align = type->align > 0 ? type->align : 1;
    char *value = e->room + e->used + (0 - (uintptr_t)(e->room + e->used)) % align;
    e->used += room_for(e, part);
    own = (type->traits & QN_TRAIT_UNIQUE) != 0 ? NULL : own;
    if (!qn_buffer_room(&e->made, sizeof(made_value)) ||
        (own != NULL ? qn_value_copy(e->world, type, value, own)
                     : qn_value_init(e->world, type, value)) != QN_OK) {
        return false;
    }
    if ((type->traits & QN_TRAIT_OWNS) != 0) {
        qn_put(&e->made, &(made_value){type, value}, sizeof(made_value));
    }
    *made = (qn_value){about->info->component, type->size, value};
    return qn_image_load(e->world, &about->wire, value, own != NULL ? before : NULL,
                         e->plan->images.data + at, (qn_translator){to_handle, e}) == QN_OK &&
           e->plan->in.status == QN_OK;
}

static const void *own_value(const editing *e, qn_entity entity, const qn_component_info *info) {
    return qn_alive(e->world, entity)
               ? qn_get_id(e->world, entity, info->component, info->type->size)
               : NULL;
}

// Adds the record to the values or the removals.
static bool add_record(editing *e, qn_entity entity, const qn_record_plan *record) {
    const qn_component_info *info = e->schema->parts[record->part].info;
    if (record->form == QN_FORM_REMOVED) {
        return qn_put(&e->removed, &info->component, sizeof info->component);
    }
    const void *own = own_value(e, entity, info);
    const uint8_t *before = NULL;
    if (!e->plan->repairs) {
        before = qn_images_get(qn_received_images(e->plan->received, record->part), record->number);
    }
    qn_value value;
    return (own == NULL && before != NULL) ||
           (make_value(e, record->part, own, before, record->image, &value) &&
            qn_put(&e->values, &value, sizeof value));
}

// The sender alone says whether an entity has what is listed, even if something requires it.
static void refuse_required(editing *e, qn_entity entity, const qn_component_info *info) {
    for (size_t i = 0; i < info->required_count; i++) {
        for (size_t j = 0; j < e->schema->count; j++) {
            const qn_schema_part *part = &e->schema->parts[j];
            if (part->info->component.id == info->required[i].id && !part->resource &&
                own_value(e, entity, part->info) == NULL) {
                qn_put(&e->removed, &info->required[i], sizeof(qn_component));
            }
        }
    }
}

static bool edit_entity(editing *e, const qn_touched *touched) {
    const qn_received *old = &e->plan->reader->received;
    qn_entity entity = touched->copy.local;
    e->values.length = 0;
    e->removed.length = 0;
    for (uint32_t at = touched->last_record; at != 0; at = record_at(e, at)->previous) {
        if (!add_record(e, entity, record_at(e, at))) {
            return false;
        }
        refuse_required(e, entity, e->schema->parts[record_at(e, at)->part].info);
    }
    // A restart takes away what the stream gave before, unless it gives that again. In a world that
    // has been set back, that may be anything that it lists.
    for (size_t i = 0; touched->kept && i < old->schema->count; i++) {
        const qn_schema_part *part = &old->schema->parts[i];
        if (e->plan->repairs ? !part->resource && !part->info->is.relation
                             : qn_images_get(qn_received_images(old, i), touched->number) != NULL) {
            qn_put(&e->removed, &part->info->component, sizeof(qn_component));
        }
    }
    return !e->removed.failed && (e->values.length + e->removed.length == 0 ||
                                  qn_edit_entity(e->edit, entity, QN_ITEMS_OF(&e->values, qn_value),
                                                 QN_COUNT_IN(&e->values, qn_value),
                                                 QN_ITEMS_OF(&e->removed, qn_component),
                                                 QN_COUNT_IN(&e->removed, qn_component)) == QN_OK);
}

static bool remove_resource(const editing *e, qn_component component) {
    qn_entity entity = qn_resource_entity_id(e->world, component);
    return entity == 0 || (qn_edit_entity(e->edit, entity, NULL, 0, &component, 1) == QN_OK &&
                           qn_edit_origin(e->edit, (qn_origin){.entity = entity}) == QN_OK);
}

static bool set_resource(const editing *e, qn_value value) {
    uint32_t receiver = e->plan->reader->receiver;
    qn_entity entity = qn_resource_entity_id(e->world, value.component);
    if (entity == 0) {
        entity = qn_edit_spawn(e->edit);
    }
    if (entity == 0 || qn_edit_resource_on(e->edit, entity, value) != QN_OK) {
        return false;
    }
    qn_origin origin = {.entity = entity, .receiver = receiver, .kind = QN_ORIGIN_RESOURCE};
    return qn_origin_of(e->world, receiver, entity) != NULL ||
           qn_edit_origin(e->edit, origin) == QN_OK;
}

static bool gives_resource(const editing *e, const qn_component_info *info) {
    uint32_t at = qn_touched_at(e->plan, 0)->last_record;
    while (at != 0 && e->schema->parts[record_at(e, at)->part].info != info) {
        at = record_at(e, at)->previous;
    }
    return at != 0;
}

static bool edit_resources(editing *e) {
    const qn_received *old = &e->plan->reader->received;
    bool done = true;
    for (uint32_t at = qn_touched_at(e->plan, 0)->last_record; done && at != 0;
         at = record_at(e, at)->previous) {
        qn_component component = e->schema->parts[record_at(e, at)->part].info->component;
        e->values.length = 0;
        e->removed.length = 0;
        done = add_record(e, qn_resource_entity_id(e->world, component), record_at(e, at)) &&
               (e->removed.length == 0 || remove_resource(e, component)) &&
               (e->values.length == 0 || set_resource(e, *QN_ITEMS_OF(&e->values, qn_value)));
    }
    if (e->plan->repairs) {
        return done; // the resources that are left over go with the other ghosts
    }
    for (size_t i = 0; done && old != e->plan->received && i < QN_COUNT_IN(&old->images, qn_images);
         i++) {
        const qn_component_info *info = old->schema->parts[i].info;
        done = qn_images_get(qn_received_images(old, i), 0) == NULL || gives_resource(e, info) ||
               remove_resource(e, info->component);
    }
    return done;
}

// A ghost is what the stream once gave and has taken away since, and a setback has brought back.
static bool remove_ghost(const editing *e, const qn_origin *origin) {
    const qn_component_info *resource = qn_resource_of(e->world, origin->entity);
    if (resource != NULL) {
        return gives_resource(e, resource) || remove_resource(e, resource->component);
    }
    const qn_copy *copy = qn_copy_for(e->plan->reader, origin);
    return (copy != NULL && copy->local == origin->entity) ||
           qn_edit_despawn(e->edit, origin->entity) == QN_OK;
}

static bool remove_ghosts(const editing *e) {
    const qn_origin *origin = NULL;
    for (uint32_t at = 0;
         (origin = qn_origin_next(e->world, e->plan->reader->receiver, &at)) != NULL;) {
        if (!remove_ghost(e, origin)) {
            return false;
        }
    }
    return true;
}

static bool spawn_copy(const editing *e, qn_copy *copy) {
    copy->local = qn_edit_spawn(e->edit);
    qn_origin origin = {.entity = copy->local,
                        .receiver = e->plan->reader->receiver,
                        .kind = QN_ORIGIN_COPY,
                        .remote = copy->remote,
                        .life = copy->stay};
    return copy->local != 0 && qn_edit_origin(e->edit, origin) == QN_OK;
}

static bool edit_entities(editing *e) {
    size_t count = QN_COUNT_IN(&e->plan->touched, qn_touched);
    bool done = !e->plan->repairs || remove_ghosts(e);
    for (uint32_t i = 1; done && i < count; i++) {
        qn_touched *touched = qn_touched_at(e->plan, i);
        if (touched->arrives && !touched->kept) {
            done = spawn_copy(e, &touched->copy);
        } else if (touched->leaves && local_of(e, i) != 0) {
            done = qn_edit_despawn(e->edit, touched->copy.local) == QN_OK;
        }
    }
    for (uint32_t i = 1; done && i < count; i++) {
        done = local_of(e, i) == 0 || edit_entity(e, qn_touched_at(e->plan, i));
    }
    return done && edit_resources(e);
}

static uint64_t key_of(qn_entity source, qn_entity target) {
    return qn_pair(qn_entity_slot(source), qn_entity_slot(target));
}

static bool cut_unlisted(editing *e, const qn_component_info *info, const qn_id_map *kept) {
    const qn_diff_plan *plan = e->plan;
    qn_id_map given = {0};
    bool done = true;
    for (size_t i = 0; done && i < QN_COUNT_IN(&plan->links, qn_link_plan); i++) {
        const qn_link_plan *link = &QN_ITEMS_OF(&plan->links, qn_link_plan)[i];
        done = link->code != QN_CODE_LINK || e->schema->parts[link->part].info != info ||
               qn_wire_remember(e->world, &given,
                                key_of(local_of(e, link->source), local_of(e, link->target)), 1);
    }
    for (uint32_t i = 1; done && i < QN_COUNT_IN(&plan->touched, qn_touched); i++) {
        qn_entity source = qn_touched_at(plan, i)->copy.local;
        qn_link_list list = {info->component, source, false};
        size_t count = qn_touched_at(plan, i)->kept ? qn_edit_list(e->edit, list, NULL, 0) : 0;
        e->removed.length = 0;
        qn_entity *targets = qn_buffer_add(&e->removed, count * sizeof *targets);
        done = targets != NULL && (count == 0 || qn_edit_list(e->edit, list, targets, count) > 0);
        for (size_t j = 0; done && j < count; j++) {
            done = qn_wire_recall(kept, targets[j]) == 0 ||
                   qn_wire_recall(&given, key_of(source, targets[j])) != 0 ||
                   qn_edit_unlink(e->edit, source, info->component, targets[j]) == QN_OK;
        }
    }
    qn_id_map_free(e->world, &given);
    return done;
}

// A restart cuts the links between the entities that it keeps, unless it gives them again.
static bool cut_stale_links(editing *e) {
    const qn_schema *old = e->plan->reader->received.schema;
    qn_id_map kept = {0};
    bool done = true;
    for (uint32_t i = 1; done && i < QN_COUNT_IN(&e->plan->touched, qn_touched); i++) {
        const qn_touched *touched = qn_touched_at(e->plan, i);
        done = !touched->kept || qn_wire_remember(e->world, &kept, touched->copy.local, 1);
    }
    for (size_t i = 0; done && kept.count > 0 && i < old->count; i++) {
        done = !old->parts[i].info->is.relation || cut_unlisted(e, old->parts[i].info, &kept);
    }
    qn_id_map_free(e->world, &kept);
    return done;
}

static bool edit_order(editing *e, const qn_link_plan *link) {
    qn_link_list list = {e->schema->parts[link->part].info->component, local_of(e, link->source),
                         link->code == QN_CODE_SOURCES};
    e->removed.length = 0;
    for (size_t i = 0; list.entity != 0 && i < link->target; i++) {
        qn_entity member = local_of(e, QN_ITEMS_OF(&e->plan->members, uint32_t)[link->at + i]);
        if (member != 0 && qn_edit_lists(e->edit, list, member)) {
            qn_put(&e->removed, &member, sizeof member);
        }
    }
    size_t count = QN_COUNT_IN(&e->removed, qn_entity);
    return !e->removed.failed &&
           (count == 0 ||
            qn_edit_order(e->edit, list, QN_ITEMS_OF(&e->removed, qn_entity), count) == QN_OK);
}

static bool edit_link(editing *e, const qn_link_plan *link) {
    const qn_component_info *info = e->schema->parts[link->part].info;
    qn_entity source = local_of(e, link->source);
    qn_entity target = local_of(e, link->target);
    if (source == 0 || target == 0) {
        return true;
    }
    if (link->code == QN_CODE_UNLINK) {
        return qn_edit_unlink(e->edit, source, info->component, target) == QN_OK;
    }
    const void *own =
        qn_alive(e->world, source) && qn_alive(e->world, target)
            ? qn_get_link_id(e->world, source, info->component, target, info->type->size)
            : NULL;
    qn_value data;
    return (own == NULL && link->code == QN_CODE_DATA) ||
           (make_value(e, link->part, own, NULL, link->at, &data) &&
            qn_edit_link(e->edit, source, data, target) == QN_OK);
}

// No link may be cut once a list has been put in order.
static bool edit_links(editing *e) {
    const qn_link_plan *links = QN_ITEMS_OF(&e->plan->links, qn_link_plan);
    size_t count = QN_COUNT_IN(&e->plan->links, qn_link_plan);
    bool done = cut_stale_links(e);
    for (size_t i = 0; done && i < count; i++) {
        done = links[i].code >= QN_CODE_SOURCES || edit_link(e, &links[i]);
    }
    for (size_t i = 0; done && i < count; i++) {
        done = links[i].code < QN_CODE_SOURCES || edit_order(e, &links[i]);
    }
    return done;
}

// The values go here because observers may yet migrate their types.
static void free_values(editing *e) {
    for (size_t i = 0; i < QN_COUNT_IN(&e->made, made_value); i++) {
        const made_value *made = &QN_ITEMS_OF(&e->made, made_value)[i];
        (e->is_sure ? qn_value_free_after_set : qn_value_free)(e->world, made->type, made->value);
    }
    qn_buffer_free(&e->made);
}

static void when_sure(void *context) {
    editing *e = context;
    e->is_sure = true;
    free_values(e);
    e->sure(e->plan);
}

qn_status qn_diff_edit(qn_diff_plan *plan, void (*sure)(void *plan)) {
    qn_world *world = plan->reader->world;
    editing e = {.plan = plan,
                 .world = world,
                 .schema = plan->received->schema,
                 .edit = qn_edit_begin(world),
                 .sure = sure,
                 .made.world = world,
                 .values.world = world,
                 .removed.world = world};
    qn_status status;
    if (e.edit != NULL && make_room(&e) && edit_entities(&e) && edit_links(&e)) {
        qn_edit_when_sure(e.edit, when_sure, &e);
        status = qn_edit_commit(e.edit);
    } else {
        status = qn_wire_failure(world);
        if (e.edit != NULL) {
            qn_edit_cancel(e.edit);
        }
    }
    free_values(&e);
    qn_wire_release(world, e.room);
    qn_buffer_free(&e.values);
    qn_buffer_free(&e.removed);
    return status;
}
