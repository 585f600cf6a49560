#include "world/shard/post.h"

#include "world/command/command_kinds.h"
#include "world/shard/rules.h"

static bool is_name(qn_entity entity) {
    return (entity & QN_NAME) != 0;
}

static bool concerns_resource(const qn_world *world, const qn_command *command) {
    if (command->entity == 0) {
        return command->effect != QN_EFFECT_DESPAWN && command->effect != QN_EFFECT_DESPAWN_ALL;
    }
    return command->effect != QN_EFFECT_LINK &&
           qn_store_record(qn_store_of(world), command->entity) != NULL &&
           qn_is_resource_entity(world->core_, command->entity);
}

bool qn_shard_runs_command(const qn_world *world, const qn_command *command) {
    return concerns_resource(world, command) && !qn_shard_is_local(world);
}

static qn_status submit_post(const qn_world *world, qn_post post) {
    qn_shard *shard = world->core_->shard;
    const bool is_local = qn_shard_is_local(world);
    // Common code that has a handle got it from a loop, so no other shard makes that call.
    post.is_common =
        !is_local && is_name(post.entity) && (post.target == 0 || is_name(post.target));
    post.turn = 2 * shard->turn + !is_local;
    post.actor = is_local ? qn_shard_key(world, qn_acting_scope(world)->actor) : 0;
    if (!is_name(post.entity) && qn_shard_admit(world, post.entity, NULL, QN_SHARD_TESTS) == 0) {
        return qn_failure(world);
    }
    // As in any queue, a change to what has died is dropped.
    if (((post.entity | post.target) & QN_NAME_DEAD) != 0) {
        return QN_OK;
    }
    qn_mutex_lock(&shard->lock);
    shard->has_posts = true;
    bool posted = shard->calls->post(shard, world, &post);
    qn_mutex_unlock(&shard->lock);
    return posted ? QN_OK : qn_failure(world);
}

static qn_status post_value(const qn_world *world, qn_post post, const qn_info *info,
                            const void *data) {
    if (qn_is_ghost_tag(info) || info->about.is.symmetric) {
        return qn_shard_refuse(world, "cannot change %s in a cluster%s", info->name,
                               info->about.is.symmetric ? ", since it is symmetric" : "");
    }
    const qn_value value = {info->about.component, info->size, data};
    post.values = &value;
    post.value_count = 1;
    return submit_post(world, post);
}

static qn_status post_items(const qn_world *world, const qn_command *command) {
    qn_status status = QN_OK;
    for (uint32_t i = 0; i < command->item_count && status == QN_OK; i++) {
        const qn_item *item = &command->items[i];
        qn_post post = {.kind = item->if_absent ? QN_POST_ADD : QN_POST_SET,
                        .entity = command->entity};
        status = post_value(world, post, item->info, item->value);
    }
    return status;
}

static qn_status post_modify(const qn_world *world, const qn_modify_command *modify) {
    const qn_post post = {.kind = QN_POST_REMOVE, .entity = modify->command.entity};
    for (uint32_t i = 0; i < modify->removed_count; i++) {
        qn_status status = post_value(world, post, modify->removed[i], NULL);
        if (status != QN_OK) {
            return status;
        }
    }
    return post_items(world, &modify->command);
}

static qn_status post_link(const qn_world *world, const qn_command *command, qn_post_kind kind) {
    const qn_post post = {.kind = kind,
                          .entity = command->entity,
                          .target = ((const qn_link_command *)command)->target};
    return post_value(world, post, command->items->info, command->items->value);
}

static qn_status post_despawns(const qn_world *world, const qn_command *command) {
    if (command->entity != 0) {
        return submit_post(world, (qn_post){.kind = QN_POST_DESPAWN, .entity = command->entity});
    }
    const qn_list_command *list = (const qn_list_command *)command;
    qn_status status = QN_OK;
    for (size_t i = 0; i < list->count && status == QN_OK; i++) {
        status =
            submit_post(world, (qn_post){.kind = QN_POST_DESPAWN, .entity = list->entities[i]});
    }
    return status;
}

qn_status qn_shard_post_command(const qn_world *world, const qn_command *command) {
    if (concerns_resource(world, command) && command->item_count > 0 &&
        (command->effect == QN_EFFECT_PUT || command->effect == QN_EFFECT_REMOVE)) {
        return qn_shard_refuse(world,
                               "in a cluster, a loop cannot write the resource %s; use a summary, "
                               "or an update that adds to it",
                               command->items->info->name);
    }
    if (concerns_resource(world, command)) {
        return qn_need_whole(world,
                             "raise an event, defer a call or change a resource within a loop");
    }
    const qn_post aimed = {.kind = QN_POST_REMOVE, .entity = command->entity};
    switch ((qn_effect)command->effect) {
    case QN_EFFECT_PUT:
        return post_items(world, command);
    case QN_EFFECT_MODIFY:
        return post_modify(world, (const qn_modify_command *)command);
    case QN_EFFECT_LINK:
        return post_link(world, command, QN_POST_LINK);
    case QN_EFFECT_REMOVE:
        if (command->items->info->links != NULL) {
            return post_link(world, command, QN_POST_UNLINK);
        }
        return post_value(world, aimed, command->items->info, NULL);
    case QN_EFFECT_CLEAR:
        return submit_post(world, (qn_post){.kind = QN_POST_CLEAR, .entity = command->entity});
    case QN_EFFECT_DESPAWN:
        return post_despawns(world, command);
    case QN_EFFECT_DESPAWN_ALL:
        return qn_need_whole(world, "despawn everything");
    default:
        return qn_need_whole(world, "enable, toggle, splice, sort sources or raise an event");
    }
}

qn_entity qn_shard_post_spawn(const qn_world *world, const qn_value *values, size_t count) {
    uint64_t key = 0;
    if (!qn_shard_is_local(world)) {
        key = ++world->core_->shard->spawned;
    } else if (qn_shard_next_act(world, "spawn", &key)) {
        key = QN_KEY_BORN | (key & (QN_KEY_BORN - 1));
    } else {
        return 0;
    }
    const qn_post post = {
        .kind = QN_POST_SPAWN, .entity = QN_NAME | key, .values = values, .value_count = count};
    return submit_post(world, post) == QN_OK ? post.entity : 0;
}
