#include "update/run/staging.h"

#include "type/life.h"
#include "type/shape.h"
#include "world/name/name_index.h"
#include "world/transaction/link_change.h"

char *qn_staging_open(qn_staging *staging, const qn_heap *heap, qn_staged_field field) {
    char *found = qn_staging_find(staging, field.place);
    if (found != field.place) {
        return found;
    }
    assert(field.type->size <= sizeof field.stand_in);
    size_t needed = (size_t)staging->fields.count + 1;
    if (!qn_reserve(heap, &staging->fields, needed) ||
        !qn_map_reserve(heap, &staging->by_place, needed)) {
        return NULL;
    }
    if (field.type->kind != QN_KIND_STRING) {
        memcpy(&field.stand_in, field.place, field.type->size);
    } else if (qn_life_copy(heap, field.type, &field.stand_in, field.place, QN_BIRTH_KEEP) !=
               QN_OK) {
        return NULL;
    }
    uint32_t index = staging->fields.count++;
    staging->fields.items[index] = field;
    qn_map_put(&staging->by_place, (uintptr_t)field.place, index);
    return (char *)&staging->fields.items[index].stand_in;
}

static void mark(const qn_world *world, const qn_staged_field *field) {
    if (field->info->links != NULL) {
        qn_link_stamp(field->info, QN_TRACK_CHANGED, field->entity, qn_write_tick(world));
        return;
    }
    const qn_record_ *record = qn_record_of(qn_store_of(world), field->entity);
    qn_cell cell = qn_cell_held(field->info, field->entity, record);
    qn_column_mark(cell.column, cell.row, qn_write_tick(world));
}

void qn_staging_commit(qn_staging *staging, const qn_world *world) {
    for (uint32_t i = 0; i < staging->fields.count; i++) {
        qn_staged_field *field = &staging->fields.items[i];
        if (field->type->kind == QN_KIND_STRING) {
            qn_name_index_notice(world, field->place);
        }
        qn_life_end(qn_heap_of(world), field->type, field->place);
        memcpy(field->place, &field->stand_in, field->type->size);
        mark(world, field);
    }
    if (staging->fields.count > 0) {
        staging->fields.count = 0;
        qn_map_clear(&staging->by_place);
    }
}

void qn_staging_free(qn_staging *staging, const qn_heap *heap) {
    assert(staging->fields.count == 0);
    qn_heap_free(heap, staging->fields.items);
    qn_map_free(heap, &staging->by_place);
}
