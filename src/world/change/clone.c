// Cloning an entity with all that it owns.
#include "world/command/command.h"
#include "world/component/bookkeeping.h"
#include "world/edit/edit.h"
#include "world/edit/edit_state.h"

// The originals are `core->gathering.entities`, and the copy of each is the edit's change of the
// same index.
typedef struct cloner {
    qn_core *core;
    qn_edit edit;
    qn_map indexes; // by the original's slot
    QN_VECTOR(qn_value) values;
} cloner;

// An entity's copy, or the entity itself if it has none.
static qn_entity copy_of(const cloner *c, qn_entity entity) {
    uint32_t index = qn_map_get(&c->indexes, qn_entity_slot(entity));
    bool copied = index != QN_NO_INDEX && c->core->gathering.entities.items[index] == entity;
    return copied ? c->edit.changes.items[index].entity : entity;
}

static void translate(qn_entity *reference, void *context) {
    *reference = copy_of(context, *reference);
}

static qn_status check_copyable(const cloner *c, const qn_info *info, qn_entity original) {
    if ((info->about.type->traits & QN_TRAIT_UNIQUE) == 0) {
        return QN_OK;
    }
    return qn_fail(&c->core->root, QN_ERROR_INVALID,
                   "cannot clone %s: %s has a `free` hook but no `copy` hook",
                   qn_mention_of(&c->core->root, original).text, info->name);
}

static qn_status copy_components(cloner *c, qn_entity original) {
    const qn_store *store = &c->core->store;
    c->values.count = 0;
    uint32_t position = 0;
    for (const qn_info *info; (info = qn_next_component(store, original, &position)) != NULL;) {
        if (info->about.is.transient || info == c->core->built_in.is_resource ||
            info->id == QN_ID(QuoinOrigin).id) {
            continue;
        }
        if (check_copyable(c, info, original) != QN_OK) {
            return QN_ERROR_INVALID;
        }
        qn_value value = {info->about.component, info->size, qn_value_of(store, info, original)};
        if (!qn_push(&store->heap, &c->values, value)) {
            return qn_fail_memory(&c->core->root);
        }
    }
    return qn_edit_entity(&c->edit, copy_of(c, original), c->values.items, c->values.count, NULL,
                          0);
}

// Links are made source by source, so each copy's own sources have to be put in order afterwards.
static bool copy_order(cloner *c, const qn_info *info, qn_entity original) {
    const qn_heap *heap = &c->core->store.heap;
    size_t most = qn_links_source_count(info->links, original);
    if (most < 2 || info->about.is.symmetric) {
        return true;
    }
    qn_entity *sources = qn_arena_zeroed(heap, &c->edit.arena, most, sizeof *sources);
    qn_order_change order = {
        .info = info, .entity = copy_of(c, original), .members = sources, .side = QN_SOURCES};
    if (sources == NULL) {
        return false;
    }
    QN_FOR_LINKS(link, info->links, original, QN_SOURCES) {
        qn_entity source = qn_link_at(info->links, link)->source;
        if (copy_of(c, source) != source) {
            sources[order.count++] = copy_of(c, source);
        }
    }
    return qn_push(heap, &c->edit.orders, order);
}

static qn_status copy_links(cloner *c, const qn_info *info, qn_entity original) {
    QN_FOR_LINKS(link, info->links, original, QN_TARGETS) {
        // With space reserved first, the edit will not move the data that it is about to be shown.
        qn_store_begin_claims(&c->core->store);
        if (!qn_links_claim(&c->core->store, info, 1)) {
            return qn_fail_memory(&c->core->root);
        }
        qn_value data = {info->about.component, info->size, qn_column_at(&info->links->data, link)};
        qn_entity target = copy_of(c, qn_link_at(info->links, link)->target);
        // A partner that can have only one stays with the original.
        if (info->about.is.symmetric && !info->about.is.many &&
            target == qn_link_at(info->links, link)->target) {
            continue;
        }
        if (check_copyable(c, info, original) != QN_OK ||
            qn_edit_link_in_bulk(&c->edit, copy_of(c, original), data, target) != QN_OK) {
            return qn_failure(&c->core->root);
        }
    }
    return copy_order(c, info, original) ? QN_OK : qn_fail_memory(&c->core->root);
}

// All get their handles before any value is copied, since a value may refer to any of them.
static qn_status take_handles(cloner *c, qn_entity root_copy) {
    const qn_gathering *originals = &c->core->gathering;
    for (uint32_t i = 0; i < originals->entities.count; i++) {
        // A queued clone has already told its caller the root's handle.
        bool promised = i == 0 && root_copy != 0;
        bool spawned =
            promised ? qn_edit_spawn_as(&c->edit, root_copy) : qn_edit_spawn(&c->edit) != 0;
        if (!spawned) {
            return qn_failure(&c->core->root);
        }
        c->edit.changes.items[i].exact = true;
        qn_map_put(&c->indexes, qn_entity_slot(originals->entities.items[i]), i);
    }
    return QN_OK;
}

static qn_status copy_entity(cloner *c, qn_entity original) {
    const qn_store *store = &c->core->store;
    qn_status status = copy_components(c, original);
    if (status != QN_OK) {
        return status;
    }
    for (uint32_t i = 0; i < store->infos.outsiders.count; i++) {
        const qn_info *info = store->infos.outsiders.items[i];
        if (info->links == NULL || info->about.is.transient || qn_is_adoption(info->id)) {
            continue;
        }
        status = copy_links(c, info, original);
        if (status != QN_OK) {
            return status;
        }
    }
    return QN_OK;
}

static qn_status copy_all(cloner *c, qn_entity root, qn_entity root_copy) {
    qn_core *core = c->core;
    if (!qn_gather_owned(core, root, QN_OWNERS_FIRST) ||
        !qn_map_reserve(&core->store.heap, &c->indexes, core->gathering.entities.count)) {
        return qn_fail_memory(&core->root);
    }
    qn_status status = take_handles(c, root_copy);
    if (status != QN_OK) {
        return status;
    }
    for (uint32_t i = 0; i < core->gathering.entities.count; i++) {
        status = copy_entity(c, core->gathering.entities.items[i]);
        if (status != QN_OK) {
            return status;
        }
    }
    return QN_OK;
}

static qn_status run_clone(qn_core *core, qn_command *command) {
    cloner c = {.core = core, .edit = qn_edit_open(core)};
    c.edit.translate = translate;
    c.edit.context = &c;
    qn_status status = copy_all(&c, command->entity, command->born);
    qn_entity copy = status == QN_OK ? copy_of(&c, command->entity) : 0;
    qn_gather_end(core);
    qn_map_free(&core->store.heap, &c.indexes);
    qn_heap_free(&core->store.heap, c.values.items);
    status = qn_first_failure(status, qn_edit_close(&c.edit, status == QN_OK));
    if (status == QN_OK) {
        command->born = copy;
    }
    return status;
}

qn_entity qn_clone(qn_world *world, qn_entity entity) {
    qn_command *command = qn_command_begin_on(world, entity, sizeof *command, run_clone);
    return command == NULL ? 0 : qn_command_submit_spawn(world, command);
}
