// Finding entities by a field's value or by where they are; see index.h and space.h. Both need a
// component whose fields are known.
#ifndef QUOIN_CPP_SEARCH_HPP
#define QUOIN_CPP_SEARCH_HPP

#include "columns.hpp"
#include "owner.hpp"
#include "scalar.hpp"

namespace quoin {

namespace detail {

// Owns a result whose memory is the world's, and which is empty while it is all zero.
template <class Result, void (*free_result)(const qn_world *, Result *)> class search_result {
  public:
    search_result() noexcept = default;
    search_result(search_result &&other) noexcept
        : result_(std::exchange(other.result_, Result{})), world_(std::move(other.world_)) {
    }
    search_result &operator=(search_result other) noexcept {
        std::swap(result_, other.result_);
        std::swap(world_, other.world_);
        return *this;
    }
    ~search_result() {
        if (world_.get() != nullptr) {
            free_result(world_.get(), &result_);
        }
    }

    // For a C call on this world to fill.
    Result *c_ptr(const qn_world *world) noexcept {
        if (world_.get() != qn_native_root_(world)) {
            *this = search_result();
            world_ = world_hold(world);
        }
        return &result_;
    }

  protected:
    Result result_{};

  private:
    world_hold world_;
};

} // namespace detail

// The entities that a search has found. Pass it to the next, and that reuses its memory.
class found : public detail::search_result<qn_found, qn_found_free> {
  public:
    const entity *data() const noexcept {
        return reinterpret_cast<const entity *>(result_.entities);
    }
    std::size_t size() const noexcept {
        return result_.count;
    }
    bool empty() const noexcept {
        return result_.count == 0;
    }
    entity operator[](std::size_t index) const noexcept {
        return data()[index];
    }
    const entity *begin() const noexcept {
        return data();
    }
    const entity *end() const noexcept {
        return data() + size();
    }
};

// Every entity of a space with its neighbours, each by a number; see qn_pairs.
class pairs : public detail::search_result<qn_pairs, qn_pairs_free> {
  public:
    std::size_t size() const noexcept {
        return result_.count;
    }
    entity operator[](std::size_t number) const noexcept {
        return entity(result_.entities[number]);
    }
    // size() if it has none.
    std::size_t number_of(entity who) const noexcept {
        return qn_pairs_number(&result_, who);
    }
    span<const uint32_t> neighbours(std::size_t number) const noexcept {
        uint32_t start = result_.starts[number];
        return {result_.neighbours + start, result_.starts[number + 1] - start};
    }
    span<const double> coordinates(std::size_t axis) const noexcept {
        return {result_.coordinates[axis], result_.count};
    }
};

struct point {
    double x = 0;
    double y = 0;
    double z = 0;
};

// The space of a position component. The world owns it. As a system's parameter, it lets that
// system search.
template <class T> class space {
  public:
    space() noexcept = default;
    // One that has been created.
    explicit space(world_ref world) noexcept : world_(world) {
    }

    // `desc` needs no component. Without fields, it takes all of T's numbers.
    static space create(world_ref world, qn_space_desc desc = {}) {
        desc.component = component_id<T>();
        bool made = detail::claim(world, detail::type_of<T>) &&
                    detail::check(world, qn_space_create(world, &desc));
        return made ? space(world) : space();
    }
    bool drop() const {
        return detail::check(world_, qn_space_drop(world_, component_id<T>()));
    }
    explicit operator bool() const noexcept {
        return world_ != nullptr;
    }

    // An entity is not its own neighbour.
    found within(entity who, double radius, found reused = {}) const {
        return search(reused, qn_space_within_of, who.id, radius);
    }
    found within(point centre, double radius, found reused = {}) const {
        const double at[] = {centre.x, centre.y, centre.z};
        return search(reused, qn_space_within, at, radius);
    }
    found nearest(entity who, std::size_t count, found reused = {}) const {
        return search(reused, qn_space_nearest_of, who.id, count);
    }
    found nearest(point centre, std::size_t count, found reused = {}) const {
        const double at[] = {centre.x, centre.y, centre.z};
        return search(reused, qn_space_nearest, at, count);
    }
    found inside(point low, point high, found reused = {}) const {
        const double from[] = {low.x, low.y, low.z};
        const double to[] = {high.x, high.y, high.z};
        return search(reused, qn_space_inside, from, to);
    }
    pairs all_pairs(double radius, pairs reused = {}) const {
        return search(reused, qn_space_pairs, radius);
    }

    // The shortest way from one entity to another, across a seam if need be.
    point offset(entity from, entity to) const {
        double way[QN_MAX_AXES] = {};
        detail::check(world_, qn_space_offset(world_, component_id<T>(), from, to, way));
        return {way[0], way[1], way[2]};
    }

  private:
    template <class Result, class Call, class... Arguments>
    Result search(Result &result, Call call, Arguments... arguments) const {
        detail::check(world_, call(world_, component_id<T>(), arguments..., result.c_ptr(world_)));
        return std::move(result);
    }

    qn_world *world_ = nullptr;
};

// An index on one field of T, such as "id" or "size[1]". The world owns it, and queries use it by
// themselves. To use it in a system, name T in `searches` and pass the system's world.
template <class T> class field_index {
  public:
    field_index() noexcept = default;
    field_index(world_ref world, text field) {
        owned_text path(component_name<T>());
        path.append(".").append(field);
        if (detail::claim(world, detail::type_of<T>)) {
            index_ = detail::checked(world, qn_index_create(world, path.c_str()));
        }
    }
    explicit operator bool() const noexcept {
        return index_ != nullptr;
    }

    found find(world_ref world, scalar value, found reused = {}) const {
        detail::check(world, qn_index_find(world, index_, value, reused.c_ptr(world)));
        return reused;
    }
    // Null if there is none.
    entity first(world_ref world, scalar value) const {
        detail::failure_watch watch(world);
        entity one(qn_index_first(world, index_, value));
        watch.raise_any();
        return one;
    }

  private:
    qn_index *index_ = nullptr;
};

namespace detail {

template <class T> struct special_column<space<T>> : column_of<pace::run> {
    static constexpr bool needs_system = true;
    qn_world *world;

    static constexpr qn_native_term_ term() {
        return {QN_NATIVE_SEARCH_, "%t", &type_of<T>, nullptr, nullptr, nullptr};
    }
    void fetch(qn_iter *it) noexcept {
        world = it->world;
    }
    space<T> at(std::size_t) const noexcept {
        return space<T>(world);
    }
};

} // namespace detail
} // namespace quoin

#endif
