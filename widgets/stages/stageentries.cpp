#include "widgets/stages/stageentries.h"

#include "model/diagnosis/explanation.h"
#include "model/diagnosis/profile.h"

namespace skewscope {
namespace {

bool hasFinding(const Profile& profile, StageKey key)
{
    return std::ranges::any_of(profile.findingsOf(key), &Finding::isWorthMentioning);
}

bool containsWord(const Profile& profile, const StageProfile& stage, const Job* job, const QString& word)
{
    const auto occursIn = [&word](const QString& text) { return text.contains(word, Qt::CaseInsensitive); };
    const TextPool& text = profile.application->text;
    return occursIn(stage.label->title) || occursIn(stage.label->subtitle) || occursIn(stage.label->callSite)
        || (job && (occursIn(text[job->description]) || occursIn(text[job->group])))
        || (stage.stage->status == StageStatus::Failed && occursIn("failed"))
        || std::ranges::any_of(profile.findingsOf(stage.stage->key), [&](const Finding& finding) {
               return finding.isWorthMentioning() && occursIn(finding.cause.label);
           });
}

bool passes(const Profile& profile, const StageProfile& candidate, const StageFilter& filter, const QStringList& words)
{
    const Application& application = *profile.application;
    const Stage& stage = *candidate.stage;
    if (filter.queryId && stage.queryId != *filter.queryId)
        return false;
    if (filter.timeRange && !filter.timeRange->overlaps(stage.span(application.nowMs)))
        return false;
    const Job* job = application.findJob(stage.jobId);
    if (filter.jobGroup && (!job || job->group != *filter.jobGroup))
        return false;
    return std::ranges::all_of(words, [&](const QString& word) {
        // A number is a stage's: in call sites and descriptions it would match nearly all.
        bool isNumber = false;
        const int number = word.toInt(&isNumber);
        return isNumber && words.size() == 1 ? number == stage.key.id : containsWord(profile, candidate, job, word);
    });
}

std::int64_t orderValue(const Profile& profile, const Stage& stage, StageOrder order)
{
    switch (order) {
    case StageOrder::TimeToWin:
        return hasFinding(profile, stage.key) ? profile.recoverableMs(stage.key) : 0;
    case StageOrder::Duration:
        return stage.span(profile.application->nowMs).durationMs();
    case StageOrder::Tasks:
        return stage.numTasks;
    case StageOrder::DataRead:
        return std::max<std::int64_t>(0, stage.totals[Metric::InputBytes])
            + std::max<std::int64_t>(0, stage.totals[Metric::ShuffleReadBytes]);
    case StageOrder::Spill:
        return spilledBytesOf(stage.totals);
    case StageOrder::Number:
        break;
    }
    return unknown;
}

/// The entries are still in the order of their keys.
void foldRepeats(const Profile& profile, std::vector<StageEntry>& entries)
{
    const auto entryLedBy = [&](const Finding& finding, StageKey key) -> StageEntry* {
        const auto own = profile.findingsOf(key);
        if (own.empty() || own.front().cause != finding.cause)
            return nullptr;
        return &*std::ranges::lower_bound(entries, key, {}, [](const StageEntry& e) { return e.stage->stage->key; });
    };
    for (const Finding& finding : profile.findings) {
        StageEntry* worst =
            finding.count > 1 && finding.isWorthMentioning() ? entryLedBy(finding, finding.stage) : nullptr;
        if (!worst)
            continue;
        worst->repeatCount = finding.count;
        worst->hasTags = true;
        worst->value = finding.recoverableMs;
        for (const StageKey key : finding.repeats) {
            if (StageEntry* repeat = entryLedBy(finding, key))
                repeat->repeatCount = 0;
        }
    }
    std::erase_if(entries, [](const StageEntry& entry) { return entry.repeatCount == 0; });
}

void rank(const Profile& profile, std::vector<StageEntry>& entries, StageOrder order)
{
    // What failed a job, and a warning whose win cannot be measured, still come before the healthy stages.
    // Ties go by the time in which tasks ran, as the default stage does.
    using Rank = std::tuple<int, std::int64_t, std::int64_t>;
    std::vector<std::pair<Rank, StageEntry>> ranked;
    ranked.reserve(entries.size());
    for (const StageEntry& entry : entries) {
        const Stage& stage = *entry.stage->stage;
        const auto findings = profile.findingsOf(stage.key);
        int urgency = 0;
        if (order == StageOrder::TimeToWin && !findings.empty())
            urgency = static_cast<int>(findings.front().severity) + (findings.front().failedJob ? 1 : 0);
        // A bound counts half, as it does among the fixes.
        const bool isBound = order == StageOrder::TimeToWin && !findings.empty()
            && std::ranges::max_element(findings, {}, &Finding::recoverableMs)->isUpperBound;
        const std::int64_t value = std::max<std::int64_t>(0, entry.value) / (isBound ? 2 : 1);
        ranked.emplace_back(Rank(urgency, value, entry.stage->activeMs), entry);
    }
    std::ranges::stable_sort(ranked, std::greater(), &std::pair<Rank, StageEntry>::first);
    std::ranges::transform(ranked, entries.begin(), &std::pair<Rank, StageEntry>::second);
}

} // namespace

std::vector<StageEntry> listStages(const Profile& profile, const StageFilter& filter)
{
    const QStringList words = filter.text.split(' ', Qt::SkipEmptyParts);
    const bool narrows = filter.narrows();
    std::vector<StageEntry> entries;
    for (const auto& candidate : profile.stages) {
        if (narrows && !passes(profile, *candidate, filter, words))
            continue;
        const Stage& stage = *candidate->stage;
        const bool hasTags =
            stage.isRunning() || stage.status == StageStatus::Failed || !tagsOf(profile, stage.key).empty();
        entries.push_back({candidate.get(), orderValue(profile, stage, filter.order), 1, hasTags});
    }
    if (filter.foldsRepeats && !narrows && filter.order == StageOrder::TimeToWin)
        foldRepeats(profile, entries);
    if (filter.order != StageOrder::Number)
        rank(profile, entries, filter.order);
    return entries;
}

} // namespace skewscope
