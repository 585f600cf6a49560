#include "type/scalar.h"

#include "base/number.h"
#include "base/text.h"
#include "type/life.h"
#include "type/shape.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>

typedef union number_bytes {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
} number_bytes;

// The least magnitude that rounds to an infinite float.
static const double float_overflow = 0x1.ffffffp127;

qn_scalar qn_scalar_load(const qn_type *type, const void *value) {
    switch (type->kind) {
    case QN_KIND_BOOL:
        return qn_scalar_bool(*(const uint8_t *)value != 0);
    case QN_KIND_I8:
        return qn_scalar_int(*(const int8_t *)value);
    case QN_KIND_I16:
        return qn_scalar_int(*(const int16_t *)value);
    case QN_KIND_I32:
    case QN_KIND_ENUM:
        return qn_scalar_int(*(const int32_t *)value);
    case QN_KIND_I64:
        return qn_scalar_int(*(const int64_t *)value);
    case QN_KIND_U8:
        return qn_scalar_int(*(const uint8_t *)value);
    case QN_KIND_U16:
        return qn_scalar_int(*(const uint16_t *)value);
    case QN_KIND_U32:
        return qn_scalar_int(*(const uint32_t *)value);
    case QN_KIND_U64: {
        uint64_t natural = *(const uint64_t *)value;
        return natural > INT64_MAX ? qn_scalar_uint(natural) : qn_scalar_int((int64_t)natural);
    }
    case QN_KIND_F32:
        return qn_scalar_real((double)*(const float *)value);
    case QN_KIND_F64:
        return qn_scalar_real(*(const double *)value);
    case QN_KIND_ENTITY:
        return qn_scalar_entity(*(const qn_entity *)value);
    case QN_KIND_STRING:
        return qn_scalar_string(qn_string_read(type->foreign, value));
    default:
        return (qn_scalar){.kind = QN_SCALAR_NULL};
    }
}

qn_scalar qn_scalar_read(const qn_type *type, const void *value) {
    qn_scalar scalar = qn_scalar_load(type, value);
    for (size_t i = 0; type->enumerators != NULL && i < type->count; i++) {
        if (type->enumerators[i].value == scalar.as.integer) {
            return qn_scalar_string(type->enumerators[i].name);
        }
    }
    if (scalar.kind == QN_SCALAR_ENTITY && scalar.as.entity == 0) {
        scalar.kind = QN_SCALAR_NULL;
    }
    return scalar;
}

double qn_scalar_as_real(qn_scalar scalar) {
    if (scalar.kind == QN_SCALAR_REAL) {
        return scalar.as.real;
    }
    return scalar.kind == QN_SCALAR_INT ? (double)scalar.as.integer : (double)scalar.as.natural;
}

void qn_write_scalar(qn_writer *writer, qn_scalar scalar) {
    switch (scalar.kind) {
    case QN_SCALAR_BOOL:
        qn_write_text(writer, scalar.as.boolean ? "true" : "false");
        break;
    case QN_SCALAR_INT:
        qn_write_format(writer, "%" PRId64, scalar.as.integer);
        break;
    case QN_SCALAR_UINT:
        qn_write_format(writer, "%" PRIu64, scalar.as.natural);
        break;
    case QN_SCALAR_REAL:
        qn_write_real(writer, scalar.as.real, false);
        break;
    case QN_SCALAR_STRING:
        qn_write_quoted(writer, qn_string_load(&scalar.as.string));
        break;
    case QN_SCALAR_ENTITY:
        qn_write_entity(writer, scalar.as.entity);
        break;
    default:
        qn_write_text(writer, "null");
    }
}

size_t qn_scalar_format(const qn_type *type, const void *value, char *buffer, size_t capacity) {
    qn_writer writer = qn_writer_make(buffer, capacity);
    qn_scalar scalar = qn_scalar_read(type, value);
    if (scalar.kind == QN_SCALAR_STRING) {
        qn_write_text(&writer, scalar.as.string);
    } else if (scalar.kind == QN_SCALAR_REAL) {
        qn_write_real(&writer, scalar.as.real, type->kind == QN_KIND_F32);
    } else {
        qn_write_scalar(&writer, scalar);
    }
    return writer.length;
}

static qn_status refuse_text(const qn_type *type, qn_reading reading, const char *text,
                             size_t length, qn_error *error) {
    int shown = qn_quoted_length(text, length);
    const char *label = qn_type_label(type);
    if (reading == QN_READING_RANGE) {
        return qn_error_set(error, QN_ERROR_INVALID, "%.*s is out of range for %s", shown, text,
                            label);
    }
    if (reading == QN_READING_FRACTION) {
        return qn_error_set(error, QN_ERROR_INVALID, "%.*s is not a whole number, as %s needs",
                            shown, text, label);
    }
    const char *wanted = "a value";
    if (type->kind == QN_KIND_BOOL) {
        wanted = "true or false";
    } else if (qn_kind_is_number(type->kind)) {
        wanted = "a number";
    }
    const char *quote = length > 0 && text[0] == '"' ? "" : "'";
    return qn_error_set(error, QN_ERROR_INVALID, "expected %s for %s, not %s%.*s%s", wanted, label,
                        quote, shown, text, quote);
}

static qn_status refuse(const qn_type *type, qn_reading reading, qn_scalar scalar,
                        qn_error *error) {
    char text[128];
    qn_writer writer = qn_writer_make(text, sizeof text);
    qn_write_scalar(&writer, scalar);
    return refuse_text(type, reading, text, strlen(text), error);
}

static qn_status find_enumerator(const qn_type *type, const char *name, size_t length,
                                 int32_t *value, qn_error *error) {
    qn_suggestion suggestion = {.wanted = name, .length = length};
    for (size_t i = 0; i < type->count; i++) {
        if (qn_text_is(name, length, type->enumerators[i].name)) {
            *value = type->enumerators[i].value;
            return QN_OK;
        }
    }
    for (size_t i = 0; i < type->count; i++) {
        qn_suggestion_offer(&suggestion, type->enumerators[i].name);
    }
    return qn_error_unknown(error, "enumerator", &suggestion);
}

// A number as two's complement bits, if it is whole and the type can hold it.
static qn_reading fit_integer(const qn_type *type, qn_scalar scalar, uint64_t *bits) {
    if (scalar.kind == QN_SCALAR_REAL) {
        double real = scalar.as.real;
        if (real != trunc(real)) {
            return QN_READING_FRACTION;
        }
        if (real < -0x1p63 || real >= 0x1p64) {
            return QN_READING_RANGE;
        }
        scalar = real < 0 ? qn_scalar_int((int64_t)real) : qn_scalar_uint((uint64_t)real);
    }
    bool is_signed = type->kind <= QN_KIND_I64 || type->kind == QN_KIND_ENUM;
    uint64_t most = UINT64_MAX >> (64 - 8 * type->size + is_signed);
    bool negative = scalar.kind == QN_SCALAR_INT && scalar.as.integer < 0;
    *bits = scalar.as.natural;
    // The least number that fits is -most - 1, whose complement is `most`.
    bool fits = negative ? is_signed && ~*bits <= most : *bits <= most;
    return fits ? QN_READING_OK : QN_READING_RANGE;
}

// An integer does not go by way of a double, which would round it twice.
static float nearest_float(qn_scalar number) {
    switch (number.kind) {
    case QN_SCALAR_INT:
        return (float)number.as.integer;
    case QN_SCALAR_UINT:
        return (float)number.as.natural;
    default:
        return (float)number.as.real;
    }
}

static number_bytes narrow(uint64_t bits, size_t size) {
    switch (size) {
    case 1:
        return (number_bytes){.u8 = (uint8_t)bits};
    case 2:
        return (number_bytes){.u16 = (uint16_t)bits};
    case 4:
        return (number_bytes){.u32 = (uint32_t)bits};
    default:
        assert(size == 8);
        return (number_bytes){.u64 = bits};
    }
}

static qn_status store_enumerator(const qn_type *type, void *value, const char *name, size_t length,
                                  qn_error *error) {
    int32_t number = 0;
    qn_status status = find_enumerator(type, name, length, &number, error);
    if (status == QN_OK) {
        number_bytes bytes = narrow((uint64_t)number, type->size);
        memcpy(value, &bytes, type->size);
    }
    return status;
}

static qn_reading fit_number(const qn_type *type, qn_scalar scalar, number_bytes *result) {
    if (!qn_scalar_is_number(scalar)) {
        return QN_READING_MALFORMED;
    }
    double real = qn_scalar_as_real(scalar);
    if (type->kind == QN_KIND_F64) {
        result->f64 = real;
        return QN_READING_OK;
    }
    if (type->kind == QN_KIND_F32) {
        if (isfinite(real) && fabs(real) >= float_overflow) {
            return QN_READING_RANGE;
        }
        result->f32 = nearest_float(scalar);
        return QN_READING_OK;
    }
    uint64_t bits = 0;
    qn_reading reading = fit_integer(type, scalar, &bits);
    *result = narrow(bits, type->size);
    return reading;
}

qn_status qn_scalar_store(const qn_heap *heap, const qn_type *type, void *value, qn_scalar scalar,
                          qn_error *error) {
    number_bytes result = {0};
    qn_reading reading = QN_READING_MALFORMED;
    if (scalar.kind == QN_SCALAR_STRING && type->enumerators != NULL) {
        qn_string name = qn_string_load(&scalar.as.string);
        return store_enumerator(type, value, name, strlen(name), error);
    }
    if (scalar.kind == QN_SCALAR_STRING && type->kind == QN_KIND_STRING) {
        qn_string text = qn_string_load(&scalar.as.string);
        return qn_life_write_string(heap, type, value, text, strlen(text)) ? QN_OK
                                                                           : qn_error_memory(error);
    }
    if (qn_kind_is_number(type->kind) || type->kind == QN_KIND_ENUM) {
        reading = fit_number(type, scalar, &result);
    } else if (type->kind == QN_KIND_BOOL && scalar.kind == QN_SCALAR_BOOL) {
        result.u8 = scalar.as.boolean;
        reading = QN_READING_OK;
    } else if (type->kind == QN_KIND_ENTITY &&
               (scalar.kind == QN_SCALAR_ENTITY || scalar.kind == QN_SCALAR_NULL)) {
        result.u64 = scalar.kind == QN_SCALAR_NULL ? 0 : scalar.as.entity;
        reading = QN_READING_OK;
    }
    if (reading != QN_READING_OK) {
        return refuse(type, reading, scalar, error);
    }
    memcpy(value, &result, type->size);
    return QN_OK;
}

static qn_reading read_bool(const char *text, size_t length, qn_scalar *result) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < QN_COUNT_OF(words); i++) {
        if (qn_text_is_loosely(text, length, words[i])) {
            *result = qn_scalar_bool(i % 2 == 1);
            return QN_READING_OK;
        }
    }
    return QN_READING_MALFORMED;
}

qn_status qn_scalar_store_text(const qn_heap *heap, const qn_type *type, void *value,
                               const char *text, size_t length, qn_error *error) {
    if (type->kind == QN_KIND_STRING) {
        if (length > 0 && memchr(text, '\0', length) != NULL) {
            return qn_error_set(error, QN_ERROR_INVALID, "a string cannot hold a zero byte");
        }
        return qn_life_write_string(heap, type, value, text, length) ? QN_OK
                                                                     : qn_error_memory(error);
    }
    qn_scalar scalar = qn_scalar_real(0);
    qn_reading reading = QN_READING_MALFORMED;
    if (type->kind == QN_KIND_BOOL) {
        reading = read_bool(text, length, &scalar);
    } else if (qn_kind_is_integer(type->kind) || type->kind == QN_KIND_ENUM) {
        reading = qn_read_integer(text, length, &scalar);
    } else if (qn_kind_is_number(type->kind)) {
        reading = qn_read_real(text, length, type->kind == QN_KIND_F32, &scalar.as.real);
    }
    if (reading == QN_READING_OK) {
        return qn_scalar_store(heap, type, value, scalar, error);
    }
    return type->enumerators != NULL ? store_enumerator(type, value, text, length, error)
                                     : refuse_text(type, reading, text, length, error);
}

qn_status qn_scalar_suit(const qn_type *type, qn_scalar *scalar, qn_error *error) {
    if (type->enumerators != NULL && scalar->kind == QN_SCALAR_STRING) {
        int32_t value = 0;
        qn_status status =
            find_enumerator(type, scalar->as.string, strlen(scalar->as.string), &value, error);
        *scalar = status == QN_OK ? qn_scalar_int(value) : *scalar;
        return status;
    }
    if (type->kind == QN_KIND_ENTITY && scalar->kind == QN_SCALAR_NULL) {
        *scalar = qn_scalar_entity(0);
    }
    number_bytes rounded;
    if (type->kind == QN_KIND_F32 && fit_number(type, *scalar, &rounded) == QN_READING_OK) {
        *scalar = qn_scalar_real((double)rounded.f32);
    }
    qn_scalar sample = qn_scalar_load(type, type->defaults);
    bool suits =
        qn_scalar_is_number(sample) ? qn_scalar_is_number(*scalar) : sample.kind == scalar->kind;
    return suits ? QN_OK : refuse(type, QN_READING_MALFORMED, *scalar, error);
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int order_integers(qn_scalar a, qn_scalar b) {
    bool a_negative = a.kind == QN_SCALAR_INT && a.as.integer < 0;
    bool b_negative = b.kind == QN_SCALAR_INT && b.as.integer < 0;
    return a_negative != b_negative ? ORDER(b_negative, a_negative)
                                    : ORDER(a.as.natural, b.as.natural);
}

static int order_against_real(qn_scalar a, double b) {
    double rounded = qn_scalar_as_real(a);
    if (isnan(rounded) || isnan(b)) {
        return QN_UNORDERED;
    }
    if (rounded != b || a.kind == QN_SCALAR_REAL) {
        return ORDER(rounded, b);
    }
    // The integer may have been rounded, so compare as integers, which `b` is.
    if (b >= 0x1p64) {
        return -1;
    }
    return order_integers(a, b < 0 ? qn_scalar_int((int64_t)b) : qn_scalar_uint((uint64_t)b));
}

int qn_scalar_order(qn_scalar a, qn_scalar b) {
    if (b.kind == QN_SCALAR_REAL) {
        return order_against_real(a, b.as.real);
    }
    switch (a.kind) {
    case QN_SCALAR_REAL: {
        int order = order_against_real(b, a.as.real);
        return order == QN_UNORDERED ? order : -order;
    }
    case QN_SCALAR_BOOL:
        return ORDER(a.as.boolean, b.as.boolean);
    case QN_SCALAR_STRING: {
        int order = strcmp(a.as.string, b.as.string);
        return ORDER(order, 0);
    }
    case QN_SCALAR_NULL:
        return 0;
    default:
        return order_integers(a, b);
    }
}
