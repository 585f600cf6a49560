#include "schedule/system.h"

#include "query/compile/access.h"
#include "query/match/create.h"
#include "world/component/component.h"
#include "world/component/spare_values.h"

#include <float.h>

enum {
    DEFAULT_GRAIN = 4096,
    LEAST_DEFAULT_PASSES = 8
};

// By default a fixed set catches up on this many seconds in a step.
#define DEFAULT_CATCH_UP 0.25

static const char separators[] = " \t\r\n,";

size_t qn_next_name(const char **names) {
    *names += strspn(*names, separators);
    return strcspn(*names, separators);
}

void qn_system_destroy(qn_core *core, qn_system *system) {
    const qn_heap *heap = &core->store.heap;
    if (system->desc.release != NULL) {
        system->desc.release(system->desc.context);
    }
    for (uint32_t i = 0; i < system->parts.count; i++) {
        qn_queue_free(core, &system->parts.items[i]->queue);
        qn_arena_free(heap, &system->parts.items[i]->copies_arena);
        qn_spare_values_free(heap, &system->parts.items[i]->scope);
        qn_heap_free(heap, system->parts.items[i]);
    }
    for (size_t i = 0; i < QN_COUNT_OF(system->matchers); i++) {
        if (system->matchers[i] != NULL) {
            qn_matcher_destroy(system->matchers[i]);
        }
    }
    qn_map_free(heap, &system->reported);
    qn_heap_free(heap, system->parts.items);
    qn_heap_free(heap, system->edges.items);
    qn_heap_free(heap, system->state_values.items);
    qn_heap_free(heap, (const void *)system->searched.items);
    qn_arena_free(heap, &system->arena);
    qn_module_let_go(core, system->ownership.module);
    qn_heap_free(heap, system);
}

static qn_status check_parallel(const qn_world *world, const qn_system *system, size_t number) {
    const qn_matcher *matcher = system->matchers[number];
    for (uint32_t i = 0; i < matcher->program.accesses.count; i++) {
        const qn_access *access = &matcher->program.accesses.items[i];
        const char *why = NULL;
        if (access->writes && access->where == QN_OF_RESOURCE) {
            why = "writes the resource";
        } else if (access->writes && number > 0) {
            why = "is not its first, and writes";
        } else if (access->where == QN_OF_ANYONE &&
                   qn_program_writes_own(&matcher->program, access->info)) {
            why = "both writes, and reads from other entities,";
        }
        if (why != NULL) {
            return qn_fail(world, QN_ERROR_CONFLICT,
                           "the system '%s' cannot be parallel: its query \"%s\" %s %s",
                           system->desc.name, matcher->text, why,
                           access->info == NULL ? "*" : access->info->name);
        }
    }
    return QN_OK;
}

qn_status qn_system_check(const qn_world *world, const qn_system *system) {
    for (size_t i = 0; i < QN_WHEN; i++) {
        const qn_matcher *a = system->matchers[i];
        if (a == NULL) {
            continue;
        }
        if (system->desc.parallel && check_parallel(world, system, i) != QN_OK) {
            return QN_ERROR_CONFLICT;
        }
        for (size_t j = i + 1; j < QN_WHEN; j++) {
            const qn_matcher *b = system->matchers[j];
            const char *name =
                b == NULL ? NULL : qn_programs_conflict(a->core, &a->program, &b->program);
            if (name != NULL) {
                return qn_fail(
                    world, QN_ERROR_CONFLICT,
                    "in the system '%s', the queries \"%s\" and \"%s\" conflict over %s: one "
                    "entity could match both. Exclude it from one with `!`, or split the system",
                    system->desc.name, a->text, b->text, name);
            }
        }
    }
    return QN_OK;
}

// This and the next two say what is wrong with a descriptor, or else give null.
static const char *find_callback_fault(const qn_system_desc *desc) {
    if ((desc->batch == NULL) == (desc->run == NULL)) {
        return "needs either `batch` or `run`";
    }
    if (desc->batch != NULL && desc->query == NULL) {
        return "needs a `query` for its batches";
    }
    if (desc->parallel && (desc->run != NULL || desc->exclusive || desc->main_thread)) {
        return "cannot be `parallel` as well as `run`, `exclusive` or `main_thread`";
    }
    return NULL;
}

static const char *find_timer_fault(double every, double fixed) {
    if (!(every >= 0 && every <= FLT_MAX && fixed >= 0 && fixed <= FLT_MAX)) {
        return "needs a positive, finite number of seconds for its timer";
    }
    return every > 0 && fixed > 0 ? "cannot have both `every` and `fixed`" : NULL;
}

static const char *find_desc_fault(const qn_system_desc *desc, const qn_system_set_desc *set) {
    double fixed = set != NULL ? set->fixed : 0;
    const char *fault = set != NULL ? NULL : find_callback_fault(desc);
    if (fault != NULL) {
        return fault;
    }
    if (set != NULL && set->max_passes != 0 && fixed == 0) {
        return "needs `fixed` for its `max_passes`";
    }
    bool awaits = desc->on_enter != NULL || desc->on_exit != NULL;
    if (awaits && (desc->schedule != NULL || desc->set != NULL || desc->every > 0 || fixed > 0)) {
        return "runs when a state changes, so it can have no `schedule`, `set` or timer";
    }
    return find_timer_fault(desc->every, fixed);
}

static qn_status check_desc(const qn_world *world, const qn_system_desc *desc,
                            const qn_system_set_desc *set) {
    const char *noun = set != NULL ? "set" : "system";
    if (desc == NULL || desc->name == NULL || desc->name[0] == '\0' ||
        strpbrk(desc->name, separators) != NULL) {
        return qn_fail(world, QN_ERROR_INVALID, "a %s needs a name, without spaces or commas",
                       noun);
    }
    const char *fault = find_desc_fault(desc, set);
    if (fault != NULL) {
        return qn_fail(world, QN_ERROR_INVALID, "the %s '%s' %s", noun, desc->name, fault);
    }
    return QN_OK;
}

static bool add_edges(const qn_heap *heap, qn_system *system, const char *names, bool before) {
    if (names == NULL) {
        return true;
    }
    for (size_t length = qn_next_name(&names); length > 0; length = qn_next_name(&names)) {
        qn_edge edge = {.name = qn_arena_string(heap, &system->arena, names, length),
                        .id = qn_hash_text(names, length),
                        .before = before};
        if (edge.name == NULL || !qn_push(heap, &system->edges, edge)) {
            return false;
        }
        names += length;
    }
    return true;
}

static qn_status add_searches(const qn_world *world, qn_system *system, const char *names) {
    const qn_store *store = qn_store_of(world);
    for (size_t length = qn_next_name(&names); length > 0; length = qn_next_name(&names)) {
        const qn_info *info = qn_store_info(store, qn_component_id(names, length));
        if (info == NULL) {
            qn_error *error = qn_error_of(world);
            qn_error_unknown_component(store, error, names, length);
            return qn_fail(world, error->status, "in `searches` of the system '%s': %s",
                           system->desc.name, error->message);
        }
        if (!qn_push(&store->heap, &system->searched, info)) {
            return qn_fail_memory(world);
        }
        names += length;
    }
    return QN_OK;
}

// Its `text` is null if the system has no text for the query of that number.
static qn_query_desc describe_query(const qn_system_desc *desc, size_t number) {
    qn_query_desc query = {.late = desc->late};
    if (number == 0) {
        query.text = desc->query;
        query.sort_by = desc->sort_by;
        query.descending = desc->descending;
        query.shuffled = desc->shuffled;
        query.parents_first = desc->parents_first;
    } else if (number == QN_WHEN) {
        query.text = desc->when;
    } else {
        query.text = desc->more_queries[number - 1];
    }
    return query;
}

static qn_status add_queries(qn_world *world, qn_system *system, const qn_system_desc *desc,
                             const qn_system_lists *lists) {
    char label[128];
    qn_writer writer = qn_writer_make(label, sizeof label);
    qn_write_format(&writer, "in the %s '%.*s': ", qn_system_noun(system),
                    qn_quoted_length(desc->name, strlen(desc->name)), desc->name);
    for (size_t i = 0; i <= QN_WHEN; i++) {
        qn_query_desc query = describe_query(desc, i);
        qn_matcher_options options = {.lists = i == QN_WHEN ? lists->when : lists->queries[i],
                                      .label = label,
                                      .condition = i == QN_WHEN};
        if (query.text == NULL && options.lists == NULL) {
            continue;
        }
        system->matchers[i] = qn_matcher_create(world, &query, options);
        if (system->matchers[i] == NULL) {
            return qn_failure(world);
        }
        system->matchers[i]->of_system = true;
        system->used_matchers |= UINT64_C(1) << i;
        if (i != QN_WHEN) {
            system->query_count = i + 1;
        }
    }
    return qn_system_check(world, system);
}

// False if memory runs out.
static bool keep_text(const qn_heap *heap, qn_system *system, const char **kept, const char *text) {
    *kept = text != NULL ? qn_arena_string(heap, &system->arena, text, strlen(text)) : NULL;
    return text == NULL || *kept != NULL;
}

static bool keep_conditions(const qn_heap *heap, qn_system *system, const qn_system_desc *desc) {
    qn_system_desc *kept = &system->desc;
    return keep_text(heap, system, &kept->set, desc->set) &&
           keep_text(heap, system, &kept->during, desc->during) &&
           keep_text(heap, system, &kept->on_enter, desc->on_enter) &&
           keep_text(heap, system, &kept->on_exit, desc->on_exit);
}

static void fill_timer(qn_system *system, double every, const qn_system_set_desc *set) {
    system->fixed = set != NULL && set->fixed > 0;
    system->period = every;
    if (!system->fixed) {
        return;
    }
    system->period = set->fixed;
    system->max_passes = set->max_passes;
    if (set->max_passes == 0) {
        double passes = QN_MIN(DEFAULT_CATCH_UP / set->fixed + 0.5, (double)UINT32_MAX);
        system->max_passes = QN_MAX((uint32_t)passes, LEAST_DEFAULT_PASSES);
    }
}

// Whether more than being switched off can keep it from running.
static bool has_conditions(const qn_system *system) {
    const qn_system_desc *desc = &system->desc;
    return system->is_set || system->period > 0 || system->matchers[QN_WHEN] != NULL ||
           desc->set != NULL || desc->during != NULL || desc->on_enter != NULL ||
           desc->on_exit != NULL;
}

static qn_status fill_system(qn_world *world, qn_system *system, const qn_system_desc *desc,
                             const qn_system_lists *lists) {
    const qn_heap *heap = qn_heap_of(world);
    uint32_t grain = desc->grain == 0 ? DEFAULT_GRAIN : QN_MIN(desc->grain, INT32_MAX);
    system->desc = (qn_system_desc){
        .name = qn_arena_string(heap, &system->arena, desc->name, strlen(desc->name)),
        .batch = desc->batch,
        .run = desc->run,
        .context = desc->context,
        .masked = desc->masked,
        .parallel = desc->parallel,
        .grain = (uint32_t)qn_round_up(grain, QN_BLOCK),
        .main_thread = desc->main_thread,
        .exclusive = desc->exclusive,
        .spawns = desc->spawns};
    system->id = qn_hash_text(desc->name, strlen(desc->name));
    system->enabled = true;
    system->divided = desc->parallel && !desc->spawns;
    system->checked_revision = qn_store_of(world)->infos.revision;
    if (system->desc.name == NULL || !keep_conditions(heap, system, desc) ||
        !add_edges(heap, system, desc->before, true) ||
        !add_edges(heap, system, desc->after, false)) {
        return qn_fail_memory(world);
    }
    if (desc->searches != NULL && add_searches(world, system, desc->searches) != QN_OK) {
        return qn_failure(world);
    }
    return add_queries(world, system, desc, lists);
}

qn_system *qn_system_create(qn_world *world, const qn_system_desc *desc,
                            const qn_system_lists *lists, const qn_system_set_desc *set) {
    if (check_desc(world, desc, set) != QN_OK) {
        return NULL;
    }
    qn_system *system = qn_heap_zeroed(qn_heap_of(world), 1, sizeof *system);
    if (system == NULL) {
        qn_report_memory(world);
        return NULL;
    }
    system->is_set = set != NULL;
    fill_timer(system, desc->every, set);
    if (fill_system(world, system, desc, lists) != QN_OK) {
        qn_system_destroy(world->core_, system);
        return NULL;
    }
    system->guarded = has_conditions(system);
    return system;
}
