#pragma once

#include "model/core/metric.h"
#include "widgets/charts/timescale.h"

#include <limits>

namespace skewscope {

/// How far a metric's known values reach.
struct Extent {
    std::int64_t leastPositive = std::numeric_limits<std::int64_t>::max();
    std::int64_t max = unknown;
    bool hasZero = false;

    bool isEmpty() const { return !isKnown(max); }
    void add(std::int64_t value)
    {
        leastPositive = value > 0 && value < leastPositive ? value : leastPositive;
        max = value > max ? value : max;
        hasZero |= value == 0;
    }
    void add(const Extent& other);
    bool operator==(const Extent&) const = default;
};

/// Maps a metric's values onto 0 to 1: linearly from zero, or logarithmically where the largest would squeeze the
/// usual ones into a corner. A logarithmic scale keeps a place apart for zero.
class ValueScale {
public:
    ValueScale() = default;
    ValueScale(const Extent& extent, std::int64_t median, Unit unit);

    bool isLogarithmic() const { return m_isLogarithmic; }
    double position(double value) const;
    /// Round values, at least this far apart. Positions are 0 to 1.
    std::vector<Tick> ticks(double leastSpacing) const;

    bool operator==(const ValueScale&) const = default;

private:
    std::vector<std::int64_t> linearTicks(double leastSpacing) const;
    std::vector<std::int64_t> logarithmicTicks(double leastSpacing) const;

    Unit m_unit = Unit::Count;
    bool m_isLogarithmic = false;
    double m_low = 0;
    double m_high = 1;
    double m_zeroShare = 0;
};

} // namespace skewscope
