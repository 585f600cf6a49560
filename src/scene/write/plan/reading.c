#include "scene/write/plan/reading.h"
#include "scene/apply/new_record.h"

// One for each name that the files use, with the entity that the scene has for it.
static bool bind_names(qn_write_back *w, qn_scene_patch *patch) {
    const qn_description *description = patch->description;
    const qn_record *record = w->recorded.record;
    qn_dictionary known = {0};
    for (uint32_t i = 0; i < record->bindings.count; i++) {
        qn_dictionary_set(w->load, &known, record->bindings.items[i].name,
                          &record->bindings.items[i]);
    }
    for (uint32_t i = 0; i < description->bindings.count; i++) {
        const char *name = description->bindings.items[i].name;
        const qn_kept_binding *bound = qn_dictionary_get(&known, name);
        const qn_kept_binding binding = {name, bound != NULL ? bound->entity : 0};
        patch->targets[description->keys.entries.count + i] = binding.entity;
        qn_load_push(w->load, &patch->made.bindings, binding);
    }
    qn_dictionary_free(w->load->heap, &known);
    return !w->load->stopped;
}

bool qn_reading_open(qn_write_back *w, qn_file_reading *reading) {
    qn_load *load = w->load;
    qn_description *description = &reading->description;
    const uint32_t count = description->keys.entries.count;
    qn_scene_patch patch = {
        .load = load,
        .description = description,
        .desc = &w->source,
        .old = *w->recorded.record,
        .made.keys = description->keys,
        .targets = QN_SCRATCH(load, qn_entity, (size_t)count + description->bindings.count),
        .parent_links = QN_SCRATCH(load, uint32_t, count)};
    reading->entities = QN_SCRATCH(load, uint32_t, count);
    if (load->stopped || patch.parent_links == NULL || reading->entities == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < description->links.count; i++) {
        const qn_described_link *link = qn_described_link_at(description, i);
        if (qn_type_at(description, link->value.type)->component.id == QN_ID(ChildOf).id) {
            patch.parent_links[link->source] = i;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        reading->entities[i] = QN_NO_INDEX;
    }
    const bool made = bind_names(w, &patch) && qn_patch_make_record(&patch);
    reading->record = patch.made;
    reading->version = (qn_version){.load = load,
                                    .pool = &w->pool,
                                    .record = &reading->record,
                                    .description = description,
                                    .host = w->top.entity};
    return made && qn_version_open(&reading->version);
}

void qn_reading_identify(qn_write_back *w, qn_file_reading *reading, uint32_t own, uint32_t index) {
    reading->entities[own] = index;
    reading->version.handles[own] = qn_entity_at(w, index)->entity;
}

void qn_reading_free(const qn_world *world, qn_file_reading *reading) {
    const qn_heap *heap = qn_world_heap(world);
    qn_heap_free(heap, reading->record.bindings.items);
    qn_heap_free(heap, reading->record.types.items);
    qn_heap_free(heap, reading->record.values.items);
    qn_heap_free(heap, reading->record.links.items);
    qn_heap_free(heap, reading->record.data.items);
    qn_description_free(world, &reading->description);
}
