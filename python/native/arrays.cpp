#include "arrays.hpp"

#include <cstring>

static int number_type_of(qn_kind kind) {
    switch (kind) {
    case QN_KIND_BOOL:
        return NPY_BOOL;
    case QN_KIND_I8:
        return NPY_INT8;
    case QN_KIND_I16:
        return NPY_INT16;
    case QN_KIND_I32:
    case QN_KIND_ENUM:
        return NPY_INT32;
    case QN_KIND_I64:
        return NPY_INT64;
    case QN_KIND_U8:
        return NPY_UINT8;
    case QN_KIND_U16:
        return NPY_UINT16;
    case QN_KIND_U32:
        return NPY_UINT32;
    case QN_KIND_U64:
    case QN_KIND_ENTITY:
        return NPY_UINT64;
    case QN_KIND_F32:
        return NPY_FLOAT32;
    case QN_KIND_F64:
        return NPY_FLOAT64;
    default:
        return NPY_OBJECT;
    }
}

RowShape row_shape_of(const qn_type *type) {
    const bool is_struct = type->kind == QN_KIND_STRUCT && type->count > 0;
    if (!is_struct && type->kind != QN_KIND_ARRAY) {
        return {number_type_of(type->kind), {}};
    }
    const qn_type *first = is_struct ? type->fields[0].type : type->element;
    RowShape shape = row_shape_of(first);
    if (shape.type == NPY_OBJECT || type->size != type->count * first->size) {
        return {};
    }
    for (size_t i = 0; is_struct && i < type->count; i++) {
        const RowShape other = i == 0 ? shape : row_shape_of(type->fields[i].type);
        if (other.type != shape.type || other.dimensions != shape.dimensions ||
            type->fields[i].offset != i * first->size) {
            return {};
        }
    }
    shape.dimensions.insert(shape.dimensions.begin(), static_cast<npy_intp>(type->count));
    return shape;
}

Array new_array(int type, size_t count, const std::vector<npy_intp> &row) {
    std::vector<npy_intp> shape = row;
    shape.insert(shape.begin(), static_cast<npy_intp>(count));
    const int rank = static_cast<int>(shape.size());
    PyObject *array = type == NPY_OBJECT ? PyArray_EMPTY(rank, shape.data(), type, 0)
                                         : PyArray_ZEROS(rank, shape.data(), type, 0);
    if (array == nullptr) {
        throw nb::python_error();
    }
    return {nb::steal(array)};
}

Array array_of_entities(const qn_entity *entities, size_t count) {
    Array array = new_array(NPY_UINT64, count);
    if (count > 0) {
        memcpy(array.data<qn_entity>(), entities, count * sizeof *entities);
    }
    return array;
}

Array array_of_entities(std::vector<qn_entity> &&entities) {
    using Entities = std::vector<qn_entity>;
    if (entities.empty()) {
        return new_array(NPY_UINT64, 0);
    }
    auto count = static_cast<npy_intp>(entities.size());
    qn_entity *data = entities.data();
    nb::capsule base(new Entities(std::move(entities)),
                     [](void *kept) noexcept { delete static_cast<Entities *>(kept); });
    const Array array{nb::steal(PyArray_SimpleNewFromData(1, &count, NPY_UINT64, data))};
    if (!array.object.is_valid() || PyArray_SetBaseObject(array.get(), base.release().ptr()) != 0) {
        throw nb::python_error();
    }
    return array;
}

std::vector<qn_entity> entities_of(nb::handle object) {
    auto *array = reinterpret_cast<PyArrayObject *>(object.ptr());
    if (!PyArray_Check(object.ptr()) || PyArray_NDIM(array) != 1 || !PyArray_ISCARRAY_RO(array) ||
        !PyArray_ISNUMBER(array) || !PyArray_EquivTypenums(PyArray_TYPE(array), NPY_UINT64)) {
        raise_error("WrongTypeError", "entities must be a contiguous array of uint64");
    }
    const auto *first = static_cast<const qn_entity *>(PyArray_DATA(array));
    return {first, first + PyArray_DIM(array, 0)};
}
