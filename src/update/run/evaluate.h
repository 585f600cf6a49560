// Working out an assignment's expression for up to a register's worth of values.
#ifndef QUOIN_UPDATE_RUN_EVALUATE_H
#define QUOIN_UPDATE_RUN_EVALUATE_H

#include "update/run/operands.h"

QN_INLINE char *qn_update_register(const qn_update *update, size_t index) {
    return update->registers + index * QN_REGISTER_SIZE;
}

// Leaves the values in the first register.
void qn_update_evaluate(const qn_update *update, const qn_assignment *assignment,
                        qn_value_range chunk);

#endif
