// Values as Python objects and as arrays, by their types.
#ifndef QUOIN_PYTHON_VALUES_HPP
#define QUOIN_PYTHON_VALUES_HPP

#include "arrays.hpp"

// A value of a component, or a field somewhere within it.
struct Part {
    const qn_type *type;
    size_t offset;
    std::string name; // "Body.at.x", for messages
};

// `path` leads through structs, as "at.x" does, and is empty for the whole.
Part part_of(const qn_type *type, std::string name, const char *path);

inline Part part_of(const qn_component_info &info, const char *path) {
    return part_of(info.type, info.name, path);
}

// Values that belong to no entity, and begin as the defaults.
class Values {
  public:
    Values(const Call &in, const qn_type *of, size_t count);
    Values(const Values &) = delete;
    ~Values();

    char *at(size_t index) const {
        return items.get() + index * type->size;
    }
    std::vector<void *> pointers() const;
    void copy_from(size_t index, const void *value);

    // For sets that may have to wait, it keeps track of which fields are written from here on.
    void note_writes();
    void note(const void *field, size_t size);
    const uint8_t *given(size_t index) const; // as qn_set_fields_id takes it

  private:
    struct Free {
        void operator()(char *memory) const {
            ::operator delete (memory, std::align_val_t{QN_MAX_TYPE_ALIGN});
        }
    };
    void free_values();

    const Call &call;
    const qn_type *type;
    std::unique_ptr<char, Free> items;
    size_t made = 0;
    std::vector<uint8_t> written; // a byte for each of the values', or none
};

// None is the null entity.
qn_entity entity_of(nb::handle object);
nb::object entity_object(qn_entity entity);

// A bool, number, entity, enumerator or text. It keeps a string alive.
struct Scalar {
    qn_scalar value = {};
    nb::object bytes;
};
Scalar scalar_of(nb::handle object, const std::string &name);
nb::object scalar_object(qn_scalar scalar);

nb::object read_value(const Call &call, const qn_type *type, const void *value);

// Overwrites what `object` gives, and leaves the other fields. After a failure some may be new.
// `owner` holds the value, and is told of what is written.
void write_value(const Call &call, const qn_type *type, void *value, nb::handle object,
                 const std::string &name, Values *owner = nullptr);

// An array with one part of each value: numbers if it can be, and otherwise objects. A null value
// leaves zeros or None.
nb::object read_column(const Call &call, const Part &part, const std::vector<void *> &values);

// A dict of such arrays by path, one for each field that is no struct.
nb::dict read_columns(const Call &call, const qn_type *type, const std::vector<void *> &values);

// Raises unless the array has a row for each value, of objects or of exactly the part's numbers.
// Returns whether it is of numbers, whose writing cannot fail.
bool check_column(const Part &part, nb::handle object, size_t count);
void write_column(const Call &call, const Part &part, nb::handle object,
                  const std::vector<void *> &values, Values *owner = nullptr);

// The same for a dict of arrays by path.
void write_columns(const Call &call, const qn_component_info &info, const nb::dict &columns,
                   Values &values);

// The pairs of a mapping, which stay as they are if it is changed.
std::vector<std::pair<Text, nb::object>> items_of(nb::handle mapping);

#endif
