#include "net/codec/cells.h"

#include "sdk/type.h"

#include <float.h>
#include <math.h>

// A quantised float is a signed number of steps below MOST_STEPS, or else marked RAW: an f32 with
// its bits in the same cell, and an f64 with them in a second one.
#define MOST_STEPS (INT64_C(1) << 52)
#define RAW (UINT64_C(1) << 62)

#define LOAD(T, from) (*(const T *)memcpy(&(T){0}, from, sizeof(T)))

QN_INLINE uint64_t quantise(double value, double step, double most) {
    double steps = value / step;
    if (!(fabs(steps) < (double)(MOST_STEPS - 1)) || fabs(value) + step >= most) {
        return RAW;
    }
    return (uint64_t)(int64_t)(steps + copysign(0.5, steps));
}

static void flatten_scalar(const net_node *node, const char *value, uint64_t *cell) {
    switch (node->kind) {
    case QN_KIND_BOOL:
        *cell = LOAD(uint8_t, value) != 0;
        break;
    case QN_KIND_I8:
        *cell = (uint64_t)(int64_t)LOAD(int8_t, value);
        break;
    case QN_KIND_I16:
        *cell = (uint64_t)(int64_t)LOAD(int16_t, value);
        break;
    case QN_KIND_I32:
    case QN_KIND_ENUM:
        *cell = (uint64_t)(int64_t)LOAD(int32_t, value);
        break;
    case QN_KIND_U8:
        *cell = LOAD(uint8_t, value);
        break;
    case QN_KIND_U16:
        *cell = LOAD(uint16_t, value);
        break;
    case QN_KIND_U32:
    case QN_KIND_F32:
        *cell = LOAD(uint32_t, value);
        break;
    default:
        *cell = LOAD(uint64_t, value);
        if (node->cells == 2) {
            uint64_t steps = quantise(LOAD(double, value), node->step, DBL_MAX);
            cell[1] = steps == RAW ? *cell : 0;
            *cell = steps;
        }
    }
}

// One field of each of `count` values of the plan `whole`.
static void flatten_column(const net_node *whole, const net_node *node, const char *values,
                           size_t count, uint64_t *cells) {
    size_t stride = whole->size;
    size_t width = whole->cells;
    double step = node->step;
    if (node->kind == QN_KIND_STRUCT) {
        NET_FOR_FIELDS(field, node) {
            flatten_column(whole, field, values + field->offset, count, cells);
            cells += field->cells;
        }
    } else if (node->kind == QN_KIND_ARRAY) {
        for (size_t i = 0; i < node->count; i++) {
            flatten_column(whole, node + 1, values + i * node[1].size, count,
                           cells + i * node[1].cells);
        }
    } else if (node->kind == QN_KIND_F32 && step != 0) {
        for (; count > 0; count--, values += stride, cells += width) {
            uint64_t steps = quantise(LOAD(float, values), step, FLT_MAX);
            *cells = steps != RAW ? steps : RAW | LOAD(uint32_t, values);
        }
    } else {
        for (; count > 0; count--, values += stride, cells += width) {
            flatten_scalar(node, values, cells);
        }
    }
}

void qn_net_flatten_rows(const net_node *plan, const void *values, size_t count, uint64_t *cells) {
    assert(plan->cells != NET_VARIES);
    flatten_column(plan, plan, values, count, cells);
}

static size_t cells_of_text(uint64_t length) {
    return (size_t)(length / 8 + (length % 8 != 0));
}

static char letter_at(const uint64_t *cells, size_t index) {
    return (char)(cells[index / 8] >> index % 8 * 8);
}

static bool flatten_text(const qn_world *world, qn_string text, net_cells *cells) {
    size_t length = strlen(text);
    if (!qn_vector_reserve_more(world, cells, 1 + cells_of_text(length))) {
        return false;
    }
    qn_vector_append(cells, length);
    for (size_t i = 0; i < length; i++) {
        if (i % 8 == 0) {
            qn_vector_append(cells, 0);
        }
        cells->items[cells->count - 1] |= (uint64_t)(uint8_t)text[i] << i % 8 * 8;
    }
    return true;
}

// An item that has no cells takes one, so that the cells bound a list's length.
static bool is_padded(const net_node *node) {
    return node->kind == QN_KIND_LIST && node[1].cells == 0;
}

bool qn_net_flatten(const qn_world *world, const char *name, const net_node *plan,
                    const void *value, net_cells *cells) {
    if (plan->cells != NET_VARIES) {
        if (!qn_vector_reserve_more(world, cells, plan->cells)) {
            return false;
        }
        if (plan->cells > 0) {
            qn_net_flatten_rows(plan, value, 1, cells->items + cells->count);
        }
        cells->count += plan->cells;
        return true;
    }
    if (plan->kind == QN_KIND_STRING) {
        const char *text = qn_string_read(plan->foreign, value);
        if (plan->foreign != NULL && plan->foreign->view(value).count != strlen(text)) {
            qn_fail(world, QN_ERROR_INVALID,
                    "%s: a string holds a zero byte, which cannot be sent; use a list of bytes",
                    name);
            return false;
        }
        return flatten_text(world, text, cells);
    }
    if (plan->kind == QN_KIND_STRUCT) {
        NET_FOR_FIELDS(field, plan) {
            if (!qn_net_flatten(world, name, field, (const char *)value + field->offset, cells)) {
                return false;
            }
        }
        return true;
    }
    qn_list list = {(void *)value, plan->count, 0};
    if (plan->kind == QN_KIND_LIST) {
        list = qn_list_read(plan->foreign, value);
        if (!qn_vector_push(world, cells, list.count)) {
            return false;
        }
    }
    for (size_t i = 0; i < list.count; i++) {
        bool done = is_padded(plan) ? qn_vector_push(world, cells, 0)
                                    : qn_net_flatten(world, name, plan + 1,
                                                     (char *)list.items + i * plan[1].size, cells);
        if (!done) {
            return false;
        }
    }
    return true;
}

static bool fits_quantised(const net_node *node, uint64_t cell) {
    bool is_single = node->kind == QN_KIND_F32;
    bool is_steps = cell + MOST_STEPS < 2 * MOST_STEPS;
    if (is_steps) {
        return fabs((double)(int64_t)cell * node->step) <= (is_single ? FLT_MAX : DBL_MAX);
    }
    return (cell ^ RAW) <= (is_single ? UINT32_MAX : 0);
}

static bool fits(const net_node *node, uint64_t cell) {
    if (node->step != 0) {
        return fits_quantised(node, cell);
    }
    if (node->kind == QN_KIND_BOOL) {
        return cell <= 1;
    }
    size_t bits = node->size * 8;
    if (bits == 64) {
        return true;
    }
    // Half the range moves a signed number that fits into the range of an unsigned one.
    if (node->kind == QN_KIND_ENUM || (node->kind >= QN_KIND_I8 && node->kind <= QN_KIND_I64)) {
        cell += UINT64_C(1) << (bits - 1);
    }
    return cell >> bits == 0;
}

static bool check_text(net_unchecked *in) {
    uint64_t length = *in->cells++;
    if (length > (uint64_t)(in->end - in->cells) * 8) {
        return false;
    }
    for (size_t i = 0; i < length; i++) {
        if (letter_at(in->cells, i) == 0) {
            return false;
        }
    }
    in->cells += cells_of_text(length);
    return true;
}

bool qn_net_check(const net_node *plan, net_unchecked *in) {
    size_t left = (size_t)(in->end - in->cells);
    if (plan->cells == 0) {
        return true;
    }
    if (left < (plan->cells == NET_VARIES ? 1 : plan->cells)) {
        return false;
    }
    uint64_t count = plan->count;
    switch (plan->kind) {
    case QN_KIND_STRING:
        return check_text(in);
    case QN_KIND_STRUCT:
        NET_FOR_FIELDS(field, plan) {
            if (!qn_net_check(field, in)) {
                return false;
            }
        }
        return true;
    case QN_KIND_LIST:
        count = *in->cells++;
        // Each item takes a cell at least, so the product cannot overflow.
        if (count >= left || count * plan[1].size > in->allowance) {
            return false;
        }
        in->allowance -= (size_t)count * plan[1].size;
        in->cells += is_padded(plan) ? count : 0;
        break;
    case QN_KIND_ARRAY:
        break;
    default:
        in->cells += plan->cells;
        return fits(plan, *(in->cells - plan->cells));
    }
    for (size_t i = 0; i < count; i++) {
        if (!qn_net_check(plan + 1, in)) {
            return false;
        }
    }
    return true;
}

uint64_t *qn_net_translate(const net_node *plan, uint64_t *cells, net_translate *translate,
                           void *context) {
    if (plan->kind == QN_KIND_ENTITY && translate != NULL && *cells != 0) {
        *cells = translate(*cells, context);
    }
    if (plan->cells != NET_VARIES && (plan->span == 1 || !plan->refers)) {
        return cells + plan->cells;
    }
    if (plan->kind == QN_KIND_STRING) {
        return cells + 1 + cells_of_text(*cells);
    }
    if (plan->kind == QN_KIND_STRUCT) {
        NET_FOR_FIELDS(field, plan) {
            cells = qn_net_translate(field, cells, translate, context);
        }
        return cells;
    }
    uint64_t count = plan->count;
    if (plan->kind == QN_KIND_LIST) {
        count = *cells++;
    }
    for (uint64_t i = 0; i < count; i++) {
        cells = is_padded(plan) ? cells + 1 : qn_net_translate(plan + 1, cells, translate, context);
    }
    return cells;
}

static void store_bits(void *value, size_t size, uint64_t bits) {
    if (size == 1) {
        memcpy(value, &(uint8_t){(uint8_t)bits}, 1);
    } else if (size == 2) {
        memcpy(value, &(uint16_t){(uint16_t)bits}, 2);
    } else if (size == 4) {
        memcpy(value, &(uint32_t){(uint32_t)bits}, 4);
    } else {
        memcpy(value, &bits, 8);
    }
}

static void inflate_scalar(const net_inflater *with, const net_node *node, const uint64_t *cells,
                           void *value) {
    if (node->step != 0 && *cells >> 32 != RAW >> 32) {
        double real = (double)(int64_t)*cells * node->step;
        memcpy(value, node->size == 4 ? (void *)&(float){(float)real} : &real, node->size);
    } else if (node->kind == QN_KIND_ENTITY && *cells != 0) {
        store_bits(value, node->size, with->translate(*cells, with->context));
    } else {
        store_bits(value, node->size, cells[node->cells - 1]);
    }
}

double qn_net_float_in(const net_node *node, const uint64_t *cells) {
    assert(node->kind == QN_KIND_F32 || node->kind == QN_KIND_F64);
    char value[sizeof(double)] = {0};
    inflate_scalar(&(net_inflater){0}, node, cells, value);
    return node->kind == QN_KIND_F32 ? LOAD(float, value) : LOAD(double, value);
}

static const uint64_t *inflate_text(const net_inflater *with, const net_node *node,
                                    const uint64_t *cells, void *value) {
    size_t length = (size_t)*cells++;
    char *text = qn_memory_take(with->world, with->arena, length + 1, 1);
    if (text == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < length; i++) {
        text[i] = letter_at(cells, i);
    }
    text[length] = 0;
    if (node->foreign == NULL) {
        memcpy(value, &text, sizeof text);
    } else if (qn_scalar_write(with->world, node->type, value, qn_scalar_string(text)) != QN_OK) {
        return NULL;
    }
    return cells + cells_of_text(length);
}

static char *make_values(const net_inflater *with, const qn_type *type, size_t count,
                         const void *model) {
    char *values = qn_memory_take(with->world, with->arena, count * type->size, type->align);
    if (values == NULL || type->size == 0) {
        return values;
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(values + i * type->size, model != NULL ? model : type->defaults, type->size);
    }
    return values;
}

// Gives the list at `value` the count of `list`, with default items, and tells where they lie.
static bool make_items(const net_inflater *with, const net_node *node, void *value, qn_list *list) {
    if (node->foreign == NULL) {
        list->items = make_values(with, node[1].type, list->count, NULL);
        memcpy(value, list, sizeof *list);
        return list->items != NULL;
    }
    if (qn_list_resize(with->world, node->type, value, 0) != QN_OK ||
        qn_list_resize(with->world, node->type, value, list->count) != QN_OK) {
        return false;
    }
    *list = qn_list_view(node->type, value);
    return true;
}

// Returns the end of the value's cells, or null on failure.
static const uint64_t *inflate(const net_inflater *with, const net_node *node,
                               const uint64_t *cells, char *value) {
    qn_list list = {value, node->count, 0};
    switch (node->kind) {
    case QN_KIND_STRING:
        return inflate_text(with, node, cells, value);
    case QN_KIND_STRUCT:
        NET_FOR_FIELDS(field, node) {
            cells = inflate(with, field, cells, value + field->offset);
            if (cells == NULL) {
                return NULL;
            }
        }
        return cells;
    case QN_KIND_LIST:
        list.count = (uint32_t)*cells++;
        if (!make_items(with, node, value, &list)) {
            return NULL;
        }
        break;
    case QN_KIND_ARRAY:
        break;
    default:
        inflate_scalar(with, node, cells, value);
        return cells + node->cells;
    }
    for (size_t i = 0; i < list.count; i++) {
        cells = is_padded(node)
                    ? cells + 1
                    : inflate(with, node + 1, cells, (char *)list.items + i * node[1].size);
        if (cells == NULL) {
            return NULL;
        }
    }
    return cells;
}

void *qn_net_inflate(const net_inflater *with, const net_node *plan, const uint64_t *cells,
                     const void *rest) {
    assert(plan->foreign == NULL);
    char *value = make_values(with, plan->type, 1, rest);
    if (value == NULL || plan->cells == 0) {
        return value;
    }
    return inflate(with, plan, cells, value) != NULL ? value : NULL;
}

bool qn_net_inflate_over(const net_inflater *with, const net_node *plan, const uint64_t *cells,
                         void *value) {
    assert(plan->foreign != NULL);
    return plan->cells == 0 || inflate(with, plan, cells, value) != NULL;
}
