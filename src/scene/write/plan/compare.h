// Comparing what a file can hold of two values. Fields that are not saved do not count, and a
// reference to a dead entity is the same as none. `shape` is the world's type.
#ifndef QUOIN_SCENE_WRITE_PLAN_COMPARE_H
#define QUOIN_SCENE_WRITE_PLAN_COMPARE_H

#include "scene/write/plan/version.h"

// What a message calls a value, such as `Health.hp`. What does not fit is left out.
typedef struct qn_field_label {
    char text[4 * QN_MAX_NAME];
} qn_field_label;

qn_field_label qn_label_of(const char *component);
qn_field_label qn_label_with(const qn_field_label *label, const char *field);

// Null for a dead entity.
qn_entity qn_living(const qn_world *world, qn_entity entity);

// These three give no value for no value. `field` is one of the shape's.
qn_typed qn_typed_field(qn_typed value, const qn_type *shape, const qn_field *field);
size_t qn_typed_length(qn_typed list_or_array);
qn_typed qn_typed_item(qn_typed list_or_array, size_t index);

// No value is the same only as no value.
bool qn_same_value(const qn_world *world, const qn_type *shape, qn_typed a, qn_typed b);

// The same for two values of versions. The first version has its description.
bool qn_same_in_versions(const qn_version *a, uint32_t a_number, const qn_version *b,
                         uint32_t b_number);

// Leaves out the links whose target is null or dead.
void qn_drop_dead_links(const qn_world *world, qn_link_listing *listing);

// Whether two lists have the same links with the same data and, unless the relation is symmetric,
// in the same order. It drops their dead links, and may sort them.
bool qn_same_links(qn_load *load, const qn_component_info *relation, qn_link_listing *a,
                   qn_link_listing *b);

// One value four times over.
typedef struct qn_value_history {
    qn_typed recorded;
    qn_typed live;
    qn_typed read;    // what the files say now
    qn_typed written; // what they would say after the write-back
} qn_value_history;

// These two go through a struct field by field, and take a list or an array as one field. If they
// find one, they add its name to `label` and return true.

// A field that the world and the files have each changed, in different ways.
bool qn_find_clash(const qn_world *world, const qn_type *shape, qn_value_history value,
                   qn_field_label *label);

// A field that is not written as the world has it if the world has changed it, or else as it was
// read. Without a `read` value only the former counts.
bool qn_find_miswritten(const qn_world *world, const qn_type *shape, qn_value_history value,
                        qn_field_label *label);

#endif
