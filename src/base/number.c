// The C library rounds correctly, but reads and writes the locale's decimal point. So it is only
// ever shown digits and an exponent, and only its digits and exponent are taken.
#include "base/number.h"

#include "base/compiler.h"
#include "base/text.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// No double's rounding depends on more digits than this, beyond whether any others are non-zero.
enum {
    MOST_DIGITS = 780,
    MOST_EXPONENT = 1000000
};

// digits * 10^exponent, without leading or trailing zeros.
typedef struct decimal_number {
    bool negative;
    int count;
    int64_t exponent;
    char digits[MOST_DIGITS + 32];
} decimal_number;

static const char *read_sign(const char *at, const char *end, bool *negative) {
    *negative = at < end && *at == '-';
    return at < end && (*at == '-' || *at == '+') ? at + 1 : at;
}

static void trim_zeros(decimal_number *number) {
    while (number->count > 0 && number->digits[number->count - 1] == '0') {
        number->count--;
        number->exponent++;
    }
}

// The base that a letter after a leading zero stands for, or zero.
static unsigned base_of_prefix(char letter) {
    switch (qn_lower(letter)) {
    case 'x':
        return 16;
    case 'o':
        return 8;
    case 'b':
        return 2;
    default:
        return 0;
    }
}

// 0x1f, 0o17 or 0b11, up to 64 bits.
static qn_reading read_prefixed(const char *at, const char *end, unsigned base,
                                decimal_number *number) {
    uint64_t value = 0;
    bool overflow = false;
    for (; at < end; at++) {
        unsigned digit = qn_digit_value(*at);
        if (digit >= base) {
            return QN_READING_MALFORMED;
        }
        overflow |= value > (UINT64_MAX - digit) / base;
        value = value * base + digit;
    }
    number->count = snprintf(number->digits, sizeof number->digits, "%" PRIu64, value);
    trim_zeros(number);
    return overflow ? QN_READING_RANGE : QN_READING_OK;
}

static bool read_exponent(const char *at, const char *end, decimal_number *number) {
    bool negative;
    at = read_sign(at, end, &negative);
    int64_t exponent = 0;
    const char *first = at;
    for (; at < end && qn_is_digit(*at); at++) {
        exponent = QN_MIN(exponent * 10 + (*at - '0'), INT64_MAX / 100);
    }
    number->exponent += negative ? -exponent : exponent;
    return at == end && at > first;
}

static qn_reading read_decimal(const char *text, size_t length, decimal_number *number) {
    const char *end = text + length;
    const char *at = read_sign(text, end, &number->negative);
    number->count = 0;
    number->exponent = 0;
    if (end - at > 2 && at[0] == '0') {
        unsigned base = base_of_prefix(at[1]);
        if (base != 0) {
            return read_prefixed(at + 2, end, base, number);
        }
    }
    bool any = false;
    bool point = false;
    for (; at < end && (qn_is_digit(*at) || (*at == '.' && !point)); at++) {
        if (*at == '.') {
            point = true;
            continue;
        }
        any = true;
        number->exponent -= point;
        if (number->count == MOST_DIGITS) {
            // Of the digits that are dropped, the last kept one remembers whether any was not zero.
            number->exponent++;
            if (*at != '0') {
                number->digits[MOST_DIGITS - 1] = '1';
            }
        } else if (number->count > 0 || *at != '0') {
            number->digits[number->count++] = *at;
        }
    }
    trim_zeros(number);
    bool ends = at == end || (qn_lower(*at) == 'e' && read_exponent(at + 1, end, number));
    number->exponent = QN_MAX(QN_MIN(number->exponent, MOST_EXPONENT), -MOST_EXPONENT);
    return any && ends ? QN_READING_OK : QN_READING_MALFORMED;
}

qn_reading qn_read_integer(const char *text, size_t length, qn_scalar *result) {
    decimal_number number;
    qn_reading reading = read_decimal(text, length, &number);
    if (reading != QN_READING_OK) {
        return reading;
    }
    if (number.count > 0 && number.exponent < 0) {
        return QN_READING_FRACTION;
    }
    uint64_t value = 0;
    for (int64_t i = 0; number.count > 0 && i < number.count + number.exponent; i++) {
        unsigned digit = i < number.count ? qn_digit_value(number.digits[i]) : 0;
        if (value > (UINT64_MAX - digit) / 10) {
            return QN_READING_RANGE;
        }
        value = value * 10 + digit;
    }
    if (!number.negative || value == 0) {
        *result = value > INT64_MAX ? qn_scalar_uint(value) : qn_scalar_int((int64_t)value);
    } else if (value - 1 <= INT64_MAX) {
        *result = qn_scalar_int(-(int64_t)(value - 1) - 1);
    } else {
        return QN_READING_RANGE;
    }
    return QN_READING_OK;
}

// Where both the digits and the power of ten are exact, one operation rounds correctly.
static bool round_quickly(const decimal_number *number, bool single, double *result) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    int64_t power = number->exponent < 0 ? -number->exponent : number->exponent;
    if (FLT_EVAL_METHOD != 0 || number->count > 15 || power > 22) {
        return false;
    }
    int64_t digits = 0;
    for (int i = 0; i < number->count; i++) {
        digits = digits * 10 + (number->digits[i] - '0');
    }
    double value =
        number->exponent < 0 ? (double)digits / powers[power] : (double)digits * powers[power];
    // Rounding again to a float is right too, unless the double lies just half way between two.
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    *result = single ? (double)(float)value : value;
    return !single || (bits & 0x1fffffff) != 0x10000000;
}

static double round_decimal(decimal_number *number, bool single) {
    double value = 0;
    if (number->count > 0 && !round_quickly(number, single, &value)) {
        (void)snprintf(number->digits + number->count, 32, "e%d", (int)number->exponent);
        value = single ? (double)strtof(number->digits, NULL) : strtod(number->digits, NULL);
    }
    return number->negative ? -value : value;
}

static bool read_special(const char *text, size_t length, double *result) {
    bool negative;
    const char *end = text + length;
    const char *at = read_sign(text, end, &negative);
    at += at < end && *at == '.';
    size_t rest = (size_t)(end - at);
    if (qn_text_is_loosely(at, rest, "inf") || qn_text_is_loosely(at, rest, "infinity")) {
        *result = negative ? -HUGE_VAL : HUGE_VAL;
        return true;
    }
    *result = (double)NAN;
    return qn_text_is_loosely(at, rest, "nan");
}

qn_reading qn_read_real(const char *text, size_t length, bool single, double *result) {
    decimal_number number;
    qn_reading reading = read_decimal(text, length, &number);
    if (reading != QN_READING_OK) {
        return read_special(text, length, result) ? QN_READING_OK : reading;
    }
    *result = round_decimal(&number, single);
    return isinf(*result) ? QN_READING_RANGE : QN_READING_OK;
}

static void take_digits(double magnitude, int count, decimal_number *number) {
    char text[64];
    (void)snprintf(text, sizeof text, "%.*e", count - 1, magnitude);
    number->negative = false;
    number->count = 0;
    const char *mark = strrchr(text, 'e');
    for (const char *at = text; at < mark; at++) {
        if (qn_is_digit(*at)) {
            number->digits[number->count++] = *at;
        }
    }
    number->exponent = strtol(mark + 1, NULL, 10) - (count - 1);
}

static void set_digits(uint64_t digits, int exponent, decimal_number *number) {
    number->count = 0;
    for (uint64_t rest = digits; rest != 0; rest /= 10) {
        number->count++;
    }
    for (int i = number->count - 1; i >= 0; i--) {
        number->digits[i] = (char)('0' + digits % 10);
        digits /= 10;
    }
    number->exponent = exponent;
    trim_zeros(number);
}

// A number of everyday size fits in 64-bit fixed point, where its digits come out exactly, one for
// each multiplication by ten. False for any other number.
static bool find_shortest_quickly(double magnitude, bool single, decimal_number *number) {
    int exponent = 0;
    double significand = frexp(magnitude, &exponent);
    // The unit is half the gap to the next float. Anything nearer than that reads back as this one.
    int places = (single ? FLT_MANT_DIG : DBL_MANT_DIG) + 1 - exponent;
    // Below a power of two the gap is narrower, which matters only if there is a fraction.
    bool is_lopsided = significand == 0.5 && magnitude < 1;
    if (places < 2 || places > 60 || is_lopsided) {
        return false;
    }
    const uint64_t one = UINT64_C(1) << places;
    uint64_t fixed = (uint64_t)(magnitude * (double)one);
    uint64_t digits = fixed >> places;
    uint64_t rest = fixed & (one - 1);
    uint64_t margin = 1;
    int decimals = 0;
    // Until rounding down or up leaves the digits within the margin.
    while (rest >= margin && one - rest >= margin) {
        rest *= 10;
        margin *= 10;
        digits = digits * 10 + (rest >> places);
        rest &= one - 1;
        decimals++;
    }
    bool rounds_up = rest > one / 2 || (rest == one / 2 && digits % 2 == 1);
    set_digits(digits + rounds_up, -decimals, number);
    return true;
}

static void find_shortest(double magnitude, bool single, decimal_number *number) {
    // Any shorter spelling of a normal number shows as trailing zeros at this many digits.
    int count = single ? FLT_DIG : DBL_DIG;
    if (magnitude < (single ? (double)FLT_MIN : DBL_MIN)) {
        count = 1;
    }
    for (; count <= 17; count++) {
        take_digits(magnitude, count, number);
        double nearest = round_decimal(number, single);
        // At a power of two, more numbers above than below round to it, so the next one up may do.
        if (nearest < magnitude && number->digits[count - 1] != '9' && count < 17) {
            number->digits[count - 1]++;
            nearest = round_decimal(number, single);
        }
        if (nearest == magnitude) {
            break;
        }
    }
    trim_zeros(number);
}

void qn_write_real(qn_writer *writer, double value, bool single) {
    if (isnan(value)) {
        qn_write_text(writer, "nan");
        return;
    }
    qn_write_text(writer, signbit(value) ? "-" : "");
    if (isinf(value) || value == 0) {
        qn_write_text(writer, value == 0 ? "0" : "inf");
        return;
    }
    static const char zeros[] = "00000000000000000000";
    decimal_number number = {0};
    if (!find_shortest_quickly(fabs(value), single, &number)) {
        find_shortest(fabs(value), single, &number);
    }
    const char *digits = number.digits;
    int count = number.count;
    int point = count + (int)number.exponent;
    if (point > 16 || point < -4) {
        qn_write_format(writer, "%c%s%.*se%d", digits[0], count > 1 ? "." : "", count - 1,
                        digits + 1, point - 1);
    } else if (point >= count) {
        qn_write_bytes(writer, digits, (size_t)count);
        qn_write_bytes(writer, zeros, (size_t)(point - count));
    } else if (point > 0) {
        qn_write_bytes(writer, digits, (size_t)point);
        qn_write_text(writer, ".");
        qn_write_bytes(writer, digits + point, (size_t)(count - point));
    } else {
        qn_write_text(writer, "0.");
        qn_write_bytes(writer, zeros, (size_t)-point);
        qn_write_bytes(writer, digits, (size_t)count);
    }
}
