#include "net/realtime/inputs.h"

#include "net/realtime/leaves.h"

#include <math.h>

const net_item *qn_net_input_item(const qn_world *world, const net_schema *schema,
                                  qn_component input) {
    const char *name = qn_component_get_info(world, input)->name;
    for (uint32_t i = 0; i < schema->messages.count; i++) {
        const net_item *item = &schema->messages.items[i];
        if (item->info->component.id != input.id) {
            continue;
        }
        if (item->cells - 1 >= QN_MAX_INPUT_NUMBERS ||
            (item->info->type->traits & (QN_TRAIT_OWNS | QN_TRAIT_HOOKS)) != 0) {
            qn_fail(world, QN_ERROR_INVALID, "%s has changed so that it cannot be an input", name);
            return NULL;
        }
        return item;
    }
    qn_fail(world, QN_ERROR_CONFLICT, "the server has not declared %s as its input", name);
    return NULL;
}

bool qn_net_inputs_suit(const qn_world *world, net_inputs *inputs, const net_item *item) {
    uint32_t width = item->cells + 1;
    if (inputs->width == width && inputs->fingerprint == item->fingerprint) {
        return true;
    }
    if (!qn_vector_reserve(world, &inputs->cells, (size_t)NET_INPUT_WINDOW * (width + 1))) {
        return false;
    }
    inputs->width = width;
    inputs->fingerprint = item->fingerprint;
    qn_net_inputs_empty(inputs);
    return true;
}

static uint64_t *place_of(const net_inputs *inputs, uint64_t tick) {
    return inputs->cells.items + tick % NET_INPUT_WINDOW * (inputs->width + 1);
}

void qn_net_inputs_empty(net_inputs *inputs) {
    for (uint64_t tick = 0; inputs->width != 0 && tick < NET_INPUT_WINDOW; tick++) {
        *place_of(inputs, tick) = 0;
    }
}

uint64_t *qn_net_inputs_find(const net_inputs *inputs, uint64_t tick) {
    if (inputs->width == 0 || tick == 0 || *place_of(inputs, tick) != tick) {
        return NULL;
    }
    return place_of(inputs, tick) + 1;
}

uint64_t *qn_net_inputs_place(net_inputs *inputs, uint64_t tick) {
    assert(inputs->width != 0 && tick != 0);
    uint64_t *place = place_of(inputs, tick);
    *place = tick;
    return place + 1;
}

static void tame_leaf(const net_leaf *leaf, void *context) {
    uint64_t *cells = (uint64_t *)context + leaf->cell;
    if (net_is_float(leaf->node) && !isfinite(qn_net_float_in(leaf->node, cells))) {
        memset(cells, 0, leaf->node->cells * sizeof *cells);
    }
}

void qn_net_input_tame(const net_item *item, uint64_t *cells) {
    qn_net_visit_leaves(item->plan, tame_leaf, cells);
}

typedef struct latching {
    uint64_t *cells;
    const uint64_t *earlier;
} latching;

static void latch_leaf(const net_leaf *leaf, void *context) {
    const latching *both = context;
    if (leaf->node->kind == QN_KIND_BOOL) {
        both->cells[leaf->cell] |= both->earlier[leaf->cell];
    }
}

void qn_net_input_latch(const net_item *item, uint64_t *cells, const uint64_t *earlier) {
    qn_net_visit_leaves(item->plan, latch_leaf, &(latching){cells, earlier});
}

void qn_net_input_write(qn_iter *it, size_t row, const net_item *item, const void *value) {
    const qn_type *type = item->info->type;
    char *values = qn_write_unmarked_id(it, item->info->component, type->size);
    if (values != NULL && !qn_value_equal(type, values + row * type->size, value)) {
        memcpy(values + row * type->size, value, type->size);
        qn_mark_id(it, item->info->component, row);
    }
}
