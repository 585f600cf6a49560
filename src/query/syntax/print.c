// The standard spelling of a parsed query.
#include "query/syntax/syntax.h"
#include "type/scalar.h"

static void print_value(qn_writer *writer, const qn_syntax *syntax, const qn_clause *clause) {
    if (clause->parameter != QN_NO_INDEX) {
        qn_write_format(writer, "$%s", syntax->parameters.items[clause->parameter]);
    } else if (clause->literal.bare) {
        qn_write_text(writer, clause->literal.value.as.string);
    } else {
        qn_write_scalar(writer, clause->literal.value);
    }
}

static void print_within(qn_writer *writer, const qn_syntax *syntax, const qn_clause *clause,
                         qn_term_kind parent) {
    bool is_group = clause->kind == QN_TERM_ALL || clause->kind == QN_TERM_ANY;
    bool brackets = is_group && clause->first != NULL && parent != QN_TERM_ANY;
    qn_write_text(writer, brackets ? "(" : "");
    qn_print_clause(writer, syntax, clause);
    qn_write_text(writer, brackets ? ")" : "");
}

void qn_print_clause(qn_writer *writer, const qn_syntax *syntax, const qn_clause *clause) {
    const char *name = clause->name.text;
    const char *plus = clause->transitive ? "+" : "";
    switch (clause->kind) {
    case QN_TERM_WITH:
        qn_write_text(writer, name);
        break;
    case QN_TERM_ADDED:
    case QN_TERM_CHANGED:
        qn_write_format(writer, "%c%s", clause->kind == QN_TERM_ADDED ? '+' : '>', name);
        break;
    case QN_TERM_SOURCES:
    case QN_TERM_ALLOW:
        qn_write_format(writer, "%s(%s)", clause->kind == QN_TERM_ALLOW ? "allow" : ">sources",
                        name);
        break;
    case QN_TERM_COMPARE:
        qn_write_format(writer, "%s%s %s ", name, clause->path.text,
                        qn_compare_symbols[clause->compare]);
        print_value(writer, syntax, clause);
        break;
    case QN_TERM_LINKS_TO:
        qn_write_format(writer, "%s%s[", name, plus);
        print_value(writer, syntax, clause);
        qn_write_text(writer, "]");
        break;
    case QN_TERM_LINKS_IF:
        qn_write_format(writer, "%s%s{", name, plus);
        qn_print_clause(writer, syntax, clause->first);
        qn_write_text(writer, "}");
        break;
    default:
        qn_write_text(writer, clause->kind == QN_TERM_NONE ? "!"
                              : clause->first == NULL      ? "()"
                                                           : "");
        for (const qn_clause *child = clause->first; child != NULL; child = child->next) {
            print_within(writer, syntax, child, clause->kind);
            if (child->next != NULL) {
                qn_write_text(writer, clause->kind == QN_TERM_ANY ? " | " : " ");
            }
        }
    }
}

void qn_print_fetch(qn_writer *writer, const qn_fetch *fetch) {
    if (fetch->kind == QN_FETCH_ENTITY) {
        qn_write_text(writer, "Entity");
        return;
    }
    if (fetch->kind == QN_FETCH_HAS) {
        qn_write_format(writer, "has(%s)", fetch->name);
        return;
    }
    qn_write_format(writer, "%s%s%s", fetch->optional ? "?" : "", fetch->mut ? "mut " : "",
                    fetch->resource ? "res " : "");
    if (fetch->relation_name != NULL) {
        qn_write_format(writer, "%s%s:", fetch->relation_name, fetch->ancestor ? "+" : "");
    }
    qn_write_text(writer, fetch->kind == QN_FETCH_ALL ? "*" : fetch->name);
}

void qn_print_query(qn_writer *writer, const qn_syntax *syntax) {
    for (uint32_t i = 0; i < syntax->fetch_count; i++) {
        uint32_t any = syntax->notes[i].any;
        bool opens = any != 0 && (i == 0 || syntax->notes[i - 1].any != any);
        bool closes = any != 0 && (i + 1 == syntax->fetch_count || syntax->notes[i + 1].any != any);
        qn_fetch fetch = syntax->fetches[i];
        fetch.optional &= any == 0;
        qn_write_format(writer, "%s%s", i > 0 ? " " : "", opens ? "any(" : "");
        qn_print_fetch(writer, &fetch);
        for (size_t j = 0; j < fetch.count; j++) {
            qn_write_format(writer, "%s%s", j == 0 ? " except(" : " ", fetch.items[j].name);
        }
        qn_write_text(writer, closes || fetch.count > 0 ? ")" : "");
    }
    const char *separator = ", ";
    if (syntax->filter != NULL) {
        qn_write_text(writer, separator);
        qn_print_clause(writer, syntax, syntax->filter);
        separator = " ";
    }
    for (const qn_clause *allowed = syntax->allowed; allowed != NULL; allowed = allowed->next) {
        qn_write_text(writer, separator);
        qn_print_clause(writer, syntax, allowed);
        separator = " ";
    }
}
