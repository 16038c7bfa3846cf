#include "model/analysis/coreusage.h"
#include "model/analysis/failuregroups.h"
#include "model/analysis/sparksettings.h"
#include "model/analysis/tasktime.h"
#include "model/analysis/timespans.h"
#include "model/analysis/volume.h"
#include "model/core/applicationbuilder.h"
#include "model/plan/lineage.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <bitset>
#include <random>

using namespace skewscope;
using namespace skewscope::test;

class AnalysisTest : public QObject {
    Q_OBJECT

    static std::bitset<64> momentsOf(const std::vector<TimeSpan>& spans)
    {
        std::bitset<64> moments;
        for (const TimeSpan& span : spans) {
            for (TimeMs ms = span.startMs; ms < span.endMs; ++ms)
                moments.set(ms);
        }
        return moments;
    }

    /// Each operator is the input of the one before it.
    static Plan chainOf(ApplicationBuilder& builder, const std::vector<std::string>& descriptions,
                        std::string_view schema = {})
    {
        Plan plan;
        for (const std::string& description : descriptions) {
            plan.nodes.push_back(
                {.name = builder.intern(description.substr(0, description.find_first_of(" (")), TextKind::Plan),
                 .description = builder.intern(description, TextKind::Plan),
                 .readSchema = builder.intern(schema, TextKind::Plan),
                 .parent = static_cast<int>(plan.nodes.size()) - 1,
                 .subtreeEnd = static_cast<int>(descriptions.size())});
        }
        return plan;
    }

    int below(int limit) { return static_cast<int>(m_random() % limit); }

    std::mt19937 m_random{7};

private Q_SLOTS:
    void timeSpansActAsSets()
    {
        const auto randomSpans = [this] {
            std::vector<TimeSpan> spans(below(6));
            for (TimeSpan& span : spans)
                span = {below(64), below(64)};
            return spans;
        };
        for (int round = 0; round < 300; ++round) {
            const auto first = randomSpans();
            const auto second = randomSpans();
            QCOMPARE(totalMs(united(first)), static_cast<std::int64_t>(momentsOf(first).count()));
            QVERIFY(momentsOf(intersection(united(first), united(second))) == (momentsOf(first) & momentsOf(second)));
            QVERIFY(momentsOf(difference(united(first), united(second))) == (momentsOf(first) & ~momentsOf(second)));
        }
    }

    void busyCoresAddUpToTheTaskTime()
    {
        const auto application = loadLog(fixturePath("planted/coalesce-one.zstd"));
        const Stage& stage = *application->stages.front();
        const CoreUsage usage = coreUsage(*application, application->span(), 97);
        const double busyMs = std::accumulate(usage.busy.begin(), usage.busy.end(), 0.0) * usage.span.durationMs() / 97;
        QCOMPARE(std::llround(busyMs), stage.tasks.value(Metric::WallTime, 0));
        QCOMPARE(std::llround(std::ranges::max(usage.available)), 4);
    }

    void phasesNeverExceedTheRunTime()
    {
        MetricValues metrics = unknownMetrics;
        metrics[Metric::RunTime] = 100;
        metrics[Metric::FetchWaitTime] = 70;
        metrics[Metric::GcTime] = 60;
        QCOMPARE(taskTimeOf(metrics).totalMs(), 100);
        QCOMPARE(taskTimeOf(metrics)[Phase::Compute], 0);
    }

    void groupsFailuresThatDifferOnlyInNumbers()
    {
        const auto application = loadLog(fixturePath("planted/flaky-service.zstd"));
        const Stage& stage = *application->stages.front();
        const std::vector<FailureGroup> groups = groupFailures(stage, application->text);
        QCOMPARE(groups.size(), 1U);
        QCOMPARE(std::ssize(groups.front().rows), stage.numFailedTasks);
        QVERIFY(failureSummary(groups.front().first, application->text).startsWith("TimeoutError: no answer"));
    }

    void readsSettingsAsSparkDoes()
    {
        ApplicationBuilder builder;
        builder.setSetting(conf::skewThreshold, "8MB");
        builder.setSetting(conf::advisorySize, "lots");
        builder.setSetting("spark.driver.memory", "512");
        builder.setSetting("spark.sql.adaptive.skewJoin.skewFactor", "2");
        const auto application = builder.publish({});
        const SparkSettings settings(*application, nullptr);
        QCOMPARE(settings.bytes(conf::skewThreshold, 0), 8 * mebibyte);
        QCOMPARE(settings.advisoryBytes(), 64 * mebibyte);
        QCOMPARE(settings.bytes("spark.driver.memory", 0, mebibyte), 512 * mebibyte);
        const auto misspelt = misspeltSettings(*application, nullptr);
        QCOMPARE(misspelt.size(), 1U);
        QCOMPARE(misspelt.front().intended, conf::skewFactor);
    }

    void readsSparksDurations()
    {
        const std::pair<const char*, double> durations[]{{"60000", 60'000}, {"500MS", 500}, {"2s", 2000},
                                                         {"1min", 60'000},  {"1h", 3.6e6},  {"soon", 10'000}};
        for (const auto& [text, ms] : durations) {
            ApplicationBuilder builder;
            builder.setSetting("spark.executor.heartbeatInterval", text);
            QCOMPARE(SparkSettings(*builder.publish({}), nullptr).heartbeatMs(), ms);
        }
    }

    void followsAKeyToItsScan()
    {
        ApplicationBuilder builder;
        const Plan plan =
            chainOf(builder,
                    {"Exchange hashpartitioning(cost#7, cast(n#2 as bigint), 64), ENSURE_REQUIREMENTS, [plan_id=1]",
                     "Project [price#1 AS cost#7, n#2]", "Filter isnotnull(n#2)",
                     "FileScan parquet [price#1,n#2] Batched: true"},
                    "struct<box:struct<price:int>,price:decimal(10,2),n:int>");
        const PlanReader reader(plan, builder.text());
        const ShuffleInfo shuffle = reader.shuffle(0);
        QCOMPARE(shuffle.partitionCount, 64);
        QCOMPARE(keyNames(reader, 0, shuffle.keys), QStringList({"cost", "n"}));
        const Expressions computed{"cast(cost#7 as bigint)", "coalesce(lower(n#2), none)"};
        QCOMPARE(keyNames(reader, 0, computed), QStringList({"cast(cost as bigint)", "coalesce(lower(n), 'none')"}));
        QCOMPARE(columnsOf(computed), QStringList({"cost", "n"}));
        QCOMPARE(keyType(reader, 0, shuffle.keys[0]), KeyType::fromName("decimal(10,2)"));
        QCOMPARE(keyType(reader, 0, shuffle.keys[1]), KeyType::fromName("bigint"));
        QVERIFY(!excludesNull(reader, 0, shuffle.keys[0]));
        QVERIFY(excludesNull(reader, 0, shuffle.keys[1]));
        QCOMPARE(longestInList("(a#1 IN (1,2) AND b#2L INSET 1, 2, ... 98 more fields)").length, 100);
    }

    void readsAnyOperatorText()
    {
        const std::vector<std::string> names{"Exchange ", "SortMergeJoin ", "Window ", "HashAggregate(",
                                             "Project ",  "Scan ",          "Sort ",   "Insert "};
        const std::vector<std::string> pieces{"[",
                                              "]",
                                              "(",
                                              ")",
                                              ", ",
                                              "a#1",
                                              "#",
                                              "L",
                                              " AS ",
                                              " as ",
                                              "cast(",
                                              "keys=[",
                                              "hashpartitioning(",
                                              "coalesce(",
                                              " IN (",
                                              "... ",
                                              ":/",
                                              "`",
                                              "Inner",
                                              " ASC NULLS FIRST",
                                              "_w#2",
                                              "9"};
        for (int round = 0; round < 1500; ++round) {
            std::vector<std::string> descriptions(3);
            for (std::string& description : descriptions) {
                description = names[below(static_cast<int>(names.size()))];
                for (int count = below(14); count > 0; --count)
                    description += pieces[below(static_cast<int>(pieces.size()))];
            }
            ApplicationBuilder builder;
            const Plan plan = chainOf(builder, descriptions, descriptions.back());
            const PlanReader reader(plan, builder.text());
            QVERIFY(longestInList(reader.description(0)).length <= std::ssize(reader.description(0)));
            QVERIFY(tableOf(reader, 0).size() + outputColumns(reader, 0).size() < 1000);
            for (const Expressions& keys : {reader.shuffle(0).keys, reader.join(0).leftKeys, reader.grouping(0).keys}) {
                for (const std::string_view key : keys) {
                    QVERIFY(contains(reader.description(0), key));
                    QVERIFY(!keyNames(reader, 0, {key}).front().contains("a#1"));
                    QCOMPARE(keyType(reader, 0, key).precision, 0);
                }
            }
        }
    }
};

SKEWSCOPE_SUITE(AnalysisTest)
#include "tst_analysis.moc"
