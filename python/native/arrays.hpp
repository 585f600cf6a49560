// NumPy's arrays, through its own C API. That lets an array's base be an object of ours, which
// unlike a memoryview cannot be released from under it.
#ifndef QUOIN_PYTHON_ARRAYS_HPP
#define QUOIN_PYTHON_ARRAYS_HPP

#include "core.hpp"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL quoin_array_api
#include <numpy/arrayobject.h>

struct Array {
    nb::object object;

    PyArrayObject *get() const {
        return reinterpret_cast<PyArrayObject *>(object.ptr());
    }
    template <typename T> T *data() const {
        return static_cast<T *>(PyArray_DATA(get()));
    }
};

// A value that is nothing but numbers of one type, side by side, as one row of an array.
struct RowShape {
    int type = NPY_OBJECT; // for any other value
    std::vector<npy_intp> dimensions;
};

RowShape row_shape_of(const qn_type *type);

// Filled with zeros, or for objects with None.
Array new_array(int type, size_t count, const std::vector<npy_intp> &row = {});

Array array_of_entities(const qn_entity *entities, size_t count);

// The same without a copy.
Array array_of_entities(std::vector<qn_entity> &&entities);

// A copy, since another thread could resize the array. It must be flat, and of uint64.
std::vector<qn_entity> entities_of(nb::handle object);

#endif
