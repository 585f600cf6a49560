// Every column is converted beside the old one, and only when all have been are they swapped in.
#include "world/component/migrate.h"

#include "type/build.h"
#include "type/convert.h"
#include "world/core/checkpoint_hooks.h"
#include "world/core/history_hooks.h"
#include "world/shard/shard.h"

typedef struct conversion {
    qn_world *world;
    qn_migration *migration;
    qn_waiver waiver;
    qn_info new_info; // as much of one as a column needs
} conversion;

static void unmake_values(const qn_heap *heap, const qn_type *type, const qn_column *column,
                          qn_rows_in_use used) {
    // Foreign values never convert, so any that are here have just been constructed.
    qn_birth birth = type->foreign != NULL ? QN_BIRTH_INIT : QN_BIRTH_RAW;
    for (uint32_t row = 0; row < used.count; row++) {
        if (qn_row_is_used(used, row)) {
            qn_life_unmake(heap, type, qn_column_at(column, row), birth);
        }
    }
}

static void free_parked(const qn_heap *heap, qn_migration *m, const qn_type *type) {
    qn_rows_in_use used =
        m->info->links != NULL ? qn_links_in_use(m->info->links) : (qn_rows_in_use){0};
    for (uint32_t i = 0; i < m->columns.count; i++) {
        const qn_parked_column *parked = &m->columns.items[i];
        used.count = parked->count;
        unmake_values(heap, type, &parked->values, used);
        qn_heap_free(heap, parked->values.block);
    }
    qn_heap_free(heap, m->columns.items);
}

static bool is_waived(const conversion *c, qn_cell cell) {
    const qn_info *info = c->migration->info;
    qn_unfit_value unfit = {info->about.component, qn_cell_owner(c->world, cell),
                            info->links != NULL ? qn_link_at(info->links, cell.row)->target : 0,
                            c->migration->old_type, qn_column_at(cell.column, cell.row)};
    return c->waiver.covers != NULL &&
           ((unfit.type->traits | c->new_info.about.type->traits) & QN_TRAIT_HOOKS) == 0 &&
           c->waiver.covers(&unfit, c->waiver.context);
}

static bool convert_cell(const conversion *c, qn_cell cell, void *to) {
    const qn_heap *heap = qn_heap_of(c->world);
    const qn_type *type = c->new_info.about.type;
    qn_error *error = qn_error_of(c->world);
    qn_status status = qn_convert(heap, type, to, c->migration->old_type,
                                  qn_column_at(cell.column, cell.row), QN_BIRTH_RAW, error);
    if (status != QN_OK && status != QN_ERROR_MEMORY && is_waived(c, cell)) {
        status = qn_convert(heap, type, to, type, type->defaults, QN_BIRTH_RAW, error);
    }
    if (status != QN_OK) {
        qn_error_set(error, error->status, "on the entity %s: %s",
                     qn_mention_owner(c->world, cell).text, error->message);
    }
    return status == QN_OK;
}

static bool convert_column(qn_column *old, const qn_rows_in_use *used, void *context) {
    conversion *c = context;
    const qn_heap *heap = qn_heap_of(c->world);
    qn_error *error = qn_error_of(c->world);
    if (!qn_push(heap, &c->migration->columns,
                 ((qn_parked_column){old, qn_column_make(&c->new_info, 0), 0}))) {
        qn_error_memory(error);
        return false;
    }
    qn_parked_column *parked = &c->migration->columns.items[c->migration->columns.count - 1];
    parked->values.stagger = old->stagger;
    if (!qn_column_reserve(heap, &parked->values, (qn_rows_in_use){0}, old->capacity)) {
        qn_error_memory(error);
        return false;
    }
    for (; parked->count < used->count; parked->count++) {
        uint32_t row = parked->count;
        if (qn_row_is_used(*used, row) &&
            !convert_cell(c, (qn_cell){old, row}, qn_column_at(&parked->values, row))) {
            return false;
        }
    }
    return true;
}

static void swap_values(qn_parked_column *parked) {
    qn_column *home = parked->home;
    qn_column old = *home;
    home->data = parked->values.data;
    home->block = parked->values.block;
    home->size = parked->values.size;
    qn_column_publish(home);
    parked->values = old;
}

static qn_status fail_as_busy(const qn_world *world) {
    return qn_fail(world, QN_ERROR_STATE,
                   "cannot migrate a component during a step, or while changes are queued");
}

qn_status qn_migration_check(const qn_world *world) {
    const qn_core *core = world->core_;
    bool busy = core->schedule.steps > 0 || core->calls.drains > 0;
    // A queued command may hold a value of the old layout.
    bool waiting = core->calls.loops.queue.first != NULL || core->calls.queue.first != NULL;
    return busy || waiting ? fail_as_busy(world) : QN_OK;
}

qn_status qn_migration_begin(qn_world *world, qn_info *info, const qn_type *type, qn_waiver waiver,
                             qn_migration *m) {
    qn_store *store = qn_store_of(world);
    *m = (qn_migration){.info = info,
                        .old_type = info->about.type,
                        .old_revision = info->revision,
                        .converts = !qn_type_same_layout(info->about.type, type)};
    if (m->converts && info->serial <= world->core_->built_in.disabled->serial) {
        return qn_fail(world, QN_ERROR_INVALID, "cannot migrate %s: it is built in", info->name);
    }
    if (info->about.is.symmetric && qn_check_symmetric_data(world, type) != QN_OK) {
        return QN_ERROR_INVALID;
    }
    conversion c = {world,
                    m,
                    waiver,
                    {.size = (uint32_t)type->size, .former_size = info->size, .about.type = type}};
    if (m->converts && !qn_store_each_column(info, store, convert_column, &c)) {
        free_parked(&store->heap, m, type);
        const qn_error *error = qn_error_of(world);
        return qn_fail(world, error->status, "cannot migrate %s: %s", info->name, error->message);
    }
    for (uint32_t i = 0; i < m->columns.count; i++) {
        swap_values(&m->columns.items[i]);
    }
    info->former_size = info->size;
    info->claim.signature = 0;
    qn_retype(store, info, type);
    return QN_OK;
}

static bool empty_column(qn_column *column, const qn_rows_in_use *used, void *context) {
    const qn_info *info = column->info;
    unmake_values(context, info->about.type, column, *used);
    column->size = info->former_size;
    return true;
}

// Columns may have been made or have grown meanwhile, so the old values are copied back into them.
static void take_back(qn_store *store, qn_migration *m) {
    qn_info *info = m->info;
    if (m->converts) {
        qn_store_each_column(info, store, empty_column, &store->heap);
    }
    for (uint32_t i = 0; i < m->columns.count; i++) {
        qn_parked_column *parked = &m->columns.items[i];
        if (parked->count > 0 && parked->values.size > 0) {
            memcpy(parked->home->data, parked->values.data,
                   (size_t)parked->count * parked->values.size);
        }
        parked->count = 0;
    }
    const qn_type *given_up = info->about.type;
    qn_retype(store, info, m->old_type);
    info->revision = m->old_revision;
    m->old_type = given_up;
}

static void mark_links(const qn_store *store, const qn_links *links) {
    if (links->tracks[QN_TRACK_CHANGED] == NULL) {
        return;
    }
    qn_rows_in_use used = qn_links_in_use(links);
    for (uint32_t link = 0; link < used.count; link++) {
        if (qn_row_is_used(used, link)) {
            qn_track_mark(links->tracks[QN_TRACK_CHANGED],
                          qn_entity_slot(qn_link_at(links, link)->source), store->tick);
        }
    }
}

void qn_migration_end(qn_core *core, qn_migration *m, bool keep) {
    qn_store *store = &core->store;
    if (keep) {
        qn_checkpoints_retype(core, m->info, m->old_type);
        qn_history_note_retype(core, m->info, m->old_type);
    }
    if (!keep) {
        take_back(store, m);
    } else if (m->converts && m->info->links != NULL) {
        mark_links(store, m->info->links);
    }
    for (uint32_t i = 0; i < m->columns.count; i++) {
        const qn_parked_column *parked = &m->columns.items[i];
        qn_track *track = parked->home->tracks[QN_TRACK_CHANGED];
        if (track != NULL && parked->count > 0) {
            qn_track_mark_range(track, 0, parked->count, parked->count, store->tick);
        }
    }
    m->info->former_size = 0;
    free_parked(&store->heap, m, m->old_type);
    qn_type_free(&store->heap, m->old_type);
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
    qn_world_flush(world);
    if (qn_need_whole(world, "migrate a component") != QN_OK) {
        return QN_ERROR_STATE;
    }
    if (world->mode_ != QN_MODE_DIRECT) {
        return fail_as_busy(world);
    }
    if (qn_migration_check(world) != QN_OK) {
        return QN_ERROR_STATE;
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
    qn_migration migration;
    if (qn_migration_begin(world, info, r.type, (qn_waiver){0}, &migration) != QN_OK) {
        qn_registration_drop(world, &r);
        return qn_failure(world);
    }
    qn_migration_end(world->core_, &migration, true);
    qn_registration_install(world, info, &r);
    return QN_OK;
}
