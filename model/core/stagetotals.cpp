#include "model/core/stagetotals.h"

#include <utility>

namespace skewscope {

StageTotals::StageTotals(const MetricValues& values)
{
    std::array<int, 2 * metricCount> halves{};
    std::size_t count = 0;
    for (std::size_t metric = 0; metric < metricCount; ++metric) {
        const std::int64_t value = values.values[metric];
        if (value == 0)
            continue;
        const bool isWide = !std::in_range<int>(value);
        m_storedHalves |= std::uint64_t{isWide ? 3U : 1U} << 2 * metric;
        halves[count++] = static_cast<int>(value);
        if (isWide)
            halves[count++] = static_cast<int>(value >> 32);
    }
    m_halves = IntList(std::span(halves).first(count));
}

StageTotals::operator MetricValues() const
{
    MetricValues values;
    const int* half = m_halves.begin();
    for (std::uint64_t rest = m_storedHalves; rest != 0; rest &= rest - 1) {
        const int bit = std::countr_zero(rest);
        std::int64_t& value = values.values[bit / 2];
        value = bit % 2 == 0 ? *half : std::int64_t{*half} << 32 | static_cast<unsigned>(value);
        ++half;
    }
    return values;
}

void StageTotals::set(Metric metric, std::int64_t value)
{
    MetricValues values = *this;
    values[metric] = value;
    *this = values;
}

} // namespace skewscope
