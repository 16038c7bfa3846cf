#include "model/text/format.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "tests/window/chartrig.h"
#include "widgets/charts/timeline/timelineview.h"

#include <QInputDialog>
#include <QTest>

using namespace skewscope;
using namespace skewscope::test;

class TimelineTest : public QObject {
    Q_OBJECT

    static constexpr StageRecipe skewed{.tasks = 200, .hotTail = 2};
    static inline const Row hotRow = SyntheticRun::hotRow(skewed.tasks);

private Q_SLOTS:
    void shadesEachTaskByItsLongestPhase()
    {
        QSet<int> phasesSeen;
        for (const char* name : {"troubled.zstd", "planted/mostly-empty.zstd", "planted/cold-executors.zstd"}) {
            const auto profile = makeProfile(loadLog(fixturePath(name)));
            for (const auto& stage : profile->stages) {
                const TaskShades shades(stage, LaneIndex(*profile->application, *stage->stage), {Colouring::By::Phase},
                                        0);
                for (Row row = 0; row < stage->stage->tasks.size(); ++row) {
                    const TaskTime time = phasesOf(stage->stage->tasks, row);
                    if (time.totalMs() == 0)
                        continue;
                    QCOMPARE(time.phaseMs.at(shades.shadeOfRow()[row]), std::ranges::max(time.phaseMs));
                    phasesSeen.insert(shades.shadeOfRow()[row]);
                }
            }
        }
        QVERIFY(phasesSeen.size() >= 3);
    }

    void explainsTheBlankBeforeTheFirstTask()
    {
        ViewState state;
        state.open(makeProfile(loadLog(fixturePath("planted/late-executors.zstd"))));
        const Stage& stage = *state.stage()->stage;
        QVERIFY(
            textsOf("timeline", state)
                .contains("Waited " + formatDuration(stage.firstLaunchMs - stage.submittedMs) + " for its first task"));
        state.open(makeProfile(loadLog(samplePath())));
        QCOMPARE(textsOf("timeline", state).filter("Waited"), QStringList());
    }

    void lanesHoldEachTaskOnceWithoutOverlap()
    {
        for (const QString& path : {samplePath(), fixturePath("troubled.zstd"), fixturePath("spark2.zstd")}) {
            const auto application = loadLog(path);
            for (const auto& stage : application->stages) {
                const LaneIndex index(*application, *stage);
                std::vector<int> seen(stage->tasks.size());
                for (int lane = 0; lane < std::ssize(index.lanes()); ++lane) {
                    std::uint32_t freeFromMs = 0;
                    for (const LaneIndex::Bar& bar : index.lanes()[lane].bars) {
                        QVERIFY(freeFromMs <= bar.startMs && bar.startMs <= bar.endMs);
                        freeFromMs = bar.endMs;
                        QCOMPARE(index.spanOf(bar).startMs, stage->tasks.launchMs[bar.row]);
                        QCOMPARE(index.find(bar.row).lane, lane);
                        ++seen[bar.row];
                    }
                }
                QCOMPARE(seen, std::vector(seen.size(), 1));
                for (const LaneIndex::Group& group : index.groups())
                    QVERIFY(group.endLane - group.firstLane <= application->executors[group.executor].cores);
            }
        }
    }

    void aLateFinishOpensNoLane()
    {
        for (const int knownCores : {4, unknown}) {
            SyntheticRun run({.executors = 1, .cores = 4});
            const StageKey key = run.addStage({.tasks = 500});
            run.builder().executor("1").cores = knownCores;
            const auto application = run.publish();
            QCOMPARE(LaneIndex(*application, *application->findStage(key)).lanes().size(), 4U);
        }
    }

    void tasksThatTrulyOverlapGetTheirOwnLanes()
    {
        SyntheticRun run({.executors = 1, .cores = 6});
        const StageKey key = run.addStage({.tasks = 60, .typicalMs = 60'000});
        run.builder().executor("1").cores = 2;
        const auto application = run.publish();
        QCOMPARE(LaneIndex(*application, *application->findStage(key)).lanes().size(), 6U);
    }

    void aClickSelectsTheTaskThatIsDrawnThere()
    {
        ViewState state;
        state.open(profileOf(skewed));
        ChartRig rig("timeline", state);
        auto& view = rig.view<TimelineView>();
        for (Row row = 0; row < skewed.tasks; ++row) {
            rig.click(view.rectOf(row).center());
            QCOMPARE(state.selection().rows(), std::vector{row});
        }
        rig.press(Qt::Key_Escape);
        QVERIFY(state.selection().isEmpty());
    }

    void aClickOnAnExecutorSelectsItsTasks()
    {
        ViewState state;
        state.open(profileOf(skewed));
        ChartRig rig("timeline", state);
        rig.click({20, rig.view<TimelineView>().rectOf(hotRow).center().y()});
        const TaskTable& tasks = state.stage()->stage->tasks;
        QVERIFY(state.selection() == TaskSelection::where(tasks.size(), [&](Row row) {
                    return tasks.executor[row] == tasks.executor[hotRow];
                }));
    }

    void aFlatDragSelectsWhatRanThen()
    {
        ViewState state;
        state.open(profileOf(skewed));
        ChartRig rig("timeline", state);
        const QPointF end = rig.view<TimelineView>().scale().plot.bottomRight() - QPointF(20, 5);
        rig.drag(end, end - QPointF(60, 0));
        QCOMPARE(state.selection().rows(), std::vector{hotRow});
    }

    void zoomKeepsTheTimeUnderThePointer()
    {
        ViewState state;
        state.open(profileOf(skewed));
        ChartRig rig("timeline", state);
        auto& view = rig.view<TimelineView>();
        const TimeScale whole = view.scale();
        rig.wheel({300, 100}, 5);
        QVERIFY(view.scale().span.durationMs() < whole.span.durationMs() / 3);
        QVERIFY(std::abs(view.scale().x(whole.timeAt(300)) - 300) < 1);

        rig.drag({300, 100}, {340, 100}, Qt::RightButton);
        QVERIFY(std::abs(view.scale().x(whole.timeAt(300)) - 340) < 1);
        QVERIFY(!QApplication::activePopupWidget());

        rig.wheel({300, 100}, 1000);
        QVERIFY(view.scale().span.durationMs() > 0);
        rig.wheel({300, 100}, -1000);
        QVERIFY(!state.timelineZoom());
    }

    void keysFindAndFitAStraggler()
    {
        ViewState state;
        state.open(profileOf(skewed));
        ChartRig rig("timeline", state);
        auto& view = rig.view<TimelineView>();
        for (int step = 0; step < 15; ++step)
            rig.press(Qt::Key_W);
        for (int step = 0; step < 400; ++step)
            rig.press(Qt::Key_A);
        QVERIFY(view.rectOf(hotRow).isEmpty());
        rig.press(Qt::Key_N);
        QCOMPARE(state.selection().rows(), std::vector{hotRow});
        QVERIFY(!view.rectOf(hotRow).isEmpty());

        rig.press(Qt::Key_Right);
        QCOMPARE(state.selection().rows(), std::vector{hotRow + 1});
        rig.press(Qt::Key_F);
        QVERIFY(view.rectOf(hotRow + 1).width() > 0.9 * view.scale().plot.width());
        rig.press(Qt::Key_Home);
        QVERIFY(!state.timelineZoom());
    }

    void aStragglerShowsAmongAnyNumberOfTasks_data()
    {
        QTest::addColumn<int>("executors");
        QTest::newRow("one executor") << 1;
        QTest::newRow("thousands") << 3000;
    }

    void aStragglerShowsAmongAnyNumberOfTasks()
    {
        QFETCH(int, executors);
        constexpr int tasks = 60'000;
        ViewState state;
        state.open(profileOf({.tasks = tasks, .hotTail = 1}, {.executors = executors}));
        ChartRig rig("timeline", state, {700, 200});
        auto& view = rig.view<TimelineView>();
        const Row row = SyntheticRun::hotRow(tasks);
        for (int step = 0; step < 6; ++step) {
            const QRectF bar = view.rectOf(row);
            const QImage around = rig.picture().copy(bar.toRect().adjusted(0, -2, 0, 2));
            QVERIFY(countPixels(around, Theme::light().hot.fill) > bar.width() / 2);
            rig.wheel(bar.topLeft() + QPointF(10, 0), 4);
        }
        rig.press(Qt::Key_Home);
        rig.click(view.rectOf(row).center());
        QCOMPARE(state.selection().rows(), std::vector{row});

        const QByteArray svg = svgOf("timeline", state, {1600, 900});
        QVERIFY(svg.size() < 2'000'000);
        QVERIFY(svg.contains("task " + QByteArray::number(row)));
    }

    void aDragOverManyTasksEndsAsIfItWereDrawnAtOnce()
    {
        std::mt19937 random(13);
        for (const int executors : {2, 40, 900}) {
            ViewState state;
            state.open(profileOf({.tasks = 30'000, .hotTail = 0.2}, {.executors = executors}));
            ChartRig rig("timeline", state);
            rig.wheel({300, 100}, executors == 40 ? 2 : 0);
            const QPoint origin(400, 150);
            QPoint pointer(600, 220);
            QTest::mousePress(&rig.widget(), Qt::LeftButton, {}, origin);
            for (int step = 0; step < 40; ++step) {
                const int reach = step % 10 == 0 ? 150 : 6;
                pointer += QPoint(static_cast<int>(random() % (2 * reach)) - reach, static_cast<int>(random() % 5) - 2);
                QTest::mouseMove(&rig.widget(), pointer);
                rig.picture();
            }
            QTest::mouseRelease(&rig.widget(), Qt::LeftButton, {}, pointer);

            ViewState atOnce;
            atOnce.copyFrom(state);
            ChartRig fresh("timeline", atOnce);
            QCOMPARE(rig.picture(), fresh.picture());
            atOnce.select({});
            fresh.drag(origin, pointer);
            QVERIFY(!state.selection().isEmpty() && state.selection() == atOnce.selection());
        }
    }

    void aLargeChangeOfTheSelectionIsDrawnOverSeveralFrames()
    {
        constexpr Row tasks = 700'000;
        ViewState state;
        state.open(profileOf({.tasks = tasks}, {.executors = 40}));
        ChartRig rig("timeline", state);
        rig.picture();
        state.select(TaskSelection::where(tasks, [](Row row) { return row % 3 == 0; }));
        const QImage firstFrame = rig.picture();
        const QImage whole = ChartRig("timeline", state).picture();
        QVERIFY(firstFrame != whole);
        QTRY_COMPARE(rig.picture(), whole);
    }

    void lanesZoomAndScroll()
    {
        ViewState state;
        state.open(profileOf({.tasks = 2000, .hotTail = 2}, {.executors = 100}));
        ChartRig rig("timeline", state);
        auto& view = rig.view<TimelineView>();
        rig.wheel({20, view.scale().plot.top()}, 8);
        QVERIFY(view.rectOf(0).height() > 10);
        rig.press(Qt::Key_Down);
        QVERIFY(view.rectOf(0).isEmpty());
        rig.press(Qt::Key_N);
        QVERIFY(!view.rectOf(SyntheticRun::hotRow(2000)).isEmpty());
        rig.press(Qt::Key_Home);
        QVERIFY(state.lanes() == LaneRange{});
    }

    void aRunningTaskGrowsAndARefreshMovesNothing()
    {
        SyntheticRun run;
        run.addStage({.tasks = 200, .hotTail = 2, .isRunning = true});
        ViewState state;
        state.open(makeProfile(run.publish()));
        ChartRig rig("timeline", state);
        auto& view = rig.view<TimelineView>();
        QVERIFY(textsOf("timeline", state).contains("last seen"));
        rig.click(view.rectOf(3).center());
        rig.wheel(view.rectOf(3).center(), 3);
        rig.press(Qt::Key_Plus);
        const QRectF before = view.rectOf(3);

        run.advance(100'000);
        state.refresh(makeProfile(run.publish(), state.profile().get()));
        QCOMPARE(rig.view<TimelineView>().rectOf(3), before);
        QCOMPARE(state.selection().rows(), std::vector<Row>{3});
        rig.press(Qt::Key_Home);
        QVERIFY(std::abs(view.rectOf(hotRow).right() - view.scale().x(state.profile()->application->nowMs)) <= 2);
    }

    void aFixedDurationSetsTheScale()
    {
        ViewState state;
        state.open(profileOf(skewed));
        state.setFixedDurationMs(3'600'000);
        ChartRig rig("timeline", state);
        QCOMPARE(rig.view<TimelineView>().scale().span.durationMs(), 3'600'000);
    }

    void theDropDownChangesTheColours()
    {
        ViewState state;
        state.open(profileOf(skewed));
        ChartRig rig("timeline", state);
        const QColor fetchWait = Theme::light().phases[static_cast<std::size_t>(Phase::FetchWait)];
        QCOMPARE(countPixels(rig.picture(), fetchWait), 0);
        rig.click({780, 10});
        QVERIFY(rig.choose("Phase"));
        QVERIFY(countPixels(rig.picture(), fetchWait) > 500);
    }

    void aNoteIsPinnedExportedAndRemoved()
    {
        ViewState state;
        state.open(profileOf(skewed));
        ChartRig rig("timeline", state);
        rig.click(rig.view<TimelineView>().rectOf(hotRow).center(), Qt::RightButton);
        QVERIFY(rig.choose(QString("Pin a note to task %1…").arg(hotRow)));
        auto* dialog = rig.widget().findChild<QInputDialog*>();
        QVERIFY(dialog);
        dialog->setTextValue("<b>paged</b> & woken");
        dialog->accept();
        QCOMPARE(state.notes().at(0).taskId, state.stage()->stage->tasks.taskId[hotRow]);
        QVERIFY(textsOf("timeline", state).contains("<b>paged</b> & woken"));

        rig.click({400, 100}, Qt::RightButton);
        QVERIFY(rig.choose("Remove"));
        QVERIFY(state.notes().empty());
    }

    void aPictureHasALegendAndNoControls()
    {
        ViewState state;
        state.open(profileOf(skewed));
        const QStringList texts = textsOf("timeline", state);
        for (const char* expected : {"straggler", "spilled", "executor 3", "node-3"})
            QVERIFY2(texts.contains(expected), expected);
        QCOMPARE(texts.filter("15 of 16 cores idle for").size(), 1);
        QVERIFY(texts.filter("Colour by").isEmpty());
    }
};

SKEWSCOPE_SUITE(TimelineTest)
#include "tst_timeline.moc"
