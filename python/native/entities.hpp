// What the calls for one entity share with those for many.
#ifndef QUOIN_PYTHON_ENTITIES_HPP
#define QUOIN_PYTHON_ENTITIES_HPP

#include "values.hpp"

#include <functional>

// Raises for a relation, and for a component in which the library keeps its own records.
const qn_component_info &writable_component(const Call &call, const Text &name);
bool is_own_record(const char *name);

// Raises for any that a change would be refused for, so that one of many is not left half made.
void need_entities(const Call &call, const std::vector<qn_entity> &entities);

[[noreturn]] void raise_lacking(qn_entity entity, const qn_component_info &info);

// A dict of values by component. The fields that they leave out are those of a base, or defaults.
class GivenValues {
  public:
    using Base = std::function<const void *(const qn_component_info &info)>;

    GivenValues(const Call &call, const nb::dict &given, const Base &base);
    GivenValues(const Call &call, const nb::dict &given, qn_entity base);

    std::vector<qn_value> values;
    std::vector<const uint8_t *> fields; // of each; see Values::given

  private:
    std::list<Values> kept;
};

#endif
