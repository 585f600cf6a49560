// Describing how a query was understood, and how it runs.
#include "query/join/explain.h"
#include "query/compile/access.h"
#include "query/match/prepare.h"
#include "query/match/shortlist/shortlist.h"
#include "query/syntax/print.h"

static void write_node(qn_writer *writer, const qn_matcher *m, const qn_node *node, bool in_all);

static void write_inherits(qn_writer *writer, const qn_matcher *m, const qn_node *node) {
    // The comparison of an inherited value names the relation itself.
    if (node->reach != NULL && node->reach->overridden_by != NULL) {
        write_node(writer, m, node->first, false);
        return;
    }
    if (node->reach != NULL) {
        qn_write_format(writer, "%s*{", node->info->name);
    } else {
        qn_write_text(writer, "(");
    }
    write_node(writer, m, node->first, false);
    qn_write_text(writer, node->reach != NULL ? "}" : ")");
}

static void write_node(qn_writer *writer, const qn_matcher *m, const qn_node *node, bool in_all) {
    if (qn_node_is_group(node)) {
        bool all = node->kind == QN_NODE_ALL;
        bool brackets = node->first == NULL || (!all && in_all);
        qn_write_format(writer, "%s%s", !all && node->first == NULL ? "!" : "",
                        brackets ? "(" : "");
        for (const qn_node *child = node->first; child != NULL; child = child->next) {
            write_node(writer, m, child, all);
            if (child->next != NULL) {
                qn_write_text(writer, all ? " " : " | ");
            }
        }
        qn_write_text(writer, brackets ? ")" : "");
        return;
    }
    qn_write_text(writer, node->negated ? "!" : "");
    if (node->clause != NULL) {
        qn_print_clause(writer, &m->syntax, node->clause);
        return;
    }
    if (node->kind == QN_NODE_INHERITS) {
        write_inherits(writer, m, node);
        return;
    }
    if (node->kind == QN_NODE_RESOURCE && node->first != NULL) {
        qn_write_text(writer, "res ");
        write_node(writer, m, node->first, false);
        return;
    }
    qn_write_format(writer, "%s%s", node->kind == QN_NODE_RESOURCE ? "res " : "", node->info->name);
    if (node->kind == QN_NODE_LINKS_IF) {
        qn_write_text(writer, node->reach != NULL && node->reach->transitive ? "+{" : "{");
        write_node(writer, m, node->first, false);
        qn_write_text(writer, "}");
    }
}

static void write_accesses(qn_writer *writer, const qn_program *program, bool writes) {
    const char *separator = writes ? "writes: " : "reads: ";
    for (uint32_t i = 0; i < program->accesses.count; i++) {
        const qn_access *access = &program->accesses.items[i];
        if (access->writes == writes) {
            qn_write_format(writer, "%s%s%s%s", separator,
                            access->where == QN_OF_RESOURCE ? "res " : "",
                            access->info == NULL ? "*" : access->info->name,
                            access->where == QN_OF_ANYONE ? " of any entity" : "");
            separator = ", ";
        }
    }
    qn_write_text(writer, separator[0] == ',' ? "\n" : "");
}

static void write_method(qn_writer *writer, const qn_matcher *m) {
    const qn_program *program = &m->program;
    if (program->resources_only) {
        qn_write_text(writer, "runs: once, on resources alone\n");
        return;
    }
    size_t tables = 0;
    size_t tested = 0;
    size_t rows = 0;
    for (uint32_t i = 0; i < m->tables.count; i++) {
        const qn_span *span = &m->tables.items[i];
        tables += span->table->count > 0;
        tested += span->table->count > 0 && !span->sure;
        rows += span->table->count;
    }
    qn_write_format(writer, "tables: %zu with %zu entities; in %zu of them rows are tested\n",
                    tables, rows, tested);
    const qn_node *driver = qn_matcher_choose_driver(m);
    if (driver != NULL) {
        qn_write_text(writer, "candidates: those of ");
        write_node(writer, m, driver, false);
        qn_write_text(writer, "\n");
    }
    qn_shortlist_explain(m, driver, writer);
    if (program->join != NULL) {
        qn_join_explain(writer, m, write_node);
    }
    if (m->source.shuffled) {
        qn_write_text(writer, "order: shuffled\n");
    } else if (program->sorted) {
        qn_write_format(writer, "order: by %s%s\n", m->source.sort_by,
                        m->descending ? ", descending" : "");
    } else if (program->parents_first != NULL) {
        qn_write_format(writer, "order: parents first, by %s\n", program->parents_first->name);
    }
}

size_t qn_query_explain(qn_query *query, char *buffer, size_t capacity) {
    qn_writer writer = qn_writer_make(buffer, capacity);
    if (query == NULL || qn_need_stepping_thread(query->world, "explain a query") != QN_OK ||
        !qn_matcher_refresh(query->matcher, query->world)) {
        return 0;
    }
    const qn_matcher *m = query->matcher;
    qn_write_format(&writer, "query: %s\nfilter: ", m->text);
    write_node(&writer, m, m->program.filter, false);
    qn_write_text(&writer, "\n");
    write_accesses(&writer, &m->program, false);
    write_accesses(&writer, &m->program, true);
    if (m->program.unbound) {
        qn_write_text(&writer, "late: it names components that are not registered yet\n");
    }
    if (qn_program_can_match(&m->program)) {
        write_method(&writer, m);
    } else {
        qn_write_format(&writer, "it can never match%s\n",
                        m->program.unbound ? " until they are" : "");
    }
    return writer.length;
}
