#include "world/observer/owned.h"

#include "base/sort.h"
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

// They are applied by the call that raised the event, which they must not fail.
static void contain_reactions(qn_core *core, qn_module *module, void *start) {
    static const qn_stretch_desc desc = {
        .fail = fail_reactions, .end = end_reactions, .size = sizeof(contained_reactions)};
    const qn_module *container = qn_module_container(module);
    // A guest has made a stretch of its own.
    if (container == NULL || container->hear != NULL || qn_queue_end(&core->root) == start) {
        return;
    }
    contained_reactions *reactions = qn_queue_stretch(&core->root, start, &desc);
    if (reactions == NULL) {
        qn_report_memory(&core->root);
        return;
    }
    *reactions = (contained_reactions){core, qn_module_hold(module)};
}

void qn_observer_call_owned(qn_core *core, const qn_observer *observer, const qn_event *event) {
    qn_module *module = observer->ownership.module;
    if (qn_module_switched_off(module) != NULL) {
        return;
    }
    // A callback returns nothing, so a failure shows only in the world's last error.
    qn_error *error = &core->scope.error;
    qn_status earlier = error->status;
    error->status = QN_OK;
    qn_charge outer = qn_module_take_charge(core, module);
    void *queue_end = qn_queue_end(&core->root);
    observer->desc.callback(event, observer->desc.context);
    core->modules.charge = outer;
    contain_reactions(core, module, queue_end);
    if (error->status == QN_OK) {
        error->status = earlier;
    } else {
        qn_module_contain(module, error->status, error);
    }
}

static int compare_observer_orders(const void *a, const void *b, void *context) {
    (void)context;
    uint64_t first = *(const uint64_t *)a;
    uint64_t second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

bool qn_observers_note_place(qn_core *core, const qn_module *module, qn_old_place *place) {
    const qn_heap *heap = &core->store.heap;
    for (const qn_observer *observer = core->observers.newest; observer != NULL;
         observer = observer->older) {
        if (qn_observer_is_present(observer) &&
            qn_module_is_within(observer->ownership.module, module) &&
            !qn_push(heap, &place->observer_orders, observer->order)) {
            return false;
        }
    }
    size_t count = place->observer_orders.count;
    if (count == 0) {
        return true;
    }
    if (!qn_reserve(heap, &place->observer_orders, 2 * count)) {
        return false;
    }
    uint64_t *orders = place->observer_orders.items;
    qn_sort(&(qn_sorter){sizeof *orders, compare_observer_orders, NULL, orders + count}, orders,
            count);
    return true;
}
