#include "schedule/module/possessions.h"

// Its key follows it in the same block.
typedef struct qn_owned_thing {
    qn_possession desc;
    uint32_t holdings;
} qn_owned_thing;

static void add_holding(qn_core *core, qn_holdings *holdings, qn_owned_thing *thing) {
    assert(holdings->count < holdings->capacity);
    thing->holdings++;
    holdings->items[holdings->count++] = (qn_holding){qn_ownership_claim(core), thing, false};
}

qn_status qn_holdings_add(qn_world *world, qn_holdings *holdings, const qn_possession *possession) {
    const qn_heap *heap = qn_heap_of(world);
    size_t key_size = possession->key != NULL ? strlen(possession->key) + 1 : 0;
    if (!qn_reserve(heap, holdings, (size_t)holdings->count + 1)) {
        return qn_fail_memory(world);
    }
    qn_owned_thing *thing = qn_heap_zeroed(heap, 1, sizeof *thing + key_size);
    if (thing == NULL) {
        return qn_fail_memory(world);
    }
    thing->desc = *possession;
    if (possession->key != NULL) {
        thing->desc.key = memcpy(thing + 1, possession->key, key_size);
    }
    add_holding(world->core_, holdings, thing);
    return QN_OK;
}

static bool is_taken_over(const qn_holdings *holdings, const qn_owned_thing *thing) {
    if (thing->holdings == 1) {
        return false;
    }
    for (uint32_t i = 0; i < holdings->count; i++) {
        const qn_holding *holding = &holdings->items[i];
        if (holding->thing == thing && !holding->retired && holding->ownership.aside_in == 0) {
            return true;
        }
    }
    return false;
}

static bool is_left_for(const qn_holding *holding, const qn_module *module, const char *key) {
    return !holding->retired && holding->ownership.aside_in != 0 &&
           holding->thing->desc.key != NULL && strcmp(holding->thing->desc.key, key) == 0 &&
           strcmp(holding->ownership.module->desc.name, module->desc.name) == 0;
}

void *qn_holdings_keep(qn_world *world, qn_holdings *holdings, const char *key) {
    const qn_module *module = qn_module_in_charge(world->core_);
    for (uint32_t i = 0; i < holdings->count; i++) {
        qn_owned_thing *thing = holdings->items[i].thing;
        if (!is_left_for(&holdings->items[i], module, key) || is_taken_over(holdings, thing)) {
            continue;
        }
        if (!qn_reserve(qn_heap_of(world), holdings, (size_t)holdings->count + 1)) {
            qn_report_memory(world);
            return NULL;
        }
        add_holding(world->core_, holdings, thing);
        return thing->desc.thing;
    }
    return NULL;
}

void qn_holdings_sweep(qn_holdings *holdings, const qn_sweep *sweep) {
    for (uint32_t i = 0; i < holdings->count; i++) {
        qn_holding *holding = &holdings->items[i];
        if (!holding->retired) {
            holding->retired = qn_ownership_sweep(&holding->ownership, sweep) == QN_END_FOR_GOOD;
        }
    }
}

static void end_holding(qn_core *core, qn_holding holding) {
    qn_owned_thing *thing = holding.thing;
    if (--thing->holdings == 0) {
        // What a clean-up adds is not for the module that happens to have caused it.
        qn_charge outer = qn_module_take_charge(core, NULL);
        thing->desc.clean_up(&core->root, thing->desc.thing);
        core->modules.charge = outer;
        qn_heap_free(&core->store.heap, thing);
    }
    qn_module_let_go(core, holding.ownership.module);
}

void qn_holdings_tidy(qn_core *core, qn_holdings *holdings, bool all) {
    // A clean-up may define or remove modules, so the search begins anew after each.
    uint32_t end = holdings->count;
    while (end > 0) {
        qn_holding holding = holdings->items[--end];
        if (holding.retired || all) {
            qn_erase(holdings, end);
            end_holding(core, holding);
            end = holdings->count;
        }
    }
}
