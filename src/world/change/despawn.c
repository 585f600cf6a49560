// Despawning one entity, many or all.
#include "world/command/command.h"
#include "world/transaction/transaction.h"

// `gathered` is false if memory ran out while they were being found.
static qn_status finish_despawn(qn_core *core, bool gathered) {
    if (!gathered) {
        qn_gather_end(core);
        return qn_fail_memory(&core->root);
    }
    return qn_transaction_run(core, &(qn_transaction){.despawns = true});
}

// Whether an entity is only a row of plain values, whose end nobody hears of. Its table must have
// none of the `barred` flags either.
QN_INLINE bool is_only_a_row(const qn_store *store, qn_entity entity, const qn_table *table,
                             uint32_t barred) {
    barred |= QN_DESPAWN_NEEDS_CARE | QN_FLAG_OBSERVED(QN_ON_REMOVE);
    return QN_LIKELY((table->flags & barred) == 0 && store->journal.despawn_loggers == 0 &&
                     qn_store_members(store, qn_entity_slot(entity)) == 0);
}

QN_INLINE bool despawn_quickly(qn_store *store, qn_entity entity, const qn_record_ *record) {
    qn_table *table = store->tables.items[record->table];
    if (!is_only_a_row(store, entity, table, 0)) {
        return false;
    }
    qn_despawn_release(store, table, entity, record->row);
    return true;
}

static qn_status run_despawn(qn_core *core, qn_command *command) {
    qn_entity entity = command->entity;
    if (despawn_quickly(&core->store, entity, qn_record_of(&core->store, entity))) {
        return QN_OK;
    }
    return finish_despawn(core, qn_gather_owned(core, entity, QN_OWNERS_LAST));
}

QN_NOINLINE static qn_status submit_despawn(qn_world *world, qn_entity entity) {
    qn_store *store = qn_store_of(world);
    const qn_record_ *record = qn_store_record(store, entity);
    if (world->mode_ == QN_MODE_DIRECT && record != NULL &&
        despawn_quickly(store, entity, record)) {
        qn_stress(store);
        return QN_OK;
    }
    qn_command *command = qn_command_begin_on(world, entity, sizeof *command, run_despawn);
    if (command == NULL) {
        return qn_failure(world);
    }
    command->effect = QN_EFFECT_DESPAWN;
    return qn_command_submit(world, command);
}

// The usual case calls nothing, and so has few registers to save.
qn_status qn_despawn(qn_world *world, qn_entity entity) {
    qn_store *store = qn_store_of(world);
    const qn_record_ *record = qn_store_record(store, entity);
    if (QN_UNLIKELY(world->mode_ != QN_MODE_DIRECT || record == NULL)) {
        return submit_despawn(world, entity);
    }
    qn_table *table = store->tables.items[record->table];
    if (!is_only_a_row(store, entity, table, QN_MOVE_NEEDS_CARE)) {
        return submit_despawn(world, entity);
    }
    uint32_t row = record->row;
    qn_slots_release(store, entity);
    store->slots.alive--;
    qn_table_close_plainly(store, table, row);
    qn_stress(store);
    return QN_OK;
}

static bool gather_list(qn_core *core, const qn_list_command *list) {
    for (size_t i = 0; i < list->count; i++) {
        // An earlier command of the queue may have despawned it.
        bool alive = qn_store_record(&core->store, list->entities[i]) != NULL;
        if (alive && !qn_gather_owned(core, list->entities[i], QN_OWNERS_LAST)) {
            return false;
        }
    }
    return true;
}

static qn_status run_despawn_many(qn_core *core, qn_command *command) {
    return finish_despawn(core, gather_list(core, (qn_list_command *)command));
}

qn_status qn_despawn_many(qn_world *world, const qn_entity *entities, size_t count) {
    qn_list_command *c = qn_command_begin(world, sizeof *c, run_despawn_many);
    if (c == NULL || !qn_command_keep(world, &entities, count)) {
        return qn_failure(world);
    }
    // A queued command passes over those that are dead by its turn.
    if (qn_is_at_rest(world)) {
        for (size_t i = 0; i < count; i++) {
            if (!qn_need_usable(world, entities[i])) {
                return QN_ERROR_DEAD;
            }
        }
    }
    c->entities = entities;
    c->count = count;
    c->command.effect = QN_EFFECT_DESPAWN;
    return qn_command_submit(world, &c->command);
}

static qn_status run_clear(qn_core *core, qn_command *command) {
    (void)command;
    qn_status status = finish_despawn(core, qn_gather_all(core));
    if (status == QN_OK) {
        core->store.origins.replacements++;
        core->store.origins.setbacks++;
    }
    return status;
}

qn_status qn_world_clear(qn_world *world) {
    qn_command *command = qn_command_begin(world, sizeof *command, run_clear);
    if (command == NULL) {
        return qn_failure(world);
    }
    command->effect = QN_EFFECT_DESPAWN_ALL;
    return qn_command_submit(world, command);
}
