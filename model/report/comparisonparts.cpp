#include "model/report/comparisonparts.h"

#include "model/compare/accountchanges.h"
#include "model/core/names.h"
#include "model/diagnosis/explanation.h"
#include "model/diagnosis/profile.h"
#include "model/report/runfacts.h"
#include "model/report/verdict.h"
#include "model/text/format.h"

#include <map>

namespace skewscope {
namespace {

using doc::Mood;
using Kind = doc::Table::Kind;

constexpr std::size_t pairsPictured = 3;
constexpr std::size_t pairsListed = 15;
constexpr std::size_t findingsListed = 20;

/// For a figure of which neither more nor less is better.
doc::Text neutralChange(std::int64_t before, std::int64_t after)
{
    const doc::Text change = growthText(before, after);
    return {change.text, change.mood == Mood::Muted ? Mood::Muted : Mood::Neutral};
}

struct Measure {
    const char* label;
    std::int64_t (*of)(const Workload&);
    QString (*format)(std::int64_t);
    doc::Text (*compare)(std::int64_t before, std::int64_t after) = growthText;

    doc::Text change(const Workload& before, const Workload& after) const { return compare(of(before), of(after)); }
};

template <Metric Which>
std::int64_t total(const Workload& work)
{
    return work.totals[Which];
}

constexpr Measure duration{"Duration", [](const Workload& work) { return work.durationMs; }, formatDuration,
                           changeOfTime};
constexpr Measure tasks{"Tasks", [](const Workload& work) { return work.taskCount; }, formatCount, neutralChange};
constexpr Measure failedTasks{"Failed tasks", [](const Workload& work) { return work.failedTaskCount; }, formatCount};
constexpr Measure slowestTask{"Slowest task", [](const Workload& work) { return work.slowestTaskMs; }, formatDuration,
                              changeOfTime};
constexpr Measure taskTime{"Task time", total<Metric::RunTime>, formatDuration, changeOfTime};
constexpr Measure gcTime{"GC time", total<Metric::GcTime>, formatDuration, changeOfTime};
constexpr Measure input{"Input read", total<Metric::InputBytes>, formatBytes, neutralChange};
constexpr Measure inputRecords{"Input records", total<Metric::InputRecords>, formatShortCount, neutralChange};
constexpr Measure shuffleRead{"Shuffle read", total<Metric::ShuffleReadBytes>, formatBytes};
constexpr Measure shuffled{"Shuffled", total<Metric::ShuffleWriteBytes>, formatBytes};
constexpr Measure spill{"Spill", [](const Workload& work) { return spilledBytesOf(work.totals); }, formatBytes};

doc::KeyFigures keyFigures(const Workload& before, const Workload& after, std::initializer_list<Measure> measures)
{
    doc::KeyFigures figures;
    for (const Measure& measure : measures) {
        const doc::Text change = measure.change(before, after);
        figures.push_back({measure.label, change.text.isEmpty() ? doc::Text{"unknown", Mood::Muted} : change,
                           measure.format(measure.of(before)) + " → " + measure.format(measure.of(after))});
    }
    return figures;
}

/// The pairs that do the same and changed alike, as those of a loop or a stream do.
struct Repeats {
    const StagePair* first = nullptr;
    std::int64_t count = 0;
    Workload before;
    Workload after;
};

/// The largest change in duration first.
std::vector<Repeats> mergeRepeats(const Comparison& comparison)
{
    std::vector<Repeats> merged;
    std::map<std::pair<Match, std::uint64_t>, std::size_t> positions;
    for (const StagePair& pair : comparison.stages) {
        const StageLabel& label = *(pair.before ? pair.before : pair.after)->label;
        const auto [position, isNew] = positions.try_emplace({pair.match, label.shape}, merged.size());
        Repeats& repeats = isNew ? merged.emplace_back(Repeats{&pair}) : merged[position->second];
        ++repeats.count;
        if (pair.before)
            repeats.before += workloadOf(*comparison.before, *pair.before);
        if (pair.after)
            repeats.after += workloadOf(*comparison.after, *pair.after);
    }
    std::ranges::stable_sort(merged, std::greater(), [](const Repeats& repeats) {
        return std::abs(repeats.after.durationMs - repeats.before.durationMs);
    });
    return merged;
}

} // namespace

QString runsDescription(const Comparison& comparison)
{
    const auto brief = [](const Application& application) {
        return applicationName(application) + ", " + formatTimestamp(application.span().startMs);
    };
    return "Before: " + brief(*comparison.before->application) + " · After: " + brief(*comparison.after->application);
}

QString pairTitle(const StagePair& pair)
{
    const QString words = pair.match == Match::Changed || pair.match == Match::Broadcast || pair.alsoIn
        ? " (" + matchWords(pair) + ')'
        : QString();
    return (pair.before ? pair.before : pair.after)->label->title + words;
}

QString pairIds(const StagePair& pair)
{
    const auto idOf = [](const StageProfile* stage) {
        return stage ? formatStageKey(stage->stage->key) : QString("–");
    };
    return idOf(pair.before) + " → " + idOf(pair.after);
}

std::int64_t sharedDurationMs(const Comparison& comparison, const StagePair& pair)
{
    return std::max(pair.before ? workloadOf(*comparison.before, *pair.before).durationMs : 0,
                    pair.after ? workloadOf(*comparison.after, *pair.after).durationMs : 0);
}

doc::KeyFigures keyChanges(const Comparison& comparison)
{
    doc::KeyFigures figures =
        keyFigures(comparison.workBefore, comparison.workAfter, {duration, slowestTask, tasks, shuffled, spill});
    // A run that broke off has not become quicker.
    if (outcomeOf(*comparison.after) != Outcome::Finished) {
        for (doc::KeyFigure& figure : figures)
            figure.value.mood = figure.value.mood == Mood::Good ? Mood::Muted : figure.value.mood;
    }
    return figures;
}

doc::KeyFigures keyChanges(const Comparison& comparison, const StagePair& pair)
{
    return keyFigures(workloadOf(*comparison.before, *pair.before), workloadOf(*comparison.after, *pair.after),
                      {duration, slowestTask, tasks, shuffleRead, spill});
}

doc::Table stageChanges(const Comparison& comparison)
{
    doc::Table table{{{"Stage", Kind::Number}, {"What it does"}}};
    for (const char* title : {"Before", "After", "Change", "Tasks"})
        table.columns.push_back({title, Kind::Number});
    const std::vector<Repeats> merged = mergeRepeats(comparison);
    for (const auto& [pair, count, before, after] : std::span(merged).first(std::min(pairsListed, merged.size()))) {
        const auto figure = [](const Measure& measure, const StageProfile* stage, const Workload& work) {
            return stage ? measure.format(measure.of(work)) : QString("–");
        };
        table.rows.push_back(
            {{pairIds(*pair)},
             {pairTitle(*pair) + (count > 1 ? ", and " + formatCount(count - 1) + " like it" : QString())},
             {figure(duration, pair->before, before)},
             {figure(duration, pair->after, after)},
             duration.change(before, after),
             {figure(tasks, pair->before, before) + " → " + figure(tasks, pair->after, after)}});
    }
    table.noteRowsLeftOut(merged.size());
    return table;
}

doc::Table timeChanges(const Comparison& comparison)
{
    constexpr std::size_t rowsListed = 6;
    std::vector<AccountChange> changes = accountChanges(comparison);
    if (changes.size() > rowsListed + 1) {
        AccountChange others{formatCounted(std::ssize(changes) - std::int64_t{rowsListed}, "other item")};
        for (; changes.size() > rowsListed; changes.pop_back()) {
            others.beforeMs += changes.back().beforeMs;
            others.afterMs += changes.back().afterMs;
        }
        changes.push_back(std::move(others));
    }
    doc::Table table{{{"Time in"}, {"Before", Kind::Number}, {"After", Kind::Number}, {"Change", Kind::Number}}};
    for (const auto& [title, beforeMs, afterMs] : changes) {
        const std::int64_t growthMs = afterMs - beforeMs;
        const QString growth = (growthMs < 0 ? "−" : "+") + formatDuration(std::abs(growthMs));
        table.rows.push_back({{title},
                              {beforeMs > 0 ? formatDuration(beforeMs) : "–"},
                              {afterMs > 0 ? formatDuration(afterMs) : "–"},
                              {growthMs == 0 ? "same" : growth, changeOfTime(beforeMs, afterMs).mood}});
    }
    return table;
}

doc::Table totalChanges(const Comparison& comparison)
{
    doc::Table table{{{"The whole run"}, {"Before", Kind::Number}, {"After", Kind::Number}, {"Change", Kind::Number}}};
    for (const Measure& measure :
         {duration, taskTime, slowestTask, gcTime, tasks, failedTasks, input, inputRecords, shuffled, spill}) {
        const std::int64_t before = measure.of(comparison.workBefore);
        const std::int64_t after = measure.of(comparison.workAfter);
        table.rows.push_back({{measure.label},
                              {measure.format(before)},
                              {measure.format(after)},
                              measure.change(comparison.workBefore, comparison.workAfter)});
    }
    return table;
}

doc::Table settingChanges(const Comparison& comparison)
{
    doc::Table table{{{"Setting", Kind::Code}, {"Before"}, {"After"}}};
    const auto cell = [](const std::optional<QString>& value) {
        return value ? doc::Text{*value} : doc::Text{"not set", Mood::Muted};
    };
    for (const SettingChange& change : comparison.settings) {
        const SettingTexts texts = textsOf(comparison, change);
        table.rows.push_back({{texts.key}, cell(texts.before), cell(texts.after)});
    }
    return table;
}

QString FindingChange::winText() const
{
    return recoverableMs > 0 ? formatWin(recoverableMs, isUpperBound) : "–";
}

std::vector<FindingChange> findingChanges(const Comparison& comparison)
{
    std::vector<FindingChange> changes;
    const auto add = [&](const std::vector<const Finding*>& findings, const Profile& profile, const doc::Text& status) {
        for (const Finding* finding : std::span(findings).first(std::min(findingsListed, findings.size())))
            changes.push_back({status, headlineOf(profile, *finding), finding->recoverableMs,
                               profile.findStage(finding->stage), finding->isUpperBound});
    };
    add(comparison.introduced, *comparison.after, {"new", Mood::Hot});
    for (const TaskSpike& spike :
         std::span(comparison.spikes).first(std::min(findingsListed, comparison.spikes.size()))) {
        changes.push_back({{"new", Mood::Hot},
                           explainSpike(comparison, spike).headline,
                           findingOf(spike).recoverableMs,
                           spike.stage});
    }
    add(comparison.resolved, *comparison.before, {"resolved", Mood::Good});
    add(comparison.remaining, *comparison.after, {"remains", Mood::Notice});
    add(comparison.unverified, *comparison.before, {"not checked", Mood::Muted});
    return changes;
}

std::vector<const StagePair*> notablePairs(const Comparison& comparison)
{
    std::vector<const StagePair*> pairs;
    for (const FindingChange& change : findingChanges(comparison)) {
        const StagePair* pair = pairs.size() < pairsPictured ? comparison.pairOf(change.stage) : nullptr;
        if (pair && std::ranges::count(pairs, pair) == 0)
            pairs.push_back(pair);
    }
    if (pairs.empty() && !comparison.stages.empty()) {
        pairs.push_back(&*std::ranges::max_element(comparison.stages, {}, [&](const StagePair& pair) {
            return std::pair(pair.before && pair.after, sharedDurationMs(comparison, pair));
        }));
    }
    return pairs;
}

} // namespace skewscope
