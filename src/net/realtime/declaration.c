#include "net/realtime/declaration.h"

#include "net/realtime/blend.h"
#include "net/realtime/timeline.h"

#include <stdio.h>

#define MOST_SECONDS 2.0 // of lag, delay or smoothing

static bool refuse(const qn_world *world, const char *why) {
    qn_fail(world, QN_ERROR_INVALID, "cannot declare: %s", why);
    return false;
}

static bool keep_text(const qn_world *world, qn_arena *texts, const char **text) {
    if (*text == NULL) {
        return true;
    }
    size_t size = strlen(*text) + 1;
    char *copy = qn_memory_take(world, texts, size, 1);
    if (copy == NULL) {
        return false;
    }
    *text = memcpy(copy, *text, size);
    return true;
}

static bool take_interpolated(qn_world *world, bool is_late, net_declaration *declared) {
    for (size_t i = 0; i < QN_MAX_INTERPOLATED; i++) {
        qn_interpolated given = declared->desc.interpolated[i];
        if (given.component == NULL) {
            continue;
        }
        if (!keep_text(world, &declared->texts, &given.component) ||
            !keep_text(world, &declared->texts, &given.angles) ||
            !keep_text(world, &declared->texts, &given.rotations)) {
            return false;
        }
        if (!(given.teleport >= 0)) {
            return refuse(world, "a teleport's distance must not be negative");
        }
        qn_component component = qn_component_id(given.component, strlen(given.component));
        for (uint32_t other = 0; other < declared->interpolated_count; other++) {
            if (declared->interpolated[other].id == component.id) {
                qn_fail(world, QN_ERROR_INVALID, "cannot interpolate %s twice", given.component);
                return false;
            }
        }
        bool is_awaited = is_late && qn_component_get_info(world, component) == NULL;
        if (!is_awaited && !qn_net_blend_check(world, &given)) {
            return false;
        }
        declared->desc.interpolated[declared->interpolated_count] = given;
        declared->interpolated[declared->interpolated_count++] = component;
    }
    return true;
}

static bool find_set(const qn_world *world, const char *name, qn_system_info *set) {
    for (size_t i = 0; qn_system_set_at(world, i, set); i++) {
        if (strcmp(set->name, name) == 0) {
            return true;
        }
    }
    return false;
}

static bool check_set(const qn_world *world, qn_realtime_desc *desc) {
    qn_system_info set;
    if (!find_set(world, desc->set, &set)) {
        return desc->step != 0 || refuse(world, "it needs a step, or a set that is fixed");
    }
    if (set.schedule == NULL) {
        qn_fail(world, QN_ERROR_INVALID,
                "cannot predict the set '%s': each step would run it too; give it a schedule of "
                "its own",
                desc->set);
        return false;
    }
    if (desc->step == 0) {
        desc->step = set.fixed;
    }
    if (set.fixed != 0 && set.fixed != desc->step) {
        return refuse(world, "the step is not the one that the set is fixed at");
    }
    return desc->step != 0 || refuse(world, "it needs a step, or a set that is fixed");
}

// An upper bound on the cells that a value is sent as.
static size_t count_numbers(const qn_type *type, bool has_step) {
    if (type->kind == QN_KIND_ARRAY) {
        return type->count * count_numbers(type->element, has_step);
    }
    if (type->kind != QN_KIND_STRUCT) {
        return type->kind == QN_KIND_F64 && has_step ? 2 : 1;
    }
    size_t count = 0;
    for (size_t i = 0; i < type->count; i++) {
        const qn_field *field = &type->fields[i];
        if (!field->not_replicated) {
            count += count_numbers(field->type, has_step || field->step != 0);
        }
    }
    return count;
}

static bool check_input(const qn_world *world, net_declaration *declared) {
    const char *name = declared->desc.input;
    const qn_component_info *info = qn_component_find(world, name, strlen(name));
    if (info == NULL) {
        return false;
    }
    size_t numbers = count_numbers(info->type, false);
    if (info->is.relation || (info->type->traits & (QN_TRAIT_OWNS | QN_TRAIT_HOOKS)) != 0 ||
        numbers == 0 || numbers > QN_MAX_INPUT_NUMBERS) {
        qn_fail(world, QN_ERROR_INVALID,
                "%s cannot be an input, which is a component of 1 to %d numbers, without strings, "
                "lists or hooks",
                name, QN_MAX_INPUT_NUMBERS);
        return false;
    }
    declared->input = info->component;
    return true;
}

static bool check_times(const qn_world *world, qn_realtime_desc *desc) {
    if (desc->step != 0 && !(desc->step >= NET_LEAST_STEP && desc->step <= NET_MOST_STEP)) {
        return refuse(world, "a step takes from 0.001 to 1 seconds");
    }
    if (!(desc->max_lag <= MOST_SECONDS) || !(desc->smoothing <= MOST_SECONDS) ||
        !(desc->min_delay >= 0 && desc->min_delay <= MOST_SECONDS)) {
        return refuse(world, "max_lag, min_delay and smoothing are at most 2 seconds, and "
                             "min_delay is not negative");
    }
    if (desc->max_lag == 0) {
        desc->max_lag = 0.5;
    }
    if (desc->smoothing == 0) {
        desc->smoothing = 0.1;
    }
    return true;
}

static bool register_types(qn_world *world) {
    qn_component_desc predicted = {.type = QN_TYPE(NetPredicted),
                                   .fields = {{.name = "by", .not_replicated = true},
                                              {.name = "number", .not_replicated = true}}};
    qn_component_desc tick = {.type = QN_TYPE(NetTick),
                              .fields = {{.name = "number", .not_replicated = true},
                                         {.name = "replaying", .not_replicated = true}}};
    return qn_component_register(world, &predicted).id != 0 &&
           qn_component_register(world, &tick).id != 0;
}

static bool prepare_prediction(qn_world *world, net_declaration *declared) {
    const qn_realtime_desc *desc = &declared->desc;
    if (!register_types(world)) {
        return false;
    }
    char text[QN_MAX_NAME + 32];
    (void)snprintf(text, sizeof text, "mut %s ?NetPredicted", desc->input);
    declared->driven = qn_query_of(world, text);
    if (declared->driven == NULL) {
        return false;
    }
    declared->predicted = qn_query_of(world, "mut NetPredicted");
    if (declared->predicted == NULL) {
        return false;
    }
    qn_system_info known;
    qn_system_set_desc set = {.name = desc->set, .schedule = desc->set, .fixed = desc->step};
    return find_set(world, desc->set, &known) || qn_system_set_add(world, &set) == QN_OK;
}

bool qn_net_declare(qn_world *world, const qn_realtime_desc *desc, bool is_late,
                    net_declaration *declared) {
    if (desc == NULL) {
        return refuse(world, "the description is null");
    }
    if (qn_is_deferred(world)) {
        qn_fail(world, QN_ERROR_STATE, "cannot declare while changes are queued");
        return false;
    }
    if ((desc->input == NULL) != (desc->set == NULL)) {
        return refuse(world, "prediction needs both an input and a set");
    }
    declared->desc = *desc;
    if (!keep_text(world, &declared->texts, &declared->desc.input) ||
        !keep_text(world, &declared->texts, &declared->desc.set) ||
        !take_interpolated(world, is_late, declared)) {
        return false;
    }
    if (desc->input == NULL) {
        return check_times(world, &declared->desc);
    }
    return check_input(world, declared) && check_set(world, &declared->desc) &&
           check_times(world, &declared->desc) && prepare_prediction(world, declared);
}

void qn_net_declaration_clear(const qn_world *world, net_declaration *declared) {
    qn_query_destroy(declared->driven);
    qn_query_destroy(declared->predicted);
    qn_arena_free(qn_world_heap(world), &declared->texts);
}

qn_status qn_net_set_tick(qn_world *world, uint64_t number, bool replaying) {
    return qn_set_resource(world, NetTick, {number, replaying});
}
