#include "world/clock/clock.h"

static bool is_list_of(const qn_type *type, const qn_type *element) {
    return type->kind == QN_KIND_LIST && type->element->size == element->size &&
           (type->element->traits & QN_TRAIT_OWNS) == 0;
}

// A file may have declared anything under that name, so it is checked before it is written to.
static bool has_clock_layout(const qn_type *type) {
    const qn_field *fields = type->fields;
    return type->size == sizeof(QuoinClock) && type->count == 5 &&
           fields[0].type->kind == QN_KIND_U64 && fields[1].type->kind == QN_KIND_F64 &&
           fields[2].type->kind == QN_KIND_U64 &&
           fields[3].offset == offsetof(QuoinClock, timers) &&
           fields[4].offset == offsetof(QuoinClock, states) &&
           is_list_of(fields[3].type, QN_TYPE(QuoinTimer)) &&
           is_list_of(fields[4].type, QN_TYPE(QuoinEntered));
}

static qn_cell clock_cell(const qn_core *core) {
    const qn_info *info = qn_store_info(&core->store, QN_ID(QuoinClock));
    if (info == NULL || !has_clock_layout(info->about.type)) {
        return (qn_cell){0};
    }
    return qn_resource_cell(&core->store, info);
}

const QuoinClock *qn_clock_find(const qn_core *core) {
    qn_cell cell = clock_cell(core);
    return cell.column != NULL ? qn_column_at(cell.column, cell.row) : NULL;
}

QuoinClock *qn_clock_edit(qn_core *core) {
    qn_cell cell = clock_cell(core);
    if (cell.column == NULL) {
        return NULL;
    }
    qn_column_mark(cell.column, cell.row, core->store.tick);
    return qn_column_at(cell.column, cell.row);
}

void qn_clock_count_pass(qn_core *core) {
    QuoinClock *clock = qn_clock_edit(core);
    if (clock != NULL) {
        clock->passes++;
    }
}

static qn_status resize_clock_list(qn_core *core, size_t number, size_t count) {
    char *clock = (char *)qn_clock_edit(core);
    assert(clock != NULL);
    const qn_type *type = qn_store_info(&core->store, QN_ID(QuoinClock))->about.type;
    const qn_field *field = &type->fields[number];
    return qn_list_resize(&core->root, field->type, clock + field->offset, count);
}

qn_status qn_clock_resize_timers(qn_core *core, size_t count) {
    return resize_clock_list(core, 3, count);
}

qn_status qn_clock_resize_states(qn_core *core, size_t count) {
    return resize_clock_list(core, 4, count);
}

qn_status qn_clock_ensure(qn_world *world) {
    if (qn_clock_find(world->core_) != NULL) {
        return QN_OK;
    }
    if (qn_register(world, QuoinClock, .is.sparse = false).id == 0) {
        return qn_failure(world);
    }
    return qn_set_resource_id(world, QN_ID(QuoinClock), sizeof(QuoinClock), NULL);
}

static qn_status ensure_clock_later(qn_world *world, void *context) {
    (void)context;
    return qn_clock_ensure(world);
}

qn_status qn_clock_start(qn_world *world) {
    if (qn_need_stepping_thread(world, "start the clock") != QN_OK) {
        return QN_ERROR_STATE;
    }
    // Two queued starts must not set it twice, so it is looked for when their turn comes.
    qn_status status = qn_defer(world, ensure_clock_later, NULL, NULL);
    world->core_->schedule.wants_clock |= status == QN_OK;
    return status;
}

qn_clock qn_clock_read(const qn_world *world) {
    const QuoinClock *clock = qn_clock_find(world->core_);
    if (clock == NULL) {
        return (qn_clock){0};
    }
    return (qn_clock){clock->steps, clock->seconds, clock->passes};
}
