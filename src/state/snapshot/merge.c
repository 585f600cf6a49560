// Adding an image to a live world as an ordinary edit, under new handles.
#include "state/snapshot/reader.h"

typedef struct merging {
    qn_snapshot_reader *r;
    qn_entity *handles;      // by saved slot
    qn_component *resources; // likewise: the resource whose entity it is
    size_t *ends;            // likewise: where its values end
    qn_value *values;        // entity by entity
} merging;

static void translate(qn_entity *reference, void *context) {
    const merging *m = context;
    uint32_t slot = qn_entity_slot(*reference);
    bool held = slot < m->r->image.slot_count && *reference == qn_saved_handle(m->r, slot);
    *reference = held ? m->handles[slot] : 0;
}

static qn_value translated_value(merging *m, const qn_image_column *column, size_t row) {
    const qn_type *type = column->info->type;
    char *value = column->values + row * type->size;
    if ((type->traits & QN_TRAIT_ENTITIES) != 0) {
        qn_value_visit_entities(type, value, translate, m);
    }
    return (qn_value){column->info->component, type->size, type->size > 0 ? value : NULL};
}

// An entity that stood for a resource which the world does not know stays behind.
static bool give_handles(merging *m) {
    const qn_image *image = &m->r->image;
    for (uint32_t i = 0; i < image->resource_count; i++) {
        uint32_t slot = qn_entity_slot(image->resources[i].entity);
        m->resources[slot] = image->resources[i].component;
        m->handles[slot] = qn_resource_entity_id(m->r->world, m->resources[slot]);
    }
    for (uint32_t slot = 0; slot < image->slot_count; slot++) {
        if ((m->r->slots[slot] & QN_SLOT_ALIVE) != 0 && m->handles[slot] == 0 &&
            ((m->r->slots[slot] & QN_SLOT_TAGGED) == 0 || m->resources[slot].id != 0) &&
            (m->handles[slot] = qn_edit_spawn(m->r->edit)) == 0) {
            return false;
        }
    }
    return true;
}

// Counts each entity's values, or else puts them in place.
static void sort_values(merging *m, bool placing) {
    const qn_image *image = &m->r->image;
    for (const qn_image_sheet *sheet = image->sheets; sheet < image->sheets + image->sheet_count;
         sheet++) {
        for (uint32_t i = 0; sheet->kind != QN_IMAGE_LINKS && i < sheet->column_count; i++) {
            const qn_image_column *column = &sheet->columns[i];
            for (uint32_t row = 0;
                 column->info->component.id != QN_ID(IsResource).id && row < sheet->count; row++) {
                size_t place = m->ends[qn_entity_slot(sheet->entities[row])]++;
                if (placing) {
                    m->values[place] = translated_value(m, column, row);
                }
            }
        }
    }
}

static bool merge_entities(merging *m) {
    qn_snapshot_reader *r = m->r;
    sort_values(m, false);
    size_t total = 0;
    for (uint32_t slot = 0; slot < r->image.slot_count; slot++) {
        total += m->ends[slot];
        m->ends[slot] = total - m->ends[slot];
    }
    m->values = qn_pool_take(&r->pool, total, sizeof *m->values);
    if (m->values == NULL) {
        return false;
    }
    sort_values(m, true);
    for (size_t slot = 0, first = 0; slot < r->image.slot_count; first = m->ends[slot++]) {
        qn_entity entity = m->handles[slot];
        if (entity != 0 && (qn_edit_entity(r->edit, entity, m->values + first,
                                           m->ends[slot] - first, NULL, 0) != QN_OK ||
                            qn_edit_exactly(r->edit, entity, m->resources[slot]) != QN_OK)) {
            return false;
        }
    }
    return true;
}

static qn_entity handle_of(const merging *m, qn_entity saved) {
    return m->handles[qn_entity_slot(saved)];
}

static bool merge_links(merging *m, const qn_image_sheet *sheet) {
    bool merged = true;
    for (uint32_t row = 0; merged && row < sheet->count; row++) {
        qn_entity source = handle_of(m, sheet->entities[row]);
        qn_entity target = handle_of(m, sheet->targets[row]);
        merged = source == 0 || target == 0 ||
                 qn_edit_link(m->r->edit, source, translated_value(m, sheet->columns, row),
                              target) == QN_OK;
    }
    return merged;
}

static bool merge_order(const merging *m, const qn_image_sheet *sheet) {
    bool merged = true;
    for (uint32_t row = 0; merged && sheet->ordered_sources != NULL && row < sheet->count; row++) {
        qn_link_list list = {sheet->columns->info->component,
                             handle_of(m, sheet->ordered_sources[row]), false};
        qn_entity target = handle_of(m, sheet->ordered_targets[row]);
        merged =
            list.entity == 0 || target == 0 || qn_edit_order(m->r->edit, list, &target, 1) == QN_OK;
    }
    return merged;
}

const qn_entity *qn_merge_image(qn_snapshot_reader *r) {
    const qn_image *image = &r->image;
    merging m = {.r = r};
    bool merged =
        (m.handles = qn_pool_zeroed(&r->pool, image->slot_count, sizeof *m.handles)) != NULL &&
        (m.resources = qn_pool_zeroed(&r->pool, image->slot_count, sizeof *m.resources)) != NULL &&
        (m.ends = qn_pool_zeroed(&r->pool, image->slot_count, sizeof *m.ends)) != NULL &&
        give_handles(&m) && merge_entities(&m);
    for (uint32_t i = 0; merged && i < image->sheet_count; i++) {
        merged = image->sheets[i].kind != QN_IMAGE_LINKS || merge_links(&m, &image->sheets[i]);
    }
    for (uint32_t i = 0; merged && i < image->sheet_count; i++) {
        merged = merge_order(&m, &image->sheets[i]);
    }
    return merged ? m.handles : NULL;
}
