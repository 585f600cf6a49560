// A snapshot through EnTT's archives, into memory. It has no schema, checksum or validation.
#include "hierarchy.hpp"

#include <entt/entity/snapshot.hpp>
#include <string>

namespace {

struct byte_writer {
    std::vector<char> bytes;
    size_t length = 0;

    void put(const void *data, size_t size) {
        if (length + size > bytes.size()) {
            bytes.resize(2 * (length + size));
        }
        memcpy(bytes.data() + length, data, size);
        length += size;
    }

    template <typename T> void operator()(const T &value) {
        put(&value, sizeof value);
    }

    void operator()(const std::string &text) {
        (*this)(static_cast<uint32_t>(text.size()));
        put(text.data(), text.size());
    }
};

struct byte_reader {
    const char *next;

    template <typename T> void operator()(T &value) {
        memcpy(&value, next, sizeof value);
        next += sizeof value;
    }

    void operator()(std::string &text) {
        uint32_t size = 0;
        (*this)(size);
        text.assign(next, size);
        next += size;
    }
};

template <typename Side, typename Archive> void transfer(Side &&side, Archive &archive) {
    side.template get<entt::entity>(archive)
        .template get<std::string>(archive)
        .template get<Position>(archive)
        .template get<Velocity>(archive)
        .template get<Family>(archive);
}

uint64_t hash_named_tree(entt::registry &registry) {
    uint64_t sum = hash_all<Position>(registry) + hash_all<Velocity>(registry);
    for (auto [entity, name, family] : registry.view<std::string, Family>().each()) {
        if (family.parent != entt::null) {
            sum += strtoull(name.c_str() + 1, nullptr, 10) *
                   bits_of(&registry.get<Position>(family.parent));
        }
    }
    return sum;
}

void snapshot(bench_sample *sample) {
    keep_heap_warm();
    bench_registry registry;
    const std::vector<entt::entity> nodes = spawn_movers(registry, sample->size.count);
    family_pool &families = registry.storage<Family>();
    for (size_t i = 0; i < nodes.size(); i++) {
        registry.emplace<std::string>(nodes[i], "n" + std::to_string(i));
        families.emplace(nodes[i]);
        if (i > 0) {
            attach(families, nodes[i], nodes[parent_of(i)]);
        }
    }
    while (sample_repeat(sample)) {
        bench_registry loaded;
        byte_writer writer;
        sample_start(sample);
        transfer(entt::snapshot{registry}, writer);
        byte_reader reader{writer.bytes.data()};
        transfer(entt::snapshot_loader{loaded}, reader);
        sample_stop(sample, 1);
        sample->checksum += hash_named_tree(loaded);
    }
}

} // namespace

const bench_case entt_state_cases[] = {
    {"snapshot", snapshot, nullptr},
    {},
};
