// Each variable of a join lies within some distance of the match. A radius adds to that distance,
// and so does a link that may cross a border, which is never longer than the halo.
#include "query/shard/reach.h"

#include "query/join/operator.h"
#include "query/match/shortlist/areas.h"
#include "world/shard/rules.h"

#include <math.h>

static void share_info(qn_shard *shard, const qn_info *info) {
    if (info != NULL && (*qn_shard_marks(shard, info) & QN_SHARD_SHARED) == 0) {
        *qn_shard_marks(shard, info) |= QN_SHARD_SHARED;
        shard->needs_ghosts = true;
    }
}

static bool follows_links(const qn_node *node) {
    return node->kind >= QN_NODE_LINKS_TO && node->kind <= QN_NODE_HEIRS;
}

// Returns whether any of the terms is about another entity than the match.
static bool share_terms(qn_shard *shard, const qn_node *node, bool of_other) {
    if (node->kind == QN_NODE_RESOURCE) {
        return false;
    }
    if (of_other) {
        share_info(shard, node->info);
    }
    of_other |= follows_links(node);
    bool any = of_other;
    for (const qn_node *child = node->first; child != NULL; child = child->next) {
        any |= share_terms(shard, child, of_other);
    }
    return any;
}

static void share_goals(qn_shard *shard, const qn_goal *goal) {
    if (goal->kind == QN_GOAL_TEST) {
        share_terms(shard, goal->filter, goal->subject != QN_THIS);
    }
    for (const qn_goal *child = goal->first; child != NULL; child = child->next) {
        share_goals(shard, child);
    }
}

bool qn_reach_share(const qn_matcher *matcher) {
    qn_shard *shard = matcher->core->shard;
    const qn_program *program = &matcher->program;
    bool any = share_terms(shard, program->filter, false) || program->parents_first != NULL;
    for (uint32_t i = 0; i < program->accesses.count && !matcher->source.condition; i++) {
        if (program->accesses.items[i].where == QN_OF_ANYONE) {
            share_info(shard, program->accesses.items[i].info);
            any = true;
        }
    }
    if (program->join != NULL) {
        share_goals(shard, program->join->goal);
    }
    return any || program->join != NULL;
}

typedef struct reach_survey {
    const qn_matcher *matcher;
    const qn_world *world;
    qn_shard *shard;
    double distances[QN_VARIABLE_SLOTS];
} reach_survey;

static bool refuse_query(const reach_survey *survey, const char *why, const char *name) {
    qn_shard_refuse(survey->world, "the query \"%s\" cannot run in a cluster: %s%s",
                    survey->matcher->text, why, name);
    return false;
}

static bool has_mark(const reach_survey *survey, const qn_info *info, unsigned marks) {
    return info != NULL && (*qn_shard_marks(survey->shard, info) & marks) != 0;
}

// Adds the way along a relation to a distance.
static bool follow_relation(const reach_survey *survey, const qn_info *relation, bool transitive,
                            double *distance) {
    if (!has_mark(survey, relation, QN_SHARD_CROSSES)) {
        return true;
    }
    if (transitive || *distance > 0) {
        return refuse_query(survey, "it could reach beyond the halo along ", relation->name);
    }
    *distance = survey->shard->halo;
    return true;
}

static bool is_entity_field(const qn_field_path *field) {
    return field->type != NULL && field->type->kind == QN_KIND_ENTITY;
}

static bool check_terms(const reach_survey *survey, const qn_node *node, double distance) {
    const qn_clause *clause = node->clause;
    if (node->kind == QN_NODE_RESOURCE) {
        return true;
    }
    if (node->kind == QN_NODE_IN_AREA && clause->kind == QN_TERM_NEAREST) {
        return refuse_query(survey, "`nearest` needs the whole world; use `within`", "");
    }
    if (qn_node_has_target(node) ||
        (node->kind == QN_NODE_COMPARE && is_entity_field(&node->field) &&
         clause->parameter != QN_NO_INDEX)) {
        return refuse_query(survey, "it names one entity, which only some ranks have", "");
    }
    if (node->kind == QN_NODE_WITH && !node->negated &&
        (qn_is_ghost_tag(node->info) ||
         node->info == survey->matcher->core->built_in.is_resource)) {
        return refuse_query(survey, "several ranks would match each entity with ",
                            node->info->name);
    }
    if (follows_links(node)) {
        bool transitive =
            node->kind != QN_NODE_LINKS_IF || (node->reach && node->reach->transitive);
        if (!follow_relation(survey, node->info, transitive, &distance)) {
            return false;
        }
    }
    for (const qn_node *child = node->first; child != NULL; child = child->next) {
        if (!check_terms(survey, child, distance)) {
            return false;
        }
    }
    return true;
}

static bool check_neighbours(const reach_survey *survey, const qn_goal *goal, double *distance) {
    if (goal->clause->kind == QN_TERM_NEAREST) {
        return refuse_query(survey, "`nearest` needs the whole world; use `within`", "");
    }
    if (goal->info->id != survey->shard->space.id) {
        return refuse_query(survey, "the cluster is not partitioned by ", goal->info->name);
    }
    // The run itself reports a radius that it cannot read.
    double numbers[QN_MAX_ARGUMENTS] = {0};
    qn_error ignored;
    qn_area_read_numbers(survey->matcher, goal->clause, numbers, &ignored);
    *distance += numbers[0];
    if (*distance > survey->shard->halo) {
        qn_shard_refuse(survey->world,
                        "the query \"%s\" reaches as far as %g, but the cluster's halo is %g",
                        survey->matcher->text, *distance, survey->shard->halo);
        return false;
    }
    return true;
}

// A variable gets its entity from a reference, or from another variable.
static bool check_assignment(const reach_survey *survey, const qn_operator *op, double *distance) {
    const qn_goal_value *known = op->backwards ? &op->goal->right : &op->goal->left;
    if (known->kind == QN_VALUE_ENTITY) {
        return true;
    }
    if (known->kind != QN_VALUE_FIELD) {
        return refuse_query(survey, "it names one entity, which only some ranks have", "");
    }
    if (*distance > 0 || known->inherited_by != NULL ||
        has_mark(survey, known->info, QN_SHARD_REFERS_FAR | QN_SHARD_WRITTEN)) {
        return refuse_query(survey, "it could reach beyond the halo by a reference in ",
                            known->info->name);
    }
    *distance = survey->shard->halo;
    return true;
}

static bool check_comparison(const reach_survey *survey, const qn_goal *goal) {
    const bool of_entities =
        goal->left.kind == QN_VALUE_ENTITY || is_entity_field(&goal->left.field);
    const qn_compare compare = goal->clause->compare;
    if (of_entities && compare != QN_COMPARE_EQUAL && compare != QN_COMPARE_NOT_EQUAL) {
        return refuse_query(survey, "handles have another order on each rank", "");
    }
    if (goal->right.kind == QN_VALUE_PARAMETER) {
        return refuse_query(survey, "it names one entity, which only some ranks have", "");
    }
    double unused = 0;
    return follow_relation(survey, goal->left.inherited_by, true, &unused) &&
           follow_relation(survey, goal->right.inherited_by, true, &unused);
}

static bool check_generator(reach_survey *survey, const qn_operator *op) {
    const qn_goal *goal = op->goal;
    double distance = survey->distances[op->from];
    bool passes = false;
    if (op->kind == QN_OPERATOR_NEIGHBOURS) {
        passes = check_neighbours(survey, goal, &distance);
    } else if (op->kind == QN_OPERATOR_ASSIGN) {
        passes = check_assignment(survey, op, &distance);
    } else if (op->backwards && has_mark(survey, goal->info, QN_SHARD_TO_PLACELESS)) {
        refuse_query(survey, "an entity without a position may have sources anywhere in ",
                     goal->info->name);
    } else {
        passes = follow_relation(survey, goal->info, op->kind == QN_OPERATOR_CLOSURE, &distance);
    }
    survey->distances[op->to] = QN_MAX(survey->distances[op->to], distance);
    return passes;
}

static bool check_operator(reach_survey *survey, const qn_operator *op) {
    double unused = 0;
    switch (op->kind) {
    case QN_OPERATOR_SCAN:
    case QN_OPERATOR_LOOKUP:
        return refuse_query(survey, "it needs the whole world, as no radius or link leads to @",
                            survey->matcher->program.join->names[op->to]);
    case QN_OPERATOR_ASSIGN:
    case QN_OPERATOR_FOLLOW:
    case QN_OPERATOR_CLOSURE:
    case QN_OPERATOR_NEIGHBOURS:
        return check_generator(survey, op);
    case QN_OPERATOR_FILTER:
        return check_terms(survey, op->filter, survey->distances[op->to]);
    case QN_OPERATOR_COMPARE:
        return check_comparison(survey, op->goal);
    case QN_OPERATOR_REACHES:
        return follow_relation(survey, op->goal->info, true, &unused);
    case QN_OPERATOR_IS_NEAR:
        return op->goal->clause->kind != QN_TERM_NEAREST ||
               check_neighbours(survey, op->goal, &unused);
    default:
        break;
    }
    for (const qn_operator *child = op->first; child != NULL; child = child->next) {
        if (!check_operator(survey, child)) {
            return false;
        }
    }
    return true;
}

static bool check_order(const reach_survey *survey) {
    const qn_program *program = &survey->matcher->program;
    if (program->sorted) {
        return refuse_query(survey, "a sorted or shuffled order needs the whole world", "");
    }
    if (has_mark(survey, program->parents_first, QN_SHARD_CROSSES | QN_SHARD_TO_PLACELESS)) {
        return refuse_query(survey, "it runs parents first, and other ranks may have those of ",
                            program->parents_first->name);
    }
    if (program->watchers.count > 0) {
        return refuse_query(survey, "an entity that moves to another rank would count as changed",
                            "");
    }
    return true;
}

static bool check_fetches(const reach_survey *survey) {
    const qn_matcher *matcher = survey->matcher;
    for (const qn_clause *tag = matcher->syntax.allowed; tag != NULL; tag = tag->next) {
        if (strcmp(tag->name.text, "IsResource") == 0 ||
            strcmp(tag->name.text, "QuoinGhost") == 0) {
            return refuse_query(survey, "several ranks would match each entity with ",
                                tag->name.text);
        }
    }
    for (uint32_t i = 0; i < matcher->program.binding_count; i++) {
        double distance = 0;
        if (!follow_relation(survey, matcher->program.bindings[i].relation,
                             matcher->syntax.fetches[i].ancestor, &distance)) {
            return false;
        }
    }
    return true;
}

bool qn_reach_check(const qn_matcher *matcher, const qn_world *world) {
    reach_survey survey = {matcher, world, matcher->core->shard, {0}};
    const qn_program *program = &matcher->program;
    return check_order(&survey) && check_fetches(&survey) &&
           check_terms(&survey, program->filter, 0) &&
           (program->join == NULL || check_operator(&survey, program->join->plan));
}
