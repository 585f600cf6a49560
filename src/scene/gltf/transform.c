#include "scene/gltf/transform.h"

#include <math.h>

// How far from a right angle two axes may be, as a cosine. It admits numbers cut to three digits.
static const double most_shear = 0.01;
static const double most_perspective = 1e-5;

static bool fail_numbers(qn_load *load, qn_place place, const char *name, size_t count) {
    return qn_load_fail(load, place, QN_ERROR_INVALID, "%s: expected %zu numbers", name, count);
}

// Returns whether the node has the property in good order.
static bool read_numbers(qn_load *load, const json_t *node, qn_place place, const char *name,
                         double *numbers, size_t count) {
    const json_t *array = json_object_get(node, name);
    if (array == NULL) {
        return false;
    }
    if (json_array_size(array) != count) {
        return fail_numbers(load, place, name, count);
    }
    for (size_t i = 0; i < count; i++) {
        const json_t *item = json_array_get(array, i);
        numbers[i] = json_number_value(item);
        if (!json_is_number(item)) {
            return fail_numbers(load, place, name, count);
        }
    }
    return true;
}

static double dot(const double *a, const double *b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void cross(const double *a, const double *b, double *across) {
    across[0] = a[1] * b[2] - a[2] * b[1];
    across[1] = a[2] * b[0] - a[0] * b[2];
    across[2] = a[0] * b[1] - a[1] * b[0];
}

static bool mirrors(const double *x, const double *y, const double *z) {
    double across[3];
    cross(x, y, across);
    return dot(across, z) < 0;
}

// Returns the length that it had. One of no length stays so.
static double normalise(double *axis) {
    double length = sqrt(dot(axis, axis));
    for (size_t i = 0; i < 3 && length > 0; i++) {
        axis[i] /= length;
    }
    return length;
}

static bool is_missing(const double *axis) {
    return !(dot(axis, axis) > 0);
}

// A scale of zero leaves an axis without a direction. Any that is square to the others gives the
// same matrix, so it gets the one that makes a right-handed set with the least turn.
static void complete_axes(double *const *axes) {
    for (size_t i = 0; i < 3; i++) {
        if (!is_missing(axes[i])) {
            continue;
        }
        const double *next = axes[(i + 1) % 3];
        const double *last = axes[(i + 2) % 3];
        if (!is_missing(next) && !is_missing(last)) {
            cross(next, last, axes[i]);
        } else {
            // Its own direction, less what lies along the one axis that there may be. If that
            // points nearly the same way, little would be left, so another direction serves.
            const double *known = is_missing(next) ? last : next;
            size_t along = fabs(known[i]) < 0.9 ? i : (i + 1) % 3;
            for (size_t j = 0; j < 3; j++) {
                axes[i][j] = (j == along ? 1 : 0) - known[along] * known[j];
            }
        }
        normalise(axes[i]);
    }
}

// A rotation's elements add up to four times each product of two elements of its quaternion. The
// row of those products that has the largest square in it is the quaternion, scaled, with least
// error.
static void find_rotation(const double *x, const double *y, const double *z, double *rotation) {
    double products[4][4] = {
        {1 + x[0] - y[1] - z[2], x[1] + y[0], x[2] + z[0], y[2] - z[1]},
        {x[1] + y[0], 1 - x[0] + y[1] - z[2], y[2] + z[1], z[0] - x[2]},
        {x[2] + z[0], y[2] + z[1], 1 - x[0] - y[1] + z[2], x[1] - y[0]},
        {y[2] - z[1], z[0] - x[2], x[1] - y[0], 1 + x[0] + y[1] + z[2]},
    };
    size_t best = 3;
    for (size_t i = 0; i < 3; i++) {
        best = products[i][i] > products[best][best] ? i : best;
    }
    const double *row = products[best];
    double length = sqrt(dot(row, row) + row[3] * row[3]);
    for (size_t i = 0; i < 4; i++) {
        // Adding zero takes the sign off a negative zero.
        rotation[i] = row[i] / (row[3] < 0 ? -length : length) + 0.0;
    }
}

// Takes the matrix column by column, and spoils it. Returns what is wrong with it, or null.
static const char *decompose(double *matrix, qn_gltf_transform *transform) {
    double *x = matrix;
    double *y = matrix + 4;
    double *z = matrix + 8;
    if (fabs(x[3]) + fabs(y[3]) + fabs(z[3]) + fabs(matrix[15] - 1) > most_perspective) {
        return "its last row is not 0, 0, 0, 1; glTF lists a matrix column by column";
    }
    memcpy(transform->translation, matrix + 12, sizeof transform->translation);
    double *const axes[] = {x, y, z};
    for (size_t i = 0; i < 3; i++) {
        transform->scale[i] = normalise(axes[i]);
    }
    if (mirrors(x, y, z)) {
        transform->scale[0] = -transform->scale[0];
        for (size_t i = 0; i < 3; i++) {
            x[i] = -x[i];
        }
    }
    complete_axes(axes);
    if (fabs(dot(x, y)) > most_shear || fabs(dot(y, z)) > most_shear ||
        fabs(dot(z, x)) > most_shear) {
        return "it shears, which no translation, rotation and scale can";
    }
    find_rotation(x, y, z, transform->rotation);
    return NULL;
}

void qn_gltf_read_transform(qn_load *load, const json_t *node, qn_place place,
                            qn_gltf_transform *transform) {
    *transform = (qn_gltf_transform){.rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}};
    bool has_vectors = read_numbers(load, node, place, "translation", transform->translation, 3);
    has_vectors |= read_numbers(load, node, place, "rotation", transform->rotation, 4);
    has_vectors |= read_numbers(load, node, place, "scale", transform->scale, 3);
    double matrix[16] = {0};
    if (read_numbers(load, node, place, "matrix", matrix, 16)) {
        const char *problem = has_vectors ? "it cannot stand beside translation, rotation or scale"
                                          : decompose(matrix, transform);
        if (problem != NULL) {
            qn_load_fail(load, place, QN_ERROR_INVALID, "matrix: %s", problem);
        }
    }
}
