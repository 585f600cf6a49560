// A world that is changed at random in every way that there is. Two with one seed stay alike.
#ifndef QUOIN_TESTS_INDEX_STIR_H
#define QUOIN_TESTS_INDEX_STIR_H

#include "support/fixture.h"
#include "support/random.h"

#include <quoin/diff.h>
#include <quoin/scene.h>

QN_TAG(Red);
QN_TAG(Loose);  // sparse
QN_TAG(Veiled); // sparse, and it hides

// The fields of `Thing`, whose layout changes. The last three are its coordinates.
enum {
    THING_FIELDS = 11,
    FIRST_COORDINATE = THING_FIELDS - 3
};
extern const char *const thing_fields[THING_FIELDS];

typedef struct stirred {
    fixture test;
    qn_world *world;
    random_source random;
    qn_component thing;
    bool sparse;
    bool migrates; // true unless a test says otherwise
    bool wide;     // its layout: with the fields in another order, and some of them wider

    void *kept; // a pointer to a Thing, while it lasts
    qn_checkpoint *checkpoint;
    void *snapshot;
    size_t snapshot_length;
    qn_scene scene;
} stirred;

// It must not move while open.
void stirred_open(stirred *s, uint64_t seed, bool sparse);
void stirred_close(stirred *s);

// Makes one random change, large or small.
void stir(stirred *s);

// One of a few values that suit the field, so that many are equal, and the awkward ones are common.
qn_scalar invent_value(random_source *random, int field);

// Lists the entities that have a Thing, in order of slot, with the hidden ones if asked.
enum {
    MOST_THINGS = 1024
};
size_t list_things(qn_world *world, bool hidden_too, qn_entity things[MOST_THINGS]);

// An enum gives its number, and a null entity is an entity.
qn_scalar read_thing(qn_world *world, qn_entity entity, int field);

void assert_found(const qn_found *found, const qn_entity *expected, size_t count);

#endif
