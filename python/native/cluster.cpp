// Clusters. Their calls lie in a module of its own, so that only those who use them need MPI.
#include "bindings.hpp"

#include <quoin/cluster.h>

#include <dlfcn.h>

// That module stays loaded, as MPI must.
static void *cluster_library = nullptr;

#define CLUSTER_CALL(name)                                        \
    [] {                                                          \
        static void *const found = dlsym(cluster_library, #name); \
        return reinterpret_cast<decltype(&(name))>(found);        \
    }()

static void destroy_cluster(void *cluster) {
    CLUSTER_CALL(qn_cluster_destroy)(static_cast<qn_cluster *>(cluster));
}

static Handle *create_cluster(World &world, const Text &library, const Text &partition, double halo,
                              nb::handle communicator) {
    // Open MPI's plug-ins look for its symbols among the global ones.
    if (cluster_library == nullptr) {
        cluster_library = dlopen(chars_of(library), RTLD_NOW | RTLD_GLOBAL);
    }
    if (cluster_library == nullptr) {
        raise_error("StateError", std::string("this build of Quoin has no MPI: ") + dlerror());
    }
    const int number = communicator.is_none() ? 0 : nb::cast<int>(communicator);
    const qn_cluster_desc desc = {chars_of(partition), halo,
                                  communicator.is_none() ? nullptr : &number};
    const Call call(world, Access::alone);
    qn_cluster *cluster = call.need(
        without_gil([&] { return CLUSTER_CALL(qn_cluster_create)(call.world(), &desc); }));
    call.core.is_spread = true;
    return new Handle(world.core, cluster, destroy_cluster);
}

static qn_cluster *cluster_of(const Handle &handle) {
    return static_cast<qn_cluster *>(handle.get("cluster"));
}

// For a call that all ranks make, and that may move entities.
template <typename Work> static void act_together(const Handle &handle, Work work) {
    const Call call(handle.core, Access::alone);
    qn_cluster *cluster = cluster_of(handle);
    call.check(without_gil([&] { return work(cluster); }));
}

// For one that may be made in a system or a loop.
template <typename Work> static void act_alone(const Handle &handle, Work work) {
    const Call call(handle.core, Access::reads);
    work(call.world(), cluster_of(handle));
}

static void bind_cluster_loops(nb::module_ &m) {
    define(m, "cluster_begin_loop", [](Handle &handle) {
        act_alone(handle, [](qn_world *, qn_cluster *cluster) {
            CLUSTER_CALL(qn_cluster_begin_loop)(cluster);
        });
    });
    define(m, "cluster_end_loop", [](Handle &handle, bool is_finished) {
        act_alone(handle, [&](qn_world *, qn_cluster *cluster) {
            CLUSTER_CALL(qn_cluster_end_loop)(cluster, is_finished);
        });
    });
    define(m, "cluster_act_for", [](Handle &handle, uint64_t entity) {
        act_alone(handle, [&](qn_world *world, qn_cluster *) {
            CLUSTER_CALL(qn_cluster_act_for)(world, entity);
        });
    });
}

static nb::list cluster_stats(Handle &handle) {
    std::vector<qn_rank_stats> ranks(
        static_cast<size_t>(CLUSTER_CALL(qn_cluster_size)(cluster_of(handle))));
    act_together(handle, [&](qn_cluster *cluster) {
        return CLUSTER_CALL(qn_cluster_stats)(cluster, ranks.data());
    });
    nb::list rows;
    for (const qn_rank_stats &rank : ranks) {
        rows.append(nb::make_tuple(rank.entities, rank.ghosts, rank.migrated, rank.bytes_sent,
                                   rank.exchanges, rank.balances, rank.exchange_seconds,
                                   rank.waiting_seconds));
    }
    return rows;
}

void bind_cluster(nb::module_ &m) {
    bind_cluster_loops(m);
    define(m, "create_cluster", create_cluster);
    define(m, "cluster_stats", cluster_stats);
    define(m, "cluster_place", [](Handle &handle) {
        const qn_cluster *cluster = cluster_of(handle);
        return nb::make_tuple(CLUSTER_CALL(qn_cluster_rank)(cluster),
                              CLUSTER_CALL(qn_cluster_size)(cluster));
    });
    define(m, "cluster_key", [](Handle &handle, uint64_t entity) {
        const Call call(handle.core, Access::reads);
        return CLUSTER_CALL(qn_cluster_key)(cluster_of(handle), entity);
    });
    define(m, "cluster_sync",
           [](Handle &handle) { act_together(handle, CLUSTER_CALL(qn_cluster_sync)); });
    define(m, "cluster_any", [](Handle &handle, bool flag) {
        act_together(handle, [&](qn_cluster *cluster) {
            return CLUSTER_CALL(qn_cluster_any)(cluster, &flag);
        });
        return flag;
    });
    define(m, "cluster_hash", [](Handle &handle) {
        uint64_t hash = 0;
        act_together(handle, [&](qn_cluster *cluster) {
            return CLUSTER_CALL(qn_cluster_hash)(cluster, &hash);
        });
        return hash;
    });
    define(m, "cluster_file", [](Handle &handle, nb::bytes path, bool saves) {
        const auto use = saves ? CLUSTER_CALL(qn_cluster_save) : CLUSTER_CALL(qn_cluster_load);
        const char *name = path.c_str();
        act_together(handle, [&](qn_cluster *cluster) { return use(cluster, name); });
    });
    define(m, "cluster_fail", [](Handle &handle, const Text &message) {
        const char *text = chars_of(message);
        act_alone(handle, [&](qn_world *, qn_cluster *cluster) {
            without_gil([&] {
                CLUSTER_CALL(qn_cluster_fail)(cluster, text);
                return true;
            });
        });
    });
}
