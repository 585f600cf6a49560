#include "schedule/module/reactions.h"

#include "world/command/stretch.h"

// The memory of a stretch of what a contained module's observer has queued.
typedef struct contained_reactions {
    qn_core *core;
    qn_module *module;
} contained_reactions;

static void fail_reactions(void *memory, qn_status status) {
    const contained_reactions *reactions = memory;
    qn_module_contain(reactions->module, status, &reactions->core->scope.error);
}

static void end_reactions(void *memory) {
    const contained_reactions *reactions = memory;
    qn_module_let_go(reactions->core, reactions->module);
}

void qn_contain_reactions(qn_core *core, qn_module *module, void *start) {
    static const qn_stretch_desc desc = {
        .fail = fail_reactions, .end = end_reactions, .size = sizeof(contained_reactions)};
    contained_reactions *reactions = qn_queue_stretch(&core->root, start, &desc);
    if (reactions == NULL) {
        qn_report_memory(&core->root);
        return;
    }
    *reactions = (contained_reactions){core, qn_module_hold(module)};
}
