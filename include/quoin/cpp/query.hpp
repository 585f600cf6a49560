// Queries. A lambda's parameters say what it gets; parameters.hpp lists them.
//
// During a loop the world queues its changes, and applies them when the loop ends or is left.
#ifndef QUOIN_CPP_QUERY_HPP
#define QUOIN_CPP_QUERY_HPP

#include "owner.hpp"
#include "rows.hpp"
#include "scalar.hpp"

namespace quoin {

// As in qn_query_desc. It borrows its texts.
class query_options {
  public:
    query_options &late() noexcept {
        desc_.late = true;
        return *this;
    }
    query_options &sort_by(text field) noexcept {
        desc_.sort_by = field.c_str();
        return *this;
    }
    query_options &descending() noexcept {
        desc_.descending = true;
        return *this;
    }
    query_options &shuffled() noexcept {
        desc_.shuffled = true;
        return *this;
    }
    template <class Relation = child_of> query_options &parents_first() noexcept {
        desc_.parents_first = component_id<Relation>();
        relation_ = &detail::type_of<Relation>;
        return *this;
    }

    // Null on failure.
    qn_query *create(qn_world *world, const qn_native_term_ *const *terms, text filter) const {
        if (relation_ != nullptr && qn_native_claim_(world, relation_, relation) != QN_OK) {
            return nullptr;
        }
        qn_query_desc desc = desc_;
        desc.text = filter.c_str();
        return qn_native_query_create_(world, terms, &desc);
    }

  private:
    qn_query_desc desc_{};
    const qn_native_type_ *relation_ = nullptr;
};

namespace detail {

// Whether a query that has the column `Had` can serve a lambda's parameter.
template <class Wanted, class Had>
constexpr bool serves = (std::is_same_v<typename Wanted::subject, typename Had::subject> &&
                         (Had::writes || !Wanted::writes) &&
                         (Wanted::may_lack || !Had::may_lack)) ||
                        std::is_same_v<typename Wanted::subject, has<typename Had::subject>>;

template <class Wanted, class... Had>
constexpr bool is_served = std::is_void_v<typename Wanted::subject> || (serves<Wanted, Had> || ...);

template <class... Wanted, class... Had>
constexpr bool are_served(columns<Wanted...>, columns<Had...>) {
    return (is_served<Wanted, Had...> && ...);
}

// A query that is borrowed for one call of `each`.
class borrowed_query {
  public:
    QN_OUT_OF_LINE_ borrowed_query(qn_world *world, const qn_native_term_ *const *terms,
                                   text filter)
        : world_(world),
          query_(checked(world, qn_native_query_borrow_(world, terms, filter.c_str()))) {
    }
    borrowed_query(const borrowed_query &) = delete;
    borrowed_query &operator=(const borrowed_query &) = delete;
    ~borrowed_query() {
        if (query_ != nullptr) {
            qn_native_query_return_(world_, query_);
        }
    }

    qn_query *get() const noexcept {
        return query_;
    }

  private:
    qn_world *world_;
    qn_query *query_;
};

} // namespace detail

// A query that someone else owns. As a system's parameter, it is a further query of that system,
// which also declares what the system reads or writes of other entities.
template <class... Parameters> class view {
  public:
    view() noexcept = default;
    view(qn_world *world, qn_query *query) noexcept : world_(world), query_(query) {
    }

    // The lambda may take any of the query's parameters, in any order, and the entity and the
    // world. It may take spans in place of references.
    template <class Function> bool each(Function &&function) const {
        if constexpr (accepts<Function>()) {
            return detail::run_over<detail::columns_of<Function>>(world_, query_, function);
        } else {
            refuse<Function>();
            return false;
        }
    }

    // Calls the lambda for one entity, and says whether that matches.
    template <class Function> bool match(entity who, Function &&function) const {
        if constexpr (accepts<Function>()) {
            qn_match found;
            detail::run one(world_, query_, who, found);
            if (found != QN_MATCH_YES) {
                return is_match(found);
            }
            detail::columns_of<Function>::call(function, one.batch());
            return one.finish();
        } else {
            refuse<Function>();
            return false;
        }
    }
    bool contains(entity who) const {
        return is_match(qn_query_match(query_, who, nullptr));
    }

    // for (auto [position, velocity] : query), with a name for each parameter that is no filter.
    auto begin() const {
        if constexpr (is_sound) {
            return detail::row_iterator<detail::column<Parameters>...>(world_, query_);
        } else {
            return detail::row_iterator<>(world_, query_);
        }
    }
    detail::rows_end end() const noexcept {
        return {};
    }

    std::size_t count() const {
        detail::failure_watch watch(world_);
        std::size_t rows = qn_query_count(query_);
        watch.raise_any();
        return rows;
    }
    // Null if nothing matches.
    entity first() const {
        detail::failure_watch watch(world_);
        entity found(qn_query_first(query_));
        watch.raise_any();
        return found;
    }
    bool despawn() const {
        return detail::check(world_, qn_query_despawn(query_));
    }

    // Gives `$name` a value.
    bool bind(text name, scalar value) const {
        return detail::check(world_, qn_query_bind(query_, name.c_str(), value));
    }

    const char *c_str() const noexcept {
        return qn_query_text(query_);
    }
    owned_text explain() const {
        return owned_text::printed([&](char *to, std::size_t size) {
            return detail::checked_length(world_, qn_query_explain(query_, to, size));
        });
    }

    qn_query *c_ptr() const noexcept {
        return query_;
    }
    world_ref world() const noexcept {
        return world_;
    }
    explicit operator bool() const noexcept {
        return query_ != nullptr;
    }

  protected:
    using columns = detail::columns<detail::column<Parameters>...>;
    static constexpr bool is_sound = columns::template suits<detail::caller::loop>;

    qn_world *world_ = nullptr;
    qn_query *query_ = nullptr;

  private:
    template <class Function> static constexpr bool accepts() {
        using Wanted = detail::columns_of<Function>;
        if constexpr (is_sound && Wanted::template suits<detail::caller::loop>) {
            return detail::are_served(Wanted(), columns());
        } else {
            return false;
        }
    }

    template <class Function> static void refuse() {
        using Wanted = detail::columns_of<Function>;
        if constexpr (!Wanted::template suits<detail::caller::loop>) {
            Wanted::template refuse<detail::caller::loop>();
        } else {
            static_assert(!is_sound || detail::never<Function>,
                          "quoin: the lambda asks for something that the query does not have, or "
                          "writes what it only reads, or needs what is optional in it");
        }
    }

    bool is_match(qn_match found) const {
        return found == QN_MATCH_FAILED ? detail::raise(world_) : found == QN_MATCH_YES;
    }
};

// A query of its own, which keeps its parameters and remembers which changes it has seen:
//
//     quoin::query<Position &, const Velocity &, quoin::without<Frozen>> moving(world);
template <class... Parameters> class query : public view<Parameters...> {
    using base = view<Parameters...>;

  public:
    query() noexcept = default;
    explicit query(world_ref world, text filter = text(), const query_options &options = {}) {
        if constexpr (base::is_sound) {
            owner_ = {world, options.create(world, base::columns::template terms<>(), filter)};
            this->world_ = owner_.world();
            this->query_ = owner_.get();
        } else {
            base::columns::template refuse<detail::caller::loop>();
        }
    }
    query(world_ref world, const query_options &options) : query(world, text(), options) {
    }
    query(query &&other) noexcept
        : base(std::exchange<base>(other, base())), owner_(std::move(other.owner_)) {
    }
    query &operator=(query other) noexcept {
        std::swap<base>(*this, other);
        std::swap(owner_, other.owner_);
        return *this;
    }

  private:
    detail::owner<qn_query, qn_query_destroy> owner_;
};

namespace detail {

template <class... Parameters> struct view_column : column_of<pace::run> {
    static constexpr bool is_view = true;
    static constexpr bool needs_system = true;
    using inner = columns<column<Parameters>...>;
    static constexpr bool is_wrong = !inner::template suits<caller::loop>;
    view<Parameters...> value;

    static void refuse() {
        inner::template refuse<caller::loop>();
    }
    static constexpr qn_native_term_ term() {
        return {QN_NATIVE_VIEW_, "", nullptr, nullptr, nullptr, inner::template terms<>()};
    }
    void fetch(qn_iter *it, std::size_t number) noexcept {
        value = {it->world, qn_system_query(it, number)};
    }
    view<Parameters...> at(std::size_t) const noexcept {
        return value;
    }
};

template <class... Parameters>
struct special_column<view<Parameters...>> : view_column<Parameters...> {};

} // namespace detail

// Calls the lambda for every match. It is as a new query each time, so to `changed` and `added`
// everything is new; keep a quoin::query for those.
template <class... Filters, class Function>
bool world_ref::each(text filter, Function &&function) const {
    using Columns = detail::columns_of<Function>;
    if constexpr (Columns::template suits<detail::caller::loop>) {
        detail::borrowed_query borrowed(world_, Columns::template terms<Filters...>(), filter);
        return borrowed.get() != nullptr &&
               detail::run_over<Columns>(world_, borrowed.get(), function);
    } else {
        Columns::template refuse<detail::caller::loop>();
        return false;
    }
}

template <class... Filters, class Function> bool world_ref::each(Function &&function) const {
    return each<Filters...>(text(), function);
}

} // namespace quoin

#endif
