#include "scene/save/choose.h"
#include "scene/record/record.h"

#include <quoin/toggle.h>

static bool lists(const qn_component *components, size_t count, qn_component component) {
    if (components == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (components[i].id == component.id) {
            return true;
        }
    }
    return false;
}

// The tag that says that a component is off is listed along with that component.
static bool lists_itself_or_subject(const qn_world *world, const qn_component *components,
                                    size_t count, qn_component component) {
    const qn_component_info *subject = count > 0 ? qn_toggle_subject(world, component) : NULL;
    return lists(components, count, component) ||
           (subject != NULL && lists(components, count, subject->component));
}

static bool admits(const qn_world *world, const qn_scene_save_filter *filter,
                   qn_component component, bool needs_allowing) {
    if (needs_allowing &&
        !lists_itself_or_subject(world, filter->allow, filter->allow_count, component)) {
        return false;
    }
    return !lists_itself_or_subject(world, filter->deny, filter->deny_count, component);
}

bool qn_filter_admits(const qn_world *world, const qn_scene_save_filter *filter,
                      qn_component component) {
    return admits(world, filter, component, filter->allow != NULL);
}

static qn_saved_kind judge(const qn_saver *saver, const qn_component_info *info) {
    qn_saved_kind kind = {.info = info};
    qn_component component = info->component;
    if (info->is.transient || qn_is_library_component(component)) {
        return kind;
    }
    const qn_scene_save_desc *desc = &saver->desc;
    bool is_structure = component.id == QN_ID(Name).id || component.id == QN_ID(ChildOf).id;
    kind.on_entities = admits(saver->world, &desc->components, component,
                              desc->components.allow != NULL && !is_structure);
    kind.as_resource =
        !info->is.relation &&
        qn_has_id(saver->world, qn_resource_entity_id(saver->world, component), component) &&
        admits(saver->world, &desc->resources, component,
               desc->resources.allow || !qn_saver_is_whole(saver));
    kind.used = kind.as_resource;
    return kind;
}

static int by_name(const void *a, const void *b, void *context) {
    (void)context;
    return strcmp(((const qn_saved_kind *)a)->info->name, ((const qn_saved_kind *)b)->info->name);
}

bool qn_saver_choose_kinds(qn_saver *saver) {
    qn_load *load = &saver->load;
    size_t count = qn_world_get_stats(saver->world).components;
    saver->kind_count = count;
    saver->kinds = QN_SCRATCH(load, qn_saved_kind, count);
    saver->components = QN_SCRATCH(load, qn_component, count);
    saver->listed = QN_SCRATCH(load, qn_saved_kind *, 2 * count);
    qn_saved_kind *scratch = QN_SCRATCH(load, qn_saved_kind, count);
    if (load->stopped) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        saver->kinds[i] = judge(saver, qn_component_at(saver->world, i));
    }
    qn_sort(&(qn_sorter){sizeof *saver->kinds, by_name, NULL, scratch}, saver->kinds, count);
    if (!qn_load_allocated(load, qn_map_reserve(load->heap, &saver->kind_by_id, count))) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        qn_map_put(&saver->kind_by_id, saver->kinds[i].info->component.id, i);
    }
    return true;
}

// Matches every entity, hidden ones too, except those that hold a resource or a scene's record.
static qn_query *query_ordinary(qn_saver *saver) {
    qn_term *terms = QN_SCRATCH(&saver->load, qn_term, saver->kind_count);
    if (terms == NULL) {
        return NULL;
    }
    qn_term filter = {.kind = QN_TERM_ALL, .terms = terms};
    for (size_t i = 0; i < saver->kind_count; i++) {
        const qn_component_info *info = saver->kinds[i].info;
        if (info->is.hides && !qn_is_library_component(info->component)) {
            terms[filter.count++] = (qn_term){.kind = QN_TERM_ALLOW, .component = info->component};
        }
    }
    qn_fetch fetch = {.kind = QN_FETCH_ENTITY};
    qn_query *query = qn_query_create(
        saver->world, &(qn_query_desc){.fetches = &fetch, .fetch_count = 1, .filter = &filter});
    if (query == NULL) {
        qn_load_fail_from_core(&saver->load, QN_NOWHERE, NULL);
    }
    return query;
}

static bool matches(qn_saver *saver, qn_query *query, qn_entity entity) {
    qn_match match = query != NULL ? qn_query_match(query, entity, NULL) : QN_MATCH_YES;
    if (match == QN_MATCH_FAILED) {
        qn_load_fail_from_core(&saver->load, QN_NOWHERE, NULL);
        saver->load.stopped = true;
    }
    return match == QN_MATCH_YES;
}

typedef QN_VECTOR(qn_entity) chosen_entities;

static void offer(qn_saver *saver, qn_entity entity, chosen_entities *chosen) {
    if (!saver->load.stopped && matches(saver, saver->desc.query, entity)) {
        qn_load_push(&saver->load, chosen, entity);
    }
}

static void gather(qn_saver *saver, qn_query *ordinary, chosen_entities *chosen) {
    qn_entity root = saver->desc.root;
    if (root == 0) {
        qn_iter it = qn_query_iter(ordinary);
        while (qn_next(&it)) {
            for (size_t i = 0; i < it.count; i++) {
                offer(saver, it.entities[i], chosen);
            }
        }
        if (it.status != QN_OK) {
            qn_load_fail_from_core(&saver->load, QN_NOWHERE, NULL);
        }
        return;
    }
    if (matches(saver, ordinary, root)) {
        offer(saver, root, chosen);
    }
    for (qn_walk walk = qn_descendants(saver->world, root, ChildOf); qn_walk_next(&walk);) {
        if (matches(saver, ordinary, walk.entity)) {
            offer(saver, walk.entity, chosen);
        }
    }
}

static bool fill_slots(qn_saver *saver, const qn_entity *entities, uint32_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t end = (size_t)qn_entity_slot(entities[i]) + 1;
        saver->slot_count = QN_MAX(saver->slot_count, end);
    }
    saver->slots = QN_SCRATCH(&saver->load, qn_saved_slot, saver->slot_count);
    if (saver->slots == NULL) {
        return false;
    }
    memset(saver->slots, 0, saver->slot_count * sizeof *saver->slots);
    for (size_t i = 0; i < count; i++) {
        saver->slots[qn_entity_slot(entities[i])].entity = entities[i];
    }
    saver->count = count;
    return true;
}

static bool leads_to_saved(const qn_saver *saver, qn_entity source, qn_component relation) {
    qn_walk link = qn_targets_id(saver->world, source, relation);
    while (qn_walk_next(&link)) {
        if (qn_saver_index(saver, link.entity) != QN_NO_INDEX) {
            return true;
        }
    }
    return false;
}

static void note_uses(qn_saver *saver, qn_entity entity) {
    for (size_t i = qn_saver_list_kinds(saver, entity); i-- > 0;) {
        qn_saved_kind *kind = saver->listed[i];
        kind->used = kind->used || !kind->info->is.relation ||
                     leads_to_saved(saver, entity, kind->info->component);
    }
}

bool qn_saver_choose(qn_saver *saver) {
    qn_query *ordinary = qn_saver_choose_kinds(saver) ? query_ordinary(saver) : NULL;
    if (ordinary == NULL) {
        return false;
    }
    chosen_entities chosen = {0};
    gather(saver, ordinary, &chosen);
    qn_query_destroy(ordinary);
    const qn_entity *entities = chosen.items;
    bool filled = !qn_load_failed(&saver->load) && fill_slots(saver, entities, chosen.count);
    if (filled) {
        for (size_t i = 0; i < chosen.count; i++) {
            note_uses(saver, entities[i]);
        }
    }
    qn_heap_free(saver->load.heap, chosen.items);
    return filled;
}
