// What a world must tell its checkpoints, which lie in a later layer and leave these hooks with it.
#ifndef QUOIN_WORLD_CORE_CHECKPOINT_HOOKS_H
#define QUOIN_WORLD_CORE_CHECKPOINT_HOOKS_H

#include "world/core/core.h"

typedef struct qn_checkpoint_hooks {
    void (*refuse)(qn_core *core, const char *why);
    void (*retype)(qn_core *core, const qn_info *info, const qn_type *old);
    void (*release_tables)(qn_core *core);
    void (*renumber_tables)(qn_core *core, const uint32_t *numbers);
    void (*destroy)(qn_core *core);
} qn_checkpoint_hooks;

// Ends them all. `why` completes "cannot restore the checkpoint: ", and must last.
QN_INLINE void qn_checkpoints_refuse(qn_core *core, const char *why) {
    if (core->checkpoint_hooks != NULL) {
        core->checkpoint_hooks->refuse(core, why);
    }
}

// Due when a component has another type for good, before the old one is freed.
QN_INLINE void qn_checkpoints_retype(qn_core *core, const qn_info *info, const qn_type *old) {
    if (core->checkpoint_hooks != NULL) {
        core->checkpoint_hooks->retype(core, info, old);
    }
}

// Lets go of the tables that are empty both now and in every checkpoint, so that they can be freed.
QN_INLINE void qn_checkpoints_release_tables(qn_core *core) {
    if (core->checkpoint_hooks != NULL) {
        core->checkpoint_hooks->release_tables(core);
    }
}

// Due when the tables have got new numbers, which are given by their old ones.
QN_INLINE void qn_checkpoints_renumber_tables(qn_core *core, const uint32_t *numbers) {
    if (core->checkpoint_hooks != NULL) {
        core->checkpoint_hooks->renumber_tables(core, numbers);
    }
}

// Frees those that the program has not destroyed. They must all have been refused.
QN_INLINE void qn_checkpoints_free(qn_core *core) {
    if (core->checkpoint_hooks != NULL) {
        core->checkpoint_hooks->destroy(core);
    }
}

#endif
