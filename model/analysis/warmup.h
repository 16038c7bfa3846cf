#pragma once

#include <algorithm>
#include <cstdint>

// The first task on each slot loses time to code generation and a cold JVM, which no fix wins back.
namespace skewscope {

/// The most that is put down to a warm-up, where a few later tasks show how long a warm task takes.
inline constexpr std::int64_t longestMeasuredWarmUpMs = 4000;

/// What so many first tasks probably lost, where there are no later ones to measure it by.
constexpr std::int64_t assumedWarmUpMs(std::int64_t runMs, std::int64_t taskCount = 1)
{
    constexpr std::int64_t usualMs = 2500;
    return std::min(runMs / 4, usualMs * taskCount);
}

} // namespace skewscope
