#include "query/match/shortlist/areas.h"

#include "index/space/search.h"
#include "type/scalar.h"

static qn_space *need_space(const qn_matcher *m, const qn_node *node, const qn_world *world,
                            bool update) {
    qn_space *space =
        qn_area_find_space(m->core, node->info, node->clause, m->source.text, qn_error_of(world));
    if (space == NULL) {
        qn_report(world);
    } else if (update && !qn_space_update(space)) {
        qn_report_memory(world);
        space = NULL;
    }
    return space;
}

bool qn_area_update_space(const qn_matcher *m, const qn_node *node, const qn_world *world) {
    return need_space(m, node, world, true) != NULL;
}

static bool read_number(const qn_matcher *m, const qn_clause_argument *argument, double *number,
                        qn_error *error) {
    if (argument->parameter == QN_NO_INDEX) {
        *number = qn_scalar_as_real(argument->literal.value);
        return true;
    }
    const qn_parameter *parameter = &m->parameters[argument->parameter];
    const char *name = m->syntax.parameters.items[argument->parameter];
    if (!parameter->bound) {
        qn_error_set(error, QN_ERROR_STATE, "the parameter $%s has not been given a value", name);
    } else if (!qn_scalar_is_number(parameter->value)) {
        qn_error_set(error, QN_ERROR_INVALID, "the parameter $%s must be a number", name);
    } else {
        *number = qn_scalar_as_real(parameter->value);
        return true;
    }
    return qn_error_point(error, m->source.text, argument->literal.at);
}

bool qn_area_read_numbers(const qn_matcher *m, const qn_clause *term, double *numbers,
                          qn_error *error) {
    for (uint32_t i = 0; i < term->argument_count; i++) {
        if (!read_number(m, &term->arguments[i], &numbers[i], error)) {
            return false;
        }
    }
    return qn_area_check_extent(term, numbers[0], m->source.text, error);
}

typedef struct area_search {
    const qn_matcher *matcher;
    const qn_area *area;
} area_search;

// An entity that is hidden from the query must not take up a place among the nearest.
static bool is_hidden_from(const void *context, qn_entity entity) {
    const area_search *search = context;
    const qn_matcher *m = search->matcher;
    const qn_record_ *record = qn_record_of(&m->core->store, entity);
    for (const qn_node *node = qn_first_conjunct(m->program.filter); node != NULL;
         node = node->next) {
        if (node->kind == QN_NODE_WITH && node->negated && node->info->about.is.hides &&
            qn_entity_has(node->info, entity, record)) {
            return true;
        }
    }
    return qn_is_off(search->area->off, entity);
}

static bool search_area(const qn_matcher *m, const qn_node *node, qn_space *space) {
    const double *numbers = node->area->numbers;
    qn_found *found = &node->area->found;
    qn_search_filter filter = {0};
    if (node->clause->kind == QN_TERM_WITHIN) {
        return qn_search_within(space, numbers + 1, numbers[0], filter, found);
    }
    if (node->clause->kind == QN_TERM_INSIDE) {
        return qn_search_inside(space, numbers, numbers + space->geometry.axes, filter, found);
    }
    const area_search search = {m, node->area};
    if (space->follower.any_hidden) {
        filter = (qn_search_filter){.rejects = is_hidden_from, .context = &search};
    }
    size_t count = (size_t)QN_MIN(numbers[0], (double)space->count);
    return qn_search_nearest(space, numbers + 1, count, filter, found);
}

static bool fill_area(const qn_matcher *m, const qn_node *node, qn_space *space) {
    qn_area *area = node->area;
    for (size_t i = 0; i < area->found.count; i++) {
        area->marks.items[qn_entity_slot(area->found.entities[i]) / 64] = 0;
    }
    if (!qn_reserve_zeroed(&m->core->store.heap, &area->marks, space->placed.capacity) ||
        !search_area(m, node, space)) {
        area->found.count = 0;
        return false;
    }
    for (size_t i = 0; i < area->found.count; i++) {
        uint32_t slot = qn_entity_slot(area->found.entities[i]);
        area->marks.items[slot / 64] |= UINT64_C(1) << slot % 64;
    }
    return true;
}

// Who is hidden matters only to the nearest, and changes only with the structure.
static bool is_found_for(const qn_node *node, const qn_space *space, const double *numbers) {
    const qn_area *area = node->area;
    bool same = area->space_id == space->id && area->edition == space->edition &&
                (node->clause->kind != QN_TERM_NEAREST ||
                 area->version == space->follower.core->store.version);
    for (uint32_t i = 0; i < node->clause->argument_count; i++) {
        same &= area->numbers[i] == numbers[i];
    }
    return same;
}

bool qn_area_resolve(const qn_matcher *m, const qn_node *node, const qn_world *world) {
    qn_space *space = need_space(m, node, world, qn_may_catch_up(world));
    if (space == NULL) {
        return false;
    }
    double numbers[QN_MAX_ARGUMENTS] = {0};
    if (!qn_area_read_numbers(m, node->clause, numbers, qn_error_of(world))) {
        qn_report(world);
        return false;
    }
    if (is_found_for(node, space, numbers)) {
        return true;
    }
    qn_area *area = node->area;
    area->space_id = 0;
    memcpy(area->numbers, numbers, sizeof numbers);
    if (!fill_area(m, node, space)) {
        qn_report_memory(world);
        return false;
    }
    area->space_id = space->id;
    area->edition = space->edition;
    area->version = m->core->store.version;
    return true;
}
