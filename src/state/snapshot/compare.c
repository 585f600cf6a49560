// Finding the first place in which two worlds' states differ.
#include "sdk/restore.h"
#include "sdk/text.h"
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

// Names the entity as the first world in which it lives does.
static void write_subject(qn_writer *message, const comparison *c, qn_entity entity) {
    const qn_world *world = c->sides[0].world;
    if (!qn_alive(world, entity)) {
        world = c->sides[1].world;
    }
    qn_write_entity(message, entity);
    const qn_name *name = qn_get(world, entity, Name);
    if (name != NULL) {
        qn_write_format(message, " (%.100s)", name->value);
    }
    qn_write_text(message, ": ");
}

// Each function that compares returns whether all is the same so far.
static bool differ(comparison *c) {
    qn_difference *out = c->out;
    qn_writer message = qn_writer_make(out->message, sizeof out->message);
    if (out->entity != 0) {
        write_subject(&message, c, out->entity);
    }
    if (out->component.name != NULL) {
        qn_write_format(&message, "%.64s", out->component.name);
    }
    qn_write_text(&message, c->aspect);
    if (out->field[0] != '\0') {
        qn_write_format(&message, ".%.100s", out->field);
    }
    qn_write_format(&message, " is %s in the first world, %s in the second", c->sides[0].text,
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

// Of one layout, or two strings of which one may be foreign.
static bool are_equal(qn_piece first, qn_piece second) {
    if (first.type->kind != QN_KIND_STRING) {
        return qn_value_equal(first.type, first.value, second.value);
    }
    return strcmp(qn_scalar_read(first.type, first.value).as.string,
                  qn_scalar_read(second.type, second.value).as.string) == 0;
}

static bool same_piece(const qn_piece_pair *pair, void *context) {
    comparison *c = context;
    const qn_type *first = pair->first.type;
    const qn_type *second = pair->second.type;
    bool are_present = first != NULL && second != NULL;
    bool are_strings =
        are_present && first->kind == QN_KIND_STRING && second->kind == QN_KIND_STRING;
    if (are_present && !are_strings && !qn_type_same_layout(first, second)) {
        qn_type_format(first, c->sides[0].text, TEXT);
        qn_type_format(second, c->sides[1].text, TEXT);
    } else if (are_present && are_equal(pair->first, pair->second)) {
        return true;
    } else {
        write_piece(c->sides[0].text, pair->first);
        write_piece(c->sides[1].text, pair->second);
    }
    const char *field = pair->path[0] == '.' ? pair->path + 1 : pair->path;
    (void)snprintf(c->out->field, sizeof c->out->field, "%s", field);
    return differ(c);
}

static bool same_values(comparison *c, const void *const *values) {
    qn_piece pieces[SIDES] = {{0}, {0}};
    for (int i = 0; i < SIDES; i++) {
        const side *s = &c->sides[i];
        if (values[i] == NULL) {
            continue;
        }
        if (!qn_saved_check(s->world, s->component)) {
            c->failed = s->world;
            return false;
        }
        pieces[i] = (qn_piece){s->component->type, values[i]};
    }
    return qn_value_visit_pairs(pieces[0], pieces[1], same_piece, c);
}

static bool has_relation(const side *s) {
    return s->component != NULL && s->component->info->is.relation;
}

static bool has_component(const side *s) {
    return s->component != NULL && !s->component->info->is.relation;
}

static bool same_links(comparison *c, qn_entity entity, bool of_targets) {
    qn_walk walks[SIDES];
    for (int i = 0; i < SIDES; i++) {
        const side *s = &c->sides[i];
        if (has_relation(s) && of_targets) {
            walks[i] = qn_targets_id(s->world, entity, c->out->component);
        } else if (has_relation(s)) {
            walks[i] = qn_sources_id(s->world, entity, c->out->component);
        }
    }
    for (size_t place = 0;; place++) {
        qn_entity ends[SIDES] = {0, 0};
        for (int i = 0; i < SIDES; i++) {
            if (has_relation(&c->sides[i]) && qn_walk_next(&walks[i])) {
                ends[i] = walks[i].entity;
            }
        }
        if (!same_handle(c, ends, of_targets ? " target %zu" : " source %zu", place)) {
            return false;
        }
        if (ends[0] == 0) {
            return true;
        }
        if (of_targets) {
            (void)snprintf(c->aspect, sizeof c->aspect, "[%s]", qn_entity_label(ends[0]).text);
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
        if (has_component(s) && qn_has_id(s->world, entity, c->out->component)) {
            values[i] = qn_get_id(s->world, entity, c->out->component, s->component->type->size);
        }
    }
    c->aspect[0] = '\0';
    return same_values(c, values) && same_links(c, entity, true) && same_links(c, entity, false);
}

// Moves on to the lowest id that either world has left, and gives each side its component of that
// id, if any. False at the end.
static bool next_component(comparison *c, size_t *next) {
    const qn_saved_component *lowest = NULL;
    for (int i = 0; i < SIDES; i++) {
        side *s = &c->sides[i];
        s->component = next[i] < s->saved.count ? &s->saved.items[next[i]] : NULL;
        if (s->component == NULL) {
            continue;
        }
        if (lowest == NULL || s->component->info->component.id < lowest->info->component.id) {
            lowest = s->component;
        }
    }
    if (lowest == NULL) {
        c->out->component = (qn_component){0};
        return false;
    }
    c->out->component = lowest->info->component;
    for (int i = 0; i < SIDES; i++) {
        side *s = &c->sides[i];
        if (s->component != NULL && s->component->info->component.id == c->out->component.id) {
            next[i]++;
        } else {
            s->component = NULL;
        }
    }
    return true;
}

static bool same_components(comparison *c, qn_entity entity) {
    for (size_t next[SIDES] = {0, 0}; next_component(c, next);) {
        if (!same_component(c, entity)) {
            return false;
        }
    }
    return true;
}

// Beyond its slots, a world has those that it will make.
static qn_entity handle_in(const side *s, uint32_t slot) {
    uint32_t generation = slot < s->slots.record_count ? s->slots.records[slot].generation : 1;
    return qn_pair(generation, slot);
}

static bool same_entities(comparison *c) {
    uint32_t slot_count = QN_MAX(c->sides[0].slots.count, c->sides[1].slots.count);
    for (uint32_t slot = 0; slot < slot_count; slot++) {
        qn_entity living[SIDES];
        for (int i = 0; i < SIDES; i++) {
            qn_entity entity = handle_in(&c->sides[i], slot);
            living[i] = qn_alive(c->sides[i].world, entity) ? entity : 0;
        }
        c->out->entity = living[0] != 0 ? living[0] : living[1];
        if (!same_handle(c, living, "the entity in slot %zu", slot)) {
            return false;
        }
        if (living[0] != 0 && !same_components(c, living[0])) {
            return false;
        }
    }
    c->out->entity = 0;
    return true;
}

static bool same_members(comparison *c) {
    const qn_entity *members[SIDES] = {NULL, NULL};
    uint32_t counts[SIDES] = {0, 0};
    for (int i = 0; i < SIDES; i++) {
        if (has_component(&c->sides[i])) {
            counts[i] = qn_view_members(c->sides[i].world, c->out->component, &members[i]);
        }
    }
    for (uint32_t row = 0; row < QN_MAX(counts[0], counts[1]); row++) {
        qn_entity entities[SIDES];
        for (int i = 0; i < SIDES; i++) {
            entities[i] = row < counts[i] ? members[i][row] : 0;
        }
        if (!same_handle(c, entities, ": entity %zu of its sparse set", row)) {
            return false;
        }
    }
    return true;
}

static bool same_sparse_sets(comparison *c) {
    for (size_t next[SIDES] = {0, 0}; next_component(c, next);) {
        if (!same_members(c)) {
            return false;
        }
    }
    return true;
}

static qn_entity resource_entity(const qn_world *world, qn_component component) {
    const qn_component_info *info = qn_component_get_info(world, component);
    if (info == NULL || info->is.relation) {
        return 0;
    }
    return qn_resource_entity_id(world, component);
}

static bool same_resources(comparison *c) {
    for (int of = 0; of < SIDES; of++) {
        const qn_component_info *info = NULL;
        for (size_t i = 0; (info = qn_component_at(c->sides[of].world, i)) != NULL; i++) {
            qn_entity entities[] = {resource_entity(c->sides[0].world, info->component),
                                    resource_entity(c->sides[1].world, info->component)};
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
        if (!same_handle(c, rows, "entity %zu in the order of iteration", place)) {
            return false;
        }
        if (rows[0] == 0) {
            return true;
        }
    }
}

// The handle of the next spawn. `*free_slot` moves on along the free ones, if any are left.
static qn_entity next_spawn(const side *s, uint32_t *free_slot) {
    uint32_t slot = *free_slot;
    if (slot == UINT32_MAX) {
        return handle_in(s, s->slots.count);
    }
    *free_slot = s->slots.records[slot].row;
    return handle_in(s, slot);
}

// Once both have taken the same new slot, all later spawns agree too.
static bool same_future(comparison *c) {
    uint32_t slots[SIDES] = {c->sides[0].slots.first_free, c->sides[1].slots.first_free};
    for (size_t place = 0;; place++) {
        bool is_new_slot = slots[0] == UINT32_MAX;
        qn_entity handles[] = {next_spawn(&c->sides[0], &slots[0]),
                               next_spawn(&c->sides[1], &slots[1])};
        if (!same_handle(c, handles, "the handle of spawn %zu from now", place)) {
            return false;
        }
        if (is_new_slot) {
            return true;
        }
    }
}

static void compare(comparison *c) {
    for (side *s = c->sides; s < c->sides + SIDES; s++) {
        if (qn_view_slots(s->world, "compare worlds", &s->slots) != QN_OK ||
            !qn_saved_list_make(&s->pool, &s->saved) ||
            !qn_saved_list_drop_origins(&s->pool, &s->saved)) {
            c->failed = s->world;
            return;
        }
    }
    if (same_entities(c) && same_resources(c) && same_sparse_sets(c) && same_order(c)) {
        same_future(c);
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
    compare(&c);
    qn_pool_free(&c.sides[0].pool);
    qn_pool_free(&c.sides[1].pool);
    if (c.failed != NULL) {
        *difference = (qn_difference){0};
        return qn_last_failure(c.failed);
    }
    return QN_OK;
}
