// A list in a reactive UI. Each frame says what the rows should be, and one qn_replace makes it so.
// A row whose key stays keeps its entity, and with it whatever the user did to it.
#include <quoin/quoin.h>

#include <stdio.h>
#include <string.h>

QN_COMPONENT(Label, (qn_string, text));
QN_TAG(Selected);

enum {
    KEYS = 16,
};

// No two items of a frame have the same key.
typedef struct item {
    unsigned key;
    const char *text;
} item;

typedef struct list_view {
    qn_entity entity;
    qn_entity rows[KEYS]; // by key; a dropped row's handle is never alive again
} list_view;

static qn_status update_row(qn_world *world, qn_entity *row, const char *text) {
    if (!qn_alive(world, *row)) {
        *row = qn_spawn(world, QN(Label, {text}));
        return *row != 0 ? QN_OK : qn_last_error(world)->status;
    }
    const bool same = strcmp(qn_get(world, *row, Label)->text, text) == 0;
    return same ? QN_OK : qn_set(world, *row, Label, {text});
}

// The items end with one that has no text.
static qn_status reconcile(qn_world *world, list_view *list, const item *items) {
    qn_entity rows[KEYS];
    size_t count = 0;
    for (; items[count].text != NULL; count++) {
        qn_entity *row = &list->rows[items[count].key];
        const qn_status status = update_row(world, row, items[count].text);
        if (status != QN_OK) {
            return status;
        }
        rows[count] = *row;
    }
    return qn_replace(world, list->entity, ChildOf, .entities = rows, .count = count,
                      .despawn_dropped = true);
}

// Here a toolkit would make or destroy its widget.
static void tell(const qn_event *event, void *verb) {
    printf("  %s %s\n", (const char *)verb, qn_get(event->world, event->entity, Label)->text);
}

static void draw(qn_iter *it, void *context) {
    (void)context;
    for (size_t i = 0; i < it->count; i++) {
        printf("  draw");
        for (qn_walk row = qn_sources(it->world, it->entities[i], ChildOf); qn_walk_next(&row);) {
            printf(qn_has(it->world, row.entity, Selected) ? " [%s]" : " %s",
                   qn_get(it->world, row.entity, Label)->text);
        }
        printf("\n");
    }
}

static void set_up(qn_world *world) {
    QN_REGISTER(world, Label, Selected);
    qn_observer_desc observer = {.component = QN_ID(ChildOf), .callback = tell};
    observer.on = QN_ON_LINK;
    observer.context = "mount";
    qn_observer_add(world, &observer);
    observer.on = QN_ON_UNLINK;
    observer.context = "unmount";
    qn_observer_add(world, &observer);
    // A list is drawn again only if its rows came, went or changed places.
    qn_system_add(world, &(qn_system_desc){.name = "draw",
                                           .query = ">sources(ChildOf)",
                                           .more_queries = {"Label"},
                                           .batch = draw});
}

int main(void) {
    static const item frames[][KEYS] = {
        {{1, "milk"}, {2, "eggs"}, {3, "flour"}},
        {{1, "milk"}, {2, "eggs"}, {3, "flour"}},
        {{3, "flour"}, {2, "eggs"}, {1, "milk"}},
        {{4, "salt"}, {2, "six eggs"}, {1, "milk"}},
        {{0}},
    };
    qn_world *world = qn_world_create(NULL);
    if (world == NULL) {
        return 1;
    }
    set_up(world);
    list_view list = {.entity = qn_spawn(world)};
    bool fine = true;
    for (size_t i = 0; fine && i < sizeof frames / sizeof *frames; i++) {
        printf("frame %zu\n", i + 1);
        fine = reconcile(world, &list, frames[i]) == QN_OK && qn_step(world, 0) == QN_OK;
        if (i == 0) {
            qn_add(world, list.rows[2], Selected);
        }
    }
    qn_world_destroy(world);
    return !fine;
}
