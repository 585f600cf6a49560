#include "scene/live/spawner.h"
#include "scene/apply/overrides.h"
#include "scene/apply/prefab.h"
#include "scene/live/identity.h"

#include "sdk/world_memory.h"

static void drop_copy(qn_prefab_spawner *spawner) {
    qn_template_destroy(spawner->compiled);
    qn_template_destroy(spawner->founding);
    spawner->compiled = NULL;
    spawner->founding = NULL;
    qn_prefab_copy_clear(spawner->world, &spawner->copy);
}

void qn_spawner_take(qn_prefab_spawner *spawner, qn_scene scene, qn_prefab_copy *copy) {
    assert(copy->is_filled);
    drop_copy(spawner);
    spawner->scene = scene;
    spawner->is_in_world = true;
    spawner->copy = *copy;
    copy->is_filled = false;
}

// Whether the copy is of that record. Handles are not in the version, since a merge or an undo may
// translate them.
static bool is_copy_of(const qn_prefab_spawner *spawner, qn_scene scene) {
    const qn_prefab_copy *copy = &spawner->copy;
    const qn_prefab_state *state = qn_prefab_state_of(spawner->world, scene.record);
    if (state == NULL || !copy->is_filled || state->source != copy->state.source ||
        state->version != copy->state.version || state->edition != copy->state.edition ||
        state->host != copy->state.host) {
        return false;
    }
    if (copy->record.bindings.count == 0) {
        return true;
    }
    const qn_record *record = qn_scene_record(spawner->world, scene);
    if (record == NULL || record->bindings.count != copy->record.bindings.count) {
        return false;
    }
    for (uint32_t i = 0; i < record->bindings.count; i++) {
        if (record->bindings.items[i].entity != copy->record.bindings.items[i].entity) {
            return false;
        }
    }
    return true;
}

// `scene` may be null.
static qn_status follow(qn_prefab_spawner *spawner, qn_scene scene) {
    const qn_world *world = spawner->world;
    spawner->is_in_world = scene.record != 0;
    if (scene.record == 0) {
        return QN_OK;
    }
    if (is_copy_of(spawner, scene)) {
        spawner->scene = scene;
        return QN_OK;
    }
    const qn_record *record = qn_scene_record(world, scene);
    const qn_prefab_state *state = qn_prefab_state_of(world, scene.record);
    if (record == NULL || !qn_record_is_sound(record) || !qn_prefab_state_is_sound(state, record)) {
        return qn_fail(world, QN_ERROR_INVALID, "the prefab's record is damaged");
    }
    qn_prefab_copy copy = {.types = spawner->copy.types};
    if (!qn_prefab_copy_fill(world, &copy, record, state)) {
        return qn_last_failure(world);
    }
    qn_spawner_take(spawner, scene, &copy);
    return QN_OK;
}

qn_status qn_spawner_attach(qn_prefab_spawner *spawner, const qn_scene_desc *desc) {
    if (!qn_live_components_fit(spawner->world)) {
        return QN_OK;
    }
    const qn_prefab_identity wanted = qn_identity_of_desc(desc);
    return follow(spawner, qn_prefab_find(spawner->world, &wanted, (qn_scene){0}));
}

qn_status qn_spawner_catch_up(qn_prefab_spawner *spawner) {
    const qn_world *world = spawner->world;
    const qn_prefab_copy *copy = &spawner->copy;
    assert(copy->is_filled);
    if (spawner->revision != qn_component_revision(world)) {
        if (!qn_live_components_fit(world)) {
            return qn_fail(world, QN_ERROR_INVALID, "the prefab's record is damaged");
        }
        spawner->revision = qn_component_revision(world);
    }
    if (is_copy_of(spawner, spawner->scene)) {
        spawner->is_in_world = true;
        return QN_OK;
    }
    // A reload may have given the record another path or other bindings, but never another source.
    const qn_prefab_state *state = qn_prefab_state_of(world, spawner->scene.record);
    if (state != NULL && state->source == copy->state.source) {
        return follow(spawner, spawner->scene);
    }
    const qn_prefab_identity wanted = qn_identity_of_record(&copy->record, &copy->state);
    return follow(spawner, qn_prefab_find(world, &wanted, (qn_scene){0}));
}

static bool list_members(qn_prefab_spawner *spawner) {
    const qn_prefab_state *state = &spawner->copy.state;
    qn_members *members = &spawner->mark.members;
    if (!qn_vector_reserve(spawner->world, members, state->nodes.count)) {
        return false;
    }
    members->count = 0;
    for (uint32_t i = 0; i < state->nodes.count; i++) {
        if (i != state->root) {
            const qn_entity entity = qn_placeholder(qn_root_first(i, state->root));
            qn_vector_append(members, (qn_member){entity, state->nodes.items[i]});
        }
    }
    return true;
}

qn_template *qn_spawner_template(qn_prefab_spawner *spawner) {
    if (qn_spawner_catch_up(spawner) != QN_OK) {
        return NULL;
    }
    if (spawner->compiled == NULL && list_members(spawner)) {
        spawner->compiled = qn_prefab_copy_compile(spawner->world, &spawner->copy, false);
    }
    return spawner->compiled;
}

static qn_status list_overrides(qn_prefab_spawner *spawner, const qn_value *given, size_t count) {
    const qn_world *world = spawner->world;
    spawner->mark.overrides.count = 0;
    for (size_t i = 0; i < count; i++) {
        const qn_component_info *info = qn_component_get_info(world, given[i].component);
        if (info->component.id == qn_instance_component().id) {
            return qn_fail(world, QN_ERROR_INVALID, "%s is for the library's own use", info->name);
        }
        // A value that is being handed over is not whole yet, and cannot be compared.
        const void *own = NULL;
        if (info->type->size > 0 && (info->type->traits & QN_TRAIT_UNIQUE) == 0) {
            own = qn_template_get(spawner->compiled, info->component, given[i].size);
        }
        const void *data = given[i].data != NULL ? given[i].data : info->type->defaults;
        if (!qn_overrides_add(qn_world_heap(world), &spawner->mark.overrides, info, data, own)) {
            return qn_world_out_of_memory(world);
        }
    }
    return QN_OK;
}

static qn_status choose_template(void *context, const qn_value *given, size_t count,
                                 qn_template_choice *choice) {
    qn_prefab_spawner *spawner = context;
    qn_world *world = spawner->world;
    qn_instance_state *mark = &spawner->mark;
    *choice = (qn_template_choice){qn_spawner_template(spawner),
                                   {qn_instance_component(), sizeof *mark, mark}};
    if (choice->group == NULL) {
        return qn_last_failure(world);
    }
    mark->prefab = spawner->scene.record;
    mark->edition = spawner->copy.state.edition;
    if (!spawner->is_in_world) {
        if (spawner->founding == NULL) {
            spawner->founding = qn_prefab_copy_compile(world, &spawner->copy, true);
        }
        choice->group = spawner->founding;
        mark->prefab = qn_placeholder(spawner->copy.state.nodes.count);
    }
    if (choice->group == NULL) {
        return qn_last_failure(world);
    }
    return list_overrides(spawner, given, count);
}

static void release_spawner(void *context) {
    qn_prefab_spawner *spawner = context;
    const qn_world *world = spawner->world;
    drop_copy(spawner);
    qn_type_destroy(world, spawner->copy.types.record);
    qn_type_destroy(world, spawner->copy.types.state);
    qn_memory_free(world, spawner->mark.members.items);
    qn_memory_free(world, spawner->mark.overrides.items);
    qn_memory_free(world, spawner);
}

qn_template *qn_spawner_create(qn_world *world, qn_prefab_spawner **spawner) {
    qn_prefab_spawner *made = qn_memory_zeroed(world, sizeof *made);
    if (made == NULL) {
        return NULL;
    }
    made->world = world;
    qn_prefab_types *types = &made->copy.types;
    types->record = qn_type_create(world, qn_record_type());
    if (types->record != NULL) {
        types->state = qn_type_create(world, qn_prefab_state_type());
    }
    qn_template *chosen = NULL;
    if (types->state != NULL) {
        chosen = qn_template_create_chosen(
            world, (qn_template_chooser){choose_template, release_spawner, made});
    }
    if (chosen == NULL) {
        release_spawner(made);
        return NULL;
    }
    *spawner = made;
    return chosen;
}
