// Values that a changed type cannot hold. If the previous file gave one, the new file cannot say
// the same, so the reload will write or remove it and nothing of the game's is lost.
#include "scene/apply/patch.h"
#include "scene/common/sorted.h"

static const qn_kept_type *type_at(const qn_stage *stage, uint32_t index) {
    return (const qn_kept_type *)stage->old.types.items + index;
}

// Values are numbered first, and then links.
static qn_kept_value value_at(const qn_record *old, uint32_t number) {
    return number < old->values.count
               ? ((const qn_kept_value *)old->values.items)[number]
               : ((const qn_kept_link *)old->links.items)[number - old->values.count].value;
}

static qn_component component_of(const qn_stage *stage, uint32_t number) {
    const char *name = type_at(stage, value_at(&stage->old, number).type)->name;
    return qn_component_id(name, strlen(name));
}

static void add(qn_stage *stage, qn_entity entity, qn_entity target, uint32_t number) {
    qn_sorted_add(stage->load, &stage->old_values, entity, component_of(stage, number).id, target,
                  number);
}

static void list_old_values(qn_stage *stage) {
    const qn_record *old = &stage->old;
    const qn_world *world = stage->load->world;
    for (uint32_t i = 0; i < old->keys.entries.count; i++) {
        qn_range range = qn_values_of(&old->keys, old->first_resource, i);
        for (uint32_t number = range.first; number < range.end; number++) {
            add(stage, qn_keys_at(&old->keys, i)->entity, 0, number);
        }
    }
    for (uint32_t number = old->first_resource; number < old->values.count; number++) {
        if (qn_component_get_info(world, component_of(stage, number)) != NULL) {
            add(stage, qn_resource_entity_id(world, component_of(stage, number)), 0, number);
        }
    }
    for (uint32_t i = 0; i < old->links.count; i++) {
        const qn_kept_link *link = (const qn_kept_link *)old->links.items + i;
        add(stage, qn_stage_old_target(stage, link->source),
            qn_stage_old_target(stage, link->target), old->values.count + i);
    }
    qn_sorted_sort(&stage->old_values);
}

bool qn_stage_replaces(const qn_unfit_value *misfit, void *context) {
    qn_stage *stage = context;
    if (stage->old_values.count == 0) {
        list_old_values(stage);
    }
    uint32_t number =
        qn_sorted_find(&stage->old_values, misfit->entity, misfit->component.id, misfit->target);
    if (number == QN_NO_INDEX || value_at(&stage->old, number).data == QN_NO_INDEX) {
        return false;
    }
    qn_kept_value kept = value_at(&stage->old, number);
    return stage->desc->reset || qn_stage_is_as_kept(stage, kept, misfit->type, misfit->value);
}
