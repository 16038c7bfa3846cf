#include "model/compare/history/trend.h"

#include <cmath>
#include <map>
#include <numeric>

namespace skewscope {
namespace {

// Durations are compared as logarithms, since noise and growth are both shares of the duration.
const double leastExplainedRise = std::log(1.15);
const double leastUnexplainedRise = std::log(1.25);
constexpr std::int64_t leastRiseMs = 1000;
constexpr int levelRuns = 10;   ///< that a level is measured on
constexpr int contextRuns = 15; ///< on either side, for the noise and the slope
constexpr int comparedRuns = 3;
constexpr std::int64_t hourMs = 3'600'000;
constexpr std::int64_t dayMs = 24 * hourMs;

double quantileOf(std::vector<double> values, double share)
{
    if (values.empty())
        return 0;
    std::ranges::sort(values);
    const double place = share * static_cast<double>(values.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], place - std::floor(place));
}

/// How far each value usually lies above the others of its day or week, such as on Sundays. Zero where the same slot
/// of several periods does not agree, and where the series is shorter than two periods.
std::vector<double> patternOf(const std::vector<double>& values, const std::vector<TimeMs>& startsMs,
                              std::int64_t slotMs, std::int64_t periodMs)
{
    constexpr std::ptrdiff_t mostSampled = 40;
    const double leastOffset = std::log(1.07);
    std::vector<double> offsets(values.size());
    if (values.empty() || startsMs.back() - startsMs.front() + 3 * slotMs / 2 < 2 * periodMs)
        return offsets;
    const auto slotOf = [&](std::size_t at) {
        return (startsMs[at] - startsMs.front() + slotMs / 2) % periodMs / slotMs;
    };
    std::map<std::int64_t, std::vector<double>> deviations;
    for (std::size_t at = 0; at < values.size(); ++at) {
        const TimeMs fromMs = std::clamp(startsMs[at] - periodMs / slotMs / 2 * slotMs, startsMs.front(),
                                         startsMs.back() + slotMs - periodMs)
            - slotMs / 2;
        const auto first = std::ranges::lower_bound(startsMs, fromMs) - startsMs.begin();
        const auto end = std::ranges::upper_bound(startsMs, fromMs + periodMs) - startsMs.begin();
        std::vector<double> around;
        for (auto other = first; other < end; other += (end - first) / mostSampled + 1)
            around.push_back(values[static_cast<std::size_t>(other)]);
        // Most days of a week are alike. Half of a day's hours can be busy, which leaves no steady median.
        const double level = periodMs > dayMs
            ? quantileOf(around, 0.5)
            : std::reduce(around.begin(), around.end()) / static_cast<double>(around.size());
        deviations[slotOf(at)].push_back(values[at] - level);
    }
    std::map<std::int64_t, double> offsetOfSlot;
    for (const auto& [slot, all] : deviations) {
        const double doubt = all.size() < 4 ? 0 : 0.25;
        const double offset = quantileOf(all, 0.5);
        const double least = offset > 0 ? quantileOf(all, doubt) : -quantileOf(all, 1 - doubt);
        offsetOfSlot[slot] = all.size() >= 2 && least >= std::max(leastOffset, 0.6 * std::abs(offset)) ? offset : 0;
    }
    for (std::size_t at = 0; at < values.size(); ++at)
        offsets[at] = offsetOfSlot[slotOf(at)];
    return offsets;
}

/// A lasting change of level, up or down, at a position in the series.
struct LevelChange {
    int at = 0;
    double before = 0;
    double after = 0;
    Differences differences;
    bool isGradual = false;

    double rise() const { return after - before; }
};

/// The durations of the runs that count, and where their level changes.
class DurationSeries {
public:
    explicit DurationSeries(const std::vector<RunPointer>& runs)
    {
        for (std::size_t position = 0; position < runs.size(); ++position) {
            if (runs[position]->countsForTrend()) {
                m_positions.push_back(position);
                m_runs.push_back(runs[position]);
                m_values.push_back(std::log(static_cast<double>(runs[position]->listing.durationMs)));
            }
        }
        takeOutPatterns();
    }

    Trend trend() const
    {
        Trend trend{.countedRuns = size()};
        if (size() == 0)
            return trend;
        const std::vector<LevelChange> changes = withGradualGrowth(withoutPartsOfSlopes(findSteps()));
        const int levelStart = changes.empty() ? 0 : changes.back().at;
        const int usualRuns = !changes.empty() && changes.back().isGradual ? comparedRuns : levelRuns;
        const double usual = median(std::max(levelStart, size() - usualRuns), size());
        trend.usualMs = toMs(usual);
        trend.isLastRunSlow = size() - levelStart >= 3
            && m_values.back() - usual >= std::max(leastUnexplainedRise, 3 * noiseAround(size() - 1));
        if (!changes.empty() && std::abs(usual - changes.front().before) >= leastExplainedRise / 2)
            trend.change = std::exp(usual - changes.front().before);
        for (auto change = changes.begin(); change != changes.end(); ++change) {
            if (change->rise() < 0)
                continue;
            const auto undoes = [&](const LevelChange& later) {
                return later.after < change->before + change->rise() / 3;
            };
            const auto recovery = std::find_if(change + 1, changes.end(), undoes);
            trend.slowdowns.push_back(
                {m_positions[change->at], m_positions[change->at - 1], toMs(change->before), toMs(change->after),
                 change->isGradual, recovery == changes.end() ? std::nullopt : std::optional(m_positions[recovery->at]),
                 change->differences});
        }
        return trend;
    }

private:
    int size() const { return static_cast<int>(m_values.size()); }
    static std::int64_t toMs(double value) { return std::llround(std::exp(value)); }

    void takeOutPatterns()
    {
        std::vector<TimeMs> startsMs;
        for (const RunPointer& run : m_runs)
            startsMs.push_back(run->listing.startMs);
        m_isUsualTime.resize(m_runs.size(), true);
        const auto takeOut = [&](std::int64_t slotMs, std::int64_t periodMs) {
            const std::vector<double> offsets = patternOf(m_values, startsMs, slotMs, periodMs);
            for (std::size_t at = 0; at < offsets.size(); ++at) {
                m_values[at] -= offsets[at];
                m_isUsualTime[at] = m_isUsualTime[at] && std::abs(offsets[at]) < leastExplainedRise;
            }
        };
        if (size() < 2 || !std::ranges::is_sorted(startsMs))
            return;
        const bool runsDaily = (startsMs.back() - startsMs.front()) / (size() - 1) >= 16 * hourMs;
        if (!runsDaily)
            takeOut(hourMs, dayMs);
        takeOut(runsDaily ? dayMs : hourMs, 7 * dayMs);
    }

    double median(int from, int to) const
    {
        return quantileOf({m_values.begin() + from, m_values.begin() + std::min(to, size())}, 0.5);
    }

    /// A Monday reads more than a Sunday every week, so runs at unusual times are left out where there are others.
    std::vector<RunPointer> runs(int from, int to) const
    {
        std::vector<RunPointer> usual;
        for (int at = from; at < to; ++at) {
            if (m_isUsualTime[at])
                usual.push_back(m_runs[at]);
        }
        return usual.empty() ? std::vector(m_runs.begin() + from, m_runs.begin() + to) : usual;
    }

    /// The standard deviation, from the differences between neighbours, which steps and single slow runs hardly move.
    double noiseAround(int at, double slope = 0) const
    {
        std::vector<double> differences;
        for (int i = std::max(1, at - contextRuns); i < std::min(size(), at + contextRuns); ++i) {
            if (i != at)
                differences.push_back(std::abs(m_values[i] - m_values[i - 1] - slope));
        }
        // In a short series, one slow run and one step can be half of the differences, so the median is too high.
        const double share = differences.size() < 8 ? 0.4 : 0.5;
        return quantileOf(std::move(differences), share) / 0.954;
    }

    /// The rise per run between each value and the one half the range later.
    std::vector<double> slopesIn(int from, int to) const
    {
        std::vector<double> slopes;
        const int lag = (to - from) / 2;
        for (int i = from; lag > 0 && i + lag < to; ++i)
            slopes.push_back((m_values[i + lag] - m_values[i]) / lag);
        return slopes;
    }

    /// Whether two medians of so many runs differ by more than chance. A longer series has more chances.
    bool exceedsNoise(double rise, double noise, int runsBefore, int runsAfter, bool isExplained) const
    {
        const double deviations = (isExplained ? 1.8 : 2.6) + 0.45 * std::log(size());
        return rise >= deviations * 1.2 * noise * std::sqrt(1.0 / runsBefore + 1.0 / runsAfter);
    }

    /// The runs from one position on that are past the middle between two levels, until two in a row are not.
    struct Streak {
        int length = 0;
        int runsPast = 0;
        bool reachesEnd = false;
    };
    Streak streakFrom(int at, const std::function<bool(double)>& isPast) const
    {
        Streak streak;
        for (int i = at; i < std::min(size(), at + levelRuns) && i <= at + streak.length + 1; ++i) {
            if (isPast(m_values[i])) {
                streak.length = i - at + 1;
                ++streak.runsPast;
            }
        }
        streak.reachesEnd = at + streak.length == size();
        return streak;
    }

    /// Whether this holds for each run in `[from, at)` with each of the next few.
    bool setsApart(int from, int at, const std::function<bool(int before, int after)>& differs) const
    {
        for (int before = from; before < at; ++before) {
            for (int after = at; after < std::min(size(), at + comparedRuns); ++after) {
                if (!differs(before, after))
                    return false;
            }
        }
        return true;
    }

    /// A cause that all runs after a step have, and none before it, is no chance however noisy the durations are.
    bool hasLastingCause(const LevelChange& step, int from) const
    {
        const SlowdownReason reason = step.differences.reason;
        if (reason == SlowdownReason::Unknown || step.at - from < comparedRuns)
            return false;
        if (reason != SlowdownReason::Data) {
            return setsApart(step.at - comparedRuns, step.at, [&](int before, int after) {
                return differencesBetween({&m_runs[before], 1}, {&m_runs[after], 1}).reason == reason;
            });
        }
        // The input varies from day to day, so it takes more runs to tell.
        return step.at + comparedRuns <= size() && setsApart(from, step.at, [this](int before, int after) {
                   return growthOf({{}, m_runs[before]->input, m_runs[after]->input}) >= 1.25;
               });
    }

    /// The end of a slowdown needs less proof than its start.
    bool isRecovery(const LevelChange& step, int levelStart) const
    {
        return levelStart > 0 && step.at + comparedRuns <= size()
            && setsApart(std::max(levelStart, step.at - levelRuns), step.at, [this](int before, int after) {
                   return m_values[before] - m_values[after] >= leastExplainedRise;
               });
    }

    std::optional<LevelChange> stepAt(int at, int levelStart) const
    {
        const int from = std::max(levelStart, at - levelRuns);
        LevelChange step{at, median(from, at), median(at, at + comparedRuns)};
        const double sign = step.rise() < 0 ? -1 : 1;
        const double middle = step.before + step.rise() / 2;
        const auto isPast = [=](double value) { return sign * (value - middle) > 0; };
        if (std::abs(step.rise()) < leastExplainedRise || !isPast(m_values[at]) || !isPast(m_values[at + 1]))
            return std::nullopt;

        const Streak streak = streakFrom(at, isPast);
        // The streak may hold a later step too, which must not count towards this step's size.
        if (const double level = median(at, at + streak.length); sign * level < sign * step.after)
            step.after = level;
        if (sign > 0)
            step.differences = differencesBetween(runs(std::max(from, at - comparedRuns), at),
                                                  runs(at, at + std::min(streak.length, comparedRuns)));
        const bool isExplained = step.differences.reason != SlowdownReason::Unknown;

        // A level that the job has often had, as on weekends, must last longer to be a change.
        const auto seen = static_cast<int>(
            std::count_if(m_values.begin() + std::max(levelStart, at - contextRuns), m_values.begin() + at, isPast));
        const int leastRuns = seen >= 2 ? std::min(3 + seen, 7) : (isExplained ? 3 : 4);
        const bool lasts = streak.runsPast >= leastRuns || (streak.reachesEnd && seen < 2);
        const bool isLarge =
            std::abs(step.rise()) >= (isExplained || sign < 0 ? leastExplainedRise : leastUnexplainedRise)
            && std::abs(toMs(step.after) - toMs(step.before)) >= leastRiseMs
            && (exceedsNoise(std::abs(step.rise()), noiseAround(at), at - from, streak.length, isExplained)
                || hasLastingCause(step, from) || isRecovery(step, levelStart));
        const bool isSteady = 4 * streak.runsPast >= 3 * streak.length;
        return lasts && isLarge && isSteady ? std::optional(step) : std::nullopt;
    }

    /// One or two runs before a step may have been the unusual ones, above all where their like comes again.
    bool hasBaseline(const LevelChange& step, int levelStart) const
    {
        const int runsBefore = step.at - levelStart;
        const auto isLikeBefore = [&](double value) {
            return std::abs(value - step.before) < std::abs(value - step.after);
        };
        const bool returns = std::any_of(m_values.begin() + step.at,
                                         m_values.begin() + std::min(size(), step.at + levelRuns), isLikeBefore);
        return runsBefore >= 3 || (!returns && (runsBefore == 2 || step.differences.reason != SlowdownReason::Unknown));
    }

    /// Noise can hide a step at its first run, so that it is found a little later.
    int firstRunOf(const LevelChange& step, int levelStart) const
    {
        int first = step.at;
        double gain = 0;
        double bestGain = std::abs(step.rise()) / 4;
        for (int i = step.at - 1; i > std::max(levelStart, step.at - levelRuns / 2); --i) {
            gain += std::abs(m_values[i] - step.before) - std::abs(m_values[i] - step.after);
            if (gain > bestGain)
                std::tie(first, bestGain) = std::pair(i, gain);
        }
        return first;
    }

    std::vector<LevelChange> findSteps() const
    {
        std::vector<LevelChange> steps;
        for (int at = 1, levelStart = 0; at + 1 < size(); ++at) {
            if (std::optional<LevelChange> step = stepAt(at, levelStart)) {
                if (const int first = firstRunOf(*step, levelStart); first != at) {
                    step->at = first;
                    step->differences = differencesBetween(runs(std::max(levelStart, first - comparedRuns), first),
                                                           runs(first, std::min(size(), first + comparedRuns)));
                }
                if (!hasBaseline(*step, levelStart))
                    continue;
                levelStart = step->at;
                steps.push_back(*step);
                ++at;
            }
        }
        return steps;
    }

    /// Steady growth looks like a step every so often. A true step stays once the slope on both sides is taken out.
    std::vector<LevelChange> withoutPartsOfSlopes(const std::vector<LevelChange>& steps) const
    {
        const auto mayBeSlope = [](const LevelChange& step) {
            return step.rise() > 0
                && (step.differences.reason == SlowdownReason::Data
                    || step.differences.reason == SlowdownReason::Unknown);
        };
        std::vector<LevelChange> kept;
        for (auto step = steps.begin(); step != steps.end(); ++step) {
            const auto next = std::find_if(step + 1, steps.end(), [&](const LevelChange& later) {
                return !mayBeSlope(later) || !isOnSlope(later, step->at, size());
            });
            const int from = kept.empty() ? 0 : kept.back().at;
            if (!mayBeSlope(*step) || !isOnSlope(*step, from, next == steps.end() ? size() : next->at))
                kept.push_back(*step);
        }
        return kept;
    }

    bool isOnSlope(const LevelChange& step, int from, int to) const
    {
        from = std::max(from, step.at - contextRuns);
        to = std::min(to, step.at + contextRuns);
        std::vector<double> slopes = slopesIn(from, step.at);
        std::ranges::copy(slopesIn(step.at, to), std::back_inserter(slopes));
        const double slope = std::max(0.0, quantileOf(slopes, to - from < 12 ? 0.25 : 0.5));
        const auto levelAtStep = [&](int first, int end) {
            std::vector<double> values;
            for (int i = first; i < end; ++i)
                values.push_back(m_values[i] - slope * (i - step.at));
            return quantileOf(std::move(values), 0.5);
        };
        const double jump = levelAtStep(step.at, std::min(to, step.at + levelRuns / 2))
            - levelAtStep(std::max(from, step.at - levelRuns / 2), step.at);
        return to - from >= 5 && slope > 0
            && (jump < step.rise() / 2 || jump < leastExplainedRise * 0.75
                || (to - from >= 12 && jump < 3 * noiseAround(step.at, slope) && slope * (to - from) > jump));
    }

    std::optional<LevelChange> gradualGrowthIn(int from, int to) const
    {
        if (to - from < 5)
            return std::nullopt;
        const int endRuns = std::clamp((to - from) / 4, 2, levelRuns);
        LevelChange growth{to - 1, median(from, from + endRuns), median(to - endRuns, to), {}, true};
        const double slope = quantileOf(slopesIn(from, to), 0.3);
        if (growth.rise() < leastExplainedRise || slope * (to - from) < growth.rise() / 2
            || toMs(growth.after) - toMs(growth.before) < leastRiseMs)
            return std::nullopt;
        const int compared = std::min(endRuns, comparedRuns);
        growth.differences = differencesBetween(runs(from, from + compared), runs(to - compared, to));
        const bool isExplained = growth.differences.reason != SlowdownReason::Unknown;
        if ((!isExplained && growth.rise() < leastUnexplainedRise)
            || !exceedsNoise(growth.rise(), noiseAround((from + to) / 2, slope), endRuns, endRuns, isExplained))
            return std::nullopt;
        const double clearlySlower = growth.before + leastExplainedRise;
        while (growth.at > from + 1 && median(growth.at - 2, std::min(to, growth.at + 1)) >= clearlySlower)
            --growth.at;
        return growth;
    }

    std::vector<LevelChange> withGradualGrowth(const std::vector<LevelChange>& steps) const
    {
        std::vector<LevelChange> changes;
        for (std::size_t i = 0; i <= steps.size(); ++i) {
            if (const auto growth =
                    gradualGrowthIn(i > 0 ? steps[i - 1].at : 0, i < steps.size() ? steps[i].at : size()))
                changes.push_back(*growth);
            if (i < steps.size())
                changes.push_back(steps[i]);
        }
        return changes;
    }

    std::vector<std::size_t> m_positions; ///< among all runs
    std::vector<RunPointer> m_runs;
    std::vector<double> m_values; ///< without the daily and weekly pattern
    std::vector<bool> m_isUsualTime;
};

} // namespace

Trend trendOf(const std::vector<RunPointer>& runs)
{
    return DurationSeries(runs).trend();
}

} // namespace skewscope
