#include "history/fact.h"

#include "history/fields.h"
#include "type/life.h"

static void end_state(const qn_heap *heap, qn_fact_state *state) {
    if (state->value != NULL) {
        qn_life_end(heap, state->layout->type, state->value);
        state->value = NULL;
    }
}

void qn_facts_free(const qn_heap *heap, qn_facts *facts) {
    for (uint32_t i = 0; i < facts->list.count; i++) {
        for (int moment = QN_BEFORE; moment <= QN_AFTER; moment++) {
            qn_fact_state *state = &facts->list.items[i].states[moment];
            if (state->layout != NULL) {
                end_state(heap, state);
                state->layout->users--;
            }
        }
    }
    qn_heap_free(heap, facts->list.items);
    qn_arena_free(heap, &facts->values);
    qn_heap_free(heap, facts->block);
    *facts = (qn_facts){0};
}

void qn_facts_lose(const qn_heap *heap, qn_facts *facts, const qn_kept_layout *layout) {
    for (uint32_t i = 0; i < facts->list.count; i++) {
        for (int moment = QN_BEFORE; moment <= QN_AFTER; moment++) {
            if (facts->list.items[i].states[moment].layout == layout) {
                end_state(heap, &facts->list.items[i].states[moment]);
            }
        }
    }
}

void qn_facts_visit_entities(qn_facts *facts, void (*visit)(qn_entity *reference, void *context),
                             void *context) {
    for (uint32_t i = 0; i < facts->list.count; i++) {
        qn_fact *fact = &facts->list.items[i];
        visit(&fact->entity, context);
        visit(&fact->target, context);
        for (int moment = QN_BEFORE; moment <= QN_AFTER; moment++) {
            qn_fact_state *state = &fact->states[moment];
            visit(&state->previous[QN_SOURCES], context);
            visit(&state->previous[QN_TARGETS], context);
            if (state->value != NULL) {
                qn_value_visit_entities(state->layout->type, state->value, visit, context);
            }
        }
    }
}

static uint64_t component_in_key(const qn_fact *fact) {
    return fact->kind == QN_FACT_LIFE ? 0 : fact->component;
}

// A fact whose key is taken by another has the next one.
static uint64_t first_key_of(const qn_fact *fact) {
    return component_in_key(fact) + fact->entity * UINT64_C(0x9e3779b97f4a7c15) +
           fact->target * UINT64_C(0xc2b2ae3d27d4eb4f);
}

uint32_t qn_fact_find(const qn_fact_index *index, const qn_fact *facts, const qn_fact *subject) {
    for (uint64_t key = first_key_of(subject);; key++) {
        uint32_t position = qn_map_get(&index->positions, key);
        if (position == QN_NO_INDEX) {
            return QN_NO_INDEX;
        }
        const qn_fact *found = &facts[position];
        if (found->entity == subject->entity && found->target == subject->target &&
            component_in_key(found) == component_in_key(subject)) {
            return position;
        }
    }
}

void qn_fact_enter(qn_fact_index *index, const qn_fact *facts, uint32_t position) {
    uint64_t key = first_key_of(&facts[position]);
    while (qn_map_get(&index->positions, key) != QN_NO_INDEX) {
        key++;
    }
    qn_map_put(&index->positions, key, position);
}

bool qn_fact_index_fill(const qn_heap *heap, qn_fact_index *index, const qn_fact *facts,
                        uint32_t count) {
    if (!qn_map_reserve(heap, &index->positions, count)) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        qn_fact_enter(index, facts, i);
    }
    return true;
}

static qn_fact_state read_link(const qn_info *info, uint32_t link) {
    const qn_links *links = info->links;
    const qn_link *ends = qn_link_at(links, link);
    qn_fact_state state = {.present = true};
    if (info->size > 0) {
        state.value = qn_column_at(&links->data, link);
    }
    // Backwards a list is a ring, so the first link has the last before it.
    if (qn_links_first(links, ends->target, QN_SOURCES) != link) {
        state.previous[QN_SOURCES] = qn_link_at(links, ends->previous[QN_SOURCES])->source;
    }
    if (qn_links_first(links, ends->source, QN_TARGETS) != link) {
        state.previous[QN_TARGETS] = qn_link_at(links, ends->previous[QN_TARGETS])->target;
    }
    return state;
}

qn_fact_state qn_fact_read(const qn_store *store, const qn_fact *fact) {
    const qn_fact_state absent = {0};
    bool alive = qn_store_record(store, fact->entity) != NULL;
    if (fact->kind == QN_FACT_LIFE) {
        return (qn_fact_state){.present = alive};
    }
    const qn_info *info = qn_fact_info(store, fact);
    if (fact->kind == QN_FACT_TYPE) {
        return (qn_fact_state){.present = info != NULL};
    }
    if (info == NULL || !alive) {
        return absent;
    }
    if (fact->kind == QN_FACT_VALUE) {
        void *value = qn_value_of(store, info, fact->entity);
        return (qn_fact_state){.value = info->size > 0 ? value : NULL, .present = value != NULL};
    }
    if (qn_store_record(store, fact->target) == NULL) {
        return absent;
    }
    uint32_t link = qn_links_find(info, fact->entity, fact->target);
    return link != 0 ? read_link(info, link) : absent;
}

bool qn_fact_values_differ(const qn_fact *fact) {
    const qn_fact_state *before = &fact->states[QN_BEFORE];
    const qn_fact_state *after = &fact->states[QN_AFTER];
    assert(before->present && after->present);
    if (before->value == NULL || after->value == NULL) {
        return before->layout != NULL || after->layout != NULL;
    }
    return !qn_layout_suits(before->layout, after->layout->type) ||
           qn_fields_differ(after->layout->type, before->value, after->value);
}

bool qn_is_scene_state(const qn_type *type) {
    return strcmp(type->name, "QuoinScene") == 0 || strcmp(type->name, "QuoinPrefab") == 0 ||
           strcmp(type->name, "QuoinInstance") == 0;
}

bool qn_fact_state_own(qn_core *core, qn_fact_state *state, void *place) {
    if (state->value != NULL) {
        const qn_type *type = state->layout->type;
        if (place == NULL ||
            qn_life_copy(&core->store.heap, type, place, state->value, QN_BIRTH_KEEP) != QN_OK) {
            qn_fail(&core->root, QN_ERROR_MEMORY, "cannot copy a value of %s: out of memory%s",
                    type->name,
                    (type->traits & QN_TRAIT_HOOKS) != 0 ? ", or its copy hook failed" : "");
            *state = (qn_fact_state){0};
            return false;
        }
        state->value = place;
    }
    if (state->layout != NULL) {
        state->layout->users++;
    }
    return true;
}
