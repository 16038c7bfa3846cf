#include "model/core/jsonwriter.h"
#include "model/core/names.h"
#include "model/diagnosis/rules/stragglers/keyskew.h"

namespace skewscope {
namespace {

Cause causeOf(StragglerKind kind)
{
    constexpr auto scale = Cause::Scale::Straggler;
    switch (kind) {
    case StragglerKind::HotKey:
        return {"hot-key", "hot key", scale};
    case StragglerKind::InputSkew:
        return {"input-skew", "uneven input", scale};
    case StragglerKind::RowExplosion:
        return {"row-explosion", "row explosion", scale};
    case StragglerKind::ColdStart:
        return {.name = "cold-start", .label = "cold start", .scale = scale, .isHarmless = true};
    case StragglerKind::SlowExecutor:
        return {"slow-executor", "slow executor", scale};
    case StragglerKind::GcPressure:
        return {"gc-pressure", "GC", scale};
    case StragglerKind::SlowFetch:
        return {"slow-fetch", "slow fetch", scale};
    case StragglerKind::ExpensiveRows:
        return {"expensive-rows", "expensive rows", scale};
    case StragglerKind::Unexplained:
        break;
    }
    return {"unexplained", "straggler", scale};
}

/// Whether a hot key is NULL is a guess, which can go either way for the same key.
constexpr Cause nullKeyCause{"null-key", "NULL key", Cause::Scale::Straggler, "hot-key"};

/// Spark does not count Python's CPU time, so nothing shows that the rows were to blame.
constexpr Cause slowPythonCause{"expensive-rows", "slow in Python", Cause::Scale::Straggler};

QString neighboursSentence(const Straggling& straggling)
{
    const bool wereNormal = !straggling.rowsBeside.empty() && straggling.slowdown < threshold::slowForSizeRatio;
    return wereNormal ? "Other tasks on its executor ran at normal speed." : "";
}

struct StragglerEvidence : Evidence {
    Straggling straggling;
    std::optional<KeySkew> keySkew;
    std::optional<Failures> failures;

    QString headline(const FindingContext& context) const override
    {
        if (straggling.kind == StragglerKind::ColdStart)
            return "The first tasks of " + context.stageName()
                + " were slow while their executors warmed up. There is nothing to fix.";
        if (straggling.kind == StragglerKind::SlowExecutor) {
            return withCapital(context.executorNames(straggling.slowExecutors)) + " took "
                + formatRatio(straggling.slowdown) + " as long as the other executors for the same work in "
                + context.stageName() + '.';
        }
        constexpr double leastShareTold = 0.1; // of the stragglers' extra time
        int otherCount = 0;
        for (const Straggling::Other& other : straggling.others)
            otherCount += other.share >= leastShareTold ? other.taskCount : 0;
        return sentences({delay(context), causeSentence(context),
                          otherCount > 0 ? formatCounted(otherCount, "more task") + " had other causes." : QString()});
    }

    void explain(const FindingContext& context, Explanation& explanation) const override
    {
        addStragglerFixes(context, straggling, keySkew, explanation);
        std::vector<FlowStep>& steps = explanation.steps =
            firstSteps(context.profile, *context.stage, &context.finding);
        steps.push_back(dataStep(context));
        if (!keySkew && straggling.kind != StragglerKind::InputSkew)
            steps.push_back(otherCauseStep(context));
        if (keySkew) {
            const bool needsSalt = explanation.fixes.front().name == std::string_view("salt");
            std::ranges::move(keySteps(context, straggling, *keySkew, needsSalt), std::back_inserter(steps));
        } else {
            for (const char* unneeded : {question::aqe, question::broadcast, question::key, question::salt})
                steps.push_back(unneededStep(unneeded));
        }
        if (straggling.isOfData())
            explanation.escalation = escalation(context);
    }

    void writeFields(JsonWriter& json) const override
    {
        if (keySkew)
            writeKeySkew(json, *keySkew);
        else if (straggling.explodesInJoin)
            json.key("operator").text("join");
    }

    std::optional<FlowStep> failureStep(const FindingContext& context) const override
    {
        if (!failures)
            return std::nullopt;
        return failureStepOf(context, *failures,
                             withCapital(taskName(context.tasks(), straggling.lead)) + " died "
                                 + (straggling.deaths == 1 ? "once" : formatCount(straggling.deaths) + " times")
                                 + " while the other tasks succeeded.");
    }

    std::optional<FlowStep> stragglerStep(const FindingContext& context) const override
    {
        const TaskTable& tasks = context.tasks();
        FlowStep step{.question = question::straggler};
        const std::int64_t typicalMs = straggling.typical[Metric::WallTime];
        const TaskStatus status = tasks.status(straggling.lead);
        const Percentiles wall = context.stage->summary.times();
        const char* verb = status == TaskStatus::Running
            ? " has run for "
            : (status == TaskStatus::Success ? " took " : " was stopped after ");
        step.answer = straggling.kind == StragglerKind::ColdStart
            ? "Only at first"
            : "Yes, " + formatRatio(ratioOf(straggling.leadMs, typicalMs)) + " as long";
        step.evidence =
            sentences({withCapital(attemptName(tasks, straggling.lead)) + verb + formatDuration(straggling.leadMs)
                           + ", against " + formatDuration(typicalMs) + " for a typical task.",
                       status == TaskStatus::Success && ratioOf(wall.max, wall.median) > threshold::stragglerRatio
                           ? ratioSentence(context.stage->summary)
                           : QString(),
                       waitSentence(context.finding), othersSentence()});
        step.rows = straggling.rows;
        return step;
    }

    std::optional<KeyTrial> tryKey(const QString& value) const override
    {
        return keySkew && !keySkew->key.types.empty() ? std::optional(tryValue(keySkew->key, value)) : std::nullopt;
    }

private:
    /// "One task of 200 held stage 4 for 5 min 39 s."
    QString delay(const FindingContext& context) const
    {
        const Stage& stage = *context.stage->stage;
        const bool isOne = straggling.taskCount == 1;
        const QString tasks =
            (isOne ? "One task" : formatCounted(straggling.taskCount, "task")) + " of " + formatCount(stage.numTasks);
        if (failures) {
            const QString deed = straggling.executorsLost > 0
                ? " took down " + formatCounted(straggling.executorsLost, "executor")
                : QString(isShortage(failures->sign) ? " ran out of memory" : " crashed");
            return "One task of " + formatCount(stage.numTasks) + deed + " in " + context.stageName()
                + (context.finding.failedJob ? ", and failed the job." : ".");
        }
        const bool isRunning = stage.tasks.status(straggling.lead) == TaskStatus::Running;
        if (straggling.heldMs
            >= std::max(threshold::stragglerExcessMs, (straggling.leadMs - straggling.typical[Metric::WallTime]) / 4)) {
            return tasks + (isRunning ? (isOne ? " has held " : " have held ") : " held ") + context.stageName()
                + " for " + formatDuration(straggling.heldMs) + (isRunning ? " so far." : ".");
        }
        return tasks + " in " + context.stageName() + (isRunning ? (isOne ? " has run " : " have run ") : " ran ")
            + (isOne ? "for " : "for up to ") + formatDuration(straggling.leadMs) + ", against "
            + formatDuration(straggling.typical[Metric::WallTime]) + " for a typical task.";
    }

    QString keySentence() const
    {
        const KeyGuess& key = keySkew->key;
        const bool isOne = straggling.taskCount == 1 || failures;
        if (key.isProbablyNull())
            return isOne ? "Its key is probably NULL." : "The hottest key is probably NULL.";
        const QString of = key.terms.isEmpty() ? QString() : " in " + keyText(key);
        const QString guess = key.hasLikelySuspect() ? ", perhaps " + key.suspects.front() : QString();
        return isOne ? "It got a hot key" + of + guess + '.' : "They got hot keys" + of + '.';
    }

    QString causeSentence(const FindingContext& context) const
    {
        const QString it = straggling.taskCount == 1 ? "It" : "They";
        const QString its = straggling.taskCount == 1 ? "its" : "their";
        switch (straggling.kind) {
        case StragglerKind::HotKey:
            return keySentence();
        case StragglerKind::InputSkew:
            if (straggling.reading.typical.records == 0 && straggling.reading.own.records > 0)
                return it + " read all of the input's rows.";
            return it + " read " + (straggling.taskCount == 1 ? "" : "up to ") + formatRatio(straggling.reading.ratio())
                + (straggling.readsCache ? " as much of a cache as the others." : " as much input as the others.");
        case StragglerKind::RowExplosion:
            return (isKnown(straggling.explodingNode) ? withCapital(context.operatorName(straggling.explodingNode))
                                                      : "An operator or function")
                + " multiplied " + its + " rows.";
        case StragglerKind::GcPressure:
            return it + " spent the extra time in garbage collection.";
        case StragglerKind::SlowFetch:
            return it + " spent the extra time waiting for shuffle blocks.";
        case StragglerKind::ExpensiveRows:
            if (!straggling.computed)
                return it
                    + " read no more than the others, and ran Python. The log does not show whether Python was "
                      "computing or waiting.";
            return it + " read no more than the others, but some of " + its + " rows took far more CPU time.";
        case StragglerKind::ColdStart:
        case StragglerKind::SlowExecutor:
        case StragglerKind::Unexplained:
            break;
        }
        return context.tasks().status(straggling.lead) == TaskStatus::Running ? "It is too early to tell why."
                                                                              : "Spark's metrics do not show why.";
    }

    QString waitSentence(const Finding& finding) const
    {
        if (straggling.kind == StragglerKind::ColdStart)
            return "But its executor was still warming up.";
        if (failures || finding.isOpenEnded)
            return {};
        if (straggling.heldMs < threshold::mentionMs)
            return finding.isWorthMentioning() ? "" : "Other tasks ran almost as late, so the stage lost little time.";
        if (finding.count == 1 && isKnown(finding.recoverableMs) && finding.recoverableMs < straggling.heldMs / 8)
            return "But the run was waiting for other stages as well.";
        return {};
    }

    QString othersSentence() const
    {
        QStringList others;
        for (const Straggling::Other& other : straggling.others)
            others += formatCounted(other.taskCount, "task") + " ("
                + (other.kind == StragglerKind::Unexplained ? "cause not shown" : causeOf(other.kind).label) + ", "
                + formatPercent(other.share) + " of the extra time)";
        return others.isEmpty() ? QString()
                                : "Other tasks were slow for other reasons: " + listInWords(others)
                + ". The time to win assumes that you fix these too.";
    }

    QString sideSentence(const FindingContext& context) const
    {
        if (!keySkew || !keySkew->shuffle.joinType)
            return {};
        return (keySkew->shuffle.sideIsCertain ? "The extra rows came from " : "The extra rows probably came from ")
            + inputName(context, keySkew->shuffle, keySkew->shuffle.side) + '.';
    }

    FlowStep dataStep(const FindingContext& context) const
    {
        const Reading& reading = straggling.reading;
        const bool isData = keySkew || straggling.kind == StragglerKind::InputSkew;
        FlowStep step{.question = question::data, .answer = isData ? "Yes" : "No", .rows = straggling.rows};
        if (!isData && context.tasks().status(straggling.lead) == TaskStatus::Running) {
            step.answer = "Cannot tell yet";
            step.evidence = "A running task reports only part of what it reads.";
            return step;
        }
        if (reading.own.bytes + reading.own.records + reading.typical.bytes + reading.typical.records <= 0) {
            step.answer = "Cannot tell";
            step.evidence = "Spark counted no input for these tasks.";
            return step;
        }
        if (isData && reading.typical.records > 0) {
            const bool byBytes = reading.ratio() == ratioOf(reading.own.bytes, reading.typical.bytes);
            step.answer += ", " + formatRatio(reading.ratio())
                + (byBytes ? " the bytes" : (straggling.countsBatches ? " the batches" : " the rows"));
        }
        if (straggling.kind == StragglerKind::RowExplosion)
            step.answer = "Not in the input";
        const auto text = [&](Volume volume) {
            return volumeText({volume.bytes, straggling.countsBatches ? 0 : volume.records});
        };
        const char* source = reading.fromShuffle ? " from the shuffle" : (straggling.readsCache ? " from a cache" : "");
        const QString own = reading.isEstimate
            ? "Judging by what the other tasks left unread, the slow task's partition has about " + text(reading.own)
            : "The task read " + text(reading.own) + source;
        step.evidence = sentences({own + ", against " + text(reading.typical) + " for a typical task.",
                                   sideSentence(context), isData ? neighboursSentence(straggling) : QString()});
        return step;
    }

    FlowStep otherCauseStep(const FindingContext& context) const
    {
        const TaskTable& tasks = context.tasks();
        const auto time = [&](Metric metric) {
            const std::int64_t perMs = metric == Metric::CpuTime ? nsPerMs : 1;
            const auto text = [&](std::int64_t value) {
                return formatDuration(isKnown(value) ? value / perMs : unknown);
            };
            return text(tasks.value(metric, straggling.lead)) + ", against " + text(straggling.typical[metric])
                + " for a typical task.";
        };
        const auto step = [&](const QString& answer, const QString& evidence) {
            return FlowStep{.question = "Then what slowed the task?",
                            .answer = answer,
                            .evidence = evidence,
                            .rows = straggling.rows};
        };
        const QString neighbours = neighboursSentence(straggling);
        switch (straggling.kind) {
        case StragglerKind::RowExplosion:
            return step("Its rows multiplied",
                        (isKnown(straggling.explodingNode) ? withCapital(context.operatorName(straggling.explodingNode))
                                                           : "The task")
                            + " put out " + formatShortCount(straggling.rowsOut) + " rows, against "
                            + formatShortCount(straggling.typicalRowsOut) + " for a typical task.");
        case StragglerKind::ColdStart:
            return step(
                "Warming up",
                "The task was among the first on its executor, where classes load, code compiles and Python starts. "
                "Deserialising took "
                    + time(Metric::DeserializeTime));
        case StragglerKind::SlowExecutor: {
            FlowStep slow = step("Its executor",
                                 "The tasks on " + context.executorNames(straggling.slowExecutors) + " took "
                                     + formatRatio(straggling.slowdown)
                                     + " as long as other tasks with as much data. The straggler's CPU time was "
                                     + time(Metric::CpuTime));
            slow.rows = straggling.rowsBeside;
            return slow;
        }
        case StragglerKind::GcPressure:
            return step("Garbage collection", "The task's GC time was " + time(Metric::GcTime));
        case StragglerKind::SlowFetch:
            return step("Waiting for blocks", "The task's fetch wait time was " + time(Metric::FetchWaitTime));
        case StragglerKind::ExpensiveRows:
            if (straggling.computed)
                return step("Computing", sentences({"The task's CPU time was " + time(Metric::CpuTime), neighbours}));
            return step(
                "Python, computing or waiting",
                sentences(
                    {"The JVM's CPU time was " + time(Metric::CpuTime),
                     "Spark does not count Python's CPU time, so a costly row and a wait for a service look the same.",
                     neighbours}));
        case StragglerKind::HotKey:
        case StragglerKind::InputSkew:
        case StragglerKind::Unexplained:
            break;
        }
        if (!isKnown(tasks.value(Metric::CpuTime, straggling.lead)))
            return step("Cannot tell", sentences({"Spark reported no CPU time for the task.", neighbours}));
        if (straggling.computed)
            return step("Cannot tell",
                        "The task was computing. The source lacks its SQL metrics, which would show whether a join "
                        "multiplied its rows.");
        return step("Cannot tell",
                    sentences({"The extra time was not CPU time, GC time or fetch wait time. The task's CPU time was "
                                   + time(Metric::CpuTime),
                               neighbours}));
    }

    std::vector<Rung> escalation(const FindingContext& context) const
    {
        // A task that died with its executor reported nothing, but another attempt at it may have.
        std::int64_t spilledBytes = 0;
        double gcShare = 0;
        const auto measure = [&](const TaskTable& tasks, Row row) {
            spilledBytes = std::max(spilledBytes, tasks.value(spillMetricOf(context.stage->stage->totals), row));
            if (const std::int64_t wallMs = tasks.value(Metric::WallTime, row); wallMs >= threshold::mentionMs)
                gcShare = std::max(gcShare, std::min(1.0, ratioOf(tasks.value(Metric::GcTime, row), wallMs)));
        };
        const Stage& stage = *context.stage->stage;
        measure(stage.tasks, straggling.lead);
        for (const auto& attempt : attemptsOf(context.application, stage.key.id)) {
            for (const TaskFailure& failure : attempt->failures) {
                if (isSameTask(stage, straggling.lead, *attempt, failure.row))
                    measure(attempt->tasks, failure.row);
            }
        }
        const bool collected = gcShare >= threshold::escalatedGcShare;
        const bool died = straggling.deaths > 0;
        const QString end = straggling.executorsLost > 0
            ? formatCounted(straggling.executorsLost, "executor") + " lost"
            : (failures && failures->sign == FailureSign::Crash ? "crash" : "out of memory");
        return {{straggling.taskCount == 1 ? "one thread" : formatCounted(straggling.taskCount, "thread"), true},
                {spilledBytes > 0 ? "spill " + formatBytes(spilledBytes) : "spill", spilledBytes > 0},
                {collected ? "GC " + formatPercent(gcShare) : "GC", collected},
                {died ? end : "executor lost", died}};
    }
};

} // namespace

Finding stragglerFinding(const StageCase& stageCase, Straggling straggling, std::optional<Failures> failures,
                         Change change)
{
    const StragglerKind kind = straggling.kind;
    auto evidence = std::make_shared<StragglerEvidence>();
    if (kind == StragglerKind::HotKey)
        evidence->keySkew = examineKeySkew(stageCase, straggling);
    const bool isRunning = stageCase.tasks.status(straggling.lead) == TaskStatus::Running;
    const bool isNullKey = evidence->keySkew && evidence->keySkew->key.isProbablyNull();
    const bool isPython = kind == StragglerKind::ExpensiveRows && !straggling.computed;
    Finding finding = stageCase.place(
        {.cause = isNullKey ? nullKeyCause : (isPython ? slowPythonCause : causeOf(kind)),
         .node = evidence->keySkew ? evidence->keySkew->shuffle.consumer : straggling.explodingNode,
         .affectedMs = std::max(straggling.heldMs, straggling.leadMs - straggling.typical[Metric::WallTime]),
         .futureMs =
             scaled(std::max<std::int64_t>(0, straggling.remainingMs), 1 - ratioOf(1, stageCase.capacity.count)),
         .isOpenEnded = isRunning && kind != StragglerKind::ColdStart && straggling.leadMs >= threshold::warningMs,
         .hasFailures = failures.has_value(),
         .failedJob = failures && failures->jobFailure != TextId::None,
         .evidence = evidence});
    if (kind == StragglerKind::ColdStart) {
        finding.recoverableMs = 0;
        finding.affectedMs = unknown;
    } else {
        finding.change = std::move(change);
        finding.claims = {stageCase.stage.key};
    }
    if (kind == StragglerKind::SlowExecutor) {
        finding.level = Level::Executor;
        finding.executor = straggling.slowExecutors.front();
    }
    // These are about the machines, whichever stages they hit.
    if (kind == StragglerKind::SlowExecutor || kind == StragglerKind::ColdStart)
        finding.repeatKey = 0;
    evidence->straggling = std::move(straggling);
    evidence->failures = std::move(failures);
    return finding;
}

} // namespace skewscope
