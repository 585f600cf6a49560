// Single values.
#include "values.hpp"

#include <cstring>

Part part_of(const qn_type *type, std::string name, const char *path) {
    Part part{type, 0, std::move(name)};
    while (*path != '\0') {
        const size_t length = strcspn(path, ".");
        const bool is_struct = part.type->kind == QN_KIND_STRUCT;
        const qn_field *field = is_struct ? qn_type_field(part.type, path, length) : nullptr;
        if (field == nullptr) {
            nb::list known;
            for (size_t i = 0; is_struct && i < part.type->count; i++) {
                known.append(part.type->fields[i].name);
            }
            const nb::object error = support("unknown_field")(
                part.name.c_str(), text_of(std::string(path, length).c_str()), known);
            PyErr_SetObject(error.type().ptr(), error.ptr());
            throw nb::python_error();
        }
        part.type = field->type;
        part.offset += field->offset;
        part.name.append(".").append(field->name);
        path += path[length] == '.' ? length + 1 : length;
    }
    return part;
}

Values::Values(const Call &in, const qn_type *of, size_t count) : call(in), type(of) {
    if (type->size > 0 && count > (PTRDIFF_MAX - 1) / type->size) {
        throw std::bad_alloc();
    }
    void *memory = ::operator new (count * type->size + 1, std::align_val_t{QN_MAX_TYPE_ALIGN});
    items.reset(static_cast<char *>(memory));
    const bool is_plain = (type->traits & QN_TRAIT_OWNS) == 0;
    for (; made < count; made++) {
        if (is_plain && made > 0) {
            memcpy(at(made), at(0), type->size);
            continue;
        }
        const qn_status status = qn_value_init(call.world(), type, at(made));
        if (status != QN_OK) {
            free_values();
            call.check(status);
        }
    }
}

void Values::free_values() {
    if ((type->traits & QN_TRAIT_OWNS) != 0) {
        for (size_t i = 0; i < made; i++) {
            qn_value_free(call.world(), type, at(i));
        }
    }
}

Values::~Values() {
    free_values();
}

std::vector<void *> Values::pointers() const {
    std::vector<void *> all(made);
    for (size_t i = 0; i < made; i++) {
        all[i] = at(i);
    }
    return all;
}

void Values::copy_from(size_t index, const void *value) {
    if ((type->traits & QN_TRAIT_OWNS) == 0) {
        memcpy(at(index), value, type->size);
    } else {
        call.check(qn_value_overwrite(call.world(), type, at(index), type, value));
    }
}

void Values::note_writes() {
    if (qn_is_deferred(call.world())) {
        written.assign(made * type->size, 0);
    }
}

void Values::note(const void *field, size_t size) {
    if (!written.empty()) {
        memset(written.data() + (static_cast<const char *>(field) - items.get()), 1, size);
    }
}

const uint8_t *Values::given(size_t index) const {
    return written.empty() ? nullptr : &written[index * type->size];
}

static nb::object checked(PyObject *object) {
    if (object == nullptr) {
        throw nb::python_error();
    }
    return nb::steal(object);
}

static bool is_instance(nb::handle object, const char *supporting_class) {
    const nb::object cls = support(supporting_class);
    int result = 0;
    park_if_exiting([&] { result = PyObject_IsInstance(object.ptr(), cls.ptr()); });
    if (result < 0) {
        throw nb::python_error();
    }
    return result == 1;
}

[[noreturn]] static void raise_wrong_type(const std::string &name, const char *wanted,
                                          nb::handle object) {
    raise_error("WrongTypeError",
                name + " must be " + wanted + ", not " + Py_TYPE(object.ptr())->tp_name);
}

static bool is_bool(nb::handle object) {
    return PyBool_Check(object.ptr()) || PyArray_IsScalar(object.ptr(), Bool);
}

static qn_entity read_entity(nb::handle object, const std::string &name) {
    if (object.is_none()) {
        return 0;
    }
    if (is_bool(object) || !PyIndex_Check(object.ptr()) || PyArray_Check(object.ptr())) {
        raise_wrong_type(name, "an entity", object);
    }
    const qn_entity entity = PyLong_AsUnsignedLongLong(checked(PyNumber_Index(object.ptr())).ptr());
    if (PyErr_Occurred() != nullptr) {
        PyErr_Clear();
        raise_error("InvalidError", name + " is out of the range of entities");
    }
    return entity;
}

qn_entity entity_of(nb::handle object) {
    return read_entity(object, "the argument");
}

nb::object entity_object(qn_entity entity) {
    return entity == 0 ? nb::none() : support("Entity")(entity);
}

static qn_scalar integer_scalar(nb::handle object) {
    const nb::object integer = checked(PyNumber_Index(object.ptr()));
    int overflow = 0;
    const int64_t small = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
    if (overflow == 0) {
        return qn_scalar_int(small);
    }
    const uint64_t large = PyLong_AsUnsignedLongLong(integer.ptr());
    if (PyErr_Occurred() == nullptr) {
        return qn_scalar_uint(large);
    }
    PyErr_Clear();
    // Rounding could bring a number just below the range of i64 into it.
    const double real = PyLong_AsDouble(integer.ptr());
    if (PyErr_Occurred() != nullptr || real == -0x1p63) {
        PyErr_Clear();
        raise_error("InvalidError", "an integer is out of range");
    }
    return qn_scalar_real(real);
}

Scalar scalar_of(nb::handle object, const std::string &name) {
    PyObject *pointer = object.ptr();
    if (PyFloat_CheckExact(pointer)) {
        return {qn_scalar_real(PyFloat_AS_DOUBLE(pointer)), {}};
    }
    if (PyLong_CheckExact(pointer)) {
        return {integer_scalar(object), {}};
    }
    if (object.is_none()) {
        return {};
    }
    if (is_bool(object)) {
        return {qn_scalar_bool(PyObject_IsTrue(pointer) == 1), {}};
    }
    if (!PyUnicode_CheckExact(pointer) && is_instance(object, "Enum")) {
        return scalar_of(checked(PyUnicode_FromObject(object.attr("name").ptr())), name);
    }
    if (PyUnicode_Check(pointer)) {
        nb::object bytes = checked(PyUnicode_AsEncodedString(pointer, "utf-8", "surrogateescape"));
        const char *chars = PyBytes_AS_STRING(bytes.ptr());
        if (strlen(chars) != static_cast<size_t>(PyBytes_GET_SIZE(bytes.ptr()))) {
            raise_error("InvalidError", name + " cannot hold a zero byte");
        }
        return {qn_scalar_string(chars), bytes};
    }
    if (is_instance(object, "Entity")) {
        return {qn_scalar_entity(read_entity(object, name)), {}};
    }
    if (PyArray_CheckExact(pointer) && PyArray_IsZeroDim(pointer) &&
        !PyArray_ISOBJECT(reinterpret_cast<PyArrayObject *>(pointer))) {
        return scalar_of(object.attr("item")(), name);
    }
    if (PyIndex_Check(pointer) && !PyArray_Check(pointer)) {
        return {integer_scalar(object), {}};
    }
    if (!is_instance(object, "Real")) {
        raise_wrong_type(name, "a number, a bool, a text or an entity", object);
    }
    return {qn_scalar_real(PyFloat_AS_DOUBLE(checked(PyNumber_Float(pointer)).ptr())), {}};
}

nb::object scalar_object(qn_scalar scalar) {
    switch (scalar.kind) {
    case QN_SCALAR_BOOL:
        return nb::bool_(scalar.as.boolean);
    case QN_SCALAR_INT:
        return checked(PyLong_FromLongLong(scalar.as.integer));
    case QN_SCALAR_UINT:
        return checked(PyLong_FromUnsignedLongLong(scalar.as.natural));
    case QN_SCALAR_REAL:
        return checked(PyFloat_FromDouble(scalar.as.real));
    case QN_SCALAR_STRING:
        return text_of(scalar.as.string != nullptr ? scalar.as.string : "");
    case QN_SCALAR_ENTITY:
        return entity_object(scalar.as.entity);
    default:
        return nb::none();
    }
}

// None unless the type was declared by a class.
static nb::object python_class_of(const Call &call, const qn_type *type) {
    if (type->name == nullptr || !call.core.classes.is_valid()) {
        return nb::none();
    }
    PyObject *found = PyDict_GetItemString(call.core.classes.ptr(), type->name);
    return found != nullptr ? nb::borrow(found) : nb::none();
}

static nb::object read_struct(const Call &call, const qn_type *type, const char *value) {
    nb::dict fields;
    for (size_t i = 0; i < type->count; i++) {
        const qn_field &field = type->fields[i];
        fields[field.name] = read_value(call, field.type, value + field.offset);
    }
    const char *name = type->name != nullptr ? type->name : "";
    return call_python(support("make_struct"),
                       nb::make_tuple(python_class_of(call, type), name, fields));
}

static nb::object read_items(const Call &call, const qn_type *element, const void *items,
                             size_t count) {
    nb::list list;
    for (size_t i = 0; i < count; i++) {
        list.append(
            read_value(call, element, static_cast<const char *>(items) + i * element->size));
    }
    return list;
}

nb::object read_value(const Call &call, const qn_type *type, const void *value) {
    switch (type->kind) {
    case QN_KIND_STRUCT:
        return read_struct(call, type, static_cast<const char *>(value));
    case QN_KIND_ARRAY:
        return read_items(call, type->element, value, type->count);
    case QN_KIND_LIST: {
        const qn_list list = qn_list_view(type, value);
        return read_items(call, type->element, list.items, list.count);
    }
    case QN_KIND_ENUM:
        return call_python(support("make_enum"),
                           nb::make_tuple(python_class_of(call, type),
                                          scalar_object(qn_scalar_read(type, value))));
    default:
        return scalar_object(qn_scalar_read(type, value));
    }
}

std::vector<std::pair<Text, nb::object>> items_of(nb::handle mapping) {
    std::vector<std::pair<Text, nb::object>> items;
    PyObject *key = nullptr;
    PyObject *value = nullptr;
    for (Py_ssize_t position = 0; PyDict_Next(mapping.ptr(), &position, &key, &value) != 0;) {
        if (!PyUnicode_Check(key)) {
            raise_wrong_type("a name", "a str", key);
        }
        items.emplace_back(nb::borrow<Text>(key), nb::borrow(value));
    }
    return items;
}

static bool is_sequence(nb::handle object) {
    PyObject *pointer = object.ptr();
    const bool is_array = PyArray_Check(pointer) && !PyArray_IsZeroDim(pointer);
    return PyList_Check(pointer) || PyTuple_Check(pointer) || PyRange_Check(pointer) || is_array;
}

// A copy, since a conversion could change a list.
static nb::tuple tuple_of(nb::handle object) {
    return nb::borrow<nb::tuple>(checked(PySequence_Tuple(object.ptr())));
}

static void write_field(const Call &call, const qn_field &field, char *value, nb::handle object,
                        const std::string &name, Values *owner) {
    write_value(call, field.type, value + field.offset, object, name + "." + field.name, owner);
}

static void write_struct(const Call &call, const qn_type *type, char *value, nb::handle object,
                         const std::string &name, Values *owner) {
    const qn_type *only = type->count == 1 ? type->fields[0].type : nullptr;
    const bool is_flag = only != nullptr && only->kind == QN_KIND_BOOL;
    if (object.ptr() == Py_True && !is_flag) {
        return;
    }
    const nb::object fields = PyDict_Check(object.ptr())
                                  ? nb::borrow(object)
                                  : call_python(support("fields_of"), nb::make_tuple(object));
    if (PyDict_Check(fields.ptr())) {
        for (const auto &[path, given] : items_of(fields)) {
            const Part part = part_of(type, name, chars_of(path));
            if (part.type == type) {
                raise_error("UnknownFieldError", name + " has no field with an empty name");
            }
            write_value(call, part.type, value + part.offset, given, part.name, owner);
        }
        return;
    }
    const bool only_has_parts =
        only != nullptr && (only->element != nullptr || only->fields != nullptr);
    if (only != nullptr && (only_has_parts || !is_sequence(object))) {
        write_field(call, type->fields[0], value, object, name, owner);
        return;
    }
    if (!is_sequence(object)) {
        raise_wrong_type(name, "an instance, a dict, a tuple of its fields or True", object);
    }
    const nb::tuple items = tuple_of(object);
    if (items.size() > type->count) {
        raise_error("InvalidError", name + " has " + std::to_string(type->count) +
                                        " fields, but was given " + std::to_string(items.size()));
    }
    for (size_t i = 0; i < items.size(); i++) {
        write_field(call, type->fields[i], value, items[i], name, owner);
    }
}

static void write_items(const Call &call, const qn_type *type, void *value, nb::handle object,
                        const std::string &name, Values *owner) {
    if (!is_sequence(object)) {
        raise_wrong_type(name, "a list", object);
    }
    const nb::tuple items = tuple_of(object);
    if (type->kind == QN_KIND_LIST) {
        // Emptied first, so that an item which leaves fields out gets their defaults.
        call.check(qn_list_resize(call.world(), type, value, 0));
        call.check(qn_list_resize(call.world(), type, value, items.size()));
        value = qn_list_view(type, value).items;
        owner = nullptr;
    } else if (items.size() != type->count) {
        raise_error("InvalidError", name + " has " + std::to_string(type->count) +
                                        " items, but was given " + std::to_string(items.size()));
    }
    for (size_t i = 0; i < items.size(); i++) {
        write_value(call, type->element, static_cast<char *>(value) + i * type->element->size,
                    items[i], name + "[" + std::to_string(i) + "]", owner);
    }
}

static void write_scalar(const Call &call, const qn_type *type, void *value, nb::handle object,
                         const std::string &name) {
    Scalar scalar;
    const bool is_number = type->kind != QN_KIND_ENUM && type->kind != QN_KIND_STRING;
    if (type->kind == QN_KIND_ENTITY) {
        scalar.value = qn_scalar_entity(read_entity(object, name));
    } else if (is_number && PyLong_Check(object.ptr()) && !is_bool(object)) {
        // A member of an IntEnum is its number here, and not its name.
        scalar.value = integer_scalar(object);
    } else {
        scalar = scalar_of(object, name);
    }
    const qn_status status = qn_scalar_write(call.world(), type, value, scalar.value);
    if (status == QN_ERROR_MEMORY) {
        call.check(status);
    }
    if (status != QN_OK) {
        raise_error("InvalidError", name + ": " + qn_last_error(call.world())->message);
    }
}

void write_value(const Call &call, const qn_type *type, void *value, nb::handle object,
                 const std::string &name, Values *owner) {
    if (owner != nullptr && type->kind != QN_KIND_STRUCT && type->kind != QN_KIND_ARRAY) {
        owner->note(value, type->size);
    }
    switch (type->kind) {
    case QN_KIND_STRUCT:
        write_struct(call, type, static_cast<char *>(value), object, name, owner);
        break;
    case QN_KIND_ARRAY:
    case QN_KIND_LIST:
        write_items(call, type, value, object, name, owner);
        break;
    default:
        write_scalar(call, type, value, object, name);
    }
}
