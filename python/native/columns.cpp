// Many values as arrays.
#include "values.hpp"

#include <cstring>

// A copy of a size that the compiler knows is one instruction.
template <typename Copy> static void with_size(size_t size, Copy copy) {
    if (size == 4) {
        copy(std::integral_constant<size_t, 4>());
    } else if (size == 8) {
        copy(std::integral_constant<size_t, 8>());
    } else {
        copy(size);
    }
}

nb::object read_column(const Call &call, const Part &part, const std::vector<void *> &values) {
    const RowShape row = row_shape_of(part.type);
    if (row.type == NPY_OBJECT) {
        // Python code runs meanwhile, so the array is made only afterwards.
        std::vector<nb::object> objects(values.size(), nb::none());
        for (size_t i = 0; i < values.size(); i++) {
            if (values[i] != nullptr) {
                objects[i] =
                    read_value(call, part.type, static_cast<char *>(values[i]) + part.offset);
            }
        }
        const Array array = new_array(NPY_OBJECT, values.size());
        for (size_t i = 0; i < values.size(); i++) {
            Py_XSETREF(array.data<PyObject *>()[i], objects[i].release().ptr());
        }
        return array.object;
    }
    const Array array = new_array(row.type, values.size(), row.dimensions);
    with_size(part.type->size,
              [&values, to = array.data<char>(), at = part.offset](auto size) mutable {
                  for (const void *value : values) {
                      if (value != nullptr) {
                          memcpy(to, static_cast<const char *>(value) + at, size);
                      }
                      to += size;
                  }
              });
    return array.object;
}

static void read_fields(const Call &call, const Part &whole, const std::vector<void *> &values,
                        nb::dict &columns) {
    for (size_t i = 0; i < whole.type->count; i++) {
        const qn_field &field = whole.type->fields[i];
        Part part{field.type, whole.offset + field.offset, whole.name + field.name};
        if (field.type->kind == QN_KIND_STRUCT) {
            part.name += '.';
            read_fields(call, part, values, columns);
        } else {
            columns[part.name.c_str()] = read_column(call, part, values);
        }
    }
}

nb::dict read_columns(const Call &call, const qn_type *type, const std::vector<void *> &values) {
    nb::dict columns;
    read_fields(call, {type, 0, ""}, values, columns);
    return columns;
}

bool check_column(const Part &part, nb::handle object, size_t count) {
    auto *array = reinterpret_cast<PyArrayObject *>(object.ptr());
    if (!PyArray_CheckExact(object.ptr()) || PyArray_NDIM(array) == 0 ||
        static_cast<size_t>(PyArray_DIM(array, 0)) != count) {
        raise_error("InvalidError", part.name + " needs an array of " + std::to_string(count));
    }
    if (PyArray_ISOBJECT(array)) {
        return false;
    }
    const RowShape row = row_shape_of(part.type);
    const std::vector<npy_intp> given(PyArray_DIMS(array) + 1,
                                      PyArray_DIMS(array) + PyArray_NDIM(array));
    const bool rows_are_whole = given.empty() || PyArray_IS_C_CONTIGUOUS(array);
    if (!PyArray_ISNUMBER(array) || !PyArray_EquivTypenums(PyArray_TYPE(array), row.type) ||
        !PyArray_ISNOTSWAPPED(array) || given != row.dimensions || !rows_are_whole) {
        raise_error("InvalidError", part.name + " was given an array of another type or shape");
    }
    return true;
}

void write_column(const Call &call, const Part &part, nb::handle object,
                  const std::vector<void *> &values, Values *owner) {
    if (!check_column(part, object, values.size())) {
        // A conversion could resize the array, so each item is asked for anew.
        for (size_t i = 0; i < values.size(); i++) {
            const nb::object item = object[nb::int_(i)];
            write_value(call, part.type, static_cast<char *>(values[i]) + part.offset, item,
                        part.name + " in row " + std::to_string(i), owner);
        }
        return;
    }
    auto *array = reinterpret_cast<PyArrayObject *>(object.ptr());
    with_size(part.type->size, [&values, from = PyArray_BYTES(array), at = part.offset,
                                stride = PyArray_STRIDE(array, 0)](auto size) mutable {
        for (void *value : values) {
            memcpy(static_cast<char *>(value) + at, from, size);
            from += stride;
        }
    });
    if (owner != nullptr && owner->given(0) != nullptr) {
        for (void *value : values) {
            owner->note(static_cast<char *>(value) + part.offset, part.type->size);
        }
    }
}

void write_columns(const Call &call, const qn_component_info &info, const nb::dict &columns,
                   Values &values) {
    const std::vector<void *> pointers = values.pointers();
    for (const auto &[path, array] : items_of(columns)) {
        write_column(call, part_of(info, chars_of(path)), array, pointers, &values);
    }
}
