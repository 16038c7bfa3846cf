#include "model/text/format.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "tests/window/chartrig.h"
#include "widgets/charts/binnedmetric.h"
#include "widgets/charts/drawing.h"
#include "widgets/charts/overview/overviewview.h"
#include "widgets/controls/plaintext.h"
#include "widgets/taskfacts.h"

#include <QClipboard>
#include <QPainter>
#include <QSignalSpy>
#include <QTest>
#include <QTextDocument>

#include <set>

using namespace skewscope;
using namespace skewscope::test;

class ChartsTest : public QObject {
    Q_OBJECT

    static constexpr std::array allViews{"overview", "timeline", "duration", "shuffle-read", "scatter", "summary"};
    static constexpr StageRecipe skewed{.tasks = 200, .hotTail = 4};
    static inline const Row hotRow = SyntheticRun::hotRow(skewed.tasks);

private Q_SLOTS:
    void aSelectionIsItsRows()
    {
        std::mt19937 random(7);
        for (const Row count : {0U, 1U, 63U, 64U, 65U, 1000U}) {
            std::vector<Row> rows;
            for (Row row = 0; row < count; ++row) {
                if (random() % 3 == 0)
                    rows.push_back(row);
            }
            const TaskSelection selection(rows);
            QCOMPARE(selection.rows(), rows);
            QCOMPARE(selection.count(), rows.size());
            QVERIFY(!selection.contains(count + 5000));
            std::vector<Row> inParts;
            for (Row first = 0; first < count; first += 37)
                selection.forEachIn(first, first + 37, [&](Row row) { inParts.push_back(row); });
            QCOMPARE(inParts, rows);
            QVERIFY(selection == TaskSelection::where(count + 200, [&](Row row) {
                        return std::ranges::binary_search(rows, row);
                    }));
        }
    }

    void aTallyFollowsAnySeriesOfSelections()
    {
        constexpr Row rowCount = 1000;
        constexpr Row binCount = 7;
        std::mt19937 random(9);
        SelectionTally tally(binCount, rowCount);
        for (int step = 0; step < 200; ++step) {
            const auto oneIn = random() % 4;
            const auto selection = TaskSelection::where(random() % (2 * rowCount),
                                                        [&](Row) { return oneIn > 0 && random() % oneIn == 0; });
            std::vector<Row> expected(binCount);
            selection.forEachIn(0, rowCount, [&](Row row) { ++expected[row % binCount]; });
            QCOMPARE(tally.count(selection, [](Row row) { return row % binCount; }), expected);
        }
    }

    void theStateSignalsOnlyChanges()
    {
        SyntheticRun run;
        const StageKey other = run.addStage({});
        run.addStage(skewed);
        ViewState state;
        state.open(makeProfile(run.publish()));
        state.select(TaskSelection({&hotRow, 1}));
        const QSignalSpy changes(&state, &ViewState::changed);
        state.select(TaskSelection({&hotRow, 1}));
        state.setStage(*state.stageKey());
        QCOMPARE(changes.count(), 0);
        state.setStage(other);
        QCOMPARE(changes.count(), 1);
        QVERIFY(state.selection().isEmpty());
    }

    void binsKeepEveryTaskInOrder()
    {
        for (const double hotTail : {0.0, 30.0}) {
            const auto stage = profileOf({.tasks = 3001, .hotTail = hotTail})->stages.front();
            for (const Metric metric : allMetrics) {
                const MetricSeries series(stage, metric, 0);
                const BinnedMetric binned(series, series.scale());
                QCOMPARE(binned.sum(0, BinnedMetric::binCount).count, 3001U);
                for (int split = 1; split < BinnedMetric::binCount; split += 37) {
                    const std::int64_t lowerMax = binned.sum(0, split).max;
                    QVERIFY(binned.tasksIn(0, split)
                            == TaskSelection::where(3001, [&](Row row) { return series.value(row) <= lowerMax; }));
                }
            }
        }
    }

    void everyScaleHasOrderedTicks()
    {
        std::mt19937_64 random(3);
        for (int trial = 0; trial < 2000; ++trial) {
            Extent extent;
            std::int64_t median = 0;
            for (int value = 0; value < 3; ++value)
                extent.add(median = static_cast<std::int64_t>(random() >> (1 + random() % 63)));
            const ValueScale scale(extent, median, static_cast<Unit>(trial % 4));
            const std::vector<Tick> ticks = scale.ticks(0.2);
            QVERIFY(std::ranges::is_sorted(ticks, {}, &Tick::position));
            QVERIFY(ticks.size() <= 6);
            QVERIFY(ticks.empty() || (ticks.front().position >= 0 && ticks.back().position <= 1));
            QVERIFY(scale.position(static_cast<double>(extent.max)) <= 1);
        }
    }

    void aLoneOutlierIsLabelledOnALogScale()
    {
        ViewState state;
        state.open(profileOf(skewed));
        const Percentiles& wall = state.stage()->summary.metrics[Metric::WallTime];
        const QStringList texts = textsOf("duration", state, {400, 160});
        QVERIFY(texts.contains("1 task · " + formatRatio(static_cast<double>(wall.max) / wall.median)));
        QVERIFY(texts.contains("median " + formatDuration(wall.median)));
        QVERIFY(texts.contains("log scale"));

        const auto before = state.stage();
        state.open(profileOf({}));
        QVERIFY(!textsOf("duration", state).contains("log scale"));
        state.setOverlay({before, "before", "after"});
        QCOMPARE(textsOf("duration", state).filter("before: 1 task").size(), 1);
    }

    void noAxisLabelIsCut()
    {
        for (const int tasks : {11, 400, 1111, 7000, 20'000}) {
            ViewState state;
            state.open(profileOf({.tasks = tasks, .hotTail = 4}));
            for (const char* kind : {"duration", "shuffle-read", "scatter"})
                QCOMPARE(textsOf(kind, state, {900, 800}).filter("…"), QStringList());
        }
    }

    void aBrushHighlightsTheSameTasksEverywhere()
    {
        ViewState state;
        state.open(profileOf(skewed));
        ChartRig histogram("duration", state, {300, 160});
        ChartRig scatter("scatter", state, {300, 160});
        ChartRig timeline("timeline", state);
        const Theme& theme = Theme::light();
        histogram.drag({200, 100}, {298, 100});
        QCOMPARE(state.selection().rows(), std::vector{hotRow});
        const QPointF point =
            pointWithToolTip(scatter.view<View>(), QString("Task %1").arg(hotRow), {200, 0, 100, 80}, 5).value();
        QCOMPARE(scatter.picture().pixelColor(point.toPoint()), theme.accent.fill);
        QVERIFY(countPixels(timeline.picture(), theme.healthy.fill) < 200); // the legend

        scatter.drag({2, 158}, point + QPointF(-20, 20));
        QCOMPARE(state.selection().count(), 199U);
        QVERIFY(!state.selection().contains(hotRow));
        QVERIFY(countPixels(histogram.picture(), theme.accent.fill) > 500);
        QVERIFY(countPixels(timeline.picture(), theme.healthy.fill) > 5000);

        scatter.click(point);
        QCOMPARE(state.selection().rows(), std::vector{hotRow});
        histogram.press(Qt::Key_Left);
        QVERIFY(!state.selection().isEmpty() && !state.selection().contains(hotRow));
    }

    void arrowKeysVisitEveryPointOfTheScatter()
    {
        ViewState state;
        state.open(profileOf(skewed));
        ChartRig rig("scatter", state);
        rig.press(Qt::Key_Down);
        QCOMPARE(state.selection().rows(), std::vector{hotRow});
        std::set<Row> visited{hotRow};
        for (int step = 0; step < skewed.tasks; ++step) {
            rig.press(Qt::Key_Left);
            state.selection().forEach([&](Row row) { visited.insert(row); });
        }
        QCOMPARE(std::ssize(visited), skewed.tasks);
    }

    void theSecondHistogramShowsAnyMetric()
    {
        ViewState state;
        state.open(profileOf(skewed));
        ChartRig rig("shuffle-read", state, {300, 160});
        rig.click({20, 10});
        QVERIFY(rig.choose("GC time"));
        rig.picture();
        QCOMPARE(rig.widget().accessibleName(), "GC time");
        state.setHistogramMetric(Metric::OutputBytes);
        QVERIFY(textsOf("shuffle-read", state).contains("Output size is 0 for every successful task."));
    }

    void theSummaryCopiesSparksFigures()
    {
        ViewState state;
        state.open(makeProfile(loadLog(samplePath())));
        ChartRig rig("summary", state);
        rig.press(Qt::Key_C, Qt::ControlModifier);
        const QStringList lines = QApplication::clipboard()->text().split('\n');
        QCOMPARE(lines.size(), metricCount + 1);
        const QStringList cells = lines[1].split('\t');
        const Percentiles& runTime = state.stage()->summary.metrics[Metric::RunTime];
        QCOMPARE(cells[0], "Duration");
        QCOMPARE(cells[3], formatLikeSpark(runTime.median, Unit::Milliseconds));
        QCOMPARE(cells[6], formatLikeSpark(runTime.max, Unit::Milliseconds));
        QCOMPARE(cells[8], formatRatio(static_cast<double>(runTime.max) / runTime.p75));
        QVERIFY(rig.widget().view().hintAt({400, 30}).toolTip.contains(formatCount(runTime.max) + " ms"));

        const QStringList painted = textsOf("summary", state, {760, rig.widget().heightForWidth(760)});
        for (const Metric metric : allMetrics)
            QVERIFY2(painted.contains(metricInfo(metric).label), metricInfo(metric).label);
    }

    void aNarrowSummaryCutsNoFigure()
    {
        ViewState state;
        state.open(makeProfile(loadLog(samplePath())));
        const QString max = formatBytes(state.stage()->summary.metrics[Metric::ShuffleReadBytes].max);
        for (int width = 380; width <= 800; width += 30) {
            const QStringList painted = textsOf("summary", state, {width, 600});
            QCOMPARE(painted.filter("…"), QStringList());
            QVERIFY(painted.contains("Median") && painted.contains(max));
        }
    }

    void aTrifleOfShuffleDataDoesNotHideTheInput()
    {
        Stage scan;
        scan.totals.set(Metric::InputBytes, 1 << 30);
        scan.totals.set(Metric::ShuffleReadBytes, 1 << 15);
        QCOMPARE(sizeMetricOf({{.stage = std::make_shared<Stage>(scan)}}), Metric::InputBytes);
        scan.totals.set(Metric::ShuffleReadBytes, 1 << 27);
        QCOMPARE(sizeMetricOf({{.stage = std::make_shared<Stage>(scan)}}), Metric::ShuffleReadBytes);
    }

    void aStageThatReadsNothingShowsWhatItWrote()
    {
        Stage generator;
        generator.totals.set(Metric::ShuffleWriteBytes, 1 << 20);
        QCOMPARE(sizeMetricOf({{.stage = std::make_shared<Stage>(generator)}}), Metric::ShuffleWriteBytes);
    }

    void everyChartsTitleAndEveryHeadingSayWhatTheyMean()
    {
        ViewState state;
        state.open(profileOf(skewed));
        for (const char* kind : {"duration", "shuffle-read", "scatter"})
            QVERIFY(!ChartRig(kind, state).view<View>().hintAt({20, 10}).toolTip.isEmpty());
        ChartRig summary("summary", state);
        for (int x = 20; x < 800; x += 40)
            QVERIFY(!summary.view<View>().hintAt(QPoint(x, 10)).toolTip.isEmpty());
    }

    void aNameFromRightToLeftDoesNotTurnItsLineAround()
    {
        QImage image(200, 20, QImage::Format_RGB32);
        const auto rightEnd = [&](const QString& text) {
            image.fill(Qt::white);
            QPainter painter(&image);
            drawText(painter, image.rect(), text, {FontRole::Body, Qt::black, Qt::AlignRight});
            return image.copy(170, 0, 30, 20);
        };
        QCOMPARE(rightEnd("طلب a · job 2024"), rightEnd("a طلب · job 2024"));
        QCOMPARE(oneLine(QString("ab") + QChar(0x202E) + "c"), "abc");
    }

    void theOverviewOpensStagesAndMarksTime()
    {
        SyntheticRun run;
        const StageKey first = run.addStage({});
        const StageKey second = run.addStage(skewed);
        ViewState state;
        state.open(makeProfile(run.publish()));
        ChartRig rig("overview", state, {900, 88});
        auto& view = rig.view<OverviewView>();
        rig.click(view.rectOf(first).center());
        QVERIFY(state.stageKey() == first);
        rig.press(Qt::Key_Right);
        QVERIFY(state.stageKey() == second);

        rig.drag({600, 50}, {400, 50});
        QVERIFY(state.timeRange() == (TimeSpan{view.scale().timeAt(400), view.scale().timeAt(600)}));
        rig.press(Qt::Key_F);
        QVERIFY(view.rectOf(first).isEmpty());
        rig.press(Qt::Key_Escape);
        QVERIFY(!state.timeRange());
    }

    void theBlamedStageKeepsItsLabelAmongManyLongOnes()
    {
        SyntheticRun run;
        for (int stage = 0; stage < 11; ++stage)
            run.addStage({.tasks = 16});
        const StageKey blamed = run.addStage(skewed);
        const TimeSpan whole = run.publish()->span();
        for (int id = 0; id < blamed.id; ++id) {
            Stage& stage = run.builder().stage({id});
            stage.submittedMs = whole.startMs;
            stage.completedMs = whole.endMs;
        }
        ViewState state;
        state.open(makeProfile(run.publish()));
        ChartRig rig("overview", state, {900, 88 + OverviewView(state).extraHeight()});
        QCOMPARE_GE(rig.view<OverviewView>().rectOf(blamed).height(), 10);
    }

    void theOverviewNamesAGapThatCostTime()
    {
        ViewState state;
        state.open(makeProfile(loadLog(fixturePath("planted/driver-pause.zstd"))));
        QCOMPARE(textsOf("overview", state, {1300, 88}).filter("driver time").size(), 1);
    }

    void theOverviewSaysWhatItsTrianglesMeanAtAnyHeight()
    {
        ViewState state;
        state.open(makeProfile(loadLog(fixturePath("troubled.zstd"))));
        for (const int height : {88, 164, 300})
            QCOMPARE(textsOf("overview", state, {900, height}).count("executor removed"), 1);
    }

    void markupFromALogStaysText()
    {
        const QString markup = "<img src=x>&amp;";
        ViewState state;
        state.open(profileOf(skewed, {.hostPrefix = markup.toStdString()}));
        for (const char* kind : {"overview", "timeline", "scatter"}) {
            ChartRig rig(kind, state);
            int quoted = 0;
            for (int point = 0; point < 800 * 300; point += 331) {
                const QString html = rig.widget().view().hintAt(QPoint(point % 800, point / 800)).toolTip;
                QVERIFY(!html.contains("<img"));
                if (quoted == 0 && html.contains("img")) {
                    QTextDocument document;
                    document.setHtml(html);
                    quoted += document.toPlainText().contains(markup) ? 1 : 0;
                }
            }
            QCOMPARE(quoted, 1);
        }
    }

    void anEmptyViewSaysWhy()
    {
        SyntheticRun run;
        run.builder().stage({7}).status = StageStatus::Skipped;
        ViewState state;
        for (const char* kind : allViews)
            QVERIFY(textsOf(kind, state).contains("No application is open."));
        state.open(makeProfile(run.publish()));
        for (const char* kind : allViews)
            QVERIFY(textsOf(kind, state).contains("No stage has run."));
        state.setStage({7});
        for (const char* kind : std::span(allViews).subspan(1))
            QCOMPARE(textsOf(kind, state).filter("Stage 7 was skipped").size(), 1);
    }

    void randomInputOnOddTasksKeepsTheStateSound()
    {
        std::mt19937_64 random(11);
        const auto anySize = [&](int bits) {
            return static_cast<std::int64_t>(random() >> (64 - bits + random() % bits));
        };
        for (int trial = 0; trial < 12; ++trial) {
            SyntheticRun run({.executors = 1 + trial * trial * 3});
            const StageKey key = run.addStage({.tasks = 1 + trial * 40,
                                               .typicalMs = trial % 3 * 500,
                                               .hotTail = trial % 2 * 3.0,
                                               .isRunning = trial % 4 == 1});
            for (int task = 0; task < trial * 3; ++task) {
                MetricValues metrics;
                std::ranges::generate(metrics.values, [&] { return anySize(50) - 1; });
                const TimeMs launchMs = 1'800'000'000'000 + anySize(3 * trial + 3);
                run.builder().putTask(key,
                                      {.taskId = 100'000 + task,
                                       .launchMs = launchMs,
                                       .finishMs = launchMs + anySize(3 * trial + 3),
                                       .executorId = "odd",
                                       .state = {static_cast<TaskStatus>(task % 5), {}, task % 7 == 0},
                                       .metrics = &metrics});
            }
            ViewState state;
            state.open(makeProfile(run.publish()));
            for (const char* kind : allViews) {
                const QSize size(130 + static_cast<int>(random() % 500), 40 + static_cast<int>(random() % 250));
                ChartRig rig(kind, state, size);
                const auto anywhere = [&] {
                    return QPointF(static_cast<int>(random() % size.width()),
                                   25 + static_cast<int>(random() % size.height()));
                };
                constexpr std::array keys{Qt::Key_F,     Qt::Key_C,    Qt::Key_N,    Qt::Key_P, Qt::Key_Left,
                                          Qt::Key_Right, Qt::Key_Plus, Qt::Key_Down, Qt::Key_D};
                for (int step = 0; step < 8; ++step) {
                    rig.wheel(anywhere(), static_cast<int>(random() % 30) - 12);
                    rig.drag(anywhere(), anywhere(), step % 2 == 0 ? Qt::LeftButton : Qt::MiddleButton);
                    rig.press(keys.at(random() % keys.size()));
                    rig.picture();
                    rig.click(anywhere());
                    QVERIFY(state.selection().isEmpty()
                            || state.selection().rows().back() < state.stage()->stage->tasks.size());
                    QVERIFY(!state.timelineZoom() || state.timelineZoom()->durationMs() > 0);
                    QVERIFY(state.lanes().top >= 0 && state.lanes().top < state.lanes().bottom
                            && state.lanes().bottom <= 1.000001);
                }
            }
        }
    }

    void viewsStayInsideTheirRectangles()
    {
        constexpr int border = 12;
        constexpr int overhang = 3;
        ViewState state;
        state.open(makeProfile(loadLog(fixturePath("troubled.zstd"))));
        std::mt19937 random(5);
        for (const auto& stage : state.profile()->stages) {
            state.setStage(stage->stage->key);
            for (const char* kind : allViews) {
                const QRect rect(border, border, 200 + static_cast<int>(random() % 600),
                                 70 + static_cast<int>(random() % 200));
                state.setColouring({static_cast<Colouring::By>(random() % 3)});
                QImage image(rect.size() + QSize(2, 2) * border, QImage::Format_RGB32);
                image.fill(Qt::magenta);
                QPainter painter(&image);
                makeView(kind, state)
                    ->paint(painter, {Theme::dark(), rect, random() % 2 == 0 ? Medium::Screen : Medium::Picture});
                QVERIFY(countPixels(image, Qt::magenta) < image.width() * image.height());
                painter.fillRect(rect + QMargins(1, 1, 1, 1) * overhang, Qt::magenta);
                QCOMPARE(countPixels(image, Qt::magenta), image.width() * image.height());
            }
        }
    }
};

SKEWSCOPE_SUITE(ChartsTest)
#include "tst_charts.moc"
