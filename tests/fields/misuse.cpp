// Mistakes with QN_FIELDS, which test-misuse compiles. Each gives one error, with the words that
// its comment has. It includes every module's header too, which must give none.
#include <quoin/diff.hpp>
#include <quoin/inspect.hpp>
#include <quoin/lua.hpp>
#include <quoin/mod.hpp>
#include <quoin/prefab.hpp>
#include <quoin/save.hpp>
#include <quoin/snapshot.hpp>
#include <quoin/state.hpp>
#include <quoin/transport.hpp>
#include <quoin/watch.hpp>
#include <quoin/write_back.hpp>

#include <string>
#include <vector>

// Error: leaves a member out
struct InPadding {
    std::string name;
    bool listed;
    bool forgotten;
};
QN_FIELDS(InPadding, name, listed);

// Error: leaves a member out
class Private {
    friend QN_FIELDS(Private, listed);
    int listed = 0;

  public:
    std::vector<int> forgotten;
};

// Error: type cannot be saved
struct Pointing {
    std::vector<int *> pointers;
};
QN_FIELDS(Pointing, pointers);

// Error: values of this enum are unknown
enum Old {
    first
};
struct WithOld {
    Old old;
};
QN_FIELDS(WithOld, old);

// Error: needs a default constructor
struct Demanding {
    explicit Demanding(int given) : value(given) {
    }
    int value;
};
QN_FIELDS(Demanding, value);

// Error: cannot hold itself
struct Tree {
    std::vector<Tree> branches;
};
QN_FIELDS(Tree, branches);

// Error: cannot be copied
struct Unique {
    Unique() = default;
    Unique(Unique &&) = default;
    std::string name;
};

// These are right.
struct Shuffled {
    bool first;
    double second;
    bool third[3];
};
QN_FIELDS(Shuffled, second, third, first);

struct Shape {
    virtual ~Shape() = default;
    std::string name;
};
QN_FIELDS(Shape, name);

void use(quoin::world_ref world, quoin::client &client) {
    quoin::names_of<InPadding, Private, Pointing, WithOld, Demanding, Tree, Shuffled, Shape>(world);
    client.send(Unique());
    quoin::load_snapshot(world, "game.qns", quoin::on_load::merge, [](const char *) {});
}
