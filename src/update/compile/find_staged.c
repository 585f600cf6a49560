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

static bool is_read_by_join(const qn_syntax *syntax, const qn_info *info) {
    for (uint32_t i = 0; i < syntax->fetch_count; i++) {
        const qn_fetch *fetch = &syntax->fetches[i];
        bool of_other = fetch->variable != NULL || fetch->relation_name != NULL;
        if (of_other && fetch->kind == QN_FETCH_VALUE && strcmp(fetch->name, info->name) == 0) {
            return true;
        }
    }
    return syntax->filter != NULL && filter_reads(syntax->filter, info);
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
            !is_read_by_join(syntax, target->reference.info)) {
            continue;
        }
        // The match's own reads of the field must see what has been written to it.
        for (uint32_t j = 0; j < update->steps.count; j++) {
            steps[j].is_staged |= steps[j].operation == QN_OPERATION_FIELD &&
                                  qn_references_meet(&steps[j].reference, &target->reference);
        }
    }
}
