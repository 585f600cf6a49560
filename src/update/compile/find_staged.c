#include "update/compile/find_staged.h"

static bool is_named(qn_word word, const qn_info *info) {
    return word.text != NULL && strcmp(word.text, info->name) == 0;
}

// Whether a filter depends on the component's values, or on when they changed.
static bool filter_reads(const qn_clause *clause, const qn_info *info) {
    bool tests_value = clause->kind == QN_TERM_COMPARE || clause->kind == QN_TERM_CHANGED ||
                       qn_clause_is_spatial(clause);
    if (tests_value && is_named(clause->name, info)) {
        return true;
    }
    if (clause->other != NULL && is_named(clause->other->name, info)) {
        return true;
    }
    for (const qn_clause *child = clause->first; child != NULL; child = child->next) {
        if (filter_reads(child, info)) {
            return true;
        }
    }
    return false;
}

// Whether the join, or the update through another entity, may read a field of the match.
static bool is_read_by_join(const qn_update *update, const qn_reference *field) {
    for (uint32_t i = 0; i < update->steps.count; i++) {
        const qn_update_step *step = &update->steps.items[i];
        qn_reference read = step->reference;
        if (step->operation != QN_OPERATION_FIELD ||
            (read.holder != QN_HOLDER_VARIABLE && read.holder != QN_HOLDER_TARGET)) {
            continue;
        }
        read.holder = QN_HOLDER_MATCH;
        if (qn_references_meet(&read, field)) {
            return true;
        }
    }
    const qn_clause *filter = update->matcher->syntax.filter;
    return filter != NULL && filter_reads(filter, field->info);
}

void qn_update_find_staged(qn_update *update) {
    const qn_syntax *syntax = &update->matcher->syntax;
    qn_update_step *steps = update->steps.items;
    for (uint32_t i = 0; i < update->steps.count; i++) {
        steps[i].is_staged = false;
    }
    if (syntax->variable_count == 0) {
        return;
    }
    for (uint32_t i = 0; i < update->assignments.count; i++) {
        const qn_assignment *assignment = &update->assignments.items[i];
        const qn_update_step *target = &steps[assignment->target];
        if (assignment->idle || target->is_staged || target->reference.holder != QN_HOLDER_MATCH ||
            !is_read_by_join(update, &target->reference)) {
            continue;
        }
        // The match's own reads of the field must see what has been written to it.
        for (uint32_t j = 0; j < update->steps.count; j++) {
            steps[j].is_staged |= steps[j].operation == QN_OPERATION_FIELD &&
                                  qn_references_meet(&steps[j].reference, &target->reference);
        }
    }
}
