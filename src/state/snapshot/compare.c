// Finding the first place in which two worlds' states differ.
#include "sdk/restore.h"
#include "state/snapshot/saved.h"

#include <quoin/state.h>

#include <stdio.h>

enum {
    SIDES = 2,
    TEXT = 200,
};

typedef struct side {
    const qn_world *world;
    qn_pool pool;
    qn_saved_list saved;
    qn_slot_view slots;
    const qn_saved_component *component; // the one being compared, if this world has it
    char text[TEXT];                     // what it has, once that differs
} side;

typedef struct comparison {
    side sides[SIDES];
    qn_difference *out;
    char aspect[TEXT]; // what of the entity or the component differs
    const qn_world *failed;
} comparison;

// Each function that compares returns whether all is the same so far.
static bool differ(comparison *c) {
    qn_difference *out = c->out;
    char entity[TEXT] = "";
    if (out->entity != 0) {
        const qn_world *world = c->sides[!qn_alive(c->sides[0].world, out->entity)].world;
        const qn_name *name = qn_get(world, out->entity, Name);
        (void)snprintf(entity, sizeof entity, name != NULL ? "#%u.%u (%.100s): " : "#%u.%u: %s",
                       (unsigned)qn_entity_slot(out->entity),
                       (unsigned)qn_entity_generation(out->entity),
                       name != NULL ? name->value : "");
    }
    (void)snprintf(out->message, sizeof out->message,
                   "%s%.64s%s%s%.100s is %s in the first world, %s in the second", entity,
                   out->component.name != NULL ? out->component.name : "", c->aspect,
                   out->field[0] != '\0' ? "." : "", out->field, c->sides[0].text,
                   c->sides[1].text);
    out->found = true;
    return false;
}

static void write_handle(char *text, qn_entity entity) {
    qn_scalar_format(qn_type_primitive(QN_KIND_ENTITY), &entity, text, TEXT);
}

// `aspect` may hold one %zu.
static bool same_handle(comparison *c, const qn_entity *handles, const char *aspect,
                        size_t number) {
    if (handles[0] == handles[1]) {
        return true;
    }
    (void)snprintf(c->aspect, sizeof c->aspect, aspect, number);
    write_handle(c->sides[0].text, handles[0]);
    write_handle(c->sides[1].text, handles[1]);
    return differ(c);
}

static void write_piece(char *text, qn_piece piece) {
    if (piece.type == NULL || piece.type->kind == QN_KIND_STRUCT || piece.type->element != NULL) {
        (void)snprintf(text, TEXT, "%s", piece.type == NULL ? "absent" : "present");
        return;
    }
    char value[TEXT - 2];
    qn_scalar_format(piece.type, piece.value, value, sizeof value);
    const char *quote = piece.type->kind == QN_KIND_STRING ? "\"" : "";
    (void)snprintf(text, TEXT, "%s%s%s", quote, value, quote);
}

static bool same_piece(const qn_piece_pair *pair, void *context) {
    comparison *c = context;
    const qn_type *first = pair->first.type;
    const qn_type *second = pair->second.type;
    bool both = first != NULL && second != NULL;
    if (both && qn_type_same_layout(first, second) &&
        qn_value_equal(first, pair->first.value, pair->second.value)) {
        return true;
    }
    if (both && !qn_type_same_layout(first, second)) {
        qn_type_format(first, c->sides[0].text, TEXT);
        qn_type_format(second, c->sides[1].text, TEXT);
    } else {
        write_piece(c->sides[0].text, pair->first);
        write_piece(c->sides[1].text, pair->second);
    }
    (void)snprintf(c->out->field, sizeof c->out->field, "%s", pair->path + (pair->path[0] == '.'));
    return differ(c);
}

static bool same_values(comparison *c, const void *const *values) {
    qn_piece pieces[SIDES] = {{0}, {0}};
    for (int i = 0; i < SIDES; i++) {
        const side *s = &c->sides[i];
        if (values[i] != NULL && !qn_saved_check(s->world, s->component)) {
            c->failed = s->world;
            return false;
        }
        pieces[i] = values[i] != NULL ? (qn_piece){s->component->type, values[i]} : pieces[i];
    }
    return qn_value_visit_pairs(pieces[0], pieces[1], same_piece, c);
}

static bool is_kind(const side *s, bool relation) {
    return s->component != NULL && s->component->info->is.relation == relation;
}

static bool same_links(comparison *c, qn_entity entity, bool of_targets) {
    qn_walk walks[SIDES];
    for (int i = 0; i < SIDES; i++) {
        if (is_kind(&c->sides[i], true)) {
            walks[i] = (of_targets ? qn_targets_id : qn_sources_id)(c->sides[i].world, entity,
                                                                    c->out->component);
        }
    }
    for (size_t place = 0;; place++) {
        qn_entity ends[SIDES];
        for (int i = 0; i < SIDES; i++) {
            ends[i] = is_kind(&c->sides[i], true) && qn_walk_next(&walks[i]) ? walks[i].entity : 0;
        }
        if (!same_handle(c, ends, of_targets ? " target %zu" : " source %zu", place)) {
            return false;
        }
        if (ends[0] == 0) {
            return true;
        }
        if (of_targets) {
            (void)snprintf(c->aspect, sizeof c->aspect, "[#%u.%u]",
                           (unsigned)qn_entity_slot(ends[0]),
                           (unsigned)qn_entity_generation(ends[0]));
            if (!same_values(c, (const void *[]){walks[0].data, walks[1].data})) {
                return false;
            }
        }
    }
}

static bool same_component(comparison *c, qn_entity entity) {
    const void *values[SIDES] = {NULL, NULL};
    for (int i = 0; i < SIDES; i++) {
        const side *s = &c->sides[i];
        if (is_kind(s, false) && qn_has_id(s->world, entity, c->out->component)) {
            values[i] = qn_get_id(s->world, entity, c->out->component, s->component->type->size);
        }
    }
    c->aspect[0] = '\0';
    return same_values(c, values) && same_links(c, entity, true) && same_links(c, entity, false);
}

// Goes through the components of both worlds by id.
static bool same_for_each(comparison *c, qn_entity entity,
                          bool (*same)(comparison *c, qn_entity entity)) {
    for (size_t next[SIDES] = {0, 0};;) {
        qn_component ids[SIDES];
        for (int i = 0; i < SIDES; i++) {
            const qn_saved_list *saved = &c->sides[i].saved;
            ids[i] = next[i] < saved->count ? saved->items[next[i]].info->component
                                            : (qn_component){UINT64_MAX, NULL};
        }
        c->out->component = ids[ids[1].id < ids[0].id];
        if (c->out->component.id == UINT64_MAX) {
            c->out->component = (qn_component){0};
            return true;
        }
        for (int i = 0; i < SIDES; i++) {
            side *s = &c->sides[i];
            s->component = ids[i].id == c->out->component.id ? &s->saved.items[next[i]++] : NULL;
        }
        if (!same(c, entity)) {
            return false;
        }
    }
}

// Beyond its slots, a world has those that it will make.
static qn_entity handle_in(const side *s, uint32_t slot) {
    return (qn_entity)(slot < s->slots.record_count ? s->slots.records[slot].generation : 1) << 32 |
           slot;
}

static bool same_entities(comparison *c) {
    for (uint32_t slot = 0; slot < c->sides[0].slots.count || slot < c->sides[1].slots.count;
         slot++) {
        qn_entity living[SIDES];
        for (int i = 0; i < SIDES; i++) {
            qn_entity entity = handle_in(&c->sides[i], slot);
            living[i] = qn_alive(c->sides[i].world, entity) ? entity : 0;
        }
        c->out->entity = living[living[0] == 0];
        if (!same_handle(c, living, "the entity in slot %zu", slot) ||
            (living[0] != 0 && !same_for_each(c, living[0], same_component))) {
            return false;
        }
    }
    c->out->entity = 0;
    return true;
}

static bool same_members(comparison *c, qn_entity unused) {
    (void)unused;
    const qn_entity *members[SIDES] = {NULL, NULL};
    uint32_t counts[SIDES] = {0, 0};
    for (int i = 0; i < SIDES; i++) {
        if (is_kind(&c->sides[i], false)) {
            counts[i] = qn_view_members(c->sides[i].world, c->out->component, &members[i]);
        }
    }
    bool same = true;
    for (uint32_t row = 0; same && (row < counts[0] || row < counts[1]); row++) {
        qn_entity entities[] = {row < counts[0] ? members[0][row] : 0,
                                row < counts[1] ? members[1][row] : 0};
        same = same_handle(c, entities, ": entity %zu of its sparse set", row);
    }
    return same;
}

static bool same_resources(comparison *c) {
    for (int of = 0; of < SIDES; of++) {
        const qn_component_info *info = NULL;
        for (size_t index = 0; (info = qn_component_at(c->sides[of].world, index)) != NULL;
             index++) {
            qn_entity entities[SIDES];
            for (int i = 0; i < SIDES; i++) {
                const qn_world *world = c->sides[i].world;
                const qn_component_info *own = qn_component_get_info(world, info->component);
                entities[i] = own == NULL || own->is.relation
                                  ? 0
                                  : qn_resource_entity_id(world, own->component);
            }
            c->out->component = info->component;
            if (!same_handle(c, entities, ": its resource's entity", 0)) {
                return false;
            }
        }
    }
    c->out->component = (qn_component){0};
    return true;
}

typedef struct cursor {
    uint32_t table;
    const qn_entity *entities;
    uint32_t left;
} cursor;

static qn_entity next_row(const qn_world *world, cursor *at) {
    while (at->left == 0) {
        if (!qn_view_table(world, at->table++, &at->entities, &at->left)) {
            return 0;
        }
    }
    at->left--;
    return *at->entities++;
}

static bool same_order(comparison *c) {
    cursor at[SIDES] = {{0}, {0}};
    for (size_t place = 0;; place++) {
        qn_entity rows[] = {next_row(c->sides[0].world, &at[0]),
                            next_row(c->sides[1].world, &at[1])};
        if (!same_handle(c, rows, "entity %zu in the order of iteration", place) || rows[0] == 0) {
            return !c->out->found;
        }
    }
}

static bool same_future(comparison *c) {
    uint32_t slots[SIDES] = {c->sides[0].slots.first_free, c->sides[1].slots.first_free};
    for (size_t place = 0;; place++) {
        bool last = slots[0] == UINT32_MAX;
        qn_entity handles[SIDES];
        for (int i = 0; i < SIDES; i++) {
            const side *s = &c->sides[i];
            handles[i] = handle_in(s, slots[i] != UINT32_MAX ? slots[i] : s->slots.count);
            slots[i] = slots[i] != UINT32_MAX ? s->slots.records[slots[i]].row : UINT32_MAX;
        }
        if (!same_handle(c, handles, "the handle of spawn %zu from now", place) || last) {
            return !c->out->found;
        }
    }
}

qn_status qn_world_compare(const qn_world *first, const qn_world *second,
                           qn_difference *difference) {
    *difference = (qn_difference){0};
    qn_world_flush(first);
    qn_world_flush(second);
    comparison c = {
        .sides = {{.world = first, .pool.world = first}, {.world = second, .pool.world = second}},
        .out = difference};
    for (side *s = c.sides; c.failed == NULL && s < c.sides + SIDES; s++) {
        if (qn_view_slots(s->world, "compare worlds", &s->slots) != QN_OK ||
            !qn_saved_list_make(&s->pool, &s->saved) ||
            !qn_saved_list_drop_origins(&s->pool, &s->saved)) {
            c.failed = s->world;
        }
    }
    if (c.failed == NULL && same_entities(&c) && same_resources(&c) &&
        same_for_each(&c, 0, same_members) && same_order(&c)) {
        same_future(&c);
    }
    qn_pool_free(&c.sides[0].pool);
    qn_pool_free(&c.sides[1].pool);
    if (c.failed != NULL) {
        *difference = (qn_difference){0};
    }
    return c.failed != NULL ? qn_wire_failure(c.failed) : QN_OK;
}
