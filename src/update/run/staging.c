#include "update/run/staging.h"

#include "type/life.h"
#include "type/shape.h"
#include "world/name/name_index.h"
#include "world/transaction/link_change.h"

static void free_stand_in(const qn_heap *heap, const qn_staged_field *field) {
    if (field->type->foreign != NULL) {
        qn_heap_free(heap, field->stand_in.foreign);
    }
}

static bool make_stand_in(const qn_heap *heap, qn_staged_field *field) {
    const qn_type *type = field->type;
    assert(type->foreign != NULL || type->size <= sizeof field->stand_in);
    if (type->foreign != NULL) {
        field->stand_in.foreign = qn_heap_resize(heap, NULL, 1, type->size);
        if (field->stand_in.foreign == NULL) {
            return false;
        }
    }
    if (qn_life_copy(heap, type, qn_stand_in_of(field), field->place, QN_BIRTH_KEEP) != QN_OK) {
        free_stand_in(heap, field);
        return false;
    }
    return true;
}

char *qn_staging_open(qn_staging *staging, const qn_heap *heap, qn_staged_field field) {
    char *found = qn_staging_find(staging, field.place);
    if (found != field.place) {
        return found;
    }
    size_t needed = (size_t)staging->fields.count + 1;
    if (!qn_reserve(heap, &staging->fields, needed) ||
        !qn_map_reserve(heap, &staging->by_place, needed)) {
        return NULL;
    }
    if (!make_stand_in(heap, &field)) {
        return NULL;
    }
    uint32_t index = staging->fields.count++;
    staging->fields.items[index] = field;
    qn_map_put(&staging->by_place, (uintptr_t)field.place, index);
    return qn_stand_in_of(&staging->fields.items[index]);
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
        qn_life_move(field->type, field->place, qn_stand_in_of(field));
        free_stand_in(qn_heap_of(world), field);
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
