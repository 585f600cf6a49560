// A prefab is a template in the core, and a record for what its reloads must remember. A live one
// has its record in the world instead, and a spawner that makes the template from that.
#include "scene/apply/prefab.h"
#include "scene/api/request.h"
#include "scene/apply/begin.h"
#include "scene/apply/new_record.h"
#include "scene/apply/values.h"
#include "scene/live/spawner.h"
#include "scene/resolve/resolve.h"

#include <quoin/prefab.h>

struct qn_prefab {
    qn_world *world;
    const qn_type *record_type;
    qn_template *compiled; // null until the first load has succeeded
    qn_record record;
    qn_entity host;
    qn_prefab_spawner *spawner; // null unless it is live; `compiled` owns it
};

typedef QN_VECTOR(qn_template_value) template_values;

static void add_value(const qn_scene_patch *patch, template_values *values, uint32_t owner,
                      qn_entity target, const qn_described_value *value) {
    const qn_described_type *type = qn_type_at(patch->description, value->type);
    qn_load_push(
        patch->load, values,
        (qn_template_value){owner, target, {type->component, type->type->size, value->data}});
}

static qn_template *make_template(qn_scene_patch *patch, uint32_t root) {
    const qn_description *description = patch->description;
    const uint32_t count = description->keys.entries.count;
    for (uint32_t i = 0; i < count; i++) {
        patch->targets[i] = qn_placeholder(qn_root_first(i, root));
    }
    qn_patch_translate(patch, (qn_range){0, description->first_resource});
    qn_patch_translate_links(patch);
    template_values values = {0};
    for (uint32_t owner = 0; owner < count; owner++) {
        qn_range range = qn_values_of(&description->keys, description->first_resource,
                                      qn_root_first(owner, root));
        for (uint32_t i = range.first; i < range.end; i++) {
            add_value(patch, &values, owner, 0, description->values.items + i);
        }
    }
    for (uint32_t i = 0; i < description->links.count; i++) {
        const qn_described_link *link = qn_described_link_at(description, i);
        qn_entity target = qn_patch_target(patch, qn_patch_link_target(patch, link));
        if (target != 0) {
            add_value(patch, &values, qn_root_first(link->source, root), target, &link->value);
        }
    }
    qn_template *compiled = NULL;
    if (!qn_load_failed(patch->load)) {
        compiled = qn_template_create(patch->load->world, count, values.items, values.count);
    }
    if (compiled == NULL) {
        qn_load_fail_from_core(patch->load, QN_NOWHERE, NULL);
    }
    qn_heap_free(patch->load->heap, values.items);
    return compiled;
}

static bool prepare_prefab(qn_scene_patch *patch, qn_prefab *next) {
    if (!qn_patch_check_links(patch) || !qn_patch_begin(patch) || !qn_patch_make_record(patch)) {
        return false;
    }
    uint32_t root = qn_patch_find_root(patch);
    if (root == QN_NO_INDEX || !qn_patch_prefab_resources(patch)) {
        return false;
    }
    qn_template *compiled = make_template(patch, root);
    if (compiled != NULL &&
        qn_value_copy(next->world, next->record_type, &next->record, &patch->made) != QN_OK) {
        qn_template_destroy(compiled);
        return qn_load_fail_memory(patch->load);
    }
    next->compiled = compiled;
    return compiled != NULL;
}

static void empty(qn_prefab *prefab) {
    if (prefab->compiled != NULL) {
        qn_template_destroy(prefab->compiled);
    }
    if (prefab->compiled != NULL && prefab->spawner == NULL) {
        qn_value_free(prefab->world, prefab->record_type, &prefab->record);
    }
}

static qn_status read_plain(qn_prefab *prefab, const char *call, qn_scene_desc desc) {
    const qn_record *previous = prefab->compiled != NULL ? &prefab->record : NULL;
    if (qn_request_check(prefab->world, call, &desc, previous) != QN_OK) {
        return QN_ERROR_INVALID;
    }
    if (previous != NULL) {
        qn_entity host = desc.under != 0 ? desc.under : prefab->host;
        desc = qn_record_complete_desc(desc, previous, host);
    }
    qn_load load;
    qn_load_begin(&load, prefab->world, qn_request_name(&desc));
    qn_description description = {0};
    qn_scene_patch patch = {
        .load = &load, .description = &description, .desc = &desc, .old = prefab->record};
    qn_prefab next = {
        .world = prefab->world, .record_type = prefab->record_type, .host = desc.under};
    bool prepared = qn_description_read(&load, &desc, previous, NULL, &description) &&
                    prepare_prefab(&patch, &next);
    qn_status status = qn_request_finish(&patch, prepared);
    empty(description.pool.delivered ? prefab : &next);
    if (description.pool.delivered) {
        *prefab = next;
    }
    qn_patch_free(&patch);
    qn_description_free(prefab->world, &description);
    return status;
}

// Reloads the world's record, or makes one. `applied` tells whether the spawner now has a version.
static qn_status read_live(const qn_prefab *prefab, const char *call, qn_scene_desc desc,
                           bool *applied) {
    qn_world *world = prefab->world;
    qn_prefab_spawner *spawner = prefab->spawner;
    qn_world_flush(world);
    if (spawner->copy.is_filled) {
        if (qn_spawner_catch_up(spawner) != QN_OK) {
            return qn_last_error(world)->status;
        }
    }
    const qn_prefab_copy *former = spawner->copy.is_filled ? &spawner->copy : NULL;
    if (qn_request_check(world, call, &desc, former != NULL ? &former->record : NULL) != QN_OK) {
        return QN_ERROR_INVALID;
    }
    if (former == NULL && qn_spawner_attach(spawner, &desc) != QN_OK) {
        return qn_last_error(world)->status;
    }
    qn_prefab_copy next = {.types = spawner->copy.types};
    qn_request request = {.kind = QN_REQUEST_LOAD, .desc = desc, .prefab = {former, &next}};
    request.desc.live = true;
    if (spawner->is_in_world) {
        request.kind = QN_REQUEST_RELOAD;
        request.scene = spawner->scene;
    }
    const qn_status status = qn_request_run(world, &request);
    if (request.applied) {
        qn_spawner_take(spawner, request.scene, &next);
    }
    qn_prefab_copy_clear(world, &next);
    *applied = request.applied || status == QN_OK;
    return status;
}

static qn_status check_not_deferred(const qn_world *world, const char *call) {
    if (qn_is_deferred(world)) {
        return qn_fail(world, QN_ERROR_STATE,
                       "%s cannot be queued, and needs a world that has not been destroyed", call);
    }
    return QN_OK;
}

static bool load_prefab(qn_prefab *prefab, qn_scene_desc desc) {
    static const char call[] = "qn_prefab_load";
    if (check_not_deferred(prefab->world, call) != QN_OK) {
        return false;
    }
    if (!desc.live) {
        prefab->record_type = qn_type_create(prefab->world, qn_record_type());
        if (prefab->record_type != NULL) {
            read_plain(prefab, call, desc);
        }
        return prefab->compiled != NULL;
    }
    bool applied = false;
    prefab->compiled = qn_spawner_create(prefab->world, &prefab->spawner);
    if (prefab->compiled != NULL) {
        read_live(prefab, call, desc, &applied);
    }
    return applied;
}

qn_prefab *qn_prefab_load(qn_world *world, const qn_scene_desc *desc) {
    qn_prefab *prefab = qn_memory_resize(world, NULL, sizeof *prefab);
    if (prefab == NULL) {
        return NULL;
    }
    qn_world_retain(world);
    *prefab = (qn_prefab){.world = world};
    if (!load_prefab(prefab, desc != NULL ? *desc : (qn_scene_desc){0})) {
        qn_prefab_destroy(prefab);
        return NULL;
    }
    return prefab;
}

qn_status qn_prefab_reload(qn_prefab *prefab, const qn_scene_desc *desc) {
    static const char call[] = "qn_prefab_reload";
    if (prefab == NULL) {
        return QN_ERROR_INVALID;
    }
    if (check_not_deferred(prefab->world, call) != QN_OK) {
        return QN_ERROR_STATE;
    }
    const qn_scene_desc given = desc != NULL ? *desc : (qn_scene_desc){0};
    if (prefab->spawner != NULL) {
        return read_live(prefab, call, given, &(bool){false});
    }
    if (given.live) {
        return qn_fail(prefab->world, QN_ERROR_INVALID, "a reload cannot make a prefab live");
    }
    return read_plain(prefab, call, given);
}

qn_scene qn_prefab_record(const qn_prefab *prefab) {
    if (prefab == NULL || prefab->spawner == NULL ||
        qn_spawner_catch_up(prefab->spawner) != QN_OK || !prefab->spawner->is_in_world) {
        return (qn_scene){0};
    }
    return prefab->spawner->scene;
}

void qn_prefab_destroy(qn_prefab *prefab) {
    if (prefab != NULL) {
        const qn_world *world = prefab->world;
        empty(prefab);
        qn_type_destroy(world, prefab->record_type);
        qn_heap_free(qn_world_heap(world), prefab);
        qn_world_release(world);
    }
}

qn_entity qn_prefab_spawn_values(qn_world *world, const qn_prefab *prefab, const qn_value *values,
                                 size_t value_count) {
    if (prefab == NULL) {
        qn_fail(world, QN_ERROR_INVALID, "the prefab is null");
        return 0;
    }
    return qn_template_spawn(world, prefab->compiled, values, value_count);
}

const void *qn_prefab_get_id(const qn_prefab *prefab, qn_component component, size_t size) {
    if (prefab == NULL) {
        return NULL;
    }
    qn_template *compiled = prefab->compiled;
    if (prefab->spawner != NULL) {
        compiled = qn_spawner_template(prefab->spawner);
    }
    return compiled != NULL ? qn_template_get(compiled, component, size) : NULL;
}
