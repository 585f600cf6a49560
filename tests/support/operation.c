#include "operation.h"

#include "check.h"

#include <stdio.h>
#include <string.h>

const relation_rules rules_of[RELATION_KINDS] = {
    [CHILD_OF] = {.owned = true, .acyclic = true, .data = MARKER},
    [FOLLOWS] = {.data = POINTER},
    [LIKES] = {.many = true, .data = TRACKED},
    [NEEDS] = {.many = true, .acyclic = true, .data = POINT},
    [HELD_BY] = {.owned = true, .data = STORY},
    [SHARED_BY] = {.many = true, .owned = true, .data = MARKER},
    [ALLIED] = {.many = true, .symmetric = true, .data = TRACKED},
    [MARRIED] = {.symmetric = true, .data = POINTER},
    [BOUND_TO] = {.many = true, .owned = true, .symmetric = true, .data = MARKER},
};

int actors_find(const actor_list *list, int actor) {
    for (int i = 0; i < list->count; i++) {
        if (list->items[i] == actor) {
            return i;
        }
    }
    return -1;
}

void actors_append(actor_list *list, int actor) {
    if (list->count == MAX_LIVING) {
        fail_test("a list of actors is full");
    }
    list->items[list->count++] = actor;
}

void actors_remove(actor_list *list, int actor) {
    int kept = 0;
    for (int i = 0; i < list->count; i++) {
        if (list->items[i] != actor) {
            list->items[kept++] = list->items[i];
        }
    }
    list->count = kept;
}

sample spawned_sample(const operation *op, int index) {
    return op->has_value ? (sample){op->value.number + index, op->value.reference} : (sample){0};
}

int sort_key(int number) {
    return number % 4;
}

bool operation_is_in_place(const operation *op) {
    return op->kind == OP_WRITE || op->kind == OP_WRITE_RESOURCE || op->kind == OP_WRITE_LINK;
}

static void describe_list(const char *label, const actor_list *list, char *buffer,
                          size_t capacity) {
    for (int i = 0; i < list->count; i++) {
        size_t used = strlen(buffer);
        (void)snprintf(buffer + used, capacity - used, "%s %d", i == 0 ? label : "",
                       list->items[i]);
    }
}

void operation_describe(const operation *op, char *buffer, size_t capacity) {
    static const char *const names[OPERATION_KINDS] = {
        "spawn",
        "despawn",
        "clear",
        "set",
        "add",
        "remove",
        "write",
        "set resource",
        "remove resource",
        "write resource",
        "link",
        "unlink",
        "unlink all",
        "write link",
        "replace",
        "splice",
        "sort",
        "clone",
        "disable",
        "enable",
        "toggle",
        "clear world",
    };
    (void)snprintf(
        buffer, capacity, "%s: actor %d, target %d, component %d (%#x), relation %d, range %d+%d%s",
        names[op->kind], op->actor, op->target, (int)op->component, op->components,
        (int)op->relation, op->first, op->length, op->despawn_dropped ? ", despawning" : "");
    describe_list(", actors", &op->actors, buffer, capacity);
    describe_list(", added", &op->added, buffer, capacity);
    describe_list(", removed", &op->removed, buffer, capacity);
}
