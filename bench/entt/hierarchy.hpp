// EnTT has no hierarchy, so this is the list that its users make by hand. It checks for no cycle.
#ifndef BENCH_ENTT_HIERARCHY_HPP
#define BENCH_ENTT_HIERARCHY_HPP

#include "adapter.hpp"

struct Family {
    entt::entity parent = entt::null;
    entt::entity first = entt::null;
    entt::entity last = entt::null;
    entt::entity previous = entt::null;
    entt::entity next = entt::null;
};

using family_pool = entt::storage_for_t<Family>;

inline void detach(family_pool &families, Family &child) {
    if (child.parent == entt::null) {
        return;
    }
    Family &parent = families.get(child.parent);
    (child.previous == entt::null ? parent.first : families.get(child.previous).next) = child.next;
    (child.next == entt::null ? parent.last : families.get(child.next).previous) = child.previous;
    child.parent = entt::null;
}

// Makes the entity the parent's last child.
inline void attach(family_pool &families, entt::entity entity, entt::entity parent) {
    Family &child = families.get(entity);
    detach(families, child);
    Family &above = families.get(parent);
    child.parent = parent;
    child.previous = above.last;
    child.next = entt::null;
    (above.last == entt::null ? above.first : families.get(above.last).next) = entity;
    above.last = entity;
}

// Lets go of all the old children, then threads the new ones.
inline void replace_children(family_pool &families, entt::entity parent,
                             const entt::entity *children, size_t count) {
    Family &above = families.get(parent);
    for (entt::entity entity = above.first; entity != entt::null;) {
        Family &child = families.get(entity);
        child.parent = entt::null;
        entity = child.next;
    }
    for (size_t i = 0; i < count; i++) {
        Family &child = families.get(children[i]);
        detach(families, child);
        child.parent = parent;
        child.previous = i > 0 ? children[i - 1] : entt::null;
        child.next = i + 1 < count ? children[i + 1] : entt::null;
    }
    above.first = count > 0 ? children[0] : entt::null;
    above.last = count > 0 ? children[count - 1] : entt::null;
}

inline void destroy_subtree(entt::registry &registry, family_pool &families, entt::entity root) {
    for (entt::entity child = families.get(root).first; child != entt::null;) {
        entt::entity next = families.get(child).next;
        destroy_subtree(registry, families, child);
        child = next;
    }
    registry.destroy(root);
}

#endif
