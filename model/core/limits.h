#pragma once

#include <cstdint>

/// What Skewscope refuses to read. Each lies far above real logs; docs/logs.md states them.
namespace skewscope::limits {

inline constexpr std::int64_t lineBytes = 256 << 20;
inline constexpr int planDepth = 10'000;
inline constexpr std::int64_t tasks = 100'000'000;
inline constexpr std::int64_t itemsOfAKind = 2'000'000; ///< stages, jobs, queries, executors
/// A stage takes kilobytes even without tasks. In a real log the tasks outnumber the stages.
inline constexpr std::int64_t stagesBeyondTasks = 200'000;
inline constexpr std::int64_t resourceProfiles = 10'000;
/// What is kept of a followed stream: jobs, queries and stages together, with 20 tasks counting as one; and batches.
inline constexpr std::int64_t followedStreamItems = 40'000;
inline constexpr std::int64_t followedStreamBatches = 200'000;
inline constexpr int nestedArchives = 4;
inline constexpr int filesSearched = 200'000;
inline constexpr std::int64_t unpackedBytes = std::int64_t{64} << 30;

} // namespace skewscope::limits
