// What a query should match: each of its terms is judged for every actor, from the leaves up.
#include "check.h"
#include "filter_world.h"

#include <stdlib.h>

typedef struct judge {
    const filter_world *in;
    const filter_query *query;
    uint32_t since;
    const filter_reading *missed; // what it has missed counts as new, unless this is null
} judge;

static bool compares(const filter_node *node, int32_t number) {
    int choice = number % FILTER_CHOICES;
    double a = node->field->positions[choice];
    double b = node->field->constants[node->choice].position;
    const bool results[] = {a == b, a != b, (a < b), a <= b, (a > b), a >= b};
    return choice >= node->field->absent_below && results[node->compare];
}

static const filter_link *links_of(const filter_actor *actor, filter_name relation) {
    return actor->links[relation - FILTER_CHILD_OF];
}

static bool passes_leaf(const judge *by, const filter_node *node, const filter_actor *actor) {
    const filter_part *part = &actor->parts[node->name];
    if (node->kind == QN_TERM_SOURCES) {
        return by->since > 0 && part->sources_changed > by->since;
    }
    if (node->kind != QN_TERM_COMPARE) {
        uint32_t time = node->kind == QN_TERM_ADDED ? part->added : part->changed;
        return part->count > 0 && (node->kind == QN_TERM_WITH || time > by->since);
    }
    bool passes = false;
    for (int i = 0; i < part->count; i++) {
        passes |= compares(node, node->name == FILTER_LIKES ? links_of(actor, node->name)[i].number
                                                            : part->number);
    }
    return passes;
}

// A first run sees every list of sources that there is.
static void add_targets(const filter_world *in, filter_name relation, bool *passed) {
    for (const filter_actor *actor = in->actors; actor < in->actors + in->actor_count; actor++) {
        for (int i = 0; i < actor->parts[relation].count; i++) {
            passed[links_of(actor, relation)[i].target] = true;
        }
    }
}

static void add_sources(const filter_world *in, const filter_node *node, const bool *targets,
                        bool *passed) {
    for (bool grown = true; grown;) {
        grown = false;
        for (int actor = 0; actor < in->actor_count; actor++) {
            for (int i = 0; !passed[actor] && i < in->actors[actor].parts[node->name].count; i++) {
                int target = links_of(&in->actors[actor], node->name)[i].target;
                passed[actor] = targets[target] || (node->transitive && passed[target]);
                grown |= passed[actor];
            }
        }
    }
}

static bool *no_actors(const filter_world *in) {
    bool *passed = calloc((size_t)in->actor_count, sizeof *passed);
    if (passed == NULL) {
        fail_test("out of memory");
    }
    return passed;
}

static bool *judge_node(const judge *by, const filter_node *node);

static bool *judge_targets(const judge *by, const filter_node *node) {
    if (node->kind == QN_TERM_LINKS_IF) {
        return judge_node(&(judge){by->in, by->query, by->since, NULL},
                          &by->query->nodes[node->first]);
    }
    bool *targets = no_actors(by->in);
    if (node->parameter[0] != '\0') {
        targets[by->in->targets[node->choice]] = true;
    } else {
        targets[node->choice] = node->choice < FILTER_CHOICES - 1;
    }
    return targets;
}

static void judge_group(const judge *by, const filter_node *node, bool *passed) {
    for (int actor = 0; actor < by->in->actor_count; actor++) {
        passed[actor] = node->kind != QN_TERM_ANY;
    }
    for (int i = 0; i < node->count; i++) {
        bool *child = judge_node(by, &by->query->nodes[node->first + i]);
        for (int actor = 0; actor < by->in->actor_count; actor++) {
            passed[actor] = node->kind == QN_TERM_ANY   ? passed[actor] || child[actor]
                            : node->kind == QN_TERM_ALL ? passed[actor] && child[actor]
                                                        : !child[actor];
        }
        free(child);
    }
}

static bool *judge_node(const judge *by, const filter_node *node) {
    bool *passed = no_actors(by->in);
    if (node->kind >= QN_TERM_ALL) {
        judge_group(by, node, passed);
    } else if (node->kind == QN_TERM_LINKS_TO || node->kind == QN_TERM_LINKS_IF) {
        bool *targets = judge_targets(by, node);
        add_sources(by->in, node, targets, passed);
        free(targets);
    } else if (node->kind == QN_TERM_SOURCES && by->since == 0) {
        add_targets(by->in, node->name, passed);
    } else {
        for (int actor = 0; actor < by->in->actor_count; actor++) {
            passed[actor] = passes_leaf(by, node, &by->in->actors[actor]);
        }
    }
    for (int actor = 0;
         by->missed != NULL && node->kind < QN_TERM_ALL && actor < by->in->actor_count; actor++) {
        passed[actor] |=
            (by->missed->missed[actor][node->name] >> node->kind & 1U) != 0 &&
            (node->kind == QN_TERM_SOURCES || by->in->actors[actor].parts[node->name].count > 0);
    }
    return passed;
}

static bool node_names(const filter_query *query, const filter_node *node, filter_name name) {
    bool names = node->kind < QN_TERM_ALL && node->name == name;
    for (int i = 0; node->kind >= QN_TERM_ALL && i < node->count; i++) {
        names |= node_names(query, &query->nodes[node->first + i], name);
    }
    return names;
}

static bool is_lifted(const filter_query *query, filter_name name) {
    bool lifted = query->allowed[name] || node_names(query, query->nodes, name);
    for (int i = 1; i < query->fetch_count; i++) {
        lifted |= query->fetches[i].name == name && !query->fetches[i].of_target;
    }
    return lifted;
}

int filter_world_provider(const filter_world *in, const filter_fetch *fetch, int actor) {
    if (!fetch->of_target) {
        return in->actors[actor].parts[fetch->name].count > 0 ? actor : -1;
    }
    for (int steps = fetch->ancestor ? in->actor_count : 1;
         steps > 0 && in->actors[actor].parts[fetch->relation].count > 0; steps--) {
        actor = links_of(&in->actors[actor], fetch->relation)->target;
        if (in->actors[actor].parts[fetch->name].count > 0) {
            return actor;
        }
    }
    return -1;
}

static bool has_fetches(const filter_world *in, const filter_query *query, int actor) {
    bool has_any = !query->fetches[query->fetch_count - 1].in_any;
    for (int i = 1; i < query->fetch_count; i++) {
        const filter_fetch *fetch = &query->fetches[i];
        bool present = filter_world_provider(in, fetch, actor) >= 0;
        has_any |= fetch->in_any && present;
        if (!present && !fetch->in_any && !fetch->optional && fetch->kind == QN_FETCH_VALUE) {
            return false;
        }
    }
    return has_any;
}

// The caller frees it.
static bool *find_hidden(const filter_world *in, const filter_query *query) {
    bool *hidden = no_actors(in);
    for (filter_name tag = FILTER_GHOST; tag < FILTER_CHILD_OF; tag++) {
        bool hides = !is_lifted(query, tag);
        for (int actor = 0; hides && actor < in->actor_count; actor++) {
            hidden[actor] |= in->actors[actor].parts[tag].count > 0;
        }
    }
    return hidden;
}

bool *filter_world_matches(const filter_world *in, const filter_query *query,
                           const filter_reading *reading) {
    bool *matches = judge_node(&(judge){in, query, reading->since, NULL}, query->nodes);
    bool *with_missed = judge_node(&(judge){in, query, reading->since, reading}, query->nodes);
    bool *hidden = find_hidden(in, query);
    for (int actor = 0; actor < in->actor_count; actor++) {
        matches[actor] = (matches[actor] || with_missed[actor]) && !hidden[actor] &&
                         in->actors[actor].alive && has_fetches(in, query, actor);
    }
    free(hidden);
    free(with_missed);
    return matches;
}

void filter_world_consume(const filter_world *in, const filter_query *query,
                          filter_reading *reading, uint32_t time) {
    const judge by = {in, query, reading->since, NULL};
    bool *hidden = find_hidden(in, query);
    for (const filter_node *node = query->nodes; node < query->nodes + query->node_count; node++) {
        if (node->kind != QN_TERM_ADDED && node->kind != QN_TERM_CHANGED &&
            node->kind != QN_TERM_SOURCES) {
            continue;
        }
        bool *passed = judge_node(&by, node);
        for (int actor = 0; actor < in->actor_count; actor++) {
            uint16_t *missed = &reading->missed[actor][node->name];
            if (!hidden[actor]) {
                *missed = 0;
            } else if (passed[actor]) {
                *missed = (uint16_t)(*missed | 1U << node->kind);
            }
        }
        free(passed);
    }
    free(hidden);
    reading->since = time;
}
