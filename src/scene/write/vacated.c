#include "scene/write/vacated.h"
#include "scene/write/draft/places.h"
#include "scene/write/plan/uses.h"

// A save calls a holder after its instance, and numbers namesakes.
static bool is_called_after(qn_write_back *w, const char *key, uint32_t root) {
    const qn_typed value = qn_counterpart_value(qn_as_read(w, root), w->name);
    const qn_type *shape = w->name->type;
    const qn_typed field = qn_typed_field(value, shape, &shape->fields[0]);
    const char *name = field.type != NULL ? qn_scalar_read(field.type, field.data).as.string : "";
    if (name[0] == '\0') {
        name = "entity";
    }
    const size_t length = strlen(name);
    return strncmp(key, name, length) == 0 && (key[length] == '\0' || key[length] == '~');
}

static bool is_bare_in_files(qn_write_back *w, uint32_t index) {
    const qn_layer *layer = qn_layer_at(w->resolver, qn_first_layer(w, index));
    uint32_t plain_keys = 0;
    static const char *const keys[] = {"from", "children", "ChildOf"};
    for (size_t i = 0; i < QN_COUNT_OF(keys); i++) {
        plain_keys += qn_doc_find(layer->body, keys[i]) != NULL;
    }
    return layer->scope == qn_top_scope(w) && plain_keys > 0 && plain_keys == layer->body->count;
}

static bool is_bare_in_world(qn_write_back *w, qn_entity entity) {
    for (size_t i = 0; i < w->component_capacity; i++) {
        const qn_component_info *info = qn_component_at(w->world, i);
        if (info != w->name && info != w->child_of &&
            qn_has_id(w->world, entity, info->component)) {
            return false;
        }
        if (info->is.relation && qn_source_count_id(w->world, entity, info->component) > 0) {
            return false;
        }
    }
    return true;
}

static bool is_vacated(qn_write_back *w, const qn_file_scope *scope) {
    const uint32_t index = qn_scope_mount(w, scope);
    const qn_scene_entity *holder = qn_entity_at(w, index);
    if (index == QN_NO_INDEX || holder->dropped || holder->renamed || holder->moved ||
        holder->reordered || !qn_alive(w->world, holder->entity) || !qn_use_ends(w, scope)) {
        return false;
    }
    const uint32_t root = w->read.entities[qn_layer_at(w->resolver, scope->layers.first)->entity];
    return is_called_after(w, holder->key, root) && is_bare_in_files(w, index) &&
           is_bare_in_world(w, holder->entity);
}

// NOLINTNEXTLINE(readability-non-const-parameter)
static void note_needed(qn_entity *reference, void *context) {
    qn_write_back *w = context;
    qn_write_back_note(w, &w->positions, *reference, 0);
}

static void note_needed_by(qn_write_back *w, qn_typed value) {
    if (value.type != NULL) {
        qn_value_visit_entities(value.type, (void *)value.data, note_needed, w);
    }
}

// Fills `positions` with the entities that the files will refer to, or will have something below.
static void list_needed(qn_write_back *w) {
    const qn_version *read = &w->read.version;
    for (uint32_t i = 0; i < w->references.count; i++) {
        if (w->references.items[i].target < qn_version_count(read)) {
            note_needed(&read->handles[w->references.items[i].target], w);
        }
    }
    for (uint32_t i = 0; i < w->entities.count; i++) {
        const qn_scene_entity *entity = qn_entity_at(w, i);
        if (qn_will_be_listed(entity)) {
            note_needed(&qn_entity_at(w, entity->parent)->entity, w);
        }
    }
    for (uint32_t i = 0; i < w->changes.count; i++) {
        const qn_found_change *change = &w->changes.items[i];
        const qn_component_info *info = change->info;
        if (info == NULL || (info->type->traits & QN_TRAIT_ENTITIES) == 0) {
            continue;
        }
        if (!info->is.relation) {
            note_needed_by(w, qn_live_value(w, change->index, info));
        } else if (change->kind == QN_SCENE_LINK || change->kind == QN_SCENE_SET) {
            const void *data = qn_get_link_id(w->world, qn_entity_at(w, change->index)->entity,
                                              info->component, change->target, info->type->size);
            note_needed_by(w, (qn_typed){info->type, data});
        }
    }
}

void qn_drop_vacated(qn_write_back *w) {
    const qn_history_info history = qn_history_get_info(w->world);
    qn_mention_list *vacated = &w->vacated;
    for (uint32_t i = 0; !history.replaying && i < w->resolver->scopes.count; i++) {
        const qn_file_scope *scope = w->resolver->scopes.items[i];
        if (is_vacated(w, scope)) {
            const qn_entity holder = qn_entity_at(w, qn_scope_mount(w, scope))->entity;
            qn_load_push(w->load, vacated, (qn_last_mention){holder, QN_NO_INDEX});
        }
    }
    if (vacated->count == 0) {
        return;
    }
    // An edit that is being recorded takes the despawns itself.
    if (!history.recording &&
        qn_history_find_mentions(w->world, vacated->items, vacated->count) != QN_OK) {
        qn_load_fail_from_core(w->load, QN_NOWHERE, NULL);
    }
    list_needed(w);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < vacated->count; i++) {
        const qn_last_mention holder = vacated->items[i];
        const bool redo_needs_it = holder.edit != QN_NO_INDEX && holder.edit >= history.done;
        if (redo_needs_it || qn_map_get(&w->positions, holder.entity) != QN_NO_INDEX) {
            continue;
        }
        const uint32_t index = qn_index_of(w, holder.entity);
        qn_entity_at(w, index)->dropped = true;
        qn_load_push(w->load, &w->changes,
                     (qn_found_change){.kind = QN_SCENE_DESPAWN, .index = index, .chosen = true});
        vacated->items[kept++] = holder;
    }
    vacated->count = kept;
    qn_map_free(w->load->heap, &w->positions);
}

// Despawns those that have the same edit as the first, and takes them out of the list.
static qn_status despawn_of_one_edit(qn_world *world, void *context) {
    qn_mention_list *vacated = context;
    const uint32_t edit = vacated->items[0].edit;
    qn_status status = QN_OK;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < vacated->count; i++) {
        const qn_last_mention holder = vacated->items[i];
        if (holder.edit != edit) {
            vacated->items[kept++] = holder;
        } else if (status == QN_OK && qn_alive(world, holder.entity)) {
            status = qn_despawn(world, holder.entity);
        }
    }
    vacated->count = kept;
    return status;
}

qn_status qn_despawn_vacated(qn_world *world, qn_mention_list *vacated) {
    while (vacated->count > 0) {
        const qn_status status =
            qn_history_amend(world, vacated->items[0].edit, despawn_of_one_edit, vacated);
        if (status != QN_OK) {
            return status;
        }
    }
    return QN_OK;
}
