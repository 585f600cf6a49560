// Putting the sources of each target side by side in their tables.
#include "storage/table/regroup.h"
#include "world/command/command.h"
#include "world/component/component.h"

typedef struct group_command {
    qn_command command;
    const qn_info *info;
} group_command;

static qn_status run_group(qn_core *core, qn_command *command) {
    const qn_info *info = ((group_command *)command)->info;
    return qn_tables_regroup(&core->store, info->links) ? QN_OK : qn_fail_memory(&core->root);
}

qn_status qn_group_sources_id(qn_world *world, qn_component relation) {
    const qn_info *info = qn_need_relation(world, relation, QN_ANY_SIZE);
    group_command *c = info == NULL ? NULL : qn_command_begin(world, sizeof *c, run_group);
    if (c == NULL) {
        return qn_failure(world);
    }
    c->info = info;
    return qn_command_submit(world, &c->command);
}
