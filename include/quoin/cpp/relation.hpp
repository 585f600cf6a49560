// Relations; see relation.h. A type that is first used in one of these calls becomes a relation
// with one target. For any other, and for one that a filter may meet first, use QN_OPTIONS.
#ifndef QUOIN_CPP_RELATION_HPP
#define QUOIN_CPP_RELATION_HPP

#include "defer.hpp"

namespace quoin {

// An entity that a walk has reached.
template <class Relation> struct reached : entity {
    const Relation *data; // of the link; null if the relation has none
    std::size_t depth;    // how many links from the start
};

// The entities along some links, for one range-for loop. It fails if those links are changed
// directly meanwhile; put the loop in world.deferred() to change them.
template <class Relation> class walk {
  public:
    struct end_of_walk {};

    class iterator {
      public:
        iterator(const qn_world *world, const qn_walk &start) : world_(world), walk_(start) {
            if (world != nullptr) {
                ++*this;
            }
        }
        reached<Relation> operator*() const noexcept {
            const void *data = detail::type_of<Relation>.size > 0 ? walk_.data : nullptr;
            return {entity(walk_.entity), static_cast<const Relation *>(data), walk_.depth};
        }
        iterator &operator++() {
            is_going_ = qn_walk_next(&walk_);
            if (!is_going_) {
                detail::check(world_, walk_.status);
            }
            return *this;
        }
        bool operator!=(end_of_walk) const noexcept {
            return is_going_;
        }

      private:
        const qn_world *world_;
        qn_walk walk_;
        bool is_going_ = false;
    };

    // A relation that is not registered has no links, and its walk is empty.
    walk(const qn_world *world, qn_walk (*start)(const qn_world *, qn_entity, qn_component),
         entity from) {
        if (detail::is_known(world, detail::type_of<Relation>)) {
            world_ = world;
            start_ = start(world, from, component_id<Relation>());
        }
    }

    iterator begin() const {
        return iterator(world_, start_);
    }
    end_of_walk end() const noexcept {
        return {};
    }

  private:
    const qn_world *world_ = nullptr;
    qn_walk start_{};
};

namespace detail {

// The library compares through this. After an exception all counts as equal, so the sort ends.
template <class Less> struct sorting {
    Less &less;
    qn_status status;

    static int compare(const qn_world *world, qn_entity a, qn_entity b, void *context) noexcept {
        sorting &sort = *static_cast<sorting *>(context);
        int order = 0;
        if (sort.status == QN_OK) {
            sort.status = guarded(world, [&] {
                if (sort.less(entity(a), entity(b))) {
                    order = -1;
                } else if (sort.less(entity(b), entity(a))) {
                    order = 1;
                }
                return QN_OK;
            });
        }
        return order;
    }
};

} // namespace detail

template <class Relation> bool world_ref::link(entity source, entity target) const {
    static_assert(std::is_default_constructible_v<Relation>,
                  "quoin: this relation has no default constructor; give the link its data");
    return detail::change(world_, QN_NATIVE_LINK_, source, target, detail::no_value<Relation>());
}

// The data's type is the relation: world.link(bob, ann, Likes{2}).
template <class Given> bool world_ref::link(entity source, entity target, Given &&data) const {
    return detail::change(world_, QN_NATIVE_LINK_, source, target, detail::value_of<Given>(data));
}

template <class Relation> bool world_ref::unlink(entity source, entity target) const {
    return detail::change(world_, QN_NATIVE_UNLINK_, source, target, detail::no_value<Relation>());
}

template <class Relation> bool world_ref::unlink_all(entity source) const {
    return detail::change(world_, QN_NATIVE_UNLINK_ALL_, source, 0, detail::no_value<Relation>());
}

// The first target, or null.
template <class Relation> entity world_ref::target(entity source) const {
    if (!detail::is_known(world_, detail::type_of<Relation>)) {
        return entity();
    }
    detail::failure_watch watch(world_);
    entity found(qn_target_id(world_, source, component_id<Relation>()));
    watch.raise_any();
    return found;
}

// Each is null if there is no such link.
template <class Relation> const Relation *world_ref::link_data(entity source, entity target) const {
    if (!detail::is_known(world_, detail::with_data<Relation>())) {
        return nullptr;
    }
    detail::failure_watch watch(world_);
    const void *data =
        qn_get_link_id(world_, source, component_id<Relation>(), target, sizeof(Relation));
    watch.raise_any();
    return static_cast<const Relation *>(data);
}

template <class Relation> Relation *world_ref::link_data_mut(entity source, entity target) const {
    if (!detail::is_known(world_, detail::with_data<Relation>())) {
        return nullptr;
    }
    detail::failure_watch watch(world_);
    void *data =
        qn_get_link_mut_id(world_, source, component_id<Relation>(), target, sizeof(Relation));
    watch.raise_any();
    return static_cast<Relation *>(data);
}

template <class Relation> walk<Relation> world_ref::targets(entity source) const {
    return {world_, qn_targets_id, source};
}

template <class Relation> walk<Relation> world_ref::sources(entity target) const {
    return {world_, qn_sources_id, target};
}

template <class Relation> walk<Relation> world_ref::ancestors(entity start) const {
    return {world_, qn_ancestors_id, start};
}

template <class Relation> walk<Relation> world_ref::descendants(entity start) const {
    return {world_, qn_descendants_id, start};
}

template <class Relation> std::size_t world_ref::source_count(entity target) const {
    if (!detail::is_known(world_, detail::type_of<Relation>)) {
        return 0;
    }
    detail::failure_watch watch(world_);
    std::size_t count = qn_source_count_id(world_, target, component_id<Relation>());
    watch.raise_any();
    return count;
}

// Makes these the target's whole list of sources, as qn_replace does.
template <class Relation>
bool world_ref::set_sources(entity target, span<const entity> list) const {
    qn_source_list given{};
    given.entities = reinterpret_cast<const qn_entity *>(list.data());
    given.count = list.size();
    return detail::claim(world_, detail::type_of<Relation>, relation) &&
           detail::check(world_, qn_replace_id(world_, target, component_id<Relation>(), &given));
}

// Sorts stably by `less(a, b)`, which may read the world. On a world that queues, it runs later.
template <class Relation, class Less> bool world_ref::sort_sources(entity target, Less less) const {
    bool is_queued = qn_is_deferred(world_);
    return defer([target, is_queued, less = std::move(less)](world_ref world) mutable {
        if (is_queued && !world.alive(target)) {
            return true;
        }
        detail::sorting<Less> sort{less, QN_OK};
        return detail::claim(world, detail::type_of<Relation>, relation) &&
               detail::check(world, qn_sort_sources_id(world, target, component_id<Relation>(),
                                                       sort.compare, &sort)) &&
               detail::check(world, sort.status);
    });
}

} // namespace quoin

#endif
