#include "model/diagnosis/finding.h"

#include <array>

namespace skewscope {
namespace {

struct CauseWords {
    const char* name;
    const char* label;
};

constexpr std::array<CauseWords, static_cast<std::size_t>(Cause::LongInList) + 1> causeWords{{
    {"waiting-for-executors", "no executors"},
    {"driver-time", "driver time"},
    {"executor-loss", "executor lost"},
    {"task-failures", "failures"},
    {"hot-key", "hot key"},
    {"null-key", "NULL key"},
    {"input-skew", "uneven input"},
    {"row-explosion", "row explosion"},
    {"cold-start", "cold start"},
    {"slow-executor", "slow executor"},
    {"gc-pressure", "GC"},
    {"slow-fetch", "slow fetch"},
    {"expensive-rows", "expensive rows"},
    {"unexplained", "straggler"},
    {"spill", "spill"},
    {"tiny-tasks", "tiny tasks"},
    {"low-parallelism", "few tasks"},
    {"task-count-spike", "more tasks"},
    {"long-in-list", "long IN list"},
}};

} // namespace

const char* severityName(Severity severity)
{
    constexpr std::array names{"info", "warning", "critical"};
    return names[static_cast<std::size_t>(severity)];
}

const char* causeName(Cause cause)
{
    return causeWords[static_cast<std::size_t>(cause)].name;
}

const char* causeLabel(Cause cause)
{
    return causeWords[static_cast<std::size_t>(cause)].label;
}

} // namespace skewscope
