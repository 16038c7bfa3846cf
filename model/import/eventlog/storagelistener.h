#pragma once

#include "model/import/eventlog/events.h"

#include <unordered_map>

namespace skewscope {

/// Follows the sizes of cached RDDs through block updates.
class StorageListener {
public:
    explicit StorageListener(ApplicationBuilder& builder)
        : m_builder(builder)
    {
    }

    void apply(const event::BlockUpdate& update);
    void apply(const event::Unpersisted& unpersisted);

private:
    struct Size {
        std::int64_t memoryBytes = 0;
        std::int64_t diskBytes = 0;
    };
    struct Blocks {
        Size total;
        std::unordered_map<int, Size> ofPartition; ///< replicas count once
    };

    ApplicationBuilder& m_builder;
    std::unordered_map<int, Blocks> m_blocksOfRdd;
};

} // namespace skewscope
