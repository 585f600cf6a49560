// Writing a value into a draft. Only the fields that differ are touched, in the form that the file
// has them in.
#ifndef QUOIN_SCENE_WRITE_DRAFT_VALUES_H
#define QUOIN_SCENE_WRITE_DRAFT_VALUES_H

#include "scene/write/draft/references.h"

typedef struct qn_value_edit {
    const qn_type *written; // how the file describes the type; null if as the world does
    qn_typed live;
    qn_typed before;             // no value, to write it whole
    const qn_layout_node *model; // a value whose style to follow, or null
    bool model_has_type;         // it is of the same type, so its form suits too
    bool only_given;             // leave out the fields that the draft does not give
    bool complete;               // add the fields that it does not give, even if unchanged
    bool is_overridden;          // so the draft's lists may not be those of `before`
} qn_value_edit;

// Each fails, naming the field, on what the file cannot express.
void qn_write_value(const qn_write_site *site, qn_draft *draft, qn_value_edit edit,
                    const qn_field_label *label);

// The same for a struct's fields, in a map that is open.
void qn_write_fields(const qn_write_site *site, qn_draft *map, qn_value_edit edit,
                     const qn_field_label *label);

// A null text stands for a failure that has been recorded.
void qn_write_string(const qn_write_site *site, qn_draft *draft, const char *text,
                     const char *subject);

#endif
