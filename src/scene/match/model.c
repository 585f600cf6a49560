// A rule groups the unmatched nodes that agree in some features, and pairs off each group. Rules go
// from the surest to the least sure, so that a guess never takes a node which a certainty wants.
// Each costs one sort, and each node meets a bounded number of them.
#include "scene/match/model.h"
#include "scene/common/sorted.h"
#include "scene/match/digest.h"

#include <math.h>

enum {
    OLD,
    NEW,
};

// Every rule compares names as well.
enum {
    TRANSFORM = 1 << QN_FEATURE_TRANSFORM,
    GEOMETRY = 1 << QN_FEATURE_GEOMETRY,
    MESH_NAME = 1 << QN_FEATURE_MESH_NAME,
    EXTRAS = 1 << QN_FEATURE_EXTRAS,
    CHILDREN = 1 << QN_FEATURE_CHILDREN,
    CONTENT = GEOMETRY | MESH_NAME | EXTRAS | CHILDREN,
};

enum {
    // Up to so many old nodes and so many new ones are each measured against each.
    MOST_MEASURED = 48,
    // A larger group is thinned out on grids whose cells grow from 2^-8 to 2^12 units.
    FINEST_GRID = -8,
    COARSEST_GRID = 12,
};

typedef enum subjects {
    ANY_NODE,
    NAMED,
    // Not a group named after its child: the group may have come or gone, and the child stayed.
    NAMED_UNLIKE_CHILDREN,
    WITH_MESH,
    WITH_NAMED_MESH,
    // Not a group at the origin without a name: a new root around it would look just the same.
    DISTINCT,
} subjects;

typedef struct match_rule {
    unsigned features;
    subjects subjects;
    bool only_pairs; // it passes over a group with more than one old and one new node
    bool on_grid;    // it also compares the cell, of side 2^grid, that a node is in
    int grid;
} match_rule;

typedef struct match_rules {
    const match_rule *items;
    size_t count;
} match_rules;

#define RULES(array) ((match_rules){array, sizeof(array) / sizeof *(array)})

static const match_rule sure_among_siblings[] = {
    {.features = TRANSFORM | CONTENT},
    {.features = TRANSFORM | GEOMETRY, .subjects = DISTINCT, .only_pairs = true},
    {.subjects = NAMED_UNLIKE_CHILDREN, .only_pairs = true},
};

static const match_rule sure_anywhere[] = {
    {.features = TRANSFORM | CONTENT, .only_pairs = true},
};

static const match_rule likely_among_siblings[] = {
    {.subjects = NAMED, .only_pairs = true},
    // It has stayed in its place, and was edited.
    {.features = TRANSFORM | GEOMETRY | CHILDREN, .only_pairs = true},
    {.features = TRANSFORM | MESH_NAME | EXTRAS, .subjects = DISTINCT, .only_pairs = true},
    // It was moved.
    {.features = CONTENT, .only_pairs = true},
    {.features = TRANSFORM, .subjects = DISTINCT, .only_pairs = true},
    // Both, or there are several alike. A node with another mesh in another place needs a name.
    {.features = CONTENT},
    {.features = GEOMETRY},
    {.features = MESH_NAME, .subjects = WITH_NAMED_MESH},
    {.subjects = NAMED},
};

static const match_rule likely_anywhere[] = {
    {.features = TRANSFORM | GEOMETRY, .subjects = DISTINCT, .only_pairs = true},
    {.features = GEOMETRY, .subjects = WITH_MESH, .only_pairs = true},
    {.subjects = NAMED, .only_pairs = true},
};

// The old and the new nodes that a rule cannot tell apart, each in the file's order.
typedef struct candidate_group {
    const qn_sorted_entry *nodes[2];
    uint32_t counts[2];
} candidate_group;

static const qn_model_forest *forest_of(const qn_model_matcher *m, int side) {
    return side == OLD ? &m->old : &m->now;
}

static const qn_model_node *node_at(const qn_model_matcher *m, int side, uint32_t index) {
    return &forest_of(m, side)->entities[index];
}

static uint32_t counterpart(const qn_model_matcher *m, int side, uint32_t index) {
    return side == OLD ? m->matching->new_of[index] : m->matching->old_of[index];
}

static void add_index(const qn_model_matcher *m, qn_index_list *indexes, uint32_t index) {
    qn_load_push(m->load, indexes, index);
}

static const qn_model_node *member(const qn_model_matcher *m, candidate_group g, int side,
                                   uint32_t at) {
    assert(at < g.counts[side]);
    return node_at(m, side, g.nodes[side][at].index);
}

static bool is_free(const qn_model_matcher *m, candidate_group g, int side, uint32_t at) {
    return counterpart(m, side, g.nodes[side][at].index) == QN_NO_INDEX;
}

static void pair_members(const qn_model_matcher *m, candidate_group g, uint32_t old, uint32_t now) {
    qn_matching_pair(m->matching, g.nodes[NEW][now].index, g.nodes[OLD][old].index);
}

static void pair_in_order(const qn_model_matcher *m, candidate_group g) {
    uint32_t old = 0;
    uint32_t now = 0;
    while (old < g.counts[OLD] && now < g.counts[NEW]) {
        if (!is_free(m, g, OLD, old)) {
            old++;
        } else if (!is_free(m, g, NEW, now)) {
            now++;
        } else {
            pair_members(m, g, old++, now++);
        }
    }
}

// Pairs those that are as far down their parents' lists as each other.
static void pair_by_rank(const qn_model_matcher *m, candidate_group g) {
    uint32_t old = 0;
    uint32_t now = 0;
    while (old < g.counts[OLD] && now < g.counts[NEW]) {
        uint32_t old_rank = member(m, g, OLD, old)->rank;
        uint32_t new_rank = member(m, g, NEW, now)->rank;
        if (old_rank == new_rank) {
            pair_members(m, g, old, now);
        }
        old += old_rank <= new_rank;
        now += new_rank <= old_rank;
    }
}

// An old and a new member of a group.
typedef struct candidate_pair {
    uint32_t old;
    uint32_t now;
    double distance;     // squared
    uint32_t rank_drift; // settles a tie
} candidate_pair;

static candidate_pair measure(const qn_model_matcher *m, candidate_group g, uint32_t old,
                              uint32_t now) {
    const qn_model_node *a = member(m, g, OLD, old);
    const qn_model_node *b = member(m, g, NEW, now);
    candidate_pair result = {old, now, 0,
                             a->rank > b->rank ? a->rank - b->rank : b->rank - a->rank};
    for (size_t i = 0; i < 3; i++) {
        double step = a->position[i] - b->position[i];
        result.distance += step * step;
    }
    return result;
}

// The nearest two that are not among the first `taken` pairs.
static candidate_pair find_nearest(const qn_model_matcher *m, candidate_group g,
                                   const candidate_pair *pairs, uint32_t taken) {
    bool used[2][MOST_MEASURED] = {{false}};
    for (uint32_t i = 0; i < taken; i++) {
        used[OLD][pairs[i].old] = true;
        used[NEW][pairs[i].now] = true;
    }
    candidate_pair best = {.old = QN_NO_INDEX};
    for (uint32_t old = 0; old < g.counts[OLD]; old++) {
        for (uint32_t now = 0; now < g.counts[NEW]; now++) {
            if (used[OLD][old] || used[NEW][now]) {
                continue;
            }
            candidate_pair next = measure(m, g, old, now);
            bool ties = !(next.distance > best.distance);
            if (best.old == QN_NO_INDEX || next.distance < best.distance ||
                (ties && next.rank_drift < best.rank_drift)) {
                best = next;
            }
        }
    }
    assert(best.old != QN_NO_INDEX);
    return best;
}

static void pair_nearest(const qn_model_matcher *m, candidate_group g) {
    const uint32_t count = g.counts[OLD] < g.counts[NEW] ? g.counts[OLD] : g.counts[NEW];
    assert(g.counts[OLD] <= MOST_MEASURED && g.counts[NEW] <= MOST_MEASURED);
    candidate_pair pairs[MOST_MEASURED];
    double nearest = 0;
    double in_order = 0;
    for (uint32_t i = 0; i < count; i++) {
        pairs[i] = find_nearest(m, g, pairs, i);
        nearest += pairs[i].distance;
        in_order += measure(m, g, i, i).distance;
    }
    // A row that has slid along itself lies nearest to its neighbours, yet has moved least in
    // order.
    if (g.counts[OLD] == g.counts[NEW] && in_order <= nearest) {
        pair_in_order(m, g);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        pair_members(m, g, pairs[i].old, pairs[i].now);
    }
}

// Returns false if it has left a group because that is too large to measure.
static bool pair_group(const qn_model_matcher *m, const match_rule *r, candidate_group g,
                       bool last_try) {
    if (g.counts[OLD] == 1 && g.counts[NEW] == 1) {
        pair_members(m, g, 0, 0);
        return true;
    }
    if (r->only_pairs || g.counts[OLD] == 0 || g.counts[NEW] == 0) {
        return true;
    }
    const bool same_place = (r->features & TRANSFORM) != 0;
    const bool small = g.counts[OLD] <= MOST_MEASURED && g.counts[NEW] <= MOST_MEASURED;
    // Distance tells apart only nodes that may have moved. Otherwise their order has to do.
    if (small && !same_place) {
        pair_nearest(m, g);
    } else if (g.counts[OLD] == g.counts[NEW]) {
        pair_in_order(m, g);
    } else if (same_place || last_try) {
        // If one of a row of twins was edited, the others have not moved up into its place.
        pair_by_rank(m, g);
        pair_in_order(m, g);
    } else {
        return false;
    }
    return true;
}

static bool is_subject(const match_rule *r, const qn_model_node *node) {
    const bool named = node->digests[QN_FEATURE_NAME] != 0;
    const bool has_mesh = node->digests[QN_FEATURE_GEOMETRY] != 0;
    const double *at = node->position;
    switch (r->subjects) {
    case NAMED:
        return named;
    case NAMED_UNLIKE_CHILDREN:
        return named && !node->holds_namesake;
    case WITH_MESH:
        return has_mesh;
    case WITH_NAMED_MESH:
        return node->digests[QN_FEATURE_MESH_NAME] != 0;
    case DISTINCT:
        return named || has_mesh || fabs(at[0]) + fabs(at[1]) + fabs(at[2]) > 0;
    default:
        return true;
    }
}

static uint64_t digest_for(const match_rule *r, const qn_model_node *node) {
    uint64_t digest = node->digests[QN_FEATURE_NAME];
    for (unsigned feature = 0; feature < QN_FEATURE_COUNT; feature++) {
        if ((r->features >> feature & 1) != 0) {
            digest = qn_digest(digest, node->digests[feature]);
        }
    }
    if (!r->on_grid) {
        return digest;
    }
    for (size_t i = 0; i < 3; i++) {
        // Shifted by a third of a cell, no two grids have a border in common.
        digest = qn_digest_number(digest, floor(ldexp(node->position[i], -r->grid) + 1.0 / 3));
    }
    return digest;
}

// Sorts the candidates that the rule is about. False if there is nothing to pair.
static bool sort_candidates(qn_model_matcher *m, const match_rule *r) {
    m->sorted.count = 0;
    for (int side = OLD; side <= NEW; side++) {
        const uint32_t before = m->sorted.count;
        for (uint32_t i = 0; i < m->candidates[side].count; i++) {
            uint32_t index = m->candidates[side].items[i];
            const qn_model_node *node = node_at(m, side, index);
            if (counterpart(m, side, index) == QN_NO_INDEX && is_subject(r, node)) {
                qn_sorted_add(m->load, &m->sorted, digest_for(r, node), (uint64_t)side, 0, index);
            }
        }
        if (m->sorted.count == before || m->load->stopped) {
            return false;
        }
    }
    qn_sorted_sort(&m->sorted);
    return true;
}

// Returns what pair_group does, for all the groups.
static bool pair_groups(qn_model_matcher *m, const match_rule *r, bool last_try) {
    if (!sort_candidates(m, r)) {
        return true;
    }
    bool complete = true;
    for (uint32_t at = 0; at < m->sorted.count;) {
        const qn_sorted_entry *first = &m->sorted.items[at];
        candidate_group g = {0};
        for (; at < m->sorted.count && m->sorted.items[at].key[0] == first->key[0]; at++) {
            g.counts[m->sorted.items[at].key[1]]++;
        }
        // The side is the sort's second key, so a group's old nodes stand before its new ones.
        g.nodes[OLD] = first;
        g.nodes[NEW] = first + g.counts[OLD];
        complete &= pair_group(m, r, g, last_try);
    }
    return complete;
}

static void apply(qn_model_matcher *m, match_rules list) {
    for (const match_rule *r = list.items; r < list.items + list.count; r++) {
        if (pair_groups(m, r, false)) {
            continue;
        }
        // An old and a new node that have a cell to themselves are near each other and no other.
        match_rule by_cell = {r->features, r->subjects, .only_pairs = true, .on_grid = true};
        for (by_cell.grid = FINEST_GRID; by_cell.grid <= COARSEST_GRID; by_cell.grid++) {
            pair_groups(m, &by_cell, false);
        }
        // What the grids have left is measured if it is few enough by now, or else goes by order.
        pair_groups(m, r, true);
    }
}

static void add_children(const qn_model_matcher *m, int side, uint32_t parent,
                         qn_index_list *indexes) {
    uint32_t child = qn_first_node_under(forest_of(m, side), parent);
    for (; child != QN_NO_INDEX; child = node_at(m, side, child)->next_sibling) {
        add_index(m, indexes, child);
    }
}

static void match_children(qn_model_matcher *m, uint32_t parent, uint32_t old_parent, bool guess) {
    m->candidates[OLD].count = 0;
    m->candidates[NEW].count = 0;
    add_children(m, OLD, old_parent, &m->candidates[OLD]);
    add_children(m, NEW, parent, &m->candidates[NEW]);
    apply(m, RULES(sure_among_siblings));
    if (guess) {
        apply(m, RULES(likely_among_siblings));
    }
}

// Parents come first, so a match here leads on to its children in the same pass.
static void match_downwards(qn_model_matcher *m, uint32_t mount, uint32_t old_mount, bool guess) {
    match_children(m, mount, old_mount, guess);
    for (uint32_t i = 0; i < m->model[NEW].count; i++) {
        uint32_t index = m->model[NEW].items[i];
        uint32_t old = counterpart(m, NEW, index);
        if (old != QN_NO_INDEX && node_at(m, NEW, index)->first_child != QN_NO_INDEX) {
            match_children(m, index, old, guess);
        }
    }
}

// For nodes that have another parent now.
static void match_anywhere(qn_model_matcher *m, match_rules list) {
    for (int side = OLD; side <= NEW; side++) {
        m->candidates[side].count = 0;
        for (uint32_t i = 0; i < m->model[side].count; i++) {
            add_index(m, &m->candidates[side], m->model[side].items[i]);
        }
    }
    apply(m, list);
}

// The new parent of more than half of an old node's matched children, by Boyer and Moore's majority
// vote. Without a majority it is that of any of them, and with none matched it is QN_NO_INDEX.
static uint32_t vote_on_counterpart(const qn_model_matcher *m, uint32_t old) {
    uint32_t leader = QN_NO_INDEX;
    uint32_t lead = 0;
    uint32_t child = node_at(m, OLD, old)->first_child;
    for (; child != QN_NO_INDEX; child = node_at(m, OLD, child)->next_sibling) {
        uint32_t new_child = counterpart(m, OLD, child);
        if (new_child == QN_NO_INDEX) {
            continue;
        }
        uint32_t parent = node_at(m, NEW, new_child)->parent;
        if (lead == 0) {
            leader = parent;
        }
        if (parent == leader) {
            lead++;
        } else {
            lead--;
        }
    }
    return leader;
}

// A group that has nothing of its own to be known by is where most of its children are now.
static void match_upwards(const qn_model_matcher *m) {
    for (uint32_t i = m->model[OLD].count; i-- > 0;) {
        uint32_t old = m->model[OLD].items[i];
        if (counterpart(m, OLD, old) != QN_NO_INDEX) {
            continue;
        }
        uint32_t index = vote_on_counterpart(m, old);
        if (index != QN_NO_INDEX && node_at(m, NEW, index)->is_node &&
            node_at(m, NEW, index)->digests[QN_FEATURE_NAME] ==
                node_at(m, OLD, old)->digests[QN_FEATURE_NAME]) {
            qn_matching_pair(m->matching, index, old);
        }
    }
}

static void list_model(qn_model_matcher *m, int side, uint32_t mount) {
    qn_index_list *nodes = &m->model[side];
    nodes->count = 0;
    add_children(m, side, mount, nodes);
    for (uint32_t i = 0; i < nodes->count; i++) {
        add_children(m, side, nodes->items[i], nodes);
    }
}

static bool has_unmatched(const qn_model_matcher *m, int side) {
    for (uint32_t i = 0; i < m->model[side].count; i++) {
        if (counterpart(m, side, m->model[side].items[i]) == QN_NO_INDEX) {
            return true;
        }
    }
    return false;
}

void qn_match_model(qn_model_matcher *m, uint32_t mount, uint32_t old_mount) {
    assert(qn_first_node_under(&m->now, mount) != QN_NO_INDEX);
    qn_model_node *first = &m->now.entities[qn_first_node_under(&m->now, mount)];
    if (first->model_matched) {
        return;
    }
    first->model_matched = true;
    list_model(m, OLD, old_mount);
    list_model(m, NEW, mount);
    // Most exports change little, and certain matches under the same parents settle them.
    match_downwards(m, mount, old_mount, false);
    if (!has_unmatched(m, OLD) || !has_unmatched(m, NEW)) {
        return;
    }
    // A node that is unchanged under a new parent must be found before a sibling is guessed for it.
    // Such nodes may reveal their parents, whose other children can then be guessed.
    match_anywhere(m, RULES(sure_anywhere));
    match_upwards(m);
    match_downwards(m, mount, old_mount, true);
    // The same again for nodes that have both moved and changed.
    match_anywhere(m, RULES(likely_anywhere));
    match_upwards(m);
    match_downwards(m, mount, old_mount, true);
}

bool qn_model_matcher_begin(qn_model_matcher *matcher, qn_load *load, const qn_record *old,
                            const qn_record *now, qn_matching *matching) {
    *matcher = (qn_model_matcher){.load = load, .matching = matching};
    if (!qn_record_may_have_nodes(old) || !qn_record_may_have_nodes(now)) {
        return true;
    }
    bool use_fingerprints = qn_record_has_fingerprints(old) && qn_record_has_fingerprints(now);
    return qn_model_forest_read(load, old, use_fingerprints, &matcher->old) &&
           qn_model_forest_read(load, now, use_fingerprints, &matcher->now);
}

void qn_model_matcher_free(const qn_model_matcher *matcher) {
    const qn_world *world = matcher->load->world;
    for (int side = OLD; side <= NEW; side++) {
        qn_heap_free(qn_world_heap(world), matcher->model[side].items);
        qn_heap_free(qn_world_heap(world), matcher->candidates[side].items);
    }
    qn_heap_free(qn_world_heap(world), matcher->sorted.items);
}
