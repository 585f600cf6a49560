// The drivers that use the C API.
#include "stage.h"

#include "world/edit/edit.h"

#include <string.h>

enum {
    MAX_BULK = 8,
};

static qn_status status_of(const stage *on, qn_entity made) {
    return made != 0 ? QN_OK : qn_last_error(on->test.world)->status;
}

static const qn_entity *handles_of(const stage *on, const actor_list *actors, qn_entity *handles) {
    for (int i = 0; i < actors->count; i++) {
        handles[i] = on->handles[actors->items[i]];
    }
    return actors->count > 0 ? handles : NULL;
}

// Spawns through the edit, unless it is null.
static qn_status spawn_one(stage *on, const operation *op, int index, qn_edit *edit) {
    stage_value made[COMPONENT_KINDS];
    qn_value values[COMPONENT_KINDS];
    size_t count = 0;
    for (component_kind component = 0; component < COMPONENT_KINDS; component++) {
        const qn_component_info *info = on->components[component];
        if ((op->components >> component & 1U) != 0) {
            const void *data =
                stage_make_value(on, component, spawned_sample(op, index), &made[count]);
            values[count++] =
                (qn_value){info->component, info->type->size, op->has_value ? data : NULL};
        }
    }
    qn_entity entity =
        edit != NULL ? qn_edit_spawn(edit) : qn_spawn_values(on->test.world, values, count);
    on->handles[op->actors.items[index]] = entity;
    if (edit != NULL && entity != 0) {
        return qn_edit_entity(edit, entity, values, count, NULL, 0);
    }
    return status_of(on, entity);
}

// It lists the components backwards, since their order must not matter.
static qn_status spawn_all(stage *on, const operation *op) {
    stage_value made[COMPONENT_KINDS][MAX_BULK];
    stage_value columns[COMPONENT_KINDS][MAX_BULK];
    qn_value arrays[COMPONENT_KINDS];
    size_t count = 0;
    assert_true(op->actors.count <= MAX_BULK);
    for (component_kind component = COMPONENT_KINDS; component-- > 0;) {
        if ((op->components >> component & 1U) == 0) {
            continue;
        }
        const size_t size = on->components[component]->type->size;
        for (int i = 0; i < op->actors.count; i++) {
            memcpy((char *)columns[count] + (size_t)i * size,
                   stage_make_value(on, component, spawned_sample(op, i), &made[count][i]), size);
        }
        arrays[count] = (qn_value){on->components[component]->component, size,
                                   op->has_value ? columns[count] : NULL};
        count++;
    }
    return qn_spawn_arrays(on->test.world, (size_t)op->actors.count,
                           &on->handles[op->actors.items[0]], arrays, count);
}

// `place` is what a get_mut call has just returned.
static qn_status write_in_place(stage *on, void *place, component_kind component, sample value) {
    if (place == NULL) {
        return on->test.unclaimed_errors > 0 ? on->test.error.status : QN_OK;
    }
    stage_value made;
    stage_make_value(on, component, value, &made);
    if (component == NAME) {
        return qn_string_set(on->test.world, &((qn_name *)place)->value, made.as.name.value);
    }
    assert_int_equal(component, POINT);
    *(Point *)place = made.as.point;
    return QN_OK;
}

static qn_status drive_component(stage *on, const operation *op) {
    qn_world *world = on->test.world;
    const qn_entity entity = on->handles[op->actor];
    const qn_component id = on->components[op->component]->component;
    const size_t size = on->components[op->component]->type->size;
    stage_value made;
    const void *data = op->has_value ? stage_make_value(on, op->component, op->value, &made) : NULL;
    switch (op->kind) {
    case OP_SET:
        return qn_set_id(world, entity, id, size, data);
    case OP_ADD:
        return qn_add_id(world, entity, id);
    case OP_REMOVE:
        return qn_remove_id(world, entity, id);
    case OP_TOGGLE:
        return qn_toggle_id(world, entity, id, op->has_value);
    case OP_WRITE:
        return write_in_place(on, qn_get_mut_id(world, entity, id, size), op->component, op->value);
    case OP_SET_RESOURCE:
        return qn_set_resource_id(world, id, size, data);
    case OP_REMOVE_RESOURCE:
        return qn_remove_resource_id(world, id);
    default:
        return write_in_place(on, qn_get_resource_mut_id(world, id, size), op->component,
                              op->value);
    }
}

static int key_of(const qn_world *world, qn_entity entity) {
    const Point *point = qn_get(world, entity, Point);
    return sort_key(point != NULL ? point->x : 0);
}

static int by_key(const qn_world *world, qn_entity a, qn_entity b, void *context) {
    (void)context;
    return key_of(world, a) - key_of(world, b);
}

static qn_status drive_list(stage *on, const operation *op) {
    qn_entity handles[3][MAX_LIVING];
    const qn_source_list list = {
        .entities = handles_of(on, &op->actors, handles[0]),
        .count = (size_t)op->actors.count,
        .added = handles_of(on, &op->added, handles[1]),
        .added_count = (size_t)op->added.count,
        .removed = handles_of(on, &op->removed, handles[2]),
        .removed_count = (size_t)op->removed.count,
        .despawn_dropped = op->despawn_dropped,
    };
    const qn_component id = on->relations[op->relation]->component;
    if (op->kind == OP_REPLACE) {
        return qn_replace_id(on->test.world, on->handles[op->target], id, &list);
    }
    return qn_splice_id(on->test.world, on->handles[op->target], id, (size_t)op->first,
                        (size_t)op->length, &list);
}

static qn_status drive_relation(stage *on, const operation *op) {
    qn_world *world = on->test.world;
    const qn_entity source = on->handles[op->actor];
    const qn_entity target = on->handles[op->target];
    const qn_component id = on->relations[op->relation]->component;
    const size_t size = on->relations[op->relation]->type->size;
    const component_kind shape = rules_of[op->relation].data;
    stage_value made;
    switch (op->kind) {
    case OP_LINK:
        return qn_link_id(world, source, id, target, size,
                          op->has_value ? stage_make_value(on, shape, op->value, &made) : NULL);
    case OP_UNLINK:
        return qn_unlink_id(world, source, id, target);
    case OP_UNLINK_ALL:
        return qn_unlink_all_id(world, source, id);
    case OP_WRITE_LINK:
        return write_in_place(on, qn_get_link_mut_id(world, source, id, target, size), shape,
                              op->value);
    case OP_SORT:
        return qn_sort_sources_id(world, target, id, by_key, NULL);
    default:
        return drive_list(on, op);
    }
}

static qn_status drive_each(stage *on, const operation *op) {
    qn_status status = QN_OK;
    for (int i = 0; i < op->actors.count && status == QN_OK; i++) {
        status = op->kind == OP_SPAWN
                     ? spawn_one(on, op, i, NULL)
                     : qn_despawn(on->test.world, on->handles[op->actors.items[i]]);
    }
    return status;
}

qn_status drive_singly(stage *on, const operation *op) {
    qn_world *world = on->test.world;
    switch (op->kind) {
    case OP_SPAWN:
    case OP_DESPAWN:
        return drive_each(on, op);
    case OP_CLEAR:
        return qn_clear(world, on->handles[op->actor]);
    case OP_LINK:
    case OP_UNLINK:
    case OP_UNLINK_ALL:
    case OP_WRITE_LINK:
    case OP_REPLACE:
    case OP_SPLICE:
    case OP_SORT:
        return drive_relation(on, op);
    case OP_CLONE:
        on->handles[op->actors.items[0]] = qn_clone(world, on->handles[op->actor]);
        return status_of(on, on->handles[op->actors.items[0]]);
    case OP_DISABLE:
        return qn_enable(world, on->handles[op->actor], false);
    case OP_ENABLE:
        return qn_enable(world, on->handles[op->actor], true);
    case OP_CLEAR_WORLD:
        return qn_world_clear(world);
    default:
        return drive_component(on, op);
    }
}

// Rewrites a link, an unlink or a replace as the splice that does the same, if there is one.
static operation as_splice(const stage *on, const operation *op) {
    const qn_world *world = on->test.world;
    if (!qn_alive(world, on->handles[op->target])) {
        return *op;
    }
    int count = 0;
    int place = -1;
    qn_walk source =
        qn_sources_id(world, on->handles[op->target], on->relations[op->relation]->component);
    for (; qn_walk_next(&source); count++) {
        place = source.entity == on->handles[op->actor] ? count : place;
    }
    // Unlike a link, a splice does not end the partnership that its target is in.
    const relation_rules *rules = &rules_of[op->relation];
    if (op->kind == OP_LINK && rules->symmetric && !rules->many && count > 0) {
        return *op;
    }
    operation splice = *op;
    splice.kind = OP_SPLICE;
    if (op->kind == OP_REPLACE) {
        splice.first = 0;
        splice.length = count;
    } else if (op->kind == OP_LINK && place < 0 && !op->has_value) {
        splice.first = count;
        actors_append(&splice.actors, op->actor);
    } else if (op->kind == OP_UNLINK && place >= 0) {
        splice.first = place;
        splice.length = 1;
    } else {
        return *op;
    }
    return splice;
}

qn_status drive_in_bulk(stage *on, const operation *op) {
    if (op->kind == OP_SPAWN) {
        return spawn_all(on, op);
    }
    if (op->kind == OP_DESPAWN) {
        qn_entity handles[MAX_LIVING];
        return qn_despawn_many(on->test.world, handles_of(on, &op->actors, handles),
                               (size_t)op->actors.count);
    }
    const operation splice = as_splice(on, op);
    return drive_singly(on, &splice);
}

static qn_status fill_edit(stage *on, const operation *op, qn_edit *edit) {
    const qn_component_info *info = on->components[op->component];
    stage_value made;
    const qn_value value = {info->component, info->type->size,
                            op->has_value ? stage_make_value(on, op->component, op->value, &made)
                                          : NULL};
    if (op->kind == OP_SET) {
        return qn_edit_entity(edit, on->handles[op->actor], &value, 1, NULL, 0);
    }
    if (op->kind == OP_REMOVE) {
        return qn_edit_entity(edit, on->handles[op->actor], NULL, 0, &value.component, 1);
    }
    if (op->kind == OP_SET_RESOURCE) {
        return qn_edit_resource(edit, value);
    }
    qn_status status = QN_OK;
    for (int i = 0; i < op->actors.count && status == QN_OK; i++) {
        status = spawn_one(on, op, i, edit);
    }
    return status;
}

qn_status drive_by_edit(stage *on, const operation *op) {
    if (op->kind != OP_SPAWN && op->kind != OP_SET && op->kind != OP_REMOVE &&
        op->kind != OP_SET_RESOURCE) {
        return drive_in_bulk(on, op);
    }
    qn_edit *edit = qn_edit_begin(on->test.world);
    if (edit == NULL) {
        return qn_last_error(on->test.world)->status;
    }
    const qn_status status = fill_edit(on, op, edit);
    if (status != QN_OK) {
        qn_edit_cancel(edit);
        return status;
    }
    return qn_edit_commit(edit);
}

static qn_status queue(stage *on, const operation *op, stage_driver *drive) {
    qn_defer_begin(on->test.world);
    qn_status queued = drive(on, op);
    qn_status applied = qn_defer_end(on->test.world);
    return queued != QN_OK ? queued : applied;
}

qn_status drive_queued(stage *on, const operation *op) {
    return queue(on, op, drive_singly);
}

qn_status drive_queued_in_bulk(stage *on, const operation *op) {
    return queue(on, op, drive_in_bulk);
}
