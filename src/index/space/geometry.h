// Points and distances in a space, some of whose axes may wrap.
//
// A space with two axes has a third on which everything is at zero. On a wrapped axis, coordinates
// are kept from zero up to, but without, its length.
#ifndef QUOIN_INDEX_SPACE_GEOMETRY_H
#define QUOIN_INDEX_SPACE_GEOMETRY_H

#include "base/compiler.h"

#include <quoin/space.h>

#include <math.h>

typedef struct qn_geometry {
    uint32_t axes;
    bool wraps;                  // on any axis
    double lengths[QN_MAX_AXES]; // infinite where it does not wrap
} qn_geometry;

typedef struct qn_point {
    double at[QN_MAX_AXES];
    qn_entity entity;
} qn_point;

typedef struct qn_box {
    double low[QN_MAX_AXES];
    double high[QN_MAX_AXES];
} qn_box;

// A finite coordinate, brought within the length of its axis.
QN_INLINE double qn_wrap(double coordinate, double length) {
    if (QN_LIKELY((coordinate >= 0 && coordinate < length) || isinf(length))) {
        return coordinate;
    }
    double rest = fmod(coordinate, length);
    if (rest >= 0) {
        return rest;
    }
    // The sum can round up to the length itself.
    return rest + length < length ? rest + length : 0;
}

// Sets as many coordinates as the space has axes, from `at`, which may be the point's own. False if
// they are nowhere.
QN_INLINE bool qn_point_place(const qn_geometry *geometry, const double *at, qn_point *point) {
    for (uint32_t axis = 0; axis < geometry->axes; axis++) {
        if (!isfinite(at[axis])) {
            return false;
        }
        point->at[axis] = qn_wrap(at[axis], geometry->lengths[axis]);
    }
    return true;
}

// The distance along one axis, the shorter way round.
QN_INLINE double qn_gap(double a, double b, double length) {
    double direct = fabs(a - b);
    double around = length - direct;
    // Without a wrap, `around` is infinite or NaN.
    return around < direct ? around : direct;
}

// The same with its sign, from `start` to `end`.
QN_INLINE double qn_offset_along(double start, double end, double length) {
    double direct = end - start;
    return fabs(direct) > length / 2 ? direct - copysign(length, direct) : direct;
}

// No more than qn_gap to any coordinate from `low` to `high`, even after rounding.
QN_INLINE double qn_gap_to_range(double at, double low, double high, double length) {
    double outside = QN_MAX(low - at, at - high);
    double direct = QN_MAX(outside, 0);
    double around = length - QN_MAX(at - low, high - at);
    return around < direct ? around : direct;
}

// False only if nothing is within the radius by way of a seam. The margin covers rounding.
QN_INLINE bool qn_is_near_seam(const qn_geometry *geometry, const double *at, double radius) {
    for (uint32_t axis = 0; geometry->wraps && axis < geometry->axes; axis++) {
        double length = geometry->lengths[axis];
        double reach = radius + length * 0x1p-40;
        if (!isinf(length) && (at[axis] <= reach || length - at[axis] <= reach)) {
            return true;
        }
    }
    return false;
}

// Squares of distances between these neither overflow nor vanish. Others are scaled first.
#define QN_LEAST_PLAIN_DISTANCE 0x1p-450
#define QN_MOST_PLAIN_DISTANCE 0x1p450

// A power of two, so multiplying by it rounds nothing.
QN_INLINE double qn_scale_for(double distance) {
    if (distance < QN_LEAST_PLAIN_DISTANCE) {
        return 0x1p600;
    }
    return distance > QN_MOST_PLAIN_DISTANCE ? 0x1p-600 : 1;
}

QN_INLINE double qn_square_of(const double gaps[QN_MAX_AXES], double scale) {
    double x = gaps[0] * scale;
    double y = gaps[1] * scale;
    double z = gaps[2] * scale;
    return x * x + y * y + z * z;
}

#endif
