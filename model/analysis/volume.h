#pragma once

#include "model/core/types.h"

namespace skewscope {

inline constexpr std::int64_t kibibyte = 1024;
inline constexpr std::int64_t mebibyte = 1024 * kibibyte;
inline constexpr std::int64_t gibibyte = 1024 * mebibyte;

/// An amount of data. Either measure can mislead, so both are kept.
struct Volume {
    std::int64_t bytes = 0;
    std::int64_t records = 0;

    Volume& operator+=(const Volume& other)
    {
        bytes += other.bytes;
        records += other.records;
        return *this;
    }
};

/// A quotient that stays finite: the divisor counts as at least 1.
constexpr double ratioOf(std::int64_t value, std::int64_t base)
{
    return static_cast<double>(value) / static_cast<double>(base > 1 ? base : 1);
}

constexpr std::int64_t scaled(std::int64_t value, double factor)
{
    constexpr double limit = 4e18;
    const double product = static_cast<double>(value) * factor;
    return static_cast<std::int64_t>(product < limit ? product : limit);
}

} // namespace skewscope
