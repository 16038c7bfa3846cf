#include "model/analysis/streams.h"
#include "model/analysis/timespans.h"
#include "model/core/names.h"
#include "model/diagnosis/rule.h"
#include "model/diagnosis/stagecase.h"

namespace skewscope {
namespace {

constexpr Cause streamBehindCause{"stream-behind", "falls behind", Cause::Scale::Own};

using Batches = std::span<const Batch>;

/// The share of the batches in which the figure is higher than in the one before.
double shareOfRises(Batches batches, std::int64_t Batch::*field)
{
    std::int64_t rises = 0;
    for (std::size_t at = 1; at < batches.size(); ++at)
        rises += batches[at].*field > batches[at - 1].*field ? 1 : 0;
    return ratioOf(rises, std::ssize(batches) - 1);
}

/// While the input rate climbs, the batches of a sound stream grow too. They level off as long as the rows of one
/// second add less than a second to a batch.
bool isRampingUp(Batches early, Batches middle, Batches late)
{
    const auto rateIn = [](Batches part) {
        std::vector<double> rates;
        std::ranges::transform(part, std::back_inserter(rates), &Batch::inputRowsPerSecond);
        std::ranges::sort(rates);
        return rates[rates.size() / 2];
    };
    const auto loadSince = [&](Batches part) {
        const double addedRows = medianOver(late, &Batch::inputRows) - medianOver(part, &Batch::inputRows);
        const double addedMs = medianOver(late, &Batch::durationMs) - medianOver(part, &Batch::durationMs);
        return rateIn(late) * addedMs / 1000 / std::max(1.0, addedRows);
    };
    return rateIn(early) > 0 && rateIn(late) > 1.15 * rateIn(early)
        && std::max(loadSince(early), loadSince(middle)) < 0.95;
}

/// The source has less and less left to read, or the batches have passed their peak.
bool isCatchingUp(Batches batches)
{
    const Batches last = batches.last(3);
    const auto falls = [&](std::int64_t Batch::*field) {
        return last[0].*field > last[1].*field && last[1].*field > last[2].*field && last[2].*field >= 0;
    };
    return falls(&Batch::backlog) || (falls(&Batch::durationMs) && 5 * last[2].durationMs < 4 * last[0].durationMs);
}

/// Batches that follow each other at once take all rows that arrived during the one before. Where rows arrive faster
/// than they are processed, each is longer than the last. Otherwise they level off, which is no fault.
bool keepGrowing(Batches batches, double leastGrowth)
{
    // A sound stream also grows over its first few batches, so those must have come further.
    const std::int64_t shortestWorryingMs = batches.size() < 6 ? 5000 : 2000;
    const std::size_t third = batches.size() / 3;
    const Batches early = batches.first(third);
    const Batches middle = batches.subspan(third, batches.size() - 2 * third);
    const Batches late = batches.last(third);
    const double earlyMs = medianOver(early, &Batch::durationMs);
    const double middleMs = medianOver(middle, &Batch::durationMs);
    const double lateMs = medianOver(late, &Batch::durationMs);
    const bool stillGrows = third < 2
        || medianOver(late.last(third / 2), &Batch::durationMs) > medianOver(late.first(third / 2), &Batch::durationMs);
    // Durations that creep up over many batches follow the day's load.
    const std::int64_t lagGainedMs = batches.back().durationMs - batches.front().durationMs;
    const bool losesGround = ratioOf(lagGainedMs, batches.back().startMs - batches.front().startMs) >= 0.02;
    // Growth with many setbacks may be noise, unless it is large.
    const double rises = shareOfRises(batches, &Batch::durationMs);
    const bool isSteady = rises >= 0.9 || (rises >= 0.6 && lateMs >= 2 * earlyMs);
    const double earlyRows = medianOver(early, &Batch::inputRows);
    return batches.back().durationMs >= shortestWorryingMs && lateMs >= leastGrowth * earlyMs
        && middleMs >= 1.1 * earlyMs && lateMs - middleMs >= 0.75 * (middleMs - earlyMs) && stillGrows && losesGround
        && isSteady && (earlyRows <= 0 || medianOver(late, &Batch::inputRows) >= 1.25 * earlyRows)
        && !isRampingUp(early, middle, late) && !isCatchingUp(batches);
}

/// The last batches, where they keep growing; else none.
Batches growingBatches(const StreamFacts& facts)
{
    constexpr std::size_t mostLookedAt = 120;
    const Batches batches = facts.batches();
    // The first batch warms the JVM up, and takes whatever had piled up.
    std::size_t count = 1;
    while (count < mostLookedAt && count + 1 < batches.size() && facts.followsAtOnce(batches.size() - count))
        ++count;
    if (count >= 3 && keepGrowing(batches.last(count), 1.4))
        return batches.last(count);
    // A stream without a trigger never waits, so its trouble may have begun lately.
    for (const std::size_t recent : {30U, 12U, 6U}) {
        if (recent < count && keepGrowing(batches.last(recent), 2))
            return batches.last(recent);
    }
    return {};
}

/// Under a limit such as maxOffsetsPerTrigger the batches stay equal, and the source's backlog grows instead.
Batches batchesWithGrowingBacklog(const StreamFacts& facts)
{
    for (const auto& [most, leastRises] : {std::pair(30U, 0.8), std::pair(12U, 0.9)}) {
        const Batches batches = facts.batches().last(std::min<std::size_t>(facts.batches().size(), most));
        if (batches.size() >= 6 && std::ranges::all_of(batches, isKnown, &Batch::backlog)
            && shareOfRises(batches, &Batch::backlog) >= leastRises
            && batches.back().backlog > batches[batches.size() / 2].backlog
            && batches.back().backlog > batches.last(4).front().backlog)
            return batches;
    }
    return {};
}

/// Whether the unfinished batch has taken several times as long as the trigger, and as any batch of late.
bool isStuck(const StreamFacts& facts)
{
    constexpr std::int64_t shortestMs = 30'000;
    if (!facts.unfinished || facts.batches().size() < 3)
        return false;
    // The first batch takes whatever had piled up.
    const Batches recent = facts.batches().last(std::min<std::size_t>(facts.batches().size() - 1, 120));
    const std::int64_t longestMs = std::ranges::max_element(recent, {}, &Batch::durationMs)->durationMs;
    return facts.unfinished->durationMs >= std::max({shortestMs, 5 * longestMs, 3 * facts.triggerMs});
}

/// "The stream alerts is falling behind: "
QString openingOf(const FindingContext& context)
{
    const Stream& stream = *context.application.streams[context.finding.stream];
    const QString name = streamName(context.application, context.finding.stream);
    const bool isOver = isKnown(stream.endMs) || context.application.info.completed;
    return (stream.name == TextId::None ? withCapital(name) : "The stream " + name)
        + (isOver ? " was falling behind: " : " is falling behind: ");
}

struct StuckBatchEvidence : Evidence {
    Batch batch;
    std::int64_t usualMs = 0;

    QString headline(const FindingContext& context) const override
    {
        return openingOf(context) + "batch " + QString::number(batch.id) + " had not ended after "
            + formatDuration(batch.durationMs) + ", and a usual batch takes " + formatDuration(usualMs) + '.';
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        explanation.steps = {{.question = "Does the stream keep up?",
                              .answer = "No",
                              .evidence = "It reads no new rows until batch " + QString::number(batch.id) + " ends."}};
        const Stage* stage = workOfBatch(context.application, context.finding.stream, batch.id).longestStage;
        const std::int64_t stageMs = stage ? stage->span(context.application.nowMs).durationMs() : 0;
        FlowStep& step = explanation.steps.emplace_back(FlowStep{.question = "What takes the time?"});
        if (stage && 2 * stageMs >= batch.durationMs) {
            step.answer = "Stage " + formatStageKey(stage->key);
            step.evidence = withCapital(stageReference(context.profile, stage->key)) + " ran for "
                + formatDuration(stageMs) + " of that batch.";
            explanation.notes += "A thread dump shows what its tasks wait for. To take one while they run, attach "
                                 "Skewscope to the Spark UI and click “What is it doing?”.";
        } else {
            step.answer = "No single stage";
            step.evidence = "Look at the sink's commit, and at any foreachBatch code that waits or loops.";
        }
    }
};

QString rowsASecond(double rate)
{
    return rate < 10 ? QString::number(rate, 'f', 1) : formatCount(std::llround(rate));
}

QString partitionAdvice(const StageCase& stageCase, int partitionCount)
{
    const QString count = "at least " + formatCount(partitionCount);
    if (isKnown(stageCase.findNode(OperatorKind::Coalesce)))
        return "Remove the coalesce(), or raise its count to " + count + '.';
    if (stageCase.readsRepartition())
        return "Raise the count in your repartition() to " + count + '.';
    if (stageCase.stage.totals[Metric::ShuffleReadRecords] <= 0)
        return "Split its input into " + count
            + " partitions: with minPartitions for Kafka, else with a repartition before the costly step.";
    return "Raise spark.sql.shuffle.partitions to " + count
        + ". The checkpoint pins that number, so the stream needs a new checkpoint, and its state then starts empty.";
}

struct StreamBehindEvidence : Evidence {
    StreamFacts facts;
    Batches batches; ///< the last ones of `facts`
    bool isBacklog = false;

    /// How many times faster the batches would have to be.
    double overload() const
    {
        std::int64_t busyMs = 0;
        for (const Batch& batch : batches.subspan(1))
            busyMs += batch.durationMs;
        return ratioOf(busyMs, batches.back().startMs - batches.front().startMs);
    }
    bool hasTimeToSpare() const { return isBacklog && overload() < 0.7; }

    QString headline(const FindingContext& context) const override
    {
        const QString opening = openingOf(context);
        if (isBacklog)
            return opening + "its source's backlog grew from " + formatCount(batches.front().backlog) + " to "
                + formatCount(batches.back().backlog) + '.';
        return opening + "its batches grew from " + formatDuration(batches.front().durationMs) + " to "
            + formatDuration(batches.back().durationMs)
            + (isKnown(facts.triggerMs) ? ", on a trigger of " + formatDuration(facts.triggerMs) + '.' : ".");
    }

    FlowStep paceStep() const
    {
        const QString range = QString("batches %1 to %2").arg(batches.front().id).arg(batches.back().id);
        FlowStep step{.question = "Does the stream keep up?", .answer = "No"};
        const Throughput rates = throughputOf(batches);
        if (isBacklog)
            step.evidence =
                "Over " + range + ", almost every batch left more offsets or files unread than the one before.";
        else if (rates.arriving > 0)
            step.evidence = "Over " + range + ", " + rowsASecond(rates.arriving) + " rows a second arrived, but only "
                + rowsASecond(rates.processed)
                + " a second were processed. So each batch leaves more rows for the next.";
        else
            step.evidence =
                "Each of " + range + " began as soon as the one before had ended, and they kept getting longer.";
        return step;
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        explanation.steps = {paceStep()};
        if (hasTimeToSpare()) {
            explanation.steps.push_back({.question = "Is it busy?",
                                         .answer = "No",
                                         .evidence = "Batches ran for " + formatPercent(overload()) + " of the time."});
            explanation.fixes = {
                {.name = "raise-batch-limit",
                 .title = "Let each batch read more",
                 .advice = "Raise maxOffsetsPerTrigger or maxFilesPerTrigger, or shorten the trigger."}};
            return;
        }
        const Batch& last = batches.back();
        const BatchWork work = workOfBatch(context.application, context.finding.stream, last.id);
        std::vector<TimeSpan> spans;
        for (const Stage* stage : work.stages)
            spans.push_back(stage->span(context.application.nowMs));
        const std::int64_t stagesMs = totalMs(united(std::move(spans)));
        const QString ofBatch =
            " of the " + formatDuration(last.durationMs) + " of batch " + QString::number(last.id) + '.';
        FlowStep& step = explanation.steps.emplace_back(FlowStep{.question = "What takes the time?"});
        if (const StageProfile* stage = work.longestStage ? context.profile.findStage(work.longestStage->key) : nullptr;
            stage && 2 * stagesMs >= last.durationMs) {
            step.answer = "Stage " + formatStageKey(stage->stage->key);
            step.evidence = withCapital(stageReference(context.profile, stage->stage->key)) + " took "
                + formatDuration(stage->stage->span(context.application.nowMs).durationMs()) + ofBatch + " It had "
                + formatCounted(stage->stage->numTasks, "task") + " for "
                + formatCounted(stage->capacity.count, "task slot") + '.';
            adviseOnStage(context, *stage, explanation);
        } else if (facts.hasProgress) {
            const auto phase =
                static_cast<BatchPhase>(std::ranges::max_element(last.phases.ms) - last.phases.ms.begin());
            step.answer = batchPhaseName(phase);
            step.evidence = "The phase " + step.answer + " took " + formatDuration(last.phases[phase]) + ofBatch;
            if (phase != BatchPhase::AddBatch || !work.queries.empty())
                explanation.fixes = {driverFix(phase)};
        } else {
            step.answer = "The driver";
            step.evidence = "Stages ran for only " + formatDuration(stagesMs) + ofBatch;
        }
    }

    static Fix driverFix(BatchPhase phase)
    {
        const auto fix = [](const char* title, const QString& advice) {
            return Fix{.name = "speed-up-batches", .title = title, .advice = advice + " More executors will not help."};
        };
        switch (phase) {
        case BatchPhase::LatestOffset:
        case BatchPhase::GetBatch:
            return fix("Let the driver find new data faster",
                       "The driver spends the batch finding new data. For files, move old ones away with cleanSource, "
                       "so that it lists fewer.");
        case BatchPhase::WalCommit:
        case BatchPhase::CommitOffsets:
            return fix("Move the checkpoint to quicker storage",
                       "The driver spends the batch writing to the checkpoint.");
        case BatchPhase::QueryPlanning:
            return fix("Shorten the plan", "The driver plans the query anew for each batch.");
        case BatchPhase::AddBatch:
            break;
        }
        return fix("Take work off the driver",
                   "For most of the batch no stage runs. Look at the sink's commit, and at any foreachBatch code that "
                   "collects rows or loops over them.");
    }

    void adviseOnStage(const FindingContext& context, const StageProfile& stage, Explanation& explanation) const
    {
        const Slots& capacity = stage.capacity;
        const int tasks = stage.stage->numTasks;
        const Percentiles& times = stage.summary.times();
        if (tasks > 2 && times.max > 3 * times.median
            && 2 * times.max > stage.stage->span(context.application.nowMs).durationMs()) {
            explanation.notes += sentences({"One task took most of that stage, so more cores will not help.",
                                            stage.stragglers.empty() ? "" : "Open the stage for its cause."});
            return;
        }
        // A fifth more than just enough, so that it also catches up.
        const int neededSlots =
            static_cast<int>(std::min(std::ceil(std::min(capacity.count, tasks) * overload() * 1.2), 1e6));
        const QString partitions = partitionAdvice(StageCase(*context.profile.analysis, stage), neededSlots);
        if (isBacklog) {
            explanation.fixes = {{.name = "add-cores",
                                  .title = "Give the stream more cores",
                                  .advice = "It is busy all the time. Add cores and partitions, and then raise "
                                            "maxOffsetsPerTrigger or maxFilesPerTrigger."}};
        } else if (neededSlots <= capacity.count) {
            explanation.fixes = {
                {.name = "more-partitions",
                 .title = "Use the idle cores",
                 .advice = "The cores would keep up, but the stage has too few tasks for them. " + partitions}};
        } else {
            const std::int64_t cores = std::int64_t{neededSlots} * capacity.coresPerTask;
            explanation.fixes = {{.name = "add-cores",
                                  .title = "Give the stream " + formatCounted(cores, "core"),
                                  .advice = sentences({"It has to be " + formatRatio(overload())
                                                           + " as fast to keep up, and a little more to catch up.",
                                                       tasks < neededSlots ? partitions : QString()})}};
        }
        explanation.notes += "A longer trigger will not help, since the rows arrive all the same.";
    }
};

std::optional<Finding> findingOn(const StreamFacts& facts)
{
    constexpr std::int64_t criticalBatchMs = 300'000;
    const auto findingOver = [](Batches batches, bool isLate, std::shared_ptr<const Evidence> evidence) {
        const Batch& last = batches.back();
        return Finding{.cause = streamBehindCause,
                       .severity =
                           isLate && last.durationMs >= criticalBatchMs ? Severity::Critical : Severity::Warning,
                       .level = Level::Stream,
                       .span = {batches.front().startMs, last.startMs + last.durationMs},
                       .evidence = std::move(evidence)};
    };
    if (isStuck(facts)) {
        const auto evidence = std::make_shared<StuckBatchEvidence>();
        evidence->batch = *facts.unfinished;
        evidence->usualMs = std::llround(medianOver(facts.batches(), &Batch::durationMs));
        return findingOver({&evidence->batch, 1}, true, evidence);
    }
    const Batches growing = growingBatches(facts);
    const Batches batches = growing.empty() ? batchesWithGrowingBacklog(facts) : growing;
    if (batches.empty())
        return std::nullopt;
    const auto evidence = std::make_shared<StreamBehindEvidence>();
    evidence->facts = facts;
    evidence->batches = batches;
    evidence->isBacklog = growing.empty();
    return findingOver(batches, !growing.empty(), evidence);
}

} // namespace

void findStreamsBehind(const Analysis& analysis, std::vector<Finding>& candidates)
{
    for (int position = 0; position < std::ssize(analysis.streams); ++position) {
        if (std::optional<Finding> finding = findingOn(analysis.streams[position])) {
            finding->stream = position;
            finding->isUrgent = true;
            candidates.push_back(std::move(*finding));
        }
    }
}

} // namespace skewscope
