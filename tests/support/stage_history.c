#include "stage_history.h"

#include <stdlib.h>

enum {
    MAX_HEARD = 1024,
};

// Those of actors yet to be born are empty.
typedef struct source_lists {
    actor_list of[MAX_ACTORS][RELATION_KINDS];
} source_lists;

typedef struct link_history {
    qn_log *logs[RELATION_KINDS];
    source_lists before;
    source_lists midway; // of a splice, before it despawns; otherwise as `before`
    source_lists after;
    bool listening;
    qn_event heard[MAX_HEARD];
    int heard_count;
} link_history;

#define require(on, condition) \
    ((condition) ? (void)0 : fail_test("%s\nnot so that %s", (on)->where, #condition))

static void hear(const qn_event *event, void *context) {
    stage *on = context;
    const size_t size = qn_component_get_info(event->world, event->component)->type->size;
    const void *data =
        qn_get_link_id(event->world, event->entity, event->component, event->target, size);
    require(on, data != NULL && (size == 0 || data == event->value));
    if (on->history->listening) {
        require(on, on->history->heard_count < MAX_HEARD);
        on->history->heard[on->history->heard_count++] = *event;
    }
}

void history_open(stage *on) {
    on->history = calloc(1, sizeof *on->history);
    assert_non_null(on->history);
    for (relation_kind relation = 0; relation < RELATION_KINDS; relation++) {
        const qn_component id = on->relations[relation]->component;
        qn_observer_desc observer = {.component = id, .callback = hear, .context = on};
        for (observer.on = QN_ON_LINK; observer.on <= QN_ON_UNLINK; observer.on++) {
            assert_ok(qn_observer_add(on->test.world, &observer));
        }
        on->history->logs[relation] =
            qn_log_create(on->test.world, &(qn_log_desc){.components = &id, .count = 1});
        assert_non_null(on->history->logs[relation]);
    }
}

void history_close(stage *on) {
    free(on->history);
    on->history = NULL;
}

void history_forget(stage *on) {
    if (on->history != NULL) {
        memset(&on->history->before, 0, sizeof on->history->before);
        memset(&on->history->midway, 0, sizeof on->history->midway);
    }
}

static void take_lists(source_lists *lists, const model *world) {
    for (int actor = 1; actor <= world->last_actor; actor++) {
        for (relation_kind relation = 0; relation < RELATION_KINDS; relation++) {
            lists->of[actor][relation] = world->entities[actor].links[relation].sources;
        }
    }
}

// Despawning the dropped is a second change, which follows all the events of the splice.
static void take_lists_before_despawn(source_lists *lists, const model *before, operation op) {
    model *spliced = model_create();
    *spliced = *before;
    op.despawn_dropped = false;
    model_apply(spliced, &op);
    take_lists(lists, spliced);
    free(spliced);
}

void history_begin(stage *on, const model *before, const operation *op) {
    link_history *history = on->history;
    if (history == NULL) {
        return;
    }
    for (relation_kind relation = 0; relation < RELATION_KINDS; relation++) {
        for (qn_log_entry skipped; qn_log_next(history->logs[relation], &skipped);) {
        }
    }
    take_lists(&history->before, before);
    if (op->despawn_dropped) {
        take_lists_before_despawn(&history->midway, before, *op);
    } else {
        take_lists(&history->midway, before);
    }
    history->heard_count = 0;
    history->listening = true;
}

static int actor_of(const stage *on, const model *after, qn_entity entity) {
    int actor = after->last_actor;
    while (actor > 0 && on->handles[actor] != entity) {
        actor--;
    }
    require(on, actor != 0);
    return actor;
}

static int count_missing(const actor_list *list, const actor_list *from) {
    int count = 0;
    for (int i = 0; i < list->count; i++) {
        count += actors_find(from, list->items[i]) < 0;
    }
    return count;
}

// From `first` on there must be one event of this kind for each link that is in `with` but not in
// `without`. Returns where those end.
static int follow_events(const stage *on, const model *after, int first, qn_event_kind kind,
                         const source_lists *with, const source_lists *without) {
    const link_history *history = on->history;
    int end = first;
    for (int target = 1; target <= after->last_actor; target++) {
        for (relation_kind relation = 0; relation < RELATION_KINDS; relation++) {
            end += count_missing(&with->of[target][relation], &without->of[target][relation]);
        }
    }
    require(on, end <= history->heard_count);
    for (int i = first; i < end; i++) {
        const qn_event *event = &history->heard[i];
        const int source = actor_of(on, after, event->entity);
        const int target = actor_of(on, after, event->target);
        relation_kind relation = 0;
        while (on->relations[relation]->component.id != event->component.id) {
            relation++;
        }
        require(on, event->kind == kind);
        require(on, actors_find(&with->of[target][relation], source) >= 0);
        require(on, actors_find(&without->of[target][relation], source) < 0);
        for (const qn_event *other = &history->heard[first]; other < event; other++) {
            require(on, other->component.id != event->component.id ||
                            other->entity != event->entity || other->target != event->target);
        }
    }
    return end;
}

static void check_events(const stage *on, const model *after) {
    const link_history *history = on->history;
    const source_lists *stages[] = {&history->before, &history->midway, &history->after};
    int heard = 0;
    for (int i = 0; i < 2; i++) {
        heard = follow_events(on, after, heard, QN_ON_UNLINK, stages[i], stages[i + 1]);
        heard = follow_events(on, after, heard, QN_ON_LINK, stages[i + 1], stages[i]);
    }
    require(on, heard == history->heard_count);
}

static void check_log(const stage *on, const model *after, relation_kind relation) {
    link_history *history = on->history;
    bool reordered[MAX_ACTORS] = {false};
    for (qn_log_entry entry; qn_log_next(history->logs[relation], &entry);) {
        const int actor = actor_of(on, after, entry.entity);
        if (entry.kind == QN_LOG_REORDER) {
            reordered[actor] = true;
            continue;
        }
        actor_list *sources = &history->before.of[actor_of(on, after, entry.target)][relation];
        require(on, (actors_find(sources, actor) < 0) == (entry.kind == QN_LOG_LINK));
        (entry.kind == QN_LOG_LINK ? actors_append : actors_remove)(sources, actor);
    }
    for (int target = 1; target <= after->last_actor; target++) {
        const actor_list *replayed = &history->before.of[target][relation];
        const actor_list *now = &history->after.of[target][relation];
        require(on, replayed->count == now->count);
        for (int i = 0; i < now->count; i++) {
            const int place = actors_find(replayed, now->items[i]);
            require(on, place == i || (place >= 0 && reordered[target]));
        }
    }
}

void history_check(stage *on, const model *after) {
    if (on->history == NULL) {
        return;
    }
    on->history->listening = false;
    take_lists(&on->history->after, after);
    check_events(on, after);
    for (relation_kind relation = 0; relation < RELATION_KINDS; relation++) {
        check_log(on, after, relation);
    }
}
