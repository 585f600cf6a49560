// Reading and writing one field, a number or a bool, in the selected rows of a masked batch.
#ifndef QUOIN_GRID_NUMBERS_H
#define QUOIN_GRID_NUMBERS_H

#include "world/core/core.h"

#include <quoin/iter.h>

typedef struct qn_number_field {
    const qn_info *info;
    qn_kind kind;
    size_t offset;
} qn_number_field;

// Each reports its failure. The first takes a path within the component, and the second a whole
// name, such as "Plot.burning".
qn_status qn_number_field_at(const qn_world *world, const qn_info *info, const char *path,
                             qn_number_field *field);
qn_status qn_number_field_named(const qn_world *world, const char *name, qn_number_field *field);

// The largest number up to which a field holds every whole one.
double qn_number_field_reach(const qn_number_field *field);

// `values` are the batch's, of the field's component. `numbers` has one for each selected row.
void qn_numbers_read(const qn_number_field *field, const void *values, const qn_row_list *rows,
                     double *numbers);

// An integer field takes a number clamped and truncated, and a NaN leaves it as it is.
void qn_numbers_write(const qn_number_field *field, void *values, const qn_row_list *rows,
                      const double *numbers);

#endif
