#include "grid/numbers.h"

#include "index/field.h"
#include "world/component/component.h"

#include <math.h>

qn_status qn_number_field_at(const qn_world *world, const qn_info *info, const char *path,
                             qn_number_field *field) {
    qn_error *error = qn_error_of(world);
    qn_fixed_field fixed;
    bool found = qn_fixed_field_find(info->about.type, path, &fixed, error);
    if (found && !qn_kind_is_number(fixed.type->kind) && fixed.type->kind != QN_KIND_BOOL) {
        qn_error_set(error, QN_ERROR_INVALID, "it is neither a number nor a bool");
        found = false;
    }
    if (!found) {
        return qn_fail(world, error->status, "a grid cannot use the field '%.*s' of %s: %s",
                       qn_quoted_length(path, strlen(path)), path, info->name, error->message);
    }
    *field = (qn_number_field){info, fixed.type->kind, fixed.offset};
    return QN_OK;
}

qn_status qn_number_field_named(const qn_world *world, const char *name, qn_number_field *field) {
    size_t length = strcspn(name, ".[");
    const qn_component_info *about = qn_component_find(world, name, length);
    if (about == NULL) {
        return qn_failure(world);
    }
    const qn_info *info = qn_need_component(world, about->component, QN_ANY_SIZE);
    if (info == NULL) {
        return qn_failure(world);
    }
    return qn_number_field_at(world, info, name + length + (name[length] == '.'), field);
}

// Each integer kind, with its C type and the least and greatest value of that.
#define FOR_INTEGER_KINDS(X)                      \
    X(QN_KIND_I8, int8_t, INT8_MIN, INT8_MAX)     \
    X(QN_KIND_I16, int16_t, INT16_MIN, INT16_MAX) \
    X(QN_KIND_I32, int32_t, INT32_MIN, INT32_MAX) \
    X(QN_KIND_I64, int64_t, INT64_MIN, INT64_MAX) \
    X(QN_KIND_U8, uint8_t, 0, UINT8_MAX)          \
    X(QN_KIND_U16, uint16_t, 0, UINT16_MAX)       \
    X(QN_KIND_U32, uint32_t, 0, UINT32_MAX)       \
    X(QN_KIND_U64, uint64_t, 0, UINT64_MAX)

#define GIVE_GREATEST(kind, T, least, greatest) \
    case kind:                                  \
        return (double)(greatest);

double qn_number_field_reach(const qn_number_field *field) {
    switch (field->kind) {
        FOR_INTEGER_KINDS(GIVE_GREATEST)
    case QN_KIND_F32:
        return 0x1p24;
    case QN_KIND_F64:
        return 0x1p53;
    default:
        return 1;
    }
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define READ_ROWS(kind, T, least, greatest)                                     \
    case kind:                                                                  \
        for (size_t i = 0; i < count; i++) {                                    \
            numbers[i] = (double)*(const T *)(fields + rows->rows[i] * stride); \
        }                                                                       \
        break;

// The greatest value of 64 bits rounds up as a double, so that a number equal to it does not fit.
#define WRITE_INTEGERS(kind, T, least, greatest)                                    \
    case kind:                                                                      \
        for (size_t i = 0; i < count; i++) {                                        \
            T *target = (T *)(fields + rows->rows[i] * stride);                     \
            if (numbers[i] >= (double)(least) && numbers[i] < (double)(greatest)) { \
                *target = (T)numbers[i];                                            \
            } else if (!isnan(numbers[i])) {                                        \
                *target = numbers[i] > 0 ? (greatest) : (least);                    \
            }                                                                       \
        }                                                                           \
        break;

#define WRITE_ROWS(kind, T)                                          \
    case kind:                                                       \
        for (size_t i = 0; i < count; i++) {                         \
            *(T *)(fields + rows->rows[i] * stride) = (T)numbers[i]; \
        }                                                            \
        break;
// NOLINTEND(bugprone-macro-parentheses)

void qn_numbers_read(const qn_number_field *field, const void *values, const qn_row_list *rows,
                     double *numbers) {
    const char *fields = (const char *)values + field->offset;
    const size_t stride = field->info->size;
    const size_t count = rows->count;
    switch (field->kind) {
        FOR_INTEGER_KINDS(READ_ROWS)
        READ_ROWS(QN_KIND_BOOL, bool, 0, 1)
        READ_ROWS(QN_KIND_F32, float, 0, 0)
        READ_ROWS(QN_KIND_F64, double, 0, 0)
    default:
        assert(false);
    }
}

void qn_numbers_write(const qn_number_field *field, void *values, const qn_row_list *rows,
                      const double *numbers) {
    char *fields = (char *)values + field->offset;
    const size_t stride = field->info->size;
    const size_t count = rows->count;
    switch (field->kind) {
        FOR_INTEGER_KINDS(WRITE_INTEGERS)
        WRITE_ROWS(QN_KIND_BOOL, bool)
        WRITE_ROWS(QN_KIND_F32, float)
        WRITE_ROWS(QN_KIND_F64, double)
    default:
        assert(false);
    }
}
