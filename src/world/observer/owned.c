#include "world/observer/owned.h"

#include "base/sort.h"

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
    qn_command *queue_end = core->calls.queue.last;
    observer->desc.callback(event, observer->desc.context);
    core->modules.charge = outer;
    const qn_module *container = qn_module_container(module);
    if (container != NULL && container->contain_reactions != NULL &&
        core->calls.queue.last != queue_end) {
        container->contain_reactions(core, module, queue_end);
    }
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
