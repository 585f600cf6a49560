// Checkpoints of a stage and its model together.
#include "stage_history.h"

#include <stdlib.h>

void stage_mark_take(stage *on, const model *expected, stage_mark *mark) {
    on->keeps_copies = true;
    mark->checkpoint = qn_checkpoint_take(on->test.world);
    assert_non_null(mark->checkpoint);
    mark->expected = model_create();
    *mark->expected = *expected;
    memcpy(mark->handles, on->handles, sizeof mark->handles);
}

void stage_mark_free(stage_mark *mark) {
    qn_checkpoint_destroy(mark->checkpoint);
    free(mark->expected);
}

void stage_mark_restore(stage *on, model *expected, const stage_mark *mark) {
    const size_t events = on->events;
    assert_ok(qn_checkpoint_restore(on->test.world, mark->checkpoint));
    assert_int_equal(on->events, events);
    history_forget(on);
    memcpy(on->handles, mark->handles, sizeof on->handles);
    model *before = model_create();
    *before = *expected;
    *expected = *mark->expected;
    for (int actor = 1; actor <= expected->last_actor; actor++) {
        model_entity *entity = &expected->entities[actor];
        const bool stays =
            entity->alive && before->entities[actor].alive && model_has(before, actor, SCRATCH);
        entity->components = (entity->components & ~(1U << SCRATCH)) | (unsigned)stays << SCRATCH;
        entity->values[SCRATCH] = before->entities[actor].values[SCRATCH];
    }
    free(before);
}
