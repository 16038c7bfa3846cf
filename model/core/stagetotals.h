#pragma once

#include "model/core/intlist.h"
#include "model/core/metric.h"

namespace skewscope {

/// A value for each metric, in a third of the room of MetricValues: most of a stage's totals are 0 or fit 32 bits.
class StageTotals {
public:
    StageTotals() = default;
    StageTotals(const MetricValues& values); // NOLINT(google-explicit-constructor): the same values, packed
    operator MetricValues() const;           // NOLINT(google-explicit-constructor)

    std::int64_t operator[](Metric metric) const
    {
        const std::uint64_t lowBit = std::uint64_t{1} << 2 * static_cast<int>(metric);
        if ((m_storedHalves & lowBit) == 0)
            return 0;
        const int* low = m_halves.begin() + std::popcount(m_storedHalves & (lowBit - 1));
        return (m_storedHalves & 2 * lowBit) == 0 ? *low : std::int64_t{low[1]} << 32 | static_cast<unsigned>(*low);
    }
    /// Packs all the values anew.
    void set(Metric metric, std::int64_t value);
    bool operator==(const StageTotals&) const = default;

private:
    std::uint64_t m_storedHalves = 0; ///< two bits for each metric: its low half and its high half
    IntList m_halves;
};

} // namespace skewscope
