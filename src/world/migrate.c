// Giving a component another layout. Every column is converted beside the old one, and only when
// all have been are they swapped in.
#include "type/convert.h"
#include "world/component.h"

typedef struct migration {
    qn_world *world;
    const qn_info *old;
    qn_info new_info; // as much of one as a column needs
    QN_VECTOR(qn_column) columns;
    uint32_t next; // when swapping or undoing
} migration;

static void unmake_values(const qn_heap *heap, const qn_column *column, qn_rows_in_use used) {
    for (uint32_t row = 0; row < used.count; row++) {
        if (qn_row_is_used(used, row)) {
            qn_life_unmake(heap, column->info->about.type, qn_column_at(column, row), QN_BIRTH_RAW);
        }
    }
    qn_heap_free(heap, column->block);
}

static bool convert_column(qn_column *old, const qn_rows_in_use *used, void *context) {
    migration *m = context;
    const qn_heap *heap = qn_heap_of(m->world);
    qn_column column = qn_column_make(&m->new_info, 0);
    column.stagger = old->stagger;
    if (!qn_reserve(heap, &m->columns, m->columns.count + 1) ||
        !qn_column_reserve(heap, &column, (qn_rows_in_use){0}, old->capacity)) {
        qn_error_memory(qn_error_of(m->world));
        return false;
    }
    qn_rows_in_use done = *used;
    for (done.count = 0; done.count < used->count; done.count++) {
        if (qn_row_is_used(*used, done.count) &&
            qn_convert(heap, m->new_info.about.type, qn_column_at(&column, done.count),
                       m->old->about.type, qn_column_at(old, done.count), QN_BIRTH_RAW,
                       qn_error_of(m->world)) != QN_OK) {
            qn_error *error = qn_error_of(m->world);
            qn_error_set(error, error->status, "on the entity %s: %s",
                         qn_mention_owner(m->world, (qn_cell){old, done.count}).text,
                         error->message);
            unmake_values(heap, &column, done);
            return false;
        }
    }
    m->columns.items[m->columns.count++] = column;
    return true;
}

static bool undo_column(qn_column *old, const qn_rows_in_use *used, void *context) {
    (void)old;
    migration *m = context;
    if (m->next == m->columns.count) {
        return false;
    }
    unmake_values(qn_heap_of(m->world), &m->columns.items[m->next++], *used);
    return true;
}

static bool swap_column(qn_column *old, const qn_rows_in_use *used, void *context) {
    migration *m = context;
    const qn_column *column = &m->columns.items[m->next++];
    unmake_values(qn_heap_of(m->world), old, *used);
    old->data = column->data;
    qn_column_publish(old);
    old->block = column->block;
    old->size = column->size;
    if (old->tracks[QN_TRACK_CHANGED] != NULL && used->count > 0) {
        qn_track_mark_range(old->tracks[QN_TRACK_CHANGED], 0, used->count, used->count,
                            qn_store_of(m->world)->tick);
    }
    return true;
}

static void mark_links(const qn_store *store, const qn_links *links) {
    qn_rows_in_use used = qn_links_in_use(links);
    for (uint32_t link = 0; links->tracks[QN_TRACK_CHANGED] != NULL && link < used.count; link++) {
        if (qn_row_is_used(used, link)) {
            qn_track_mark(links->tracks[QN_TRACK_CHANGED],
                          qn_entity_slot(qn_link_at(links, link)->source), store->tick);
        }
    }
}

static qn_status convert_all(qn_world *world, const qn_info *info, const qn_type *type) {
    const qn_store *store = qn_store_of(world);
    migration m = {.world = world, .old = info};
    m.new_info.size = (uint32_t)type->size;
    m.new_info.about.type = type;
    bool converted = qn_store_each_column(info, store, convert_column, &m);
    qn_store_each_column(info, store, converted ? swap_column : undo_column, &m);
    qn_heap_free(&store->heap, m.columns.items);
    if (!converted) {
        const qn_error *error = qn_error_of(world);
        return qn_fail(world, error->status, "cannot migrate %s: %s", info->name, error->message);
    }
    if (info->links != NULL) {
        mark_links(store, info->links);
    }
    return QN_OK;
}

// A component's id is the hash of its name, so a new name would leave the values under the old one.
static qn_status register_new(qn_world *world, const qn_component_desc *desc) {
    if (desc->was != NULL &&
        qn_component_get_info(world, qn_component_id(desc->was, strlen(desc->was))) != NULL) {
        return qn_fail(world, QN_ERROR_CONFLICT,
                       "cannot migrate %s to the name %s: a live component keeps its name",
                       desc->was, desc->type->name);
    }
    return qn_component_register(world, desc).id != 0 ? QN_OK : qn_failure(world);
}

qn_status qn_component_migrate(qn_world *world, const qn_component_desc *desc) {
    const qn_core *core = world->core_;
    if (world->mode_ != QN_MODE_DIRECT || core->steps > 0 || core->drains > 0 ||
        core->loop_queues != NULL) {
        return qn_fail(world, QN_ERROR_STATE,
                       "cannot migrate a component during a step, or while changes are queued");
    }
    qn_registration r;
    if (qn_registration_make(world, desc, &r) != QN_OK) {
        return qn_failure(world);
    }
    qn_info *info = r.existing;
    if (info == NULL) {
        qn_registration_drop(world, &r);
        return register_new(world, desc);
    }
    qn_status status = QN_OK;
    if (!qn_type_same_layout(info->about.type, r.type)) {
        bool built_in = info->serial <= core->disabled->serial;
        status = built_in ? qn_fail(world, QN_ERROR_INVALID, "cannot migrate %s: it is built in",
                                    info->name)
                          : convert_all(world, info, r.type);
    }
    if (status == QN_OK) {
        qn_registration_install(world, info, &r);
    } else {
        qn_registration_drop(world, &r);
    }
    return status;
}
