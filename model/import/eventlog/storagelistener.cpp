#include "model/import/eventlog/storagelistener.h"

namespace skewscope {

void StorageListener::apply(const event::BlockUpdate& update)
{
    if (!isKnown(update.rddId) || !isKnown(update.partition))
        return;
    Blocks& blocks = m_blocksOfRdd[update.rddId];
    const Size size{update.memoryBytes, update.diskBytes};
    const Size before = std::exchange(blocks.ofPartition[update.partition], size);
    const auto replace = [](std::int64_t& total, std::int64_t old, std::int64_t now) {
        return total = std::clamp<std::int64_t>(total - old + now, 0, totalLimit - 1);
    };
    CachedRdd& rdd = m_builder.cachedRdd(update.rddId);
    rdd.peakMemoryBytes =
        std::max(rdd.peakMemoryBytes, replace(blocks.total.memoryBytes, before.memoryBytes, size.memoryBytes));
    rdd.peakDiskBytes = std::max(rdd.peakDiskBytes, replace(blocks.total.diskBytes, before.diskBytes, size.diskBytes));
    rdd.storedPartitions = std::max(rdd.storedPartitions, static_cast<int>(blocks.ofPartition.size()));
    rdd.evictions += before.memoryBytes > 0 && size.memoryBytes == 0 ? 1 : 0;
}

void StorageListener::apply(const event::Unpersisted& unpersisted)
{
    if (!isKnown(unpersisted.rddId))
        return;
    m_builder.addUnpersist(unpersisted.rddId);
    m_blocksOfRdd.erase(unpersisted.rddId); // Spark logs no update for the blocks that this removes
}

} // namespace skewscope
