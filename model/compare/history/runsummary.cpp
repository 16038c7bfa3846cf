#include "model/compare/history/runsummary.h"

#include "model/compare/workload.h"
#include "model/diagnosis/explanation.h"
#include "model/diagnosis/profile.h"
#include "model/plan/lineage.h"
#include "model/text/ascii.h"

#include <set>
#include <unordered_map>

namespace skewscope {
namespace {

constexpr std::size_t mostShapesKept = 400;
constexpr std::size_t mostShapesDescribed = 48;

Volume volumeOf(const Stage& stage, Metric bytes, Metric records)
{
    constexpr std::int64_t most = std::int64_t{1} << 52; // a damaged log can hold any figure
    return {std::clamp<std::int64_t>(stage.totals[bytes], 0, most),
            std::clamp<std::int64_t>(stage.totals[records], 0, most)};
}

void addUp(Volume& sum, const Volume& part)
{
    sum = {sumOfKnown(sum.bytes, part.bytes), sumOfKnown(sum.records, part.records)};
}

/// Zero unless one task had several times its peers' rows. Needs no finding, since skew that is too small for a
/// warning can still be why a short job got slower.
std::int64_t skewTailMs(const StageProfile& stage)
{
    // The median of two values is the larger. Of many tasks, half can be empty splits of a file.
    const auto usualOf = [tasks = stage.summary.successfulTasks](const Percentiles& all) {
        if (tasks >= 8)
            return all.p75;
        return tasks < 3 ? all.min : all.median;
    };
    const bool isSkewed = std::ranges::any_of(
        std::array{Metric::ShuffleReadRecords, Metric::InputRecords, Metric::ShuffleWriteRecords}, [&](Metric metric) {
            const Percentiles rows = stage.summary.metrics[metric];
            return rows.max > 0 && ratioOf(rows.max, usualOf(rows)) >= 2.5;
        });
    return isSkewed ? stage.summary.times().max - usualOf(stage.summary.times()) : 0;
}

RunSummary::Join joinAt(const PlanReader& reader, int node, const QString& operatorName)
{
    RunSummary::Join join{keyNames(reader, node, reader.join(node).leftKeys).value(0), operatorName,
                          reader.kind(node) == OperatorKind::BroadcastJoin};
    if (const std::vector<int> sides = reader.plan().childrenOf(node); join.isBroadcast && sides.size() > 1)
        join.broadcastTable = onlyTableBelow(reader, sides[static_cast<std::size_t>(reader.builtSide(node))]);
    return join;
}

void describeWork(RunSummary& run, RunSummary::Work& work, const StageProfile& stage, const TextPool& text)
{
    using enum OperatorKind;
    work.title = stage.label->title;
    for (const int node : stage.plan.nodes) {
        const PlanReader reader(*stage.plan.plan, text);
        const OperatorKind kind = reader.kind(node);
        if (kind == Wrapper || kind == Project || kind == Filter || kind == ShuffleRead)
            continue;
        const std::string_view fullName = reader.name(node);
        const QString name = toQString(fullName.substr(0, ascii::countWhile(fullName, ascii::isLetter)));
        if (!work.operatorNames.contains(name))
            work.operatorNames += name;
        if (kind == ShuffleJoin || kind == BroadcastJoin)
            work.joins.push_back(joinAt(reader, node, name));
        if (name.contains("Join") || name.contains("Cartesian"))
            work.joinedRows = std::max(
                work.joinedRows, reader.metric(node, "number of output rows", stage.stage->accumulables).value_or(0));
        const QString tableName = kind == Scan ? tableOf(reader, node) : QString();
        if (tableName.isEmpty())
            continue;
        RunSummary::Table& table = run.tables[withoutDigits(tableName)];
        const Volume read = volumeOf(*stage.stage, Metric::InputBytes, Metric::InputRecords);
        if (read.records >= table.read.records)
            table = {tableName, read, text.view(reader[node].partitionFilters).size() > std::size("[]")};
    }
}

void addWork(RunSummary& run, const Profile& profile)
{
    struct Shape {
        RunSummary::Work work;
        const StageProfile* longest = nullptr;
        std::int64_t longestMs = unknown;
    };
    const Schedule& schedule = profile.analysis->schedule;
    std::unordered_map<std::uint64_t, Shape> shapes;
    std::int64_t worstSkewMs = 0;
    std::set<int> cachedRdds;
    for (const auto& stage : profile.stages) {
        const StageActivity& activity = *schedule.findStage(stage->stage->key);
        const Volume input = volumeOf(*stage->stage, Metric::InputBytes, Metric::InputRecords);
        Shape& shape = shapes[stage->label->shape];
        ++shape.work.stageCount;
        shape.work.wallMs += activity.wallMs;
        addUp(shape.work.read, input);
        addUp(shape.work.read, volumeOf(*stage->stage, Metric::ShuffleReadBytes, Metric::ShuffleReadRecords));
        if (activity.wallMs > shape.longestMs)
            std::tie(shape.longest, shape.longestMs) = std::pair(stage.get(), activity.wallMs);
        addUp(run.input, input);
        for (const RddInfo& rdd : stage->stage->rdds) {
            if (rdd.isPersisted())
                cachedRdds.insert(rdd.id);
        }
        run.tasksRanMs += activity.wallMs;
        run.taskMs = sumOfKnown(run.taskMs, activity.taskMs);

        const bool canMatter = activity.wallMs >= schedule.span.durationMs() / 500;
        const std::int64_t skewMs = canMatter ? std::min(skewTailMs(*stage), activity.wallMs) : 0;
        run.skewMs += skewMs;
        if (skewMs > worstSkewMs)
            std::tie(worstSkewMs, run.skewedStage) = std::pair(skewMs, stage->label->title);
    }

    run.cachedRddCount = static_cast<int>(cachedRdds.size());

    std::vector<std::pair<std::int64_t, std::uint64_t>> longestFirst;
    longestFirst.reserve(shapes.size());
    for (const auto& [id, shape] : shapes)
        longestFirst.emplace_back(shape.work.wallMs, id);
    std::ranges::sort(longestFirst, std::greater());
    longestFirst.resize(std::min(longestFirst.size(), mostShapesKept));
    for (const auto& [wallMs, id] : longestFirst) {
        RunSummary::Work& work = run.work[id] = shapes[id].work;
        if (run.work.size() <= mostShapesDescribed)
            describeWork(run, work, *shapes[id].longest, profile.application->text);
    }
}

void addFindings(RunSummary& run, const Profile& profile)
{
    for (const Finding& finding : profile.findings) {
        if (finding.level == Level::Executor)
            run.slowMachineMs = std::max(run.slowMachineMs, finding.recoverableMs);
        if (finding.recoverableMs <= 0)
            continue;
        auto& all = run.lostMsByCause;
        const auto known = std::ranges::find(all, finding.cause, &std::pair<Cause, std::int64_t>::first);
        std::int64_t& lostMs = (known == all.end() ? all.emplace_back(finding.cause, 0) : *known).second;
        lostMs = sumOfKnown(lostMs, finding.recoverableMs);
    }
    if (const Finding* first = profile.leadFinding(); first && first->severity != Severity::Info)
        run.topFinding = {first->cause, first->severity, first->recoverableMs, headlineOf(profile, *first)};

    const Schedule& schedule = profile.analysis->schedule;
    if (!isKnown(schedule.heldCoreMs))
        return;
    run.idleCoreMs = std::max<std::int64_t>(0, schedule.heldCoreMs - schedule.usedCoreMs);
    const std::int64_t lostMs = run.topFinding ? run.topFinding->recoverableMs : 0;
    const double lostShare =
        run.status == RunStatus::Failed ? 1 : std::clamp(ratioOf(lostMs, schedule.span.durationMs()), 0.0, 1.0);
    run.wastedCoreMs = std::max(run.idleCoreMs, scaled(schedule.heldCoreMs, lostShare));
}

/// Keys and values, each ended by a zero byte. They are read only for the few runs around a slowdown.
QByteArray packSettings(const Application& application)
{
    constexpr std::size_t longestValue = 300;
    constexpr std::size_t mostValues = 4;
    const TextPool& text = application.text;
    std::map<std::string_view, std::set<std::string_view>> valuesByKey;
    for (const auto& query : application.queries) {
        for (const Setting& setting : query->settings) {
            if (auto& values = valuesByKey[text.view(setting.key)]; values.size() < mostValues)
                values.insert(text.view(setting.value));
        }
    }
    for (const Setting& setting : application.settings)
        valuesByKey.try_emplace(text.view(setting.key), std::set{text.view(setting.value)});

    QByteArray packed = sparkVersionKey;
    packed.append('\0').append(QByteArrayView(text.view(application.info.sparkVersion))).append('\0');
    for (const auto& [key, values] : valuesByKey) {
        if (!key.starts_with("spark.") || key.starts_with("spark.databricks.clusterUsageTags."))
            continue;
        QByteArrayList parts;
        for (const std::string_view value : values)
            parts += QByteArrayView(value.substr(0, std::min(longestValue, value.find('\0')))).toByteArray();
        packed.append(QByteArrayView(key.substr(0, key.find('\0'))))
            .append('\0')
            .append(parts.join(" or "))
            .append('\0');
    }
    packed.squeeze();
    return packed;
}

RunStatus statusOf(const Profile& profile)
{
    if (outcomeOf(profile) == Outcome::Failed || profile.application->info.exitCode > 0)
        return RunStatus::Failed;
    return profile.application->info.completed ? RunStatus::Finished : RunStatus::Unfinished;
}

} // namespace

std::map<QString, QString> RunSummary::settings() const
{
    std::map<QString, QString> all;
    const QByteArrayList parts = packedSettings.split('\0');
    for (qsizetype i = 0; i + 1 < parts.size(); i += 2)
        all[QString::fromUtf8(parts[i])] = QString::fromUtf8(parts[i + 1]);
    return all;
}

RunSummary summarizeRun(const Profile& profile, const ApplicationListing& listing)
{
    const Application& application = *profile.application;
    const TextPool& text = application.text;
    const ApplicationInfo& info = application.info;
    const TimeSpan span = application.span();
    RunSummary run{.listing = {text[info.id], text[info.attemptId], text[info.name], text[info.user],
                               isKnown(application.firstEventMs) ? span.startMs : unknown, span.durationMs(),
                               listing.sizeBytes, listing.location},
                   .status = statusOf(profile),
                   .problem = application.warnings.value(0),
                   .stageCount = static_cast<int>(profile.stages.size()),
                   .cores = profile.analysis->cluster.mostCores(span),
                   .packedSettings = packSettings(application)};
    addWork(run, profile);
    addFindings(run, profile);
    return run;
}

QString withoutDigits(QString name)
{
    return name.removeIf([](QChar c) { return c.isDigit(); });
}

} // namespace skewscope
