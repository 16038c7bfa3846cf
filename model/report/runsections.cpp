#include "model/report/runsections.h"

#include "model/analysis/account.h"
#include "model/analysis/memory.h"
#include "model/analysis/sizing.h"
#include "model/analysis/sparksettings.h"
#include "model/analysis/streams.h"
#include "model/analysis/volume.h"
#include "model/core/names.h"
#include "model/diagnosis/explanation.h"
#include "model/diagnosis/profile.h"
#include "model/text/format.h"
#include "model/text/words.h"

#include <map>
#include <set>

namespace skewscope {

/// Leaves out whole parts of the subtitle, since a number that is cut short would mislead.
static QString labelOf(const AccountRow& row, qsizetype widest)
{
    QString label = dotted({row.title, row.subtitle});
    while (label.size() > widest) {
        const qsizetype lastPart = std::max(label.lastIndexOf(u" · "), label.lastIndexOf(u", the longest"));
        if (lastPart <= row.title.size())
            break;
        label.truncate(lastPart);
    }
    return shortened(label, widest);
}

doc::Table accountTable(const Profile& profile, std::size_t rowCount, qsizetype widestLabel)
{
    using Kind = doc::Table::Kind;
    const TimeAccount& account = profile.account;
    doc::Table table{
        {{"Where the time went"}, {"Time", Kind::Number}, {"Share", Kind::Share}, {"Cores busy", Kind::Number}}};
    const auto add = [&](const AccountRow& row, const QString& share) {
        const std::int64_t cores = account.varyingCoresOf(row);
        const QString outOf = isKnown(cores) ? " of " + formatCount(cores) : QString();
        table.rows.push_back({{labelOf(row, widestLabel)},
                              {formatDuration(row.wallMs)},
                              {share},
                              {row.busyShare() ? formatPercent(*row.busyShare()) + outOf : "–"}});
    };
    for (const AccountRow& row : account.shortened(rowCount))
        add(row, formatPercent(ratioOf(row.wallMs, std::max<std::int64_t>(account.total.wallMs, 1))));
    add(account.total, {});
    return table;
}

doc::Bullets sizeAndMemory(const Profile& profile, int askedCores)
{
    const Schedule& schedule = profile.analysis->schedule;
    const Sizing sizing = sizingOf(*profile.analysis, {}, askedCores);
    QString use;
    if (schedule.heldCoreMs > 0) {
        use = "Tasks used " + formatPercent(std::min(1.0, ratioOf(schedule.usedCoreMs, schedule.heldCoreMs)))
            + " of the " + formatCoreTime(schedule.heldCoreMs) + " that the run held.";
    }
    doc::Bullets bullets{{sentences({use, sizing.summary()})}, "Cluster size and memory"};
    if (isKnown(askedCores) && !sizing.curve.empty()) {
        const Prediction asked = sizing.at(askedCores);
        bullets.items += "On " + formatCounted(asked.cores, "core") + ", the run would take about "
            + formatDuration(asked.durationMs) + " and " + formatCoreTime(asked.heldCoreMs) + '.';
    }
    const MemoryAdvice memory = memoryOf(*profile.application).advice;
    bullets.items += sentences({memory.finding, memory.advice});
    bullets.items.removeAll(QString());
    return bullets;
}

doc::Bullets streamBullets(const Profile& profile)
{
    constexpr std::size_t mostListed = 8;
    const Application& application = *profile.application;
    const std::vector<StreamFacts>& streams = profile.analysis->streams;
    doc::Bullets bullets{{}, "Streams"};
    for (std::size_t stream = 0; stream < std::min(streams.size(), mostListed); ++stream)
        bullets.items += streamName(application, stream) + ": " + streamSummary(streams[stream]);
    if (streams.size() > mostListed)
        bullets.items += "The window shows the other "
            + formatCounted(std::ssize(streams) - std::ssize(bullets.items), "stream") + '.';
    return bullets;
}

/// Each stands for all keys that start so.
static constexpr std::array<std::string_view, 16> tuningKeys{"spark.default.parallelism",
                                                             "spark.driver.memory",
                                                             "spark.dynamicAllocation.enabled",
                                                             "spark.dynamicAllocation.maxExecutors",
                                                             "spark.executor.cores",
                                                             "spark.executor.instances",
                                                             "spark.executor.memory",
                                                             "spark.master",
                                                             "spark.memory.",
                                                             "spark.speculation",
                                                             "spark.sql.adaptive.",
                                                             "spark.sql.autoBroadcastJoinThreshold",
                                                             conf::maxPartitionBytes,
                                                             conf::shufflePartitions,
                                                             "spark.task.cpus",
                                                             "spark.task.maxFailures"};

void addSettings(doc::Document& document, const Application& application, const std::vector<Explanation>& explained)
{
    const Query* query = nullptr; // the first that was explained: its settings are the ones listed
    std::map<std::string, QString, std::less<>> recommended;
    for (const Explanation& explanation : explained) {
        if (const Stage* stage = application.findStage(explanation.stage); stage && !query)
            query = application.findQuery(stage->queryId);
        for (const auto& [key, value] : explanation.fixes.empty() ? SettingList() : explanation.fixes.front().settings)
            recommended.try_emplace(key.toStdString(), value);
    }
    std::set<std::string_view> keys;
    for (const auto& [key, value] : recommended)
        keys.insert(key);
    const auto addIfTuning = [&](const Setting& setting) {
        const std::string_view key = application.text.view(setting.key);
        if (std::ranges::any_of(tuningKeys, [&](std::string_view start) { return key.starts_with(start); }))
            keys.insert(key);
    };
    std::ranges::for_each(application.settings, addIfTuning);
    if (query)
        std::ranges::for_each(query->settings, addIfTuning);
    if (keys.empty())
        return;

    using doc::Mood;
    doc::Table table{{{"Setting", doc::Table::Kind::Code}, {"In this run"}}};
    if (!recommended.empty())
        table.columns.push_back({"Recommended"});
    for (const std::string_view key : keys) {
        const auto value = application.setting(key, query);
        const auto advised = recommended.find(key);
        auto& row = table.rows.emplace_back(std::vector<doc::Text>{
            {QString::fromUtf8(QByteArrayView(key))},
            value ? doc::Text{QString::fromUtf8(QByteArrayView(*value))} : doc::Text{"not set", Mood::Muted},
            advised == recommended.end() ? doc::Text() : doc::Text{advised->second, Mood::Good}});
        row.resize(table.columns.size());
    }
    table.footnote = "Spark logs only the settings that were set. Passwords, tokens and keys are masked.";
    document.add(doc::Heading{"Settings that mattered"});
    document.add(std::move(table));
}

} // namespace skewscope
