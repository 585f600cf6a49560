#include "world/observer/early_sets.h"

#include "type/life.h"

typedef struct qn_early_set {
    struct qn_early_set *next;
    qn_set_place place; // without an entity if the write has been undone
    void *old;          // null unless it is wanted
    void *written;      // there is space for it whenever there is an `old`
    bool has_written;
} qn_early_set;

static void end_copies(qn_core *core, const qn_early_set *set) {
    const qn_type *type = set->place.info->about.type;
    if (set->old != NULL) {
        qn_life_end(&core->store.heap, type, set->old);
    }
    if (set->has_written) {
        qn_life_end(&core->store.heap, type, set->written);
    }
}

static qn_status run_early_sets(qn_core *core, qn_command *command) {
    const qn_early_sets *sets = (qn_early_sets *)command;
    for (const qn_early_set *set = sets->first; set != NULL; set = set->next) {
        const void *current = command->dropped ? NULL : qn_set_place_find(&core->store, set->place);
        if (current != NULL) {
            qn_set_values values = {.current = sets->for_all ? current : NULL,
                                    .old = set->old,
                                    .written = set->written};
            qn_notify_overwrite(core, set->place, values);
        }
        end_copies(core, set);
    }
    return QN_OK;
}

void qn_early_sets_init(qn_early_sets *sets, bool for_all) {
    sets->command.run = run_early_sets;
    sets->command.effect = QN_EFFECT_NONE;
    sets->command.always_run = true;
    sets->for_all = for_all;
}

static bool copy_value(qn_core *core, const qn_info *info, void *to, const void *from) {
    if ((info->flags & QN_FLAG_OWNS) == 0) {
        qn_copy_bytes(to, from, info->size);
        return true;
    }
    // What a `copy` hook changes must wait, since the caller is about to write.
    bool at_rest = qn_is_at_rest(&core->root);
    if (at_rest) {
        qn_call_begin(core);
    }
    qn_status status = qn_life_copy(&core->store.heap, info->about.type, to, from, QN_BIRTH_KEEP);
    if (at_rest) {
        qn_call_cancel(core);
    }
    return status == QN_OK;
}

static bool keep_copies(qn_core *core, qn_arena *arena, qn_early_set *set, const void *old,
                        const void *written) {
    const qn_info *info = set->place.info;
    const qn_type *type = info->about.type;
    set->old = qn_arena_take(&core->store.heap, arena, type->size, type->align);
    set->written = qn_arena_take(&core->store.heap, arena, type->size, type->align);
    if (set->old == NULL || set->written == NULL || !copy_value(core, info, set->old, old)) {
        return false;
    }
    if (written != NULL && !copy_value(core, info, set->written, written)) {
        end_copies(core, set);
        return false;
    }
    set->has_written = written != NULL;
    return true;
}

bool qn_early_sets_add(qn_core *core, qn_arena *arena, qn_early_sets *sets, qn_set_place place,
                       const void *old, const void *written) {
    qn_early_set *set = qn_arena_take(&core->store.heap, arena, sizeof *set, sizeof(uint64_t));
    if (set == NULL) {
        return false;
    }
    *set = (qn_early_set){.place = place};
    if (qn_keeps_old(place.info) && !keep_copies(core, arena, set, old, written)) {
        return false;
    }
    if (sets->last == NULL) {
        sets->first = set;
    } else {
        sets->last->next = set;
    }
    sets->last = set;
    return true;
}

// A write that cannot be told of is undone, which takes no memory.
static void take_back(qn_core *core, qn_early_set *set, void *value) {
    const qn_type *type = set->place.info->about.type;
    qn_life_end(&core->store.heap, type, value);
    qn_life_move(type, value, set->old);
    set->old = NULL;
    set->place.entity = 0;
}

bool qn_early_sets_seal(qn_core *core, qn_early_sets *sets) {
    bool sealed = true;
    for (qn_early_set *set = sets->first; set != NULL; set = set->next) {
        if (set->old == NULL || set->has_written) {
            continue;
        }
        void *value = qn_set_place_find(&core->store, set->place);
        assert(value != NULL);
        set->has_written = copy_value(core, set->place.info, set->written, value);
        if (!set->has_written) {
            take_back(core, set, value);
            sealed = false;
        }
    }
    return sealed;
}

qn_early_sets *qn_early_set_make(qn_core *core, qn_arena *arena, qn_set_place place,
                                 const void *old, const void *written) {
    qn_early_sets *sets = qn_arena_zeroed(&core->store.heap, arena, 1, sizeof *sets);
    if (sets == NULL) {
        return NULL;
    }
    qn_early_sets_init(sets, false);
    return qn_early_sets_add(core, arena, sets, place, old, written) ? sets : NULL;
}
