// Sorting a target's sources.
#include "base/sort.h"
#include "world/command/command.h"
#include "world/transaction/transaction.h"

typedef struct sort_command {
    qn_command command;
    const qn_info *info;
    qn_entity_order *compare;
    void *context;
    const qn_world *world;
} sort_command;

static int compare_sources(const void *a, const void *b, void *context) {
    const sort_command *c = context;
    return c->compare(c->world, *(const qn_entity *)a, *(const qn_entity *)b, c->context);
}

static qn_status run_sort(qn_core *core, qn_command *command) {
    sort_command *c = (sort_command *)command;
    qn_store *store = &core->store;
    const qn_links *links = c->info->links;
    size_t count = qn_links_source_count(links, command->entity);
    qn_entity *sources =
        qn_arena_zeroed(&store->heap, &core->calls.scratch, 2 * count, sizeof *sources);
    if (sources == NULL) {
        return qn_fail_memory(&core->root);
    }
    qn_entity *next = sources;
    QN_FOR_LINKS(link, links, command->entity, QN_SOURCES) {
        *next++ = qn_link_at(links, link)->source;
    }
    qn_sort(&(qn_sorter){sizeof *sources, compare_sources, c, sources + count}, sources, count);
    qn_order_change order = {.info = c->info,
                             .entity = command->entity,
                             .members = sources,
                             .count = count,
                             .side = QN_SOURCES};
    return qn_transaction_run(core, &(qn_transaction){.orders = &order, .order_count = 1});
}

qn_status qn_sort_sources_id(qn_world *world, qn_entity target, qn_component relation,
                             qn_entity_order *compare, void *context) {
    if (compare == NULL) {
        return qn_fail(world, QN_ERROR_INVALID, "sorting needs a function to compare with");
    }
    const qn_info *info = qn_need_relation(world, relation, QN_ANY_SIZE);
    sort_command *c = info == NULL ? NULL : qn_command_begin_on(world, target, sizeof *c, run_sort);
    if (c == NULL) {
        return qn_failure(world);
    }
    c->info = info;
    c->compare = compare;
    c->context = context;
    c->world = &world->core_->root;
    return qn_command_submit(world, &c->command);
}
