// A random world, and an SQLite database that holds the same. Each change is made to both, and
// nothing but a new entity's handle is ever read from the world into the database.
//
//     entity (id, a flag for each component, a column for each field, placed)
//     link   (relation, source, target, weight)
//     reach  (relation, source, target)             through one link or more
//     heir   (relation, component, entity, holder)  whose value `Relation*:Component` is
//
// SQLite stores a NaN as null. The flag tells that from an absent component.
#ifndef QUOIN_TESTS_ORACLE_TWIN_H
#define QUOIN_TESTS_ORACLE_TWIN_H

#include "support/fixture.h"
#include "support/random.h"

#include <sqlite3.h>

enum {
    VALUES = 8, // hit points, mana and weights lie below this
    SIDE = 12,  // most coordinates lie below this, and a wrapped axis is so long
    RELATION_COUNT = 6,
    FIELD_COUNT = 4,
};

typedef struct twin_relation {
    const char *name;
    qn_component_options is;
    bool weighted;
} twin_relation;

typedef struct twin_field {
    const char *component;
    const char *name; // also of its column
    qn_kind kind;
    size_t offset;
} twin_field;

// The first two fields are never NaN.
extern const twin_field twin_fields[FIELD_COUNT];
extern const twin_relation twin_relations[RELATION_COUNT];

// What is kept to go back to. The database keeps its copy in tables with the same prefix.
typedef struct twin_past {
    qn_checkpoint *checkpoint;
    void *snapshot;
    size_t snapshot_length;
} twin_past;

typedef struct twin {
    fixture test;
    sqlite3 *database;
    random_source random;
    int population; // around which the number of entities stays
    double wrap[2];
    twin_past past;
} twin;

void twin_open(twin *both, uint64_t seed, int population, bool indexed);
void twin_close(twin *both);

// Prints the entities and the links to standard error, for a failure.
void twin_print(const twin *both);

// Makes a few random changes.
void twin_stir(twin *both);

// A random living entity.
qn_entity twin_pick(twin *both);

// A random coordinate: a multiple of a half, which is now and then outside any wrap.
double twin_coordinate(twin *both);

// The statement, which must be valid. The caller finalises it.
sqlite3_stmt *twin_prepare(twin *both, const char *sql);

double twin_read_field(const twin_field *field, const void *value);
qn_component twin_component(const char *name);

#endif
