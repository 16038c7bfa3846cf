#include "model/analysis/replay.h"

#include "model/core/tasktable.h"

#include <numeric>

namespace skewscope {

std::int64_t replayMs(std::span<const std::int64_t> durationsMs, int slotCount)
{
    const auto size = std::min<std::size_t>(std::max(1, slotCount), durationsMs.size());
    if (size == 0)
        return 0;

    // A heap of the times at which slots come free. Replacing its top in one pass halves the cost of pop and push.
    std::vector<std::int64_t> freeMs(durationsMs.begin(), durationsMs.begin() + size);
    std::ranges::make_heap(freeMs, std::greater());
    for (const std::int64_t durationMs : durationsMs.subspan(size)) {
        const std::int64_t endMs = freeMs[0] + durationMs;
        std::size_t hole = 0;
        for (std::size_t child = 1; child < size; child = 2 * hole + 1) {
            child += child + 1 < size && freeMs[child + 1] < freeMs[child] ? 1 : 0;
            if (freeMs[child] >= endMs)
                break;
            freeMs[hole] = freeMs[child];
            hole = child;
        }
        freeMs[hole] = endMs;
    }
    return std::ranges::max(freeMs);
}

std::vector<Row> launchOrder(const TaskTable& tasks)
{
    std::vector<Row> rows(tasks.size());
    std::iota(rows.begin(), rows.end(), Row{0});
    const auto launchOf = [&](Row row) { return tasks.launchMs[row]; };
    if (!std::ranges::is_sorted(rows, {}, launchOf))
        std::ranges::stable_sort(rows, {}, launchOf);
    return rows;
}

} // namespace skewscope
