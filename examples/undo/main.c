// Undo and redo in an editor. Undo restores a checkpoint, which brings back the very handles that
// the selection and other entities hold. That ends the later checkpoints, so redo makes the edit
// again, and is sure to get the same result.
#include <quoin/quoin.h>

#include <stdio.h>
#include <stdlib.h>

QN_COMPONENT(Position, (float, x));

enum {
    MAX_EDITS = 64
};

typedef enum edit_kind {
    EDIT_CREATE,
    EDIT_MOVE,
    EDIT_DELETE,
} edit_kind;

typedef struct edit {
    edit_kind kind;
    qn_entity subject; // of a creation, the parent
    const char *name;
    float x;
} edit;

typedef struct editor {
    qn_world *world;
    qn_entity level;
    edit edits[MAX_EDITS];
    qn_checkpoint *before[MAX_EDITS];
    int done;  // those that can be undone
    int count; // with those that can be redone
} editor;

static void show(const editor *e, const char *title) {
    printf("%s", title);
    for (qn_walk below = qn_descendants(e->world, e->level, ChildOf); qn_walk_next(&below);) {
        printf(" %s #%u at %g;", qn_get(e->world, below.entity, Name)->value,
               (unsigned)qn_entity_slot(below.entity),
               (double)qn_get(e->world, below.entity, Position)->x);
    }
    printf("\n");
}

static void apply(editor *e) {
    const edit *next = &e->edits[e->done];
    e->before[e->done++] = qn_checkpoint_take(e->world);
    if (next->kind == EDIT_CREATE) {
        qn_entity made = qn_spawn(e->world, QN(Name, {next->name}), QN(Position, {next->x}));
        qn_link(e->world, made, ChildOf, next->subject);
    } else if (next->kind == EDIT_MOVE) {
        qn_set(e->world, next->subject, Position, {next->x});
    } else {
        qn_despawn(e->world, next->subject);
    }
}

static void perform(editor *e, edit wanted) {
    if (e->done < MAX_EDITS) {
        e->edits[e->done] = wanted;
        e->count = e->done + 1;
        apply(e);
    }
    show(e, "edit:");
}

static void undo(editor *e) {
    if (e->done > 0) {
        qn_checkpoint_restore(e->world, e->before[--e->done]);
        qn_checkpoint_destroy(e->before[e->done]);
    }
    show(e, "undo:");
}

static void redo(editor *e) {
    if (e->done < e->count) {
        apply(e);
    }
    show(e, "redo:");
}

static void give_up(const qn_error *error, void *context) {
    (void)context;
    (void)fprintf(stderr, "%s\n", error->message);
    exit(1);
}

int main(void) {
    editor e = {.world = qn_world_create(&(qn_world_desc){.on_error.report = give_up})};
    QN_REGISTER(e.world, Position);
    e.level = qn_spawn(e.world);

    perform(&e, (edit){EDIT_CREATE, e.level, "table", 1});
    const qn_entity table = qn_lookup(e.world, e.level, "table");
    perform(&e, (edit){EDIT_CREATE, table, "lamp", 2});
    const qn_entity lamp = qn_lookup(e.world, table, "lamp");
    perform(&e, (edit){EDIT_MOVE, lamp, .x = 5});
    perform(&e, (edit){EDIT_DELETE, .subject = table});
    for (int i = 0; i < 3; i++) {
        undo(&e);
    }
    redo(&e);
    redo(&e);
    perform(&e, (edit){EDIT_MOVE, table, .x = 8});
    redo(&e);
    qn_world_destroy(e.world);
    return 0;
}
