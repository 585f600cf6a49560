// Inventing queries.
#include "filter.h"

#include "check.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const char *const filter_names[FILTER_NAMES] = {"Stats",   "Label",   "Score",    "Red",
                                                "Blue",    "Ghost",   "Disabled", "IsResource",
                                                "ChildOf", "Follows", "Likes"};

const char *const filter_paths[FILTER_CHOICES] = {"north", "far east", "south", "nowhere"};

// clang-format off
#define WHOLE(number, position) {#number, {QN_SCALAR_INT, {.integer = (number)}}, position}
#define REAL(text, number, position) {text, {QN_SCALAR_REAL, {.real = (number)}}, position}
#define WORD(text, word, position) {text, {QN_SCALAR_STRING, {.string = (word)}}, position}
#define TRUTH(truth, position) {#truth, {QN_SCALAR_BOOL, {.boolean = (truth)}}, position}

// filter_world.c makes the values that stand at these positions.
static const filter_field fields[] = {
    {FILTER_STATS, "hp", {-1, 0, 1, 2},
     {WHOLE(-1, -1), WHOLE(1, 1), REAL("0.5", 0.5, 0.5), REAL("2.0", 2, 2)}, 0},
    {FILTER_STATS, "speed", {0, 0.1, 3, NAN},
     {WHOLE(0, 0), REAL("0.1", 0.1, 0.1), REAL("inf", INFINITY, 9), REAL("nan", NAN, NAN)}, 0},
    {FILTER_STATS, "mass", {NAN, -9, 0.1, 3},
     {REAL("-inf", -INFINITY, -9), REAL("1e-1", 0.1, 0.1), WHOLE(3, 3), REAL("-0.0", -0.0, 0)}, 0},
    {FILTER_STATS, "wealth", {0, 1, 2, 3},
     {WHOLE(9007199254740993, 1), WHOLE(-5, -1), REAL("9007199254740994.0", 0x1p53 + 2, 2),
      REAL("1e30", 1e30, 9)}, 0},
    {FILTER_STATS, "awake", {0, 1, 1, 0},
     {TRUTH(true, 1), TRUTH(false, 0), TRUTH(true, 1), TRUTH(false, 0)}, 0},
    {FILTER_STATS, "temper", {0, 1, 2, 0},
     {WORD("calm", "calm", 0), WORD("wary", "wary", 1), WORD("'angry'", "angry", 2), WHOLE(1, 1)}, 0},
    {FILTER_STATS, "slots[1]", {0, 80, 160, 240},
     {WHOLE(80, 80), WHOLE(240, 240), WHOLE(336, 336), WHOLE(-16, -16)}, 0},
    {FILTER_LABEL, "text", {0, 1, 2, 3},
     {WORD("\"\"", "", 0), WORD("'a \"b\"'", "a \"b\"", 1), WORD("\"b\"", "b", 1.5),
      WORD("\"c\\\\d\"", "c\\d", 2)}, 0},
    {FILTER_LABEL, "marks[1]", {0, 0, 2, 3},
     {WHOLE(0, 0), WHOLE(2, 2), WHOLE(3, 3), WHOLE(4, 4)}, 2},
    {FILTER_SCORE, "points", {0, 1, 2, 3},
     {WHOLE(0, 0), WHOLE(1, 1), WHOLE(2, 2), WHOLE(0x3, 3)}, 0},
    {FILTER_LIKES, "weight", {0, 1, 2, 3},
     {WHOLE(0, 0), REAL("1.5", 1.5, 1.5), WHOLE(2, 2), WHOLE(3, 3)}, 0},
};
// clang-format on

typedef struct inventor {
    filter_query *query;
    random_source *random;
    filter_scope scope;
    bool reads_targets;
} inventor;

qn_component filter_component(filter_name name) {
    return qn_component_id(filter_names[name], strlen(filter_names[name]));
}

static filter_name pick_between(const inventor *in, filter_name first, filter_name end) {
    return (filter_name)((int)first + random_below(in->random, (int)end - (int)first));
}

// Hiding tags are rare, since few entities have them.
static filter_name pick_name(const inventor *in) {
    if (in->scope == FILTER_EVERYTHING && random_one_in(in->random, 4)) {
        return pick_between(in, FILTER_CHILD_OF, FILTER_NAMES);
    }
    return pick_between(in, FILTER_STATS,
                        random_one_in(in->random, 4) ? FILTER_CHILD_OF : FILTER_GHOST);
}

static qn_term_kind pick_kind(const inventor *in, int depth) {
    static const qn_term_kind leaves[] = {QN_TERM_WITH,    QN_TERM_WITH,    QN_TERM_ADDED,
                                          QN_TERM_CHANGED, QN_TERM_CHANGED, QN_TERM_COMPARE,
                                          QN_TERM_COMPARE, QN_TERM_SOURCES, QN_TERM_LINKS_TO};
    static const qn_term_kind branches[] = {QN_TERM_ALL, QN_TERM_ANY, QN_TERM_NONE,
                                            QN_TERM_LINKS_IF};
    static const int leaf_counts[] = {5, 7, 9};
    bool has_room = in->query->node_count + 3 <= FILTER_MAX_NODES;
    if (has_room && random_below(in->random, 6) > depth) {
        return branches[random_below(in->random, in->scope == FILTER_EVERYTHING ? 4 : 3)];
    }
    return leaves[random_below(in->random, leaf_counts[in->scope])];
}

static void invent_choice(const inventor *in, filter_node *node) {
    node->choice = random_below(in->random, FILTER_CHOICES);
    if (random_one_in(in->random, node->kind == QN_TERM_COMPARE ? 3 : 2)) {
        snprintf(node->parameter, sizeof node->parameter, "p%d",
                 (uint8_t)(node - in->query->nodes));
    }
}

static void invent_node(inventor *in, int index, int depth);

static void invent_children(inventor *in, filter_node *node, int depth) {
    bool is_list = node->kind == QN_TERM_ALL || node->kind == QN_TERM_ANY;
    node->first = in->query->node_count;
    node->count = !is_list                        ? 1
                  : random_one_in(in->random, 12) ? random_below(in->random, 2)
                                                  : 2 + random_below(in->random, 2);
    in->query->node_count += node->count;
    if (node->kind == QN_TERM_NONE && in->scope == FILTER_AS_BEVY) {
        in->query->nodes[node->first].name = pick_name(in);
        return;
    }
    for (int i = 0; i < node->count; i++) {
        invent_node(in, node->first + i, depth + 1);
    }
}

static void invent_node(inventor *in, int index, int depth) {
    filter_node *node = &in->query->nodes[index];
    node->kind = pick_kind(in, depth);
    bool follows = node->kind == QN_TERM_LINKS_TO || node->kind == QN_TERM_LINKS_IF;
    node->name = follows || node->kind == QN_TERM_SOURCES
                     ? pick_between(in, FILTER_CHILD_OF, FILTER_NAMES)
                     : pick_name(in);
    node->transitive = follows && random_one_in(in->random, 2);
    in->reads_targets |= node->kind == QN_TERM_LINKS_IF;
    if (node->kind == QN_TERM_COMPARE) {
        int choices = (int)COUNT_OF(fields) - (in->scope != FILTER_EVERYTHING);
        node->field = &fields[random_below(in->random, choices)];
        node->name = node->field->component;
        node->compare = (qn_compare)random_below(in->random, QN_COMPARE_GREATER_EQUAL + 1);
    }
    if (node->kind == QN_TERM_COMPARE || node->kind == QN_TERM_LINKS_TO) {
        invent_choice(in, node);
    }
    if (node->kind >= QN_TERM_ALL || node->kind == QN_TERM_LINKS_IF) {
        invent_children(in, node, depth);
    }
}

static filter_fetch invent_fetch(const inventor *in, bool in_any) {
    filter_fetch fetch = {.kind = QN_FETCH_VALUE, .name = pick_name(in), .in_any = in_any};
    fetch.optional = !in_any && !random_one_in(in->random, 3);
    if (in->scope == FILTER_EVERYTHING && random_one_in(in->random, 4)) {
        fetch.name = pick_between(in, FILTER_STATS, FILTER_CHILD_OF);
        fetch.of_target = true;
        fetch.ancestor = random_one_in(in->random, 2);
        fetch.relation = pick_between(in, FILTER_CHILD_OF, FILTER_LIKES);
    } else if (!in_any && random_one_in(in->random, 4)) {
        fetch.kind = QN_FETCH_HAS;
        fetch.optional = false;
    }
    return fetch;
}

static bool is_fetched(const filter_query *query, filter_name name) {
    for (int i = 1; i < query->fetch_count; i++) {
        if (query->fetches[i].name == name) {
            return true;
        }
    }
    return false;
}

static void invent_fetches(inventor *in) {
    filter_query *query = in->query;
    query->fetches[query->fetch_count++].kind = QN_FETCH_ENTITY;
    int plain = random_below(in->random, 4);
    int count = plain + (random_one_in(in->random, 5) ? 2 : 0);
    for (int i = 0; i < count; i++) {
        filter_fetch fetch = invent_fetch(in, i >= plain);
        if (!is_fetched(query, fetch.name)) {
            in->reads_targets |= fetch.of_target;
            query->fetches[query->fetch_count++] = fetch;
        }
    }
    // What a query that also reads targets writes would decide its later matches in the same run.
    for (int i = 1; i < query->fetch_count && !in->reads_targets; i++) {
        filter_fetch *fetch = &query->fetches[i];
        fetch->mut = fetch->kind == QN_FETCH_VALUE && fetch->name < FILTER_RED &&
                     random_one_in(in->random, 2);
    }
}

filter_query filter_invent(random_source *random, filter_scope scope) {
    filter_query query = {.node_count = 1};
    inventor in = {&query, random, scope, false};
    invent_node(&in, 0, 1 + random_below(random, 3));
    invent_fetches(&in);
    for (int name = FILTER_GHOST; name < FILTER_CHILD_OF; name++) {
        query.allowed[name] = random_one_in(random, 5);
    }
    return query;
}

void filter_choose_again(filter_query *query, random_source *random) {
    for (int i = 0; i < query->node_count; i++) {
        if (query->nodes[i].parameter[0] != '\0') {
            query->nodes[i].choice = random_below(random, FILTER_CHOICES);
        }
    }
}

qn_scalar filter_argument(const filter_node *node, const qn_entity targets[FILTER_CHOICES]) {
    return node->kind == QN_TERM_COMPARE ? node->field->constants[node->choice].value
                                         : qn_scalar_entity(targets[node->choice]);
}
