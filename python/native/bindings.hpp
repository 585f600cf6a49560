// Each file adds its functions to the module. quoin/_native.pyi lists them all.
#ifndef QUOIN_PYTHON_BINDINGS_HPP
#define QUOIN_PYTHON_BINDINGS_HPP

#include "core.hpp"

void bind_bulk(nb::module_ &m);
void bind_cluster(nb::module_ &m);
void bind_components(nb::module_ &m);
void bind_entities(nb::module_ &m);
void bind_loops(nb::module_ &m);
void bind_models(nb::module_ &m);
void bind_queries(nb::module_ &m);
void bind_relations(nb::module_ &m);
void bind_runs(nb::module_ &m);
void bind_spaces(nb::module_ &m);
void bind_state(nb::module_ &m);
void bind_systems(nb::module_ &m);

template <typename Result, typename... Arguments>
void define_function(nb::module_ &m, const char *name, Result (*function)(Arguments...)) {
    m.def(name, function, nb::arg().none(std::is_same_v<Arguments, nb::handle>)...);
}

// As m.def, but an argument that takes any object takes None too.
template <typename Function> void define(nb::module_ &m, const char *name, Function function) {
    define_function(m, name, +function);
}

// A member of a dict of options, all of which the package fills in.
template <typename T> T option(const nb::dict &options, const char *name) {
    return nb::cast<T>(options[name]);
}

// Keeps the texts of such options for as long as a descriptor needs them.
class Texts {
  public:
    // Null for the empty text.
    const char *of(nb::handle text) {
        if (!PyUnicode_Check(text.ptr())) {
            raise_error("WrongTypeError",
                        std::string("expected a str, not ") + Py_TYPE(text.ptr())->tp_name);
        }
        kept.push_back(nb::borrow<Text>(text));
        return option_of(kept.back());
    }

  private:
    std::vector<Text> kept;
};

#endif
