// A real world with the model's components, on which drivers perform operations.
#ifndef QUOIN_TESTS_STAGE_H
#define QUOIN_TESTS_STAGE_H

#include "fixture.h"
#include "model.h"
#include "tracker.h"

QN_TAG(Marker);
QN_COMPONENT(Point, (int32_t, x), (float, y));
QN_COMPONENT(Story, (qn_string, title), (qn_string, lines, QN_LIST));
QN_COMPONENT(Pointer, (qn_entity, target), (qn_entity, others, QN_LIST));
QN_COMPONENT(Engine, (uint8_t, power));
QN_COMPONENT(Vehicle, (double, loads, 5));
QN_COMPONENT(Scratch, (int16_t, number));

extern const char *const component_names[COMPONENT_KINDS];
extern const char *const relation_names[RELATION_KINDS];
extern const char *const entity_names[NAME_CHOICES];

enum {
    MAX_STAGE_QUERIES = 16,
};

// It must not move while open.
typedef struct stage {
    fixture test;
    tracker lives;
    const qn_component_info *components[COMPONENT_KINDS];
    const qn_component_info *relations[RELATION_KINDS];
    qn_entity handles[MAX_ACTORS];        // by actor; a driver notes those of what it makes
    qn_query *queries[MAX_STAGE_QUERIES]; // kept by stage_check from one call to the next
    size_t events;                        // calls of stage_watch's observers
    struct link_history *history;         // from stage_watch on
    bool keeps_copies;                    // a checkpoint may hold tracked values beyond the world's
    char where[512];                      // leads the message of a failed check
} stage;

// `sparse` has a bit for each component_kind that is to be stored sparsely, where it can be.
void stage_open(stage *on, unsigned sparse);
void stage_close(stage *on);

// The steps of stage_open after the fixture, for tests in which they may fail.
qn_status stage_register_component(stage *on, component_kind component, unsigned sparse);
qn_status stage_register_relation(stage *on, relation_kind relation);

// Adds observers, a log and change queries for everything, which the world's changes must then
// feed. From then on stage_play also checks the events and log entries of links.
void stage_watch(stage *on);

// A sample as a real value. It points into itself, so it must not move.
typedef struct stage_value {
    union {
        Point point;
        Story story;
        Pointer pointer;
        Tracked tracked;
        Engine engine;
        Vehicle vehicle;
        Scratch scratch;
        qn_name name;
    } as;
    char title[16];
    qn_string lines[3];
    qn_entity others[3];
} stage_value;

const void *stage_make_value(const stage *on, component_kind component, sample from,
                             stage_value *value);

// One form of the operations. It returns the call's status and notes new handles, except those of
// a clone's parts and of a resource, which stage_settle finds.
typedef qn_status stage_driver(stage *on, const operation *op);

// One entity and one link a call.
qn_status drive_singly(stage *on, const operation *op);

// qn_spawn_arrays, qn_despawn_many and qn_splice wherever they can do the job. Always one call.
qn_status drive_in_bulk(stage *on, const operation *op);

// Those two, between qn_defer_begin and qn_defer_end.
qn_status drive_queued(stage *on, const operation *op);
qn_status drive_queued_in_bulk(stage *on, const operation *op);

// The edits of src/world/edit/edit.h wherever they can do the job, and otherwise in bulk.
qn_status drive_by_edit(stage *on, const operation *op);

// Once an operation has succeeded and is applied, notes the handles that no call returned.
void stage_settle(stage *on, const operation *op);

// Applies the operation to the model and drives it on the stage, and fails the test if the
// statuses differ. A driver that `queues` may drop a change to a dead entity without a failure.
// Returns whether the world was to change.
bool stage_play(stage *on, model *expected, stage_driver *drive, bool queues, const operation *op);

// Fails the test unless entities, values, lives, both ends of every relation, resources, paths and
// a set of queries all agree with the model.
void stage_check(stage *on, const model *expected);

// A checkpoint of a stage, with the model and the handles as they were.
typedef struct stage_mark {
    qn_checkpoint *checkpoint;
    model *expected;
    qn_entity handles[MAX_ACTORS];
} stage_mark;

void stage_mark_take(stage *on, const model *expected, stage_mark *mark);
void stage_mark_free(stage_mark *mark);

// Restores the world, and makes the model and the handles what they should then be.
void stage_mark_restore(stage *on, model *expected, const stage_mark *mark);

#endif
