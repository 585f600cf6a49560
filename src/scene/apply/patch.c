// The first steps of staging: types, bindings, and which entities there will be.
#include "scene/apply/patch.h"

#include "scene/apply/last_save.h"
#include "scene/resolve/type/catalog.h"
#include "sdk/text.h"

// While fates are being decided: it is on the chain of parents that is being followed.
#define FATE_OPEN (QN_FATE_UNBORN + 1)
#define FATE_WANTED (QN_FATE_UNBORN + 2)

static uint32_t count_entities(const qn_stage *stage) {
    return stage->description->keys.entries.count;
}

// Those that are given now come before those that were given earlier.
static bool binding_at(const qn_stage *stage, size_t index, qn_kept_binding *binding) {
    const qn_scene_desc *desc = stage->desc;
    if (index < desc->binding_count) {
        *binding = (qn_kept_binding){desc->bindings[index].name, desc->bindings[index].entity};
        return true;
    }
    index -= desc->binding_count;
    if (index >= stage->old.bindings.count) {
        return false;
    }
    *binding = ((const qn_kept_binding *)stage->old.bindings.items)[index];
    return true;
}

static void fail_unbound(const qn_stage *stage, const qn_described_binding *use) {
    qn_suggestion suggestion = {.wanted = use->name, .length = strlen(use->name)};
    qn_kept_binding known;
    for (size_t i = 0; binding_at(stage, i, &known); i++) {
        qn_suggestion_offer(&suggestion, known.name);
    }
    qn_load_fail_unknown(stage->load, qn_load_turn_to(stage->load, use->spot), "binding",
                         &suggestion);
}

// Bindings that the files do not use are kept too, since an edit may come to use them.
static void look_up_bindings(qn_stage *stage) {
    qn_load *load = stage->load;
    const qn_described_binding *uses = stage->description->bindings.items;
    const uint32_t use_count = stage->description->bindings.count;
    size_t most = use_count + stage->desc->binding_count + stage->old.bindings.count;
    if (!qn_load_grow(load, &stage->made.bindings, most, sizeof(qn_kept_binding))) {
        return;
    }
    qn_kept_binding *kept = stage->made.bindings.items;
    qn_dictionary names = {0}; // to the kept binding, which has its name once it is bound
    for (uint32_t i = 0; i < use_count && !load->stopped; i++) {
        kept[stage->made.bindings.count++] = (qn_kept_binding){0};
        qn_dictionary_set(load, &names, uses[i].name, &kept[i]);
    }
    qn_kept_binding given;
    for (size_t i = 0; !load->stopped && binding_at(stage, i, &given); i++) {
        qn_kept_binding *known = qn_dictionary_get(&names, given.name);
        if (known == NULL) {
            kept[stage->made.bindings.count] = given;
            qn_dictionary_set(load, &names, given.name, &kept[stage->made.bindings.count++]);
        } else if (known->name == NULL) {
            *known = given;
            if (i < stage->desc->binding_count && given.entity != 0 &&
                !qn_alive(load->world, given.entity)) {
                qn_load_fail(load, qn_load_turn_to(load, uses[known - kept].spot), QN_ERROR_DEAD,
                             "'@%.100s' is bound to a dead entity", given.name);
            }
        }
    }
    for (uint32_t i = 0; i < use_count && !load->stopped; i++) {
        if (kept[i].name == NULL && !stage->desc->allow_unbound) {
            fail_unbound(stage, &uses[i]);
        }
        kept[i].name = uses[i].name;
        stage->targets[count_entities(stage) + i] = kept[i].entity;
    }
    qn_dictionary_free(load->world, &names);
    load->name = load->top_name;
    if (stage->desc->under != 0 && !qn_alive(load->world, stage->desc->under)) {
        qn_load_fail(load, QN_NOWHERE, QN_ERROR_DEAD, "the host entity is dead");
    }
}

static bool stage_types(qn_stage *stage) {
    qn_load *load = stage->load;
    const qn_description *description = stage->description;
    for (uint32_t i = 0; i < description->redefined.count && !qn_load_failed(load); i++) {
        const qn_described_type *type =
            qn_type_at(description, ((const uint32_t *)description->redefined.items)[i]);
        bool changed = false;
        if (qn_edit_migrate(stage->edit, type->type, (qn_waiver){qn_stage_replaces, stage},
                            &changed) != QN_OK) {
            return qn_load_blame(load, qn_load_turn_to(load, type->spot), NULL);
        }
        if (changed) {
            qn_stage_note(stage,
                          (qn_scene_change){.kind = QN_SCENE_MIGRATE, .component = type->component},
                          QN_NO_INDEX);
        }
    }
    for (uint32_t i = 0; i < description->types.count; i++) {
        const qn_described_type *type = qn_type_at(description, i);
        if (type->is_new &&
            qn_edit_register(stage->edit,
                             &(qn_component_desc){.type = type->type, .is = type->is}) == NULL) {
            return qn_load_blame(load, qn_load_turn_to(load, type->spot), NULL);
        }
    }
    return !qn_load_failed(load);
}

static bool trace_old_types(qn_stage *stage) {
    const qn_description *description = stage->description;
    for (uint32_t i = 0; i < stage->old.types.count; i++) {
        const qn_kept_type *kept = (const qn_kept_type *)stage->old.types.items + i;
        qn_old_type *old = &stage->old_types[i];
        old->info = qn_find_registered(stage->load->world, kept->name);
        for (uint32_t j = 0;
             old->info != NULL && old->now == QN_NO_INDEX && j < description->types.count; j++) {
            if (qn_type_at(description, j)->component.id == old->info->component.id) {
                old->now = j;
                old->same = qn_record_has_schema(stage->load, &stage->old, kept->schema,
                                                 qn_type_at(description, j)->type);
            }
        }
    }
    return !qn_load_failed(stage->load);
}

bool qn_stage_begin(qn_stage *stage) {
    qn_load *load = stage->load;
    uint32_t count = count_entities(stage);
    stage->made.keys = stage->description->keys;
    stage->targets =
        QN_SCRATCH(load, qn_entity, (size_t)count + stage->description->bindings.count);
    stage->fates = QN_SCRATCH(load, uint8_t, count);
    stage->parent_links = QN_SCRATCH(load, uint32_t, count);
    stage->old_types = QN_SCRATCH(load, qn_old_type, stage->old.types.count);
    if (load->stopped) {
        return false;
    }
    for (uint32_t i = 0; i < stage->old.types.count; i++) {
        stage->old_types[i] = (qn_old_type){.now = QN_NO_INDEX};
    }
    look_up_bindings(stage);
    stage->edit = qn_edit_begin(load->world);
    if (stage->edit == NULL) {
        return qn_load_blame(load, QN_NOWHERE, NULL);
    }
    for (uint32_t i = 0; i < stage->description->links.count && !qn_load_failed(load); i++) {
        const qn_described_link *link = qn_described_link_at(stage->description, i);
        if (qn_type_at(stage->description, link->value.type)->component.id == QN_ID(ChildOf).id) {
            stage->parent_links[link->source] = i;
        }
    }
    return stage_types(stage) && trace_old_types(stage);
}

qn_entity qn_stage_old_target(const qn_stage *stage, uint32_t target) {
    const qn_record *old = &stage->old;
    if (target < old->keys.entries.count) {
        return qn_keys_at(&old->keys, target)->entity;
    }
    target -= old->keys.entries.count;
    return target < old->bindings.count
               ? ((const qn_kept_binding *)old->bindings.items)[target].entity
               : stage->desc->under;
}

qn_entity qn_stage_target(const qn_stage *stage, uint32_t target) {
    return target == QN_TARGET_HOST ? stage->desc->under : stage->targets[target];
}

bool qn_stage_is_gone(const qn_stage *stage, uint32_t target) {
    if (target < count_entities(stage)) {
        return stage->fates[target] == QN_FATE_DEAD || stage->fates[target] == QN_FATE_UNBORN;
    }
    qn_entity outsider = qn_stage_target(stage, target);
    return outsider != 0 && !qn_alive(stage->load->world, outsider);
}

uint32_t qn_link_target(const qn_stage *stage, const qn_described_link *link) {
    bool is_binding = link->target >= count_entities(stage) && link->target != QN_TARGET_HOST;
    if (!is_binding ||
        link != qn_described_link_at(stage->description, stage->parent_links[link->source]) ||
        (stage->targets[link->target] != 0 &&
         !(stage->desc->reset && qn_stage_is_gone(stage, link->target)))) {
        return link->target;
    }
    uint32_t parent = qn_keys_at(&stage->description->keys, link->source)->parent;
    return parent != QN_NO_INDEX ? parent : QN_TARGET_HOST;
}

static uint32_t parent_of(const qn_stage *stage, uint32_t index) {
    return qn_link_target(stage,
                          qn_described_link_at(stage->description, stage->parent_links[index]));
}

// Parents may come later in the file. A cycle among them is left for the links to find.
static void settle_births(qn_stage *stage) {
    const uint32_t count = count_entities(stage);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t above = i;
        for (; above < count && stage->fates[above] == FATE_WANTED;
             above = parent_of(stage, above)) {
            stage->fates[above] = FATE_OPEN;
        }
        qn_fate fate = qn_stage_is_gone(stage, above) ? QN_FATE_UNBORN : QN_FATE_SPAWNED;
        for (above = i; above < count && stage->fates[above] == FATE_OPEN;
             above = parent_of(stage, above)) {
            stage->fates[above] = (uint8_t)fate;
        }
    }
}

bool qn_stage_entities(qn_stage *stage) {
    qn_load *load = stage->load;
    const qn_keys *keys = &stage->description->keys;
    for (uint32_t i = 0; i < keys->entries.count; i++) {
        stage->targets[i] = 0;
    }
    if (!qn_match_records(load, &stage->old, &stage->made, &stage->matching) ||
        !qn_last_save_recognise(stage)) {
        return false;
    }
    for (uint32_t i = 0; i < keys->entries.count; i++) {
        uint32_t former = stage->matching.former[i];
        const qn_key *old = former != QN_NO_INDEX ? qn_keys_at(&stage->old.keys, former) : NULL;
        if (old != NULL) {
            stage->targets[i] = old->entity;
        }
        stage->fates[i] = qn_alive(load->world, stage->targets[i])             ? QN_FATE_KEPT
                          : old != NULL && !old->unborn && !stage->desc->reset ? QN_FATE_DEAD
                                                                               : FATE_WANTED;
    }
    settle_births(stage);
    for (uint32_t i = 0; i < keys->entries.count; i++) {
        if (stage->fates[i] == QN_FATE_SPAWNED) {
            stage->targets[i] = qn_edit_spawn(stage->edit);
            if (stage->targets[i] == 0) {
                return qn_load_blame(load, QN_NOWHERE, NULL);
            }
            qn_stage_note(stage, (qn_scene_change){.kind = QN_SCENE_SPAWN}, i);
        }
        qn_keys_at(keys, i)->entity = stage->targets[i];
        qn_keys_at(keys, i)->unborn = stage->fates[i] == QN_FATE_UNBORN;
        stage->any_unborn |= qn_keys_at(keys, i)->unborn;
    }
    return !qn_load_failed(load);
}

// The report is given after the load's scratch memory, and the old record, have gone.
void qn_stage_note(qn_stage *stage, qn_scene_change change, uint32_t index) {
    qn_load *load = stage->load;
    const qn_keys *keys = &stage->description->keys;
    qn_scene_change *noted =
        stage->desc->on_change != NULL ? QN_APPEND(load, &stage->changes, qn_scene_change) : NULL;
    if (noted == NULL) {
        return;
    }
    if (index != QN_NO_INDEX) {
        change.entity = stage->targets[index];
        change.key = qn_keys_text(keys, qn_keys_at(keys, index)->key);
    } else if (change.key != NULL) {
        change.key = qn_region_text(load, &stage->description->keeper.memory, change.key,
                                    strlen(change.key));
    }
    if (change.component.id != 0) {
        change.component = qn_component_get_info(load->world, change.component)->component;
    }
    *noted = change;
}

void qn_stage_report(const qn_stage *stage) {
    for (size_t i = 0; i < stage->changes.count; i++) {
        stage->desc->on_change((const qn_scene_change *)stage->changes.items + i,
                               stage->desc->context);
    }
}

void qn_stage_free(qn_stage *stage) {
    const qn_world *world = stage->load->world;
    if (stage->edit != NULL) {
        qn_edit_cancel(stage->edit);
    }
    qn_load_free(world, stage->changes.items);
    qn_load_free(world, stage->old_values.items);
    qn_load_free(world, stage->made.bindings.items);
    qn_load_free(world, stage->made.types.items);
    qn_load_free(world, stage->made.values.items);
    qn_load_free(world, stage->made.links.items);
    qn_load_free(world, stage->made.data.items);
}
