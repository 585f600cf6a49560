#include "query/join/explain.h"

#include "query/join/operator.h"
#include "query/syntax/print.h"

typedef struct explainer {
    qn_writer *writer;
    const qn_matcher *matcher;
    const char *const *names;
    qn_filter_writer *write_filter;
} explainer;

static void write_filter(const explainer *e, const qn_operator *op) {
    qn_write_format(e->writer, "@%s{", e->names[op->to]);
    e->write_filter(e->writer, e->matcher, op->filter, false);
    qn_write_text(e->writer, "}");
}

static void write_link(const explainer *e, const qn_goal *goal) {
    const qn_clause *clause = goal->clause;
    qn_write_text(e->writer, clause->name.text);
    if (clause->transitive) {
        qn_write_text(e->writer, clause->inherited ? "*" : "+");
    }
    qn_write_format(e->writer, "[@%s]", e->names[goal->object]);
}

// The variable that the braces around a goal's term were about.
static uint32_t context_of(const qn_goal *goal) {
    const qn_clause *clause = goal->clause;
    if (goal->kind != QN_GOAL_COMPARE || clause->variable.text == NULL) {
        return goal->subject;
    }
    return clause->other != NULL && clause->other->variable.text == NULL ? goal->object : QN_THIS;
}

static void write_goal(const explainer *e, const qn_goal *goal) {
    uint32_t context = context_of(goal);
    if (context != QN_THIS) {
        qn_write_format(e->writer, "@%s{", e->names[context]);
    }
    if (goal->kind == QN_GOAL_LINK) {
        write_link(e, goal);
    } else {
        qn_print_clause(e->writer, &e->matcher->syntax, goal->clause);
    }
    qn_write_text(e->writer, context != QN_THIS ? "}" : "");
}

static void write_scan(const explainer *e, const qn_operator *op) {
    bool indexed = false;
    qn_write_format(e->writer, "each @%s of all entities", e->names[op->to]);
    if (op->info != NULL) {
        qn_write_format(e->writer, " with %s", op->info->name);
    }
    for (const qn_operator *child = op->first; child != NULL; child = child->next) {
        qn_write_text(e->writer, child == op->first ? " that pass " : " ");
        write_filter(e, child);
        indexed |= child->goal != NULL && child->goal->indexes[0] != NULL;
    }
    qn_write_text(e->writer, indexed ? ", by an index" : "");
}

static void write_generator(const explainer *e, const qn_operator *op) {
    qn_write_format(e->writer, "each @%s of ", e->names[op->to]);
    write_goal(e, op->goal);
    if (op->kind == QN_OPERATOR_LOOKUP) {
        bool indexed = op->goal->indexes[!op->backwards] != NULL;
        qn_write_text(e->writer, indexed ? ", by an index" : ", by a list that each run sorts");
    } else if (op->backwards && op->kind != QN_OPERATOR_ASSIGN) {
        qn_write_text(e->writer, ", backwards");
    }
}

// Returns whether its children are steps of their own.
static bool write_heading(const explainer *e, const qn_operator *op) {
    switch (op->kind) {
    case QN_OPERATOR_UNION:
        qn_write_text(e->writer, "nothing");
        return false;
    case QN_OPERATOR_EXISTS:
        qn_write_text(e->writer, "if there is:");
        return true;
    case QN_OPERATOR_NOT:
        qn_write_text(e->writer, "unless there is:");
        return true;
    case QN_OPERATOR_DISTINCT:
        qn_write_format(e->writer, "each @%s, once, of:", e->names[op->to]);
        return true;
    case QN_OPERATOR_FILTER:
        qn_write_text(e->writer, "if ");
        write_filter(e, op);
        return false;
    case QN_OPERATOR_SCAN:
        write_scan(e, op);
        return false;
    default:
        break;
    }
    if (op->kind < QN_OPERATOR_ASSIGN) {
        qn_write_text(e->writer, "if ");
        write_goal(e, op->goal);
    } else {
        write_generator(e, op);
    }
    return false;
}

static void write_operator(const explainer *e, const qn_operator *op, int indent) {
    if (op->kind == QN_OPERATOR_METER) {
        return;
    }
    bool is_choice = op->kind == QN_OPERATOR_UNION && op->first != NULL;
    if (op->kind != QN_OPERATOR_SEQUENCE && !is_choice) {
        qn_write_format(e->writer, "%*s", indent, "");
        bool has_steps = write_heading(e, op);
        qn_write_text(e->writer, "\n");
        if (!has_steps) {
            return;
        }
    }
    for (const qn_operator *child = op->first; child != NULL; child = child->next) {
        if (is_choice) {
            qn_write_format(e->writer, "%*s%s\n", indent, "",
                            child == op->first ? "either:" : "or:");
        }
        write_operator(e, child, op->kind == QN_OPERATOR_SEQUENCE ? indent : indent + 2);
    }
}

void qn_join_explain(qn_writer *writer, const qn_matcher *m, qn_filter_writer *write_filter_of) {
    const qn_join *join = m->program.join;
    const explainer e = {writer, m, join->names, write_filter_of};
    qn_write_format(writer, "join: for each @this%s\n",
                    join->fetched == 0 ? ", up to its first result" : "");
    write_operator(&e, join->plan, 2);
    for (uint32_t i = 0; i < join->shortcut_count; i++) {
        qn_write_format(writer, "shortcut: from @%s, if that leads to few entities\n",
                        join->names[join->shortcuts[i]->from]);
        write_operator(&e, join->shortcuts[i]->first, 2);
    }
}
