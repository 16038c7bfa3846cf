#include "model/core/planstore.h"
#include "model/diagnosis/profile.h"
#include "model/report/graph/graphlayout.h"
#include "model/report/graph/plangraph.h"
#include "model/report/graph/queryplan.h"
#include "tests/support/fixtures.h"
#include "tests/support/openedsource.h"
#include "tests/support/recordedserver.h"
#include "tests/support/sketchedrun.h"
#include "tests/support/suite.h"
#include "tests/support/syntheticrun.h"

#include <QDir>
#include <QTest>

#include <random>

using namespace skewscope;

namespace {

using BoxKind = PlanGraph::Box::Kind;

/// That of the fixture's longest stage.
QueryPlan longestPlanOf(const QString& fixture)
{
    const auto profile = makeProfile(test::loadLog(test::fixturePath("planted/" + fixture + ".zstd")));
    return {profile, *profile->application->findQuery(profile->defaultStage()->stage->queryId)};
}

QStringList boxTitles(const QueryPlan& plan, const PlanGraph& graph)
{
    QStringList titles;
    for (int box = 0; box < std::ssize(graph.boxes); ++box)
        titles += wordsOf(plan, graph, box).title;
    return titles;
}

/// The first rule that a graph breaks; empty for none.
QString faultOfGraph(const QueryPlan& plan, const PlanGraph& graph, const std::set<int>& opened)
{
    std::vector<double> heights(graph.boxes.size());
    std::ranges::generate(heights, [turn = 0]() mutable { return 38 + 15 * (++turn % 3); });
    const GraphLayout layout(graph, 250, heights);
    std::set<int> drawn;
    for (int box = 0; box < std::ssize(graph.boxes); ++box) {
        const PlanGraph::Box& shown = graph.boxes[box];
        if (shown.kind != BoxKind::Reused && shown.kind != BoxKind::Inputs
            && !drawn.insert(plan.original(shown.node)).second)
            return "an operator is drawn twice";
        if (box > 0 && !shown.isBeside && layout.boxes[box].bottom() >= layout.boxes[shown.consumer].top())
            return "an input lies below its consumer";
        if (!layout.frames[shown.frame].contains(layout.boxes[box]))
            return "a box lies outside its frame";
        if (std::ranges::count_if(layout.boxes,
                                  [&](const QRectF& other) { return other.intersects(layout.boxes[box]); })
            > 1)
            return "boxes overlap";
        if (wordsOf(plan, graph, box).title.isEmpty())
            return "a box has no title";
    }
    for (const QRectF& frame : layout.frames) {
        if (std::ranges::count_if(layout.frames, [&](const QRectF& other) { return other.intersects(frame); }) > 1)
            return "frames overlap";
    }
    for (int node = 0; node < plan.operators().size(); ++node) {
        if ((opened.contains(node) || plan.marks().contains(node)) && plan.isListed(node) && !graph.shows(node))
            return "a marked or opened operator is folded away";
    }
    return {};
}

} // namespace

class PlanGraphTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void aSingleTaskThatHoldsTheQueryIsShadedMost()
    {
        test::SketchedRun run(16);
        run.addQuery(0, {0, 100'000}, {"Scan"});
        const TimeMs endMs = run.addStage({.taskMs = test::evenTasks(16, 20'000), .slotCount = 16, .queryId = 0});
        run.addStage({.submittedMs = endMs, .taskMs = {80'000}, .queryId = 0});
        const auto profile = makeProfile(run.finish());
        const QueryPlan plan(profile, *profile->application->findQuery(0));
        QCOMPARE(plan.shareOf({StageKey{1}}), 0.2);
        QCOMPARE(plan.shadeOf({StageKey{1}}), 0.8);
    }

    void aJoinReadsFromItsTablesDownAndIsMarked()
    {
        const auto profile = makeProfile(test::loadLog(test::samplePath()));
        const QueryPlan plan(profile, *profile->application->findQuery(profile->findings.front().queryId));
        const PlanGraph graph = foldPlan(plan);
        const QStringList titles = boxTitles(plan, graph);
        QVERIFY2(titles.contains("Scan events") && titles.contains("Scan users") && !titles.contains("Project"),
                 qPrintable(titles.join(", ")));
        const int join = graph.boxOf[plan.focus()];
        QCOMPARE(titles[join], "Sort-merge join on user_id");
        QCOMPARE(plan.marks().at(plan.focus()).tag.label, "NULL key");

        const Stage& stage = *profile->application->findStage(profile->findings.front().stage);
        QCOMPARE(graph.frames[graph.boxes[join].frame].stages, std::vector{stage.key});
        std::int64_t rows = 0;
        std::int64_t bytes = 0;
        for (const PlanGraph::Box& box : graph.boxes) {
            if (!isKnown(box.exchange) || graph.boxes[box.consumer].frame != graph.boxes[join].frame)
                continue;
            rows += box.rows;
            bytes += box.bytes;
        }
        QCOMPARE(rows, stage.totals[Metric::ShuffleReadRecords]);
        QCOMPARE(bytes, stage.totals[Metric::ShuffleReadBytes]);
    }

    void aJoinThatWasStoppedEarlyIsNotSaidToDropRows()
    {
        const auto factorOfJoin = [](const char* top, StageStatus status) {
            test::SketchedRun run;
            Query& query = run.addQuery(
                0, {0, 1000},
                {top, "SortMergeJoin [id#1], [id#2], Inner", "Exchange hashpartitioning(id#1, 4)", "Scan csv"});
            WholePlan whole{query.plan.nodes.items()};
            for (const int node : {1, 3}) {
                whole.nodes[node].firstMetric = static_cast<int>(whole.metrics.size());
                whole.nodes[node].metricCount = 1;
                whole.metrics.push_back({.idOffset = node,
                                         .name = run.builder().intern("number of output rows", TextKind::Label),
                                         .type = PlanMetricType::Sum});
            }
            query.plan = PlanStore().planOf(whole);
            run.addStage({.taskMs = {500}, .queryId = 0});
            run.addStage({.submittedMs = 500, .taskMs = {500}, .parentIds = {0}, .queryId = 0});
            run.builder().stage({0}).accumulables = {{3, 1000}};
            run.builder().stage({1}).accumulables = {{1, 10}};
            run.builder().stage({1}).status = status;
            const auto profile = makeProfile(run.finish());
            return QueryPlan(profile, *profile->application->findQuery(0)).rowFactor(1);
        };
        QCOMPARE(factorOfJoin("Project [id#1]", StageStatus::Complete), 0.01);
        QVERIFY(!factorOfJoin("CollectLimit 10", StageStatus::Complete));
        QVERIFY(!factorOfJoin("Project [id#1]", StageStatus::Failed));
    }

    void aFindingAboutAStageBlamesNoOperator()
    {
        const QueryPlan plan = longestPlanOf("divide-by-zero");
        QVERIFY(plan.marks().at(plan.focus()).isAboutStage && !plan.tagOf(plan.focus()));
    }

    void aCheapBroadcastIsOneBoxUntilItIsOpened()
    {
        const QueryPlan plan = longestPlanOf("star-join");
        const PlanGraph graph = foldPlan(plan);
        const auto branch = std::ranges::find(graph.boxes, BoxKind::Branch, &PlanGraph::Box::kind);
        QVERIFY(branch != graph.boxes.end() && branch->isBeside);
        QVERIFY(foldPlan(plan, {branch->folded.begin(), branch->folded.end()}).shows(branch->node));
    }

    void aReusedExchangeIsDrawnOnce()
    {
        const QueryPlan plan = longestPlanOf("bought-together");
        const PlanGraph graph = wholePlan(plan);
        QCOMPARE(std::ranges::count(graph.boxes, BoxKind::Reused, &PlanGraph::Box::kind), 1);
        QCOMPARE(std::ranges::count(graph.boxes, BoxKind::Operator, &PlanGraph::Box::kind), plan.listedCount());
    }

    void aFusedOperatorGetsNoTimeOfItsOwn()
    {
        const QueryPlan plan = longestPlanOf("many-to-many");
        const int join = plan.search("Sort-merge join").at(0);
        QVERIFY2(plan.timingNote(join).startsWith("Spark times the operators of WholeStageCodegen"),
                 qPrintable(plan.timingNote(join)));
        const PlanGraph graph = foldPlan(plan);
        const QString subtitle = wordsOf(plan, graph, graph.boxOf[join]).subtitle;
        QVERIFY2(subtitle.contains("its larger input") && !subtitle.contains("time"), qPrintable(subtitle));
    }

    void aSparkUiGivesTheGraphOfItsLog_data()
    {
        QTest::addColumn<QString>("version");
        for (const char* version : {"3.5", "4.1"})
            QTest::newRow(version) << version;
    }

    void aSparkUiGivesTheGraphOfItsLog()
    {
        QFETCH(const QString, version);
        const test::RecordedServer server(version + "/idle");
        test::OpenedSource opened({.location = server.url()});
        const auto served = opened.waitForEnd().profile;
        const auto logged = makeProfile(test::loadLog(test::fixturePath("rest/" + version + "/log.zstd")));
        const auto outline = [](const std::shared_ptr<const Profile>& profile, std::int64_t id) {
            const QueryPlan plan(profile, *profile->application->findQuery(id));
            const PlanGraph graph = foldPlan(plan);
            QStringList lines = boxTitles(plan, graph);
            for (int box = 1; box < std::ssize(graph.boxes); ++box) {
                const std::vector<StageKey>& stages = graph.frames[graph.boxes[box].frame].stages;
                lines[box] += QString(": %1 rows in stage %2")
                                  .arg(graph.boxes[box].rows)
                                  .arg(stages.empty() ? -1 : stages.front().id);
            }
            return lines.join('\n');
        };
        QVERIFY(served);
        const std::int64_t id = logged->longestStage->stage->queryId;
        QVERIFY2(outline(served, id).contains("join"), qPrintable(outline(served, id)));
        QVERIFY2(outline(served, id) == outline(logged, id),
                 qPrintable(outline(served, id) + "\n\n" + outline(logged, id)));
    }

    void aPlanFoldsFurtherWhereItIsTooWide()
    {
        const QueryPlan plan = longestPlanOf("second-of-two-joins");
        const auto widthWithin = [&](double widest) {
            const PlanGraph graph = foldPlan(plan, {}, widest);
            return GraphLayout(graph, GraphLayout::leastBoxWidth, std::vector<double>(graph.boxes.size()))
                .bounds.width();
        };
        QCOMPARE_LT(widthWithin(widthWithin(2000) - 1), widthWithin(2000));
    }

    void aQueryAnswersForTheQueriesThatItStarted()
    {
        test::SyntheticRun run;
        const std::int64_t inner = run.addQuery(2);
        Query& outer = run.builder().query(99);
        outer.startMs = run.builder().query(inner).startMs;
        outer.endMs = run.builder().query(inner).endMs;
        outer.rootId = run.builder().query(inner).rootId = outer.id;
        const auto profile = makeProfile(run.publish());
        QCOMPARE(QueryPlan(profile, *profile->application->findQuery(99)).elsewhere().value().queryId, inner);
        QVERIFY(!QueryPlan(profile, *profile->application->findQuery(inner)).elsewhere());
        QCOMPARE(explainQuery(*profile, 99).headline,
                 explainQuery(*profile, inner).headline.replace("Query 0", "Query 99"));
    }

    void aHugePlanFoldsToAFewBoxes()
    {
        test::SyntheticRun run;
        const std::int64_t id = run.addQuery(1000);
        const auto profile = makeProfile(run.publish());
        const QueryPlan plan(profile, *profile->application->findQuery(id));
        QCOMPARE(plan.listedCount(), 5001);
        QCOMPARE_LE(std::ssize(foldPlan(plan).boxes), 32);
        QCOMPARE(std::ssize(wholePlan(plan).boxes), 5001);
        const int deepest = plan.search("table999").at(0);
        QCOMPARE(faultOfGraph(plan, foldPlan(plan, {deepest}), {deepest}), QString());
    }

    void everyPlanKeepsTheRulesWhateverIsOpened()
    {
        std::mt19937 random(1);
        int planCount = 0;
        for (const QFileInfo& log : QDir(test::fixturePath("planted")).entryInfoList(QDir::Files)) {
            const auto profile = makeProfile(test::loadLog(log.filePath()));
            const auto& queries = profile->application->queries;
            for (const auto& query : std::span(queries).last(std::min<std::size_t>(queries.size(), 3))) {
                const QueryPlan plan(profile, *query);
                std::set<int> opened;
                QString fault = faultOfGraph(plan, wholePlan(plan), opened);
                for (int round = 0; round < 4 && fault.isEmpty() && plan.operators().size() > 0; ++round) {
                    fault = faultOfGraph(plan, foldPlan(plan, opened), opened);
                    opened.insert(static_cast<int>(random() % plan.operators().size()));
                }
                QVERIFY2(fault.isEmpty(), qPrintable(log.fileName() + ": " + fault));
                ++planCount;
            }
        }
        QCOMPARE_GT(planCount, 60);
    }
};

SKEWSCOPE_SUITE(PlanGraphTest)
#include "tst_plangraph.moc"
