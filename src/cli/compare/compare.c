#include "cli/compare/compare.h"
#include "cli/compare/entity_index.h"
#include "cli/output/print.h"

#include <quoin/state.h>

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST,
    SECOND,
    SIDES
};

// One thing in the two worlds. Either side's is null where that lacks it.
typedef struct entity_pair {
    indexed_entity *side[SIDES];
} entity_pair;

typedef struct world_comparison {
    entity_index indexes[SIDES];
    entity_pair *pairs; // parents before their children
    size_t pair_count;
    const indexed_entity *subject;
    qn_writer field; // "Route", or "Likes[ann]"
    value_printer to;
    FILE *stream;
    bool differs;
} world_comparison;

// Takes both parents' children from the last on, so that they come off the stack in order.
static size_t push_children(entity_pair parents, entity_pair *stack, size_t height) {
    const indexed_entity *a = parents.side[FIRST];
    const indexed_entity *b = parents.side[SECOND];
    size_t i = a->child_count;
    size_t j = b->child_count;
    // Both lists are sorted, so the greater of their last children has no partner in the other.
    while (i > 0 || j > 0) {
        int order = 0;
        if (i == 0) {
            order = -1;
        } else if (j == 0) {
            order = 1;
        } else {
            order = indexed_entity_order(a->children[i - 1], b->children[j - 1]);
        }
        entity_pair pair = {{NULL, NULL}};
        if (order >= 0) {
            pair.side[FIRST] = a->children[--i];
        }
        if (order <= 0) {
            pair.side[SECOND] = b->children[--j];
        }
        stack[height++] = pair;
    }
    return height;
}

static void pair_entities(world_comparison *work) {
    size_t most = work->indexes[FIRST].slots.count + work->indexes[SECOND].slots.count + 1;
    entity_pair *stack = resize_or_exit(NULL, most, sizeof *stack);
    work->pairs = resize_or_exit(NULL, most, sizeof *work->pairs);
    entity_pair tops = {{&work->indexes[FIRST].top, &work->indexes[SECOND].top}};
    for (size_t height = push_children(tops, stack, 0); height > 0;) {
        entity_pair pair = stack[--height];
        assert(work->pair_count < most);
        work->pairs[work->pair_count++] = pair;
        if (pair.side[FIRST] != NULL && pair.side[SECOND] != NULL) {
            pair.side[FIRST]->partner = pair.side[SECOND];
            pair.side[SECOND]->partner = pair.side[FIRST];
            height = push_children(pair, stack, height);
        }
    }
    free(stack);
}

static qn_writer *begin_line(world_comparison *work, const char *sign) {
    qn_writer *out = &work->to.out;
    qn_write_text(out, sign);
    if (work->subject != NULL) {
        indexed_entity_add_path(out, work->subject);
        qn_write_text(out, work->field.length > 0 ? ": " : "");
    }
    qn_write_bytes(out, work->field.length > 0 ? work->field.buffer : "", work->field.length);
    return out;
}

static void end_line(world_comparison *work, const char *words) {
    qn_write_text(&work->to.out, words);
    qn_write_text(&work->to.out, "\n");
    (void)text_flush(&work->to.out, work->stream);
    work->differs = true;
}

static indexed_entity *referenced(const world_comparison *work, int side, qn_piece reference) {
    return entity_index_find(&work->indexes[side],
                             qn_scalar_read(reference.type, reference.value).as.entity);
}

static void add_value(world_comparison *work, int side, qn_piece piece) {
    if (piece.type->kind != QN_KIND_ENTITY) {
        work->to.world = work->indexes[side].world;
        print_value(&work->to, piece.type, piece.value);
    } else if (referenced(work, side, piece) != NULL) {
        indexed_entity_add_path(&work->to.out, referenced(work, side, piece));
    } else {
        qn_write_text(&work->to.out, "null");
    }
}

static bool is_composite(const qn_type *type) {
    return type->kind == QN_KIND_STRUCT || type->element != NULL;
}

// For what is not composite. Values of two types are equal if they read the same.
static bool same_scalar(const world_comparison *work, qn_piece a, qn_piece b) {
    if (a.type->kind == QN_KIND_ENTITY && b.type->kind == QN_KIND_ENTITY) {
        const indexed_entity *first = referenced(work, FIRST, a);
        const indexed_entity *second = referenced(work, SECOND, b);
        if (first == NULL || second == NULL) {
            return first == second;
        }
        return first->partner == second;
    }
    if (qn_type_same_layout(a.type, b.type)) {
        return qn_value_equal(a.type, a.value, b.value);
    }
    char texts[SIDES][QN_MAX_NAME + 2];
    qn_scalar_format(a.type, a.value, texts[FIRST], sizeof texts[FIRST]);
    qn_scalar_format(b.type, b.value, texts[SECOND], sizeof texts[SECOND]);
    return strcmp(texts[FIRST], texts[SECOND]) == 0;
}

static bool compare_pair(const qn_piece_pair *pair, void *context) {
    world_comparison *work = context;
    qn_piece a = pair->first;
    qn_piece b = pair->second;
    bool both = a.type != NULL && b.type != NULL;
    if (both && !is_composite(a.type) && !is_composite(b.type) && same_scalar(work, a, b)) {
        return true;
    }
    const char *sign = "~ ";
    if (!both) {
        sign = a.type != NULL ? "- " : "+ ";
    }
    qn_writer *out = begin_line(work, sign);
    text_write_printable(out, pair->path);
    qn_write_text(out, ": ");
    if (a.type != NULL) {
        add_value(work, FIRST, a);
    }
    if (both) {
        qn_write_text(out, " -> ");
    }
    if (b.type != NULL) {
        add_value(work, SECOND, b);
    }
    end_line(work, "");
    return true;
}

static void compare_values(world_comparison *work, qn_piece a, qn_piece b) {
    qn_value_visit_pairs(a, b, compare_pair, work);
}

static void compare_link(world_comparison *work, const indexed_entity *target, qn_piece a,
                         qn_piece b) {
    size_t length = work->field.length;
    qn_write_text(&work->field, "[");
    indexed_entity_add_path(&work->field, target);
    qn_write_text(&work->field, "]");
    compare_values(work, a, b);
    work->field.length = length;
}

typedef qn_walk walker(const qn_world *world, qn_entity entity, qn_component relation);

// The links at one end, in one world. Without a type, that world lacks the relation.
typedef struct link_list {
    const entity_index *index;
    const qn_type *type;
    qn_walk walk;
} link_list;

// Null at the end.
static indexed_entity *next_linked(link_list *links) {
    if (links->type == NULL) {
        return NULL;
    }
    while (qn_walk_next(&links->walk)) {
        indexed_entity *found = entity_index_find(links->index, links->walk.entity);
        if (found != NULL) {
            return found;
        }
    }
    return NULL;
}

// Each link is reported at its source; at its target only the order counts.
static void compare_links(world_comparison *work, entity_pair pair,
                          const qn_component_info **relation, bool at_source) {
    walker *begin = at_source ? qn_targets_id : qn_sources_id;
    link_list links[SIDES] = {{0}, {0}};
    for (int side = FIRST; side < SIDES; side++) {
        const entity_index *index = &work->indexes[side];
        if (relation[side] != NULL) {
            qn_walk walk = begin(index->world, pair.side[side]->entity, relation[side]->component);
            links[side] = (link_list){index, relation[side]->type, walk};
        }
    }
    // Numbering the second list lets each link of the first find its partner without a search.
    link_list ahead = links[SECOND];
    size_t place = 0;
    for (indexed_entity *end; (end = next_linked(&ahead)) != NULL;) {
        end->link_position = ++place;
        end->link_data = ahead.walk.data;
    }
    // The links that both have are in the same order if those numbers only rise.
    bool in_order = true;
    place = 0;
    for (indexed_entity *end; (end = next_linked(&links[FIRST])) != NULL;) {
        qn_piece same = {0};
        if (end->partner != NULL && end->partner->link_position != 0) {
            same = (qn_piece){links[SECOND].type, end->partner->link_data};
            in_order &= end->partner->link_position > place;
            place = end->partner->link_position;
            end->partner->link_position = 0;
        }
        if (at_source) {
            compare_link(work, end, (qn_piece){links[FIRST].type, links[FIRST].walk.data}, same);
        }
    }
    // What still has a number is in the second world alone.
    for (indexed_entity *end; (end = next_linked(&links[SECOND])) != NULL;) {
        if (at_source && end->link_position != 0) {
            compare_link(work, end, (qn_piece){0}, (qn_piece){links[SECOND].type, end->link_data});
        }
        end->link_position = 0;
    }
    if (!in_order) {
        qn_write_text(begin_line(work, "~ "), at_source ? ": its targets" : ": its sources");
        end_line(work, " are in another order");
    }
}

static void compare_component(world_comparison *work, entity_pair pair, const char *name) {
    qn_component id = qn_component_id(name, strlen(name));
    const qn_component_info *relation[SIDES] = {NULL, NULL};
    qn_piece values[SIDES] = {{0}, {0}};
    for (int side = FIRST; side < SIDES; side++) {
        const qn_world *world = work->indexes[side].world;
        const qn_component_info *info = qn_component_get_info(world, id);
        qn_entity entity = pair.side[side]->entity;
        if (info != NULL && info->is.relation) {
            relation[side] = info;
        } else if (info != NULL && qn_has_id(world, entity, id)) {
            values[side] = (qn_piece){info->type, qn_get_id(world, entity, id, info->type->size)};
        }
    }
    text_write_printable(&work->field, name);
    compare_values(work, values[FIRST], values[SECOND]);
    if (relation[FIRST] != NULL || relation[SECOND] != NULL) {
        compare_links(work, pair, relation, true);
        compare_links(work, pair, relation, false);
    }
    work->field.length = 0;
}

static void report_alone(world_comparison *work, int side) {
    const entity_index *index = &work->indexes[side];
    size_t below = 0;
    qn_walk walk = qn_descendants(index->world, work->subject->entity, ChildOf);
    while (qn_walk_next(&walk)) {
        below++;
    }
    char words[sizeof ", with 18446744073709551615 below it"];
    (void)snprintf(words, sizeof words, ", with %zu below it", below);
    begin_line(work, side == FIRST ? "- " : "+ ");
    end_line(work, below > 0 ? words : "");
}

static void compare_types(world_comparison *work, const char *name) {
    qn_component id = qn_component_id(name, strlen(name));
    const qn_component_info *a = qn_component_get_info(work->indexes[FIRST].world, id);
    const qn_component_info *b = qn_component_get_info(work->indexes[SECOND].world, id);
    if (a == NULL || b == NULL) {
        return;
    }
    qn_writer both = text_writer();
    QN_WRITE_PRINTED(&both, qn_type_format, a->type);
    size_t half = both.length;
    qn_write_text(&both, " -> ");
    QN_WRITE_PRINTED(&both, qn_type_format, b->type);
    if (both.length != 2 * half + 4 || memcmp(both.buffer, both.buffer + half + 4, half) != 0) {
        qn_writer *out = begin_line(work, "~ type ");
        text_write_printable(out, name);
        qn_write_text(out, ": ");
        text_write_printable(out, both.buffer);
        end_line(work, "");
    }
    qn_writer_free(&both);
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// An origin says whose copy an entity is, which is not its state.
static bool is_compared(const qn_component_info *info) {
    return !info->is.transient && strcmp(info->name, "QuoinOrigin") != 0;
}

// The names of both worlds' components, sorted, each once, and ending in null.
static const char **list_names(const qn_world *first, const qn_world *second) {
    size_t most = qn_world_get_stats(first).components + qn_world_get_stats(second).components;
    const char **names = resize_or_exit(NULL, most + 1, sizeof *names);
    size_t count = 0;
    const qn_component_info *info = NULL;
    for (size_t i = 0; (info = qn_component_at(first, i)) != NULL; i++) {
        if (is_compared(info)) {
            names[count++] = info->name;
        }
    }
    for (size_t i = 0; (info = qn_component_at(second, i)) != NULL; i++) {
        if (is_compared(info) && qn_component_get_info(first, info->component) == NULL) {
            names[count++] = info->name;
        }
    }
    names[count] = NULL;
    qsort((void *)names, count, sizeof *names, by_text);
    return names;
}

static void compare_all(world_comparison *work) {
    const char **names = list_names(work->indexes[FIRST].world, work->indexes[SECOND].world);
    for (size_t i = 0; names[i] != NULL; i++) {
        compare_types(work, names[i]);
    }
    pair_entities(work);
    for (size_t i = 0; i < work->pair_count; i++) {
        entity_pair pair = work->pairs[i];
        int side = pair.side[FIRST] != NULL ? FIRST : SECOND;
        work->subject = pair.side[side];
        if (pair.side[FIRST] == NULL || pair.side[SECOND] == NULL) {
            report_alone(work, side);
            continue;
        }
        for (size_t j = 0; names[j] != NULL; j++) {
            compare_component(work, pair, names[j]);
        }
    }
    free((void *)names);
}

bool compare_worlds(qn_world *first, qn_world *second, FILE *stream) {
    world_comparison work = {.stream = stream, .field = text_writer(), .to.out = text_writer()};
    bool taken = entity_index_build(&work.indexes[FIRST], first) &&
                 entity_index_build(&work.indexes[SECOND], second);
    if (taken) {
        compare_all(&work);
    }
    entity_index_free(&work.indexes[FIRST]);
    entity_index_free(&work.indexes[SECOND]);
    free(work.pairs);
    qn_writer_free(&work.field);
    value_printer_free(&work.to);
    return taken && !work.differs;
}
