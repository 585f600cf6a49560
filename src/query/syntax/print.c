#include "query/syntax/print.h"

#include "type/scalar.h"

const char *const qn_compare_symbols[] = {
    [QN_COMPARE_EQUAL] = "==",  [QN_COMPARE_NOT_EQUAL] = "!=",
    [QN_COMPARE_LESS] = "<",    [QN_COMPARE_LESS_EQUAL] = "<=",
    [QN_COMPARE_GREATER] = ">", [QN_COMPARE_GREATER_EQUAL] = ">=",
};

const char *qn_spatial_call(qn_term_kind kind) {
    if (kind == QN_TERM_WITHIN) {
        return "within(";
    }
    return kind == QN_TERM_NEAREST ? "nearest(" : "inside(";
}

typedef struct query_printer {
    qn_writer *writer;
    const qn_syntax *syntax;
    bool locates; // only for a tree that is not constant
} query_printer;

// Notes that what is printed next is what an offset of the tree stands for.
static void locate(const query_printer *p, const uint32_t *at) {
    if (p->locates) {
        *(uint32_t *)at = (uint32_t)p->writer->length;
    }
}

static void print_text(const query_printer *p, const char *text) {
    qn_write_text(p->writer, text);
}

static void print_if(const query_printer *p, bool wanted, const char *text) {
    if (wanted) {
        print_text(p, text);
    }
}

static void print_word(const query_printer *p, const qn_word *word) {
    locate(p, &word->at);
    print_text(p, word->text);
}

static void print_literal(const query_printer *p, const qn_literal *literal, uint32_t parameter) {
    locate(p, &literal->at);
    if (parameter != QN_NO_INDEX) {
        qn_write_format(p->writer, "$%s", p->syntax->parameters.items[parameter]);
    } else if (literal->bare) {
        print_text(p, literal->value.as.string);
    } else {
        qn_write_scalar(p->writer, literal->value);
    }
}

static void print_variable(const query_printer *p, const qn_word *variable) {
    locate(p, &variable->at);
    print_text(p, "@");
    print_text(p, variable->text);
}

// Prints what comes before a component's name to say whose it is, if anything does.
static void print_holder(const query_printer *p, const qn_word *variable, const qn_word *relation) {
    if (variable->text != NULL) {
        print_variable(p, variable);
        print_text(p, ":");
    } else if (relation->text != NULL) {
        print_word(p, relation);
        print_text(p, "*:");
    }
}

static void print_right_side(const query_printer *p, const qn_clause *clause) {
    const qn_clause_operand *other = clause->other;
    qn_write_format(p->writer, " %s ", qn_compare_symbols[clause->compare]);
    if (other == NULL) {
        print_literal(p, &clause->literal, clause->parameter);
    } else if (other->name.text == NULL) {
        print_variable(p, &other->variable);
    } else {
        print_holder(p, &other->variable, &other->relation);
        print_word(p, &other->name);
        print_word(p, &other->path);
    }
}

static void print_relation(const query_printer *p, const qn_clause *clause, const char *bracket) {
    print_word(p, &clause->name);
    print_if(p, clause->transitive, clause->inherited ? "*" : "+");
    print_text(p, bracket);
}

static void print_link_target(const query_printer *p, const qn_clause *clause) {
    if (clause->variable.text != NULL) {
        print_variable(p, &clause->variable);
    } else {
        print_literal(p, &clause->literal, clause->parameter);
    }
}

static void print_spatial(const query_printer *p, const qn_clause *clause) {
    print_text(p, qn_spatial_call(clause->kind));
    print_word(p, &clause->name);
    for (uint32_t i = 0; i < clause->argument_count; i++) {
        print_text(p, ", ");
        print_literal(p, &clause->arguments[i].literal, clause->arguments[i].parameter);
    }
    if (clause->variable.text != NULL) {
        print_text(p, ", ");
        print_variable(p, &clause->variable);
    }
    print_text(p, ")");
}

static void print_clause(const query_printer *p, const qn_clause *clause);

// `|` binds loosest, so only its own operands never need brackets. An empty group brings its own.
static void print_children(const query_printer *p, const qn_clause *parent, const char *separator) {
    for (const qn_clause *child = parent->first; child != NULL; child = child->next) {
        bool brackets =
            qn_clause_is_group(child) && child->first != NULL && parent->kind != QN_TERM_ANY;
        print_if(p, brackets, "(");
        print_clause(p, child);
        print_if(p, brackets, ")");
        print_if(p, child->next != NULL, separator);
    }
}

static void print_name_between(const query_printer *p, const char *before, const qn_clause *clause,
                               const char *after) {
    print_text(p, before);
    print_word(p, &clause->name);
    print_text(p, after);
}

static void print_clause(const query_printer *p, const qn_clause *clause) {
    switch (clause->kind) {
    case QN_TERM_WITH:
        print_word(p, &clause->name);
        break;
    case QN_TERM_ADDED:
        print_name_between(p, "+", clause, "");
        break;
    case QN_TERM_CHANGED:
        print_text(p, ">");
        print_holder(p, &clause->variable, &clause->relation);
        print_word(p, &clause->name);
        break;
    case QN_TERM_SOURCES:
        print_name_between(p, ">sources(", clause, ")");
        break;
    case QN_TERM_ALLOW:
        print_name_between(p, "allow(", clause, ")");
        break;
    case QN_TERM_COMPARE:
        print_holder(p, &clause->variable, &clause->relation);
        print_word(p, &clause->name);
        print_word(p, &clause->path);
        print_right_side(p, clause);
        break;
    case QN_TERM_LINKS_TO:
        print_relation(p, clause, "[");
        print_link_target(p, clause);
        print_text(p, "]");
        break;
    case QN_TERM_LINKS_IF:
        print_relation(p, clause, "{");
        print_clause(p, clause->first);
        print_text(p, "}");
        break;
    case QN_TERM_WITHIN:
    case QN_TERM_NEAREST:
    case QN_TERM_INSIDE:
        print_spatial(p, clause);
        break;
    case QN_TERM_VARIABLE:
        print_variable(p, &clause->variable);
        print_text(p, "{");
        print_clause(p, clause->first);
        print_text(p, "}");
        break;
    case QN_TERM_IDENTITY:
        print_variable(p, &clause->variable);
        print_right_side(p, clause);
        break;
    case QN_TERM_ALL:
        print_if(p, clause->first == NULL, "()");
        print_children(p, clause, " ");
        break;
    case QN_TERM_ANY:
        print_children(p, clause, " | ");
        break;
    case QN_TERM_NONE:
        print_text(p, "!");
        print_children(p, clause, "");
        break;
    }
}

static void print_excepted(const query_printer *p, const qn_clause *first) {
    if (first == NULL) {
        return;
    }
    print_text(p, " except(");
    for (const qn_clause *excepted = first; excepted != NULL; excepted = excepted->next) {
        print_word(p, &excepted->name);
        print_text(p, excepted->next != NULL ? " " : ")");
    }
}

static void print_fetch(const query_printer *p, const qn_fetch *fetch, const qn_fetch_note *note) {
    if (fetch->variable != NULL) {
        print_if(p, fetch->optional, "?");
        locate(p, &note->relation_at);
        qn_write_format(p->writer, "@%s", fetch->variable);
        if (fetch->kind == QN_FETCH_VALUE) {
            print_text(p, ":");
            locate(p, &note->at);
            print_text(p, fetch->name);
        }
        return;
    }
    if (fetch->kind == QN_FETCH_ENTITY) {
        print_text(p, "Entity");
        return;
    }
    print_if(p, fetch->kind == QN_FETCH_HAS, "has(");
    // Whatever stands in any(...) is optional without saying so.
    print_if(p, fetch->optional && note->any == 0, "?");
    print_if(p, fetch->mut, "mut ");
    print_if(p, fetch->resource, "res ");
    if (fetch->relation_name != NULL) {
        locate(p, &note->relation_at);
        print_text(p, fetch->relation_name);
        print_if(p, fetch->ancestor, fetch->inherited ? "*" : "+");
        print_text(p, ":");
    }
    locate(p, &note->at);
    print_text(p, fetch->kind == QN_FETCH_ALL ? "*" : fetch->name);
    print_if(p, fetch->kind == QN_FETCH_HAS, ")");
    print_excepted(p, note->excepted);
}

static void print_query(const query_printer *p) {
    const qn_syntax *syntax = p->syntax;
    for (uint32_t i = 0; i < syntax->fetch_count; i++) {
        uint32_t any = syntax->notes[i].any;
        bool opens = any != 0 && (i == 0 || syntax->notes[i - 1].any != any);
        bool closes = any != 0 && (i + 1 == syntax->fetch_count || syntax->notes[i + 1].any != any);
        print_if(p, i > 0, " ");
        print_if(p, opens, "any(");
        print_fetch(p, &syntax->fetches[i], &syntax->notes[i]);
        print_if(p, closes, ")");
    }
    const char *separator = ", ";
    if (syntax->filter != NULL) {
        print_text(p, separator);
        print_clause(p, syntax->filter);
        separator = " ";
    }
    for (const qn_clause *allowed = syntax->allowed; allowed != NULL; allowed = allowed->next) {
        print_text(p, separator);
        print_clause(p, allowed);
        separator = " ";
    }
}

void qn_print_query(qn_writer *writer, const qn_syntax *syntax) {
    print_query(&(query_printer){.writer = writer, .syntax = syntax});
}

void qn_print_clause(qn_writer *writer, const qn_syntax *syntax, const qn_clause *clause) {
    print_clause(&(query_printer){.writer = writer, .syntax = syntax}, clause);
}

void qn_print_and_locate(qn_writer *writer, qn_syntax *syntax) {
    print_query(&(query_printer){.writer = writer, .syntax = syntax, .locates = true});
}
