#include "cli/compare/compare.h"
#include "cli/compare/entity_index.h"
#include "cli/output/print.h"

#include <quoin/state.h>

#include <stdlib.h>
#include <string.h>

enum {
    FIRST,
    SECOND,
    SIDES
};

// One thing in the two worlds. Either side's is null where that lacks it.
typedef struct member_pair {
    member *side[SIDES];
} member_pair;

typedef struct comparison {
    census all[SIDES];
    member_pair *pairs; // parents before their children
    size_t pair_count;
    const member *subject;
    text field; // "Route", or "Likes[ann]"
    printer to;
    FILE *stream;
    bool differs;
} comparison;

// Takes both parents' children from the last on, so that they come off the stack in order.
static size_t push_children(member_pair parents, member_pair *stack, size_t height) {
    const member *a = parents.side[FIRST];
    const member *b = parents.side[SECOND];
    for (size_t i = a->child_count, j = b->child_count; i > 0 || j > 0;) {
        int order = i == 0 ? -1 : j == 0 ? 1 : census_order(a->children[i - 1], b->children[j - 1]);
        stack[height].side[FIRST] = order >= 0 ? a->children[--i] : NULL;
        stack[height++].side[SECOND] = order <= 0 ? b->children[--j] : NULL;
    }
    return height;
}

static void match_members(comparison *work) {
    size_t most = work->all[FIRST].slot_count + work->all[SECOND].slot_count + 1;
    member_pair *stack = resize_or_exit(NULL, most, sizeof *stack);
    work->pairs = resize_or_exit(NULL, most, sizeof *work->pairs);
    member_pair tops = {{&work->all[FIRST].top, &work->all[SECOND].top}};
    for (size_t height = push_children(tops, stack, 0); height > 0;) {
        member_pair pair = stack[--height];
        work->pairs[work->pair_count++] = pair;
        if (pair.side[FIRST] != NULL && pair.side[SECOND] != NULL) {
            pair.side[FIRST]->partner = pair.side[SECOND];
            pair.side[SECOND]->partner = pair.side[FIRST];
            height = push_children(pair, stack, height);
        }
    }
    free(stack);
}

static text *begin_line(comparison *work, const char *sign) {
    text *out = &work->to.out;
    text_add(out, sign);
    if (work->subject != NULL) {
        census_add_path(out, work->subject);
        text_add(out, work->field.length > 0 ? ": " : "");
    }
    text_add_bytes(out, work->field.length > 0 ? work->field.bytes : "", work->field.length);
    return out;
}

static void end_line(comparison *work, const char *words) {
    text_add(&work->to.out, words);
    text_add(&work->to.out, "\n");
    (void)text_flush(&work->to.out, work->stream);
    work->differs = true;
}

static member *referred(const comparison *work, int side, qn_piece reference) {
    return census_find(&work->all[side], qn_scalar_read(reference.type, reference.value).as.entity);
}

static void add_value(comparison *work, int side, qn_piece shown) {
    if (shown.type->kind != QN_KIND_ENTITY) {
        work->to.world = work->all[side].world;
        print_value(&work->to, shown.type, shown.value);
    } else if (referred(work, side, shown) != NULL) {
        census_add_path(&work->to.out, referred(work, side, shown));
    } else {
        text_add(&work->to.out, "null");
    }
}

static bool has_parts(const qn_type *type) {
    return type->kind == QN_KIND_STRUCT || type->element != NULL;
}

// For what has no parts. Values of two types are equal if they read the same.
static bool same_scalar(const comparison *work, qn_piece a, qn_piece b) {
    if (a.type->kind == QN_KIND_ENTITY && b.type->kind == QN_KIND_ENTITY) {
        const member *first = referred(work, FIRST, a);
        const member *second = referred(work, SECOND, b);
        return first == NULL ? second == NULL : second != NULL && first->partner == second;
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
    comparison *work = context;
    qn_piece a = pair->first;
    qn_piece b = pair->second;
    bool both = a.type != NULL && b.type != NULL;
    if (both && !has_parts(a.type) && !has_parts(b.type) && same_scalar(work, a, b)) {
        return true;
    }
    text *out = begin_line(work, both ? "~ " : a.type != NULL ? "- " : "+ ");
    text_add_printable(out, pair->path);
    text_add(out, ": ");
    add_value(work, a.type != NULL ? FIRST : SECOND, a.type != NULL ? a : b);
    if (both) {
        text_add(out, " -> ");
        add_value(work, SECOND, b);
    }
    end_line(work, "");
    return true;
}

static void compare_parts(comparison *work, qn_piece a, qn_piece b) {
    qn_value_visit_pairs(a, b, compare_pair, work);
}

static void compare_link(comparison *work, const member *target, qn_piece a, qn_piece b) {
    size_t length = work->field.length;
    text_add(&work->field, "[");
    census_add_path(&work->field, target);
    text_add(&work->field, "]");
    compare_parts(work, a, b);
    work->field.length = length;
}

typedef qn_walk walker(const qn_world *world, qn_entity entity, qn_component relation);

// The links at one end, in one world. Without a type, that world lacks the relation.
typedef struct link_list {
    const census *all;
    const qn_type *type;
    qn_walk walk;
} link_list;

// Null at the end.
static member *next_member(link_list *links) {
    member *found = NULL;
    while (found == NULL && links->type != NULL && qn_walk_next(&links->walk)) {
        found = census_find(links->all, links->walk.entity);
    }
    return found;
}

// Each link is reported at its source; at its target only the order counts.
static void compare_links(comparison *work, member_pair pair, const qn_component_info **relation,
                          bool at_source) {
    walker *begin = at_source ? qn_targets_id : qn_sources_id;
    link_list links[SIDES] = {{0}, {0}};
    for (int side = FIRST; side < SIDES; side++) {
        const census *all = &work->all[side];
        if (relation[side] != NULL) {
            qn_walk walk = begin(all->world, pair.side[side]->entity, relation[side]->component);
            links[side] = (link_list){all, relation[side]->type, walk};
        }
    }
    link_list ahead = links[SECOND];
    size_t place = 0;
    for (member *end; (end = next_member(&ahead)) != NULL;) {
        end->mark = ++place;
        end->data = ahead.walk.data;
    }
    bool in_order = true;
    place = 0;
    for (member *end; (end = next_member(&links[FIRST])) != NULL;) {
        qn_piece same = {0};
        if (end->partner != NULL && end->partner->mark != 0) {
            same = (qn_piece){links[SECOND].type, end->partner->data};
            in_order &= end->partner->mark > place;
            place = end->partner->mark;
            end->partner->mark = 0;
        }
        if (at_source) {
            compare_link(work, end, (qn_piece){links[FIRST].type, links[FIRST].walk.data}, same);
        }
    }
    for (member *end; (end = next_member(&links[SECOND])) != NULL;) {
        if (at_source && end->mark != 0) {
            compare_link(work, end, (qn_piece){0}, (qn_piece){links[SECOND].type, end->data});
        }
        end->mark = 0;
    }
    if (!in_order) {
        text_add(begin_line(work, "~ "), at_source ? ": its targets" : ": its sources");
        end_line(work, " are in another order");
    }
}

static void compare_component(comparison *work, member_pair pair, const char *name) {
    qn_component id = qn_component_id(name, strlen(name));
    const qn_component_info *relation[SIDES] = {NULL, NULL};
    qn_piece parts[SIDES] = {{0}, {0}};
    for (int side = FIRST; side < SIDES; side++) {
        const qn_world *world = work->all[side].world;
        const qn_component_info *info = qn_component_get_info(world, id);
        qn_entity entity = pair.side[side]->entity;
        if (info != NULL && info->is.relation) {
            relation[side] = info;
        } else if (info != NULL && qn_has_id(world, entity, id)) {
            parts[side] = (qn_piece){info->type, qn_get_id(world, entity, id, info->type->size)};
        }
    }
    text_add_printable(&work->field, name);
    compare_parts(work, parts[FIRST], parts[SECOND]);
    if (relation[FIRST] != NULL || relation[SECOND] != NULL) {
        compare_links(work, pair, relation, true);
        compare_links(work, pair, relation, false);
    }
    work->field.length = 0;
}

static void report_alone(comparison *work, int side) {
    const census *all = &work->all[side];
    size_t below = 0;
    qn_walk walk = qn_descendants(all->world, work->subject->entity, ChildOf);
    while (qn_walk_next(&walk)) {
        below++;
    }
    char words[sizeof ", with 18446744073709551615 below it"];
    (void)snprintf(words, sizeof words, ", with %zu below it", below);
    begin_line(work, side == FIRST ? "- " : "+ ");
    end_line(work, below > 0 ? words : "");
}

static void add_type(text *out, const qn_type *type) {
    size_t length = qn_type_format(type, NULL, 0);
    out->length += qn_type_format(type, text_reserve(out, length), length + 1);
}

static void compare_types(comparison *work, const char *name) {
    qn_component id = qn_component_id(name, strlen(name));
    const qn_component_info *a = qn_component_get_info(work->all[FIRST].world, id);
    const qn_component_info *b = qn_component_get_info(work->all[SECOND].world, id);
    if (a == NULL || b == NULL) {
        return;
    }
    text both = {0};
    add_type(&both, a->type);
    size_t half = both.length;
    text_add(&both, " -> ");
    add_type(&both, b->type);
    if (both.length != 2 * half + 4 || memcmp(both.bytes, both.bytes + half + 4, half) != 0) {
        text *out = begin_line(work, "~ type ");
        text_add_printable(out, name);
        text_add(out, ": ");
        text_add_printable(out, both.bytes);
        end_line(work, "");
    }
    text_free(&both);
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// An origin says whose copy an entity is, which is no part of its state.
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
        names[count] = info->name;
        count += is_compared(info);
    }
    for (size_t i = 0; (info = qn_component_at(second, i)) != NULL; i++) {
        names[count] = info->name;
        count += is_compared(info) && qn_component_get_info(first, info->component) == NULL;
    }
    names[count] = NULL;
    qsort((void *)names, count, sizeof *names, by_text);
    return names;
}

static void compare_all(comparison *work) {
    const char **names = list_names(work->all[FIRST].world, work->all[SECOND].world);
    for (size_t i = 0; names[i] != NULL; i++) {
        compare_types(work, names[i]);
    }
    match_members(work);
    for (size_t i = 0; i < work->pair_count; i++) {
        member_pair pair = work->pairs[i];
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
    comparison work = {.stream = stream};
    bool taken = census_take(&work.all[FIRST], first) && census_take(&work.all[SECOND], second);
    if (taken) {
        compare_all(&work);
    }
    census_free(&work.all[FIRST]);
    census_free(&work.all[SECOND]);
    free(work.pairs);
    text_free(&work.field);
    printer_free(&work.to);
    return taken && !work.differs;
}
