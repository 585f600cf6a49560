// Random updates give the bits that a plain interpreter does, with either set of kernels.
#include "support/fixture.h"
#include "support/random.h"
#include "update/program.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

QN_COMPONENT(Singles, (float, x), (float, y), (float, z));
QN_COMPONENT(Others, (float, x), (float, y), (float, z));
QN_COMPONENT(Doubles, (double, x), (double, y), (double, z));
QN_COMPONENT(Ints, (int32_t, x), (int32_t, y), (int32_t, z));
QN_COMPONENT(Shorts, (int16_t, x), (int16_t, y), (int16_t, z));
QN_COMPONENT(Longs, (int64_t, x), (int64_t, y), (int64_t, z));
QN_COMPONENT(Mixed, (int8_t, a), (uint8_t, b), (uint16_t, c), (uint32_t, d), (uint64_t, e));
QN_COMPONENT(Shared, (float, x), (double, y), (int32_t, z));
QN_COMPONENT(Flags, (bool, x), (bool, y), (bool, z));

static const qn_type *const types[] = {QN_TYPE(Singles), QN_TYPE(Others), QN_TYPE(Doubles),
                                       QN_TYPE(Ints),    QN_TYPE(Shorts), QN_TYPE(Longs),
                                       QN_TYPE(Mixed),   QN_TYPE(Shared), QN_TYPE(Flags)};

enum {
    TYPES = COUNT_OF(types),
    FLAGS = TYPES - 1, // the types before it hold numbers
    RESOURCE = FLAGS - 1,
    ROWS = QN_CHUNK + 45,
    ENOUGH_NODES = 40, // from here on an expression gets only the leaves that it lacks
    MAX_NODES = 80,
    MAX_ASSIGNMENTS = 9,
};

__extension__ typedef __int128 whole;

// A leaf is a field ('f'), a number ('n') or the parameter ('p'). See `forms` for the others.
typedef struct node {
    char operation;
    int type;
    size_t field;
    const char *number;
    int left;
    int right;
    int third;
} node;

// Each operation, and the text before, between and after its operands.
static const struct form {
    char operation;
    const char *parts[4];
} forms[] = {
    {'+', {"(", "+", ")"}},        {'-', {"(", "-", ")"}},
    {'*', {"(", "*", ")"}},        {'/', {"(", "/", ")"}},
    {'%', {"(", "%", ")"}},        {'<', {"min(", ",", ")"}},
    {'>', {"max(", ",", ")"}},     {'~', {"-(", ")"}},
    {'|', {"abs(", ")"}},          {'r', {"sqrt(", ")"}},
    {'_', {"floor(", ")"}},        {'c', {"clamp(", ",", ",", ")"}},
    {'?', {"if(", ",", ",", ")"}}, {'=', {"(", "==", ")"}},
    {'#', {"(", "!=", ")"}},       {'l', {"(", "<", ")"}},
    {'L', {"(", "<=", ")"}},       {'g', {"(", ">", ")"}},
    {'G', {"(", ">=", ")"}},       {'&', {"(", "&&", ")"}},
    {'o', {"(", "||", ")"}},       {'!', {"!(", ")"}},
};

#define COMPARISONS "=#lLgG"

#define HOLDS(comparison, a, b)                                               \
    ((const bool[]){(a) == (b), (a) != (b), (a) < (b), (a) <= (b), (a) > (b), \
                    (a) >= (b)})[strcspn(COMPARISONS, (char[]){comparison, '\0'})]

// Node zero is its target, and node one its expression.
typedef struct assignment {
    node nodes[MAX_NODES];
    int count;
} assignment;

typedef struct row {
    uint64_t values[TYPES][3];
    bool has[TYPES];
} row;

// What has been added to a field of the resource, with the value that it began with.
typedef struct total {
    bool is_sum;
    bool begun;
    whole integers;
    double real;
    double error;
} total;

// The resource is in the first row.
typedef struct trial {
    random_source random;
    row rows[ROWS];
    assignment assignments[MAX_ASSIGNMENTS];
    int count;
    qn_scalar parameter;
    total totals[3];
    const node *left_out; // the field's old value, while a term of a sum is worked out
    bool tame;            // its reals are finite and of a like size
    char text[16384];
} trial;

static const qn_type *type_of(const node *leaf) {
    return qn_type_primitive(types[leaf->type]->fields[leaf->field].type->kind);
}

static bool is_real(const qn_type *type) {
    return type->kind == QN_KIND_F32 || type->kind == QN_KIND_F64;
}

static void *place_of(trial *t, const node *leaf, int at) {
    row *holder = &t->rows[leaf->type == RESOURCE ? 0 : at];
    return (char *)holder->values[leaf->type] + types[leaf->type]->fields[leaf->field].offset;
}

static qn_scalar leaf_value(trial *t, const node *leaf, int at) {
    if (leaf->operation == 'f' && leaf->type == FLAGS) {
        return qn_scalar_int(*(const bool *)place_of(t, leaf, at));
    }
    if (leaf->operation != 'n') {
        return leaf->operation == 'p' ? t->parameter
                                      : qn_scalar_read(type_of(leaf), place_of(t, leaf, at));
    }
    return strpbrk(leaf->number, ".n") != NULL ? qn_scalar_real(strtod(leaf->number, NULL))
                                               : qn_scalar_uint(strtoull(leaf->number, NULL, 10));
}

static double rounded(double value, bool single) {
    return single ? (double)(float)value : value;
}

static double real_remainder(double a, double b, bool single) {
    double rest = fmod(a, b);
    if (isfinite(b) && ((rest < 0 && b > 0) || (rest > 0 && b < 0))) {
        rest = rounded(rest + b, single);
    }
    return rest == 0 || rest == b ? 0 : rest;
}

// A double has enough digits that rounding its result again gives that of f32 arithmetic.
static double real_value(trial *t, const node *nodes, int index, int at, bool single) {
    const node *n = &nodes[index];
    if (n == t->left_out) {
        return -0.0;
    }
    if (n->left == 0) {
        qn_scalar v = leaf_value(t, n, at);
        return rounded(v.kind == QN_SCALAR_REAL  ? v.as.real
                       : v.kind == QN_SCALAR_INT ? (double)v.as.integer
                                                 : (double)v.as.natural,
                       single);
    }
    double a = real_value(t, nodes, n->left, at, single);
    double b = n->right == 0 ? 0 : real_value(t, nodes, n->right, at, single);
    double c = n->third == 0 ? 0 : real_value(t, nodes, n->third, at, single);
    if (strchr(COMPARISONS, n->operation) != NULL) {
        return HOLDS(n->operation, a, b);
    }
    switch (n->operation) {
    case '%':
        return real_remainder(a, b, single);
    case 'r':
        return rounded(sqrt(a), single);
    case '_':
        return floor(a);
    case 'c':
        a = isnan(a) || a > b ? a : b;
        return isnan(a) || a < c ? a : c;
    case '?':
        return a != 0 ? b : c;
    case '&':
        return a != 0 && b != 0;
    case 'o':
        return a != 0 || b != 0;
    case '!':
        return a == 0;
    case '~':
        return -a;
    case '|':
        return fabs(a);
    case '<':
        return isnan(a) || a < b ? a : b;
    case '>':
        return isnan(a) || a > b ? a : b;
    case '*':
        return rounded(a * b, single);
    case '/':
        return rounded(a / b, single);
    default:
        return rounded(n->operation == '+' ? a + b : a - b, single);
    }
}

static whole clamp(whole value, whole least, whole most) {
    return value < least ? least : value > most ? most : value;
}

static whole whole_root(whole value) {
    whole root = 0;
    for (whole bit = (whole)1 << 31; bit > 0; bit >>= 1) {
        root += (root + bit) * (root + bit) <= value ? bit : 0;
    }
    return root;
}

static whole whole_value(trial *t, const node *nodes, int index, int at, bool *undefined) {
    const whole most = UINT64_MAX;
    const node *n = &nodes[index];
    if (n == t->left_out) {
        return 0;
    }
    if (n->left == 0) {
        qn_scalar v = leaf_value(t, n, at);
        return v.kind == QN_SCALAR_INT ? (whole)v.as.integer : (whole)v.as.natural;
    }
    whole a = whole_value(t, nodes, n->left, at, undefined);
    // What is not needed is not worked out, and so may be undefined.
    if (n->operation == '?') {
        return whole_value(t, nodes, a != 0 ? n->right : n->third, at, undefined);
    }
    if ((n->operation == '&' && a == 0) || (n->operation == 'o' && a != 0)) {
        return a;
    }
    whole b = n->right == 0 ? 0 : whole_value(t, nodes, n->right, at, undefined);
    whole c = n->third == 0 ? 0 : whole_value(t, nodes, n->third, at, undefined);
    if (strchr(COMPARISONS, n->operation) != NULL) {
        return HOLDS(n->operation, a, b);
    }
    switch (n->operation) {
    case '%':
        *undefined |= b == 0;
        return b == 0 ? 0 : (a % b + b) % b;
    case 'r':
        *undefined |= a < 0;
        return whole_root(a);
    case '_':
        return a;
    case 'c':
        a = a > b ? a : b;
        return a < c ? a : c;
    case '&':
    case 'o':
        return b;
    case '!':
        return a == 0;
    case '~':
        return -a;
    case '|':
        return a < 0 ? -a : a;
    case '<':
        return a < b ? a : b;
    case '>':
        return a > b ? a : b;
    case '*':
        return fabs((double)a * (double)b) > 0x1p100 ? ((a < 0) == (b < 0) ? most : -most)
                                                     : clamp(a * b, -most, most);
    case '/':
        *undefined |= b == 0;
        return b == 0 ? 0 : a / b;
    default:
        return clamp(n->operation == '+' ? a + b : a - b, -most, most);
    }
}

static void store(const qn_world *world, const qn_type *type, void *place, whole value) {
    if (type->kind == QN_KIND_BOOL) {
        *(bool *)place = value != 0;
        return;
    }
    bool is_signed = type->kind <= QN_KIND_I64;
    whole most = ((whole)1 << (8 * type->size - is_signed)) - 1;
    value = clamp(value, is_signed ? -most - 1 : 0, most);
    assert_ok(qn_scalar_write(world, type, place,
                              is_signed ? qn_scalar_int((int64_t)value)
                                        : qn_scalar_uint((uint64_t)value)));
}

static void store_real(const qn_world *world, const qn_type *type, void *place, double real) {
    float narrow = isnan(real) ? NAN : (float)real;
    if (is_real(type)) {
        real = isnan(real) ? (double)NAN : real;
        memcpy(place, type->kind == QN_KIND_F32 ? (void *)&narrow : (void *)&real, type->size);
    } else if (!isnan(real)) {
        store(world, type, place, (whole)fmax(-0x1p65, fmin(real, 0x1p65)));
    }
}

// The leaf with the target's old value, if the expression only adds to that and subtracts from it.
static const node *old_total(const node *nodes, int index) {
    const node *n = &nodes[index];
    if (n->operation == 'f') {
        return n->type == nodes->type && n->field == nodes->field ? n : NULL;
    }
    const node *found =
        n->operation == '+' || n->operation == '-' ? old_total(nodes, n->left) : NULL;
    return found == NULL && n->operation == '+' ? old_total(nodes, n->right) : found;
}

static void add_to_total(const qn_world *world, trial *t, const assignment *one, int at,
                         bool single, bool integral) {
    const qn_type *type = type_of(one->nodes);
    total *sum = &t->totals[one->nodes->field];
    bool undefined = false;
    if (!sum->begun && is_real(type)) {
        sum->real = real_value(t, one->nodes, 0, at, false);
    } else if (!sum->begun) {
        sum->integers = whole_value(t, one->nodes, 0, at, &undefined);
    }
    sum->begun = true;
    t->left_out = old_total(one->nodes, 1);
    if (integral) {
        whole term = whole_value(t, one->nodes, 1, at, &undefined);
        sum->integers += undefined ? 0 : term;
    } else {
        double term = real_value(t, one->nodes, 1, at, single);
        double next = sum->real + term;
        if (is_real(type) || !isnan(next)) {
            double larger = fabs(sum->real) >= fabs(term) ? sum->real : term;
            double smaller = fabs(sum->real) >= fabs(term) ? term : sum->real;
            sum->error += smaller - (next - larger);
            sum->real = next;
        }
    }
    t->left_out = NULL;
    double reals = isfinite(sum->error) && sum->error != 0 ? sum->real + sum->error : sum->real;
    void *place = place_of(t, one->nodes, at);
    if (is_real(type)) {
        store_real(world, type, place, reals);
    } else if (reals == 0) {
        store(world, type, place, sum->integers);
    } else {
        const whole most = UINT64_MAX;
        store_real(world, type, place, reals + (double)clamp(sum->integers, -most, most));
    }
}

static void interpret(const qn_world *world, trial *t, const assignment *one, int at) {
    bool single = true;
    bool has_number = false;
    bool integral = true;
    for (const node *n = one->nodes; n < one->nodes + one->count; n++) {
        if (n->operation == 'f' && n->type != RESOURCE && !t->rows[at].has[n->type]) {
            return;
        }
        bool is_number = n->operation == 'f' && n->type != FLAGS;
        has_number |= is_number;
        single &= !is_number || type_of(n)->kind == QN_KIND_F32;
        integral &= n->left != 0 || leaf_value(t, n, at).kind != QN_SCALAR_REAL;
    }
    single &= has_number;
    if (one->nodes->type == RESOURCE && t->totals[one->nodes->field].is_sum) {
        add_to_total(world, t, one, at, single, integral);
        return;
    }
    const qn_type *type = type_of(one->nodes);
    void *place = place_of(t, one->nodes, at);
    if (integral) {
        bool undefined = false;
        whole value = whole_value(t, one->nodes, 1, at, &undefined);
        if (!undefined) {
            store(world, type, place, value);
        }
        return;
    }
    double real = real_value(t, one->nodes, 1, at, single);
    store_real(world, type, place, real);
}

// `family` is the first of two neighbouring types, to which most fields keep.
static node invent_field(random_source *random, int family) {
    int type =
        random_one_in(random, 6) ? random_below(random, FLAGS) : family + random_one_in(random, 2);
    return (node){'f', type, (size_t)random_below(random, (int)types[type]->count), NULL, 0, 0, 0};
}

static node invent_flag(random_source *random) {
    return (node){.operation = 'f', .type = FLAGS, .field = (size_t)random_below(random, 3)};
}

static int invent_expression(random_source *random, assignment *one, int family, int depth);

static int invent_condition(random_source *random, assignment *one, int family, int depth) {
    int index = one->count++;
    node *n = &one->nodes[index];
    if (depth < 0 || one->count >= ENOUGH_NODES || random_one_in(random, 6)) {
        *n = invent_flag(random);
        return index;
    }
    *n = (node){.operation = (COMPARISONS "&&oo!?")[random_below(random, 12)]};
    if (strchr(COMPARISONS, n->operation) != NULL) {
        n->left = invent_expression(random, one, family, depth - 1);
        n->right = invent_expression(random, one, family, depth - 1);
        return index;
    }
    n->left = invent_condition(random, one, family, depth - 1);
    if (n->operation != '!') {
        n->right = invent_condition(random, one, family, depth - 1);
    }
    if (n->operation == '?') {
        n->third = invent_condition(random, one, family, depth - 1);
    }
    return index;
}

static int invent_expression(random_source *random, assignment *one, int family, int depth) {
    static const char *const numbers[] = {"0",
                                          "1",
                                          "2",
                                          "7",
                                          "300",
                                          "0.1",
                                          "2.0",
                                          "inf",
                                          "70000",
                                          "4294967296",
                                          "18446744073709551615"};
    int index = one->count++;
    node *n = &one->nodes[index];
    if (depth > 0 && one->count < ENOUGH_NODES && !random_one_in(random, 4)) {
        *n = (node){.operation = "++--**//%%%<>~|r_c???"[random_below(random, 21)]};
        n->left = n->operation == '?' ? invent_condition(random, one, family, depth)
                                      : invent_expression(random, one, family, depth - 1);
        if (strchr("~|r_", n->operation) == NULL) {
            n->right = invent_expression(random, one, family, depth - 1);
        }
        if (strchr("c?", n->operation) != NULL) {
            n->third = invent_expression(random, one, family, depth - 1);
        }
    } else if (random_one_in(random, 3)) {
        *n = (node){.operation = random_one_in(random, 3) ? 'p' : 'n',
                    .number = numbers[random_below(random, COUNT_OF(numbers))]};
    } else {
        *n = invent_field(random, family);
    }
    return index;
}

static assignment invent_assignment(random_source *random) {
    int family = random_one_in(random, 3) ? 0 : random_below(random, RESOURCE);
    assignment one = {.nodes = {invent_field(random, family)}, .count = 1};
    if (random_one_in(random, 8)) {
        one.nodes[0] =
            (node){.operation = 'f', .type = RESOURCE, .field = (size_t)random_below(random, 3)};
    }
    if (random_one_in(random, 8)) {
        one.nodes[0] = invent_flag(random);
        invent_condition(random, &one, family, random_below(random, 4));
        return one;
    }
    if (random_one_in(random, 3)) {
        invent_expression(random, &one, family, random_below(random, 5));
        return one;
    }
    one.nodes[1] = (node){.operation = "++-*/%"[random_below(random, 6)], .left = 2, .right = 3};
    one.nodes[2] = one.nodes[0];
    one.count = 3;
    invent_expression(random, &one, family, random_below(random, 3));
    return one;
}

// Half come as three that go through x, y and z in step, or nearly, so that some can be fused.
static void invent_assignments(trial *t) {
    t->count = 0;
    for (int groups = 1 + random_below(&t->random, 3); groups > 0; groups--) {
        assignment one = invent_assignment(&t->random);
        size_t copies = random_one_in(&t->random, 2) ? 3 : 1;
        for (size_t field = 0; field < copies; field++) {
            for (node *n = one.nodes; copies > 1 && n < one.nodes + one.count; n++) {
                bool strays = n->type == RESOURCE ? !random_one_in(&t->random, 9)
                                                  : random_one_in(&t->random, 40);
                n->field = strays ? n->field : field;
                n->number = n->number != NULL && random_one_in(&t->random, 40) ? "3" : n->number;
            }
            t->assignments[t->count++] = one;
        }
    }
}

static char *spell(char *out, const node *nodes, int index) {
    const node *n = &nodes[index];
    if (n->operation == 'f') {
        return out +
               sprintf(out, "%s.%s", types[n->type]->name, types[n->type]->fields[n->field].name);
    }
    if (n->left == 0) {
        return out + sprintf(out, "%s", n->operation == 'p' ? "k" : n->number);
    }
    const struct form *form = forms;
    while (form->operation != n->operation) {
        form++;
    }
    const int operands[] = {n->left, n->right, n->third, 0};
    out += sprintf(out, "%s", form->parts[0]);
    for (size_t i = 0; operands[i] != 0; i++) {
        out = spell(out, nodes, operands[i]);
        out += sprintf(out, "%s", form->parts[i + 1]);
    }
    return out;
}

static void spell_update(trial *t) {
    char *out = t->text;
    for (const assignment *one = t->assignments; one < t->assignments + t->count; one++) {
        const node *n = one->nodes;
        bool compound = n[1].right == 3 && strchr("+-*/%", n[1].operation) != NULL &&
                        n[2].operation == 'f' && n[2].type == n->type && n[2].field == n->field;
        out = spell(out, n, 0);
        out += sprintf(out, " %c= ", compound ? n[1].operation : ' ');
        out = spell(out, n, compound ? 3 : 1);
        out += sprintf(out, ", ");
    }
}

// Any bits give NaNs with payloads and the far ends of each range.
static void invent_value(const qn_world *world, trial *t, const node *leaf, int at) {
    static const double reals[] = {0, -0.0, 1e-40, 1e-310, 0.1, -2.5, 3e38, HUGE_VAL, (double)NAN};
    const qn_type *type = type_of(leaf);
    void *place = place_of(t, leaf, at);
    uint64_t bits = random_bits(&t->random);
    int way = t->tame ? 2 : random_below(&t->random, 4);
    if (leaf->type == FLAGS) {
        *(bool *)place = bits % 2 == 0;
    } else if (way == 0) {
        memcpy(place, &bits, type->size);
    } else if (is_real(type)) {
        double real = way == 1 ? reals[bits % COUNT_OF(reals)] : (double)(bits % 2001) / 7 - 140;
        float narrow = (float)real;
        memcpy(place, type->kind == QN_KIND_F32 ? (void *)&narrow : (void *)&real, type->size);
    } else {
        store(world, type, place, ((whole)(bits % 9) - 4) * (way == 1 ? (whole)1 << bits % 64 : 1));
    }
}

static qn_component component_of(int type) {
    return qn_component_id(types[type]->name, strlen(types[type]->name));
}

typedef struct stage {
    fixture test;
    qn_entity entities[ROWS];
    qn_entity resource;
    qn_query *query;
} stage;

// Null if the row lacks it.
static void *value_in_world(const stage *s, const trial *t, int type, int at) {
    qn_entity entity = type == RESOURCE ? s->resource : s->entities[at];
    return t->rows[at].has[type]
               ? qn_get_mut_id(s->test.world, entity, component_of(type), types[type]->size)
               : NULL;
}

QN_COMPONENT(Chance, (int32_t, percent));

// Most rows have everything, and so make a batch of more than one chunk unless some type is sparse.
// The query picks about `percent` of them, by a value.
static void open_stage(stage *s, trial *t, uint64_t sparse, int percent) {
    fixture_open(&s->test, NULL);
    qn_world *world = s->test.world;
    for (int type = 0; type < TYPES; type++) {
        qn_component_register(
            world, &(qn_component_desc){.type = types[type], .is.sparse = sparse >> type & 1});
    }
    QN_REGISTER(world, Chance);
    for (int at = 0; at < ROWS; at++) {
        s->entities[at] = qn_spawn(world, QN(Chance, {random_below(&t->random, 100)}));
        for (int type = 0; type < TYPES; type++) {
            if (type == RESOURCE) {
                continue;
            }
            t->rows[at].has[type] = at < QN_CHUNK + 13 || !random_one_in(&t->random, 4);
            assert_ok(t->rows[at].has[type] ? qn_add_id(world, s->entities[at], component_of(type))
                                            : QN_OK);
        }
    }
    t->rows[0].has[RESOURCE] = true;
    assert_ok(qn_set_resource(world, Shared, {0}));
    s->resource = qn_resource_entity(world, Shared);
    s->query = fixture_query(
        &s->test, "?mut Singles ?mut Others ?mut Doubles ?mut Ints ?mut Shorts "
                  "?mut Longs ?mut Mixed ?mut Flags mut res Shared, Chance.percent < $p");
    assert_ok(qn_query_bind(s->query, "p", qn_scalar_int(percent)));
}

static void interpret_all(const stage *s, trial *t) {
    for (size_t field = 0; field < COUNT_OF(t->totals); field++) {
        t->totals[field] = (total){.is_sum = true};
    }
    for (const assignment *one = t->assignments; one < t->assignments + t->count; one++) {
        if (one->nodes->type == RESOURCE && old_total(one->nodes, 1) == NULL) {
            t->totals[one->nodes->field].is_sum = false;
        }
    }
    for (qn_iter it = qn_query_iter(s->query); qn_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            for (int j = 0; j < t->count; j++) {
                interpret(s->test.world, t, &t->assignments[j],
                          (int)(it.entities[i] - s->entities[0]));
            }
        }
    }
}

// Returns whether anything was fused.
static bool check_kernels(stage *s, const trial *before, const trial *after,
                          const qn_real_kernels *kernels) {
    for (int i = 0; i < ROWS * TYPES; i++) {
        void *value = value_in_world(s, before, i % TYPES, i / TYPES);
        if (value != NULL) {
            memcpy(value, before->rows[i / TYPES].values[i % TYPES], types[i % TYPES]->size);
        }
    }
    qn_update *update = qn_update_create(s->query, before->text);
    if (update == NULL) {
        fail_test("%s", s->test.error.message);
    }
    update->reals = kernels;
    if (qn_update_parameter(update, 0) != NULL) {
        assert_ok(qn_update_bind(update, "k", before->parameter));
    }
    static char plan[2 * sizeof before->text];
    qn_update_explain(update, plan, sizeof plan);
    assert_ok(qn_update_run(update, NULL));
    qn_update_destroy(update);
    for (int i = 0; i < ROWS * TYPES; i++) {
        const void *value = value_in_world(s, before, i % TYPES, i / TYPES);
        if (value != NULL &&
            memcmp(value, after->rows[i / TYPES].values[i % TYPES], types[i % TYPES]->size) != 0) {
            fail_test("%s of row %d is wrong with the %s kernels after\n%s", types[i % TYPES]->name,
                      i / TYPES, kernels == qn_portable_kernels() ? "portable" : "chosen", plan);
        }
    }
    return strstr(plan, "fused") != NULL;
}

static void both_sets_of_kernels_give_the_bits_of_a_plain_interpreter(void **state) {
    (void)state;
    static stage s;
    static trial before;
    static trial after;
    int fused = 0;
    for (uint64_t seed = 0; seed < 21; seed++) {
        before = (trial){.random = {seed}, .tame = seed % 5 == 4};
        static const int percents[] = {100, 50, 100, 98};
        open_stage(&s, &before, seed % 3 == 0 ? random_bits(&before.random) : 0,
                   percents[seed % 4]);
        for (int i = 0; i < ROWS * TYPES; i++) {
            node leaf = {.type = i % TYPES};
            for (; leaf.field < types[leaf.type]->count; leaf.field++) {
                invent_value(s.test.world, &before, &leaf, i / TYPES);
            }
        }
        for (int round = 0; round < 50; round++) {
            int small = random_below(&before.random, 9) - 4;
            before.parameter = round % 2 == 0 ? qn_scalar_int(small) : qn_scalar_real(small / 3.0);
            invent_assignments(&before);
            spell_update(&before);
            after = before;
            interpret_all(&s, &after);
            check_kernels(&s, &before, &after, qn_portable_kernels());
            fused += check_kernels(&s, &before, &after, qn_best_kernels());
        }
        fixture_close(&s.test);
    }
    assert_in_range(fused, 200, 900);
}

// Otherwise the test above would compare the portable kernels with themselves.
static void a_processor_with_avx2_gets_kernels_of_its_own(void **state) {
#if defined(__x86_64__) && !defined(__AVX2__) && !defined(_WIN32)
    if (__builtin_cpu_supports("avx2")) {
        qn_update *update = qn_update_create(fixture_query(*state, "mut Name"), ".value = ''");
        assert_ptr_equal(update->reals, qn_best_kernels());
        assert_ptr_not_equal(update->reals, qn_portable_kernels());
        return;
    }
#endif
    (void)state;
    skip();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_sets_of_kernels_give_the_bits_of_a_plain_interpreter),
        WORLD_TEST(a_processor_with_avx2_gets_kernels_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
