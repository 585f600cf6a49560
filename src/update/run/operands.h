// Finding where the fields of an assignment lie for a batch, and bringing them together as arrays.
#ifndef QUOIN_UPDATE_RUN_OPERANDS_H
#define QUOIN_UPDATE_RUN_OPERANDS_H

#include "update/program.h"

typedef struct qn_link_of_row {
    uint32_t row;
    uint32_t link;
} qn_link_of_row;

// Values of an assignment that are worked on together. A fused one has several for each row.
//
// In a batch with gaps, only the selected rows count. Their values are packed into a register and
// spread out again, so that the other rows are neither read nor written.
typedef struct qn_value_range {
    qn_update *update;
    qn_iter *it;
    size_t first;
    size_t count;
    size_t width;                // values a row
    const uint16_t *selected;    // the batch's selected rows, if it has gaps
    bool *skipped;               // of a scattered assignment: the rows that lack one of its fields
    const qn_link_of_row *links; // in place of rows, for an assignment that runs for each link
} qn_value_range;

QN_INLINE size_t qn_range_row(const qn_value_range *range, size_t index) {
    assert(range->width == 1);
    if (range->links != NULL) {
        return range->links[range->first + index].row;
    }
    return range->selected == NULL ? range->first + index : range->selected[range->first + index];
}

// Readies the steps for the batch. False if that lacks something that the assignment names.
bool qn_operands_locate(qn_update *update, const qn_assignment *assignment, qn_iter *it);

// These four are for the value of that index within the range.

// The link whose data a step names, or zero.
uint32_t qn_operand_link(const qn_update_step *step, const qn_value_range *range, size_t index);

// The whole value that a scattered step's field lies in, or null.
const void *qn_operand_value(const qn_update_step *step, const qn_value_range *range, size_t index);

// Where the field lies in the world. Null if the row lacks its value, or a list is too short.
char *qn_operand_field(const qn_update_step *step, const qn_value_range *range, size_t index);

// The same, or what stands in for the field.
const char *qn_operand_to_read(const qn_update_step *step, const qn_value_range *range,
                               size_t index);

// The step's values as an array. Selected or scattered ones are copied to `buffer`.
qn_strided qn_operand_gather(const qn_update_step *step, const qn_value_range *chunk, char *buffer);

// For a target that is not scattered, once what was gathered of it has been written.
void qn_operand_put_back(const qn_update_step *target, const qn_value_range *chunk,
                         qn_strided values);

#endif
