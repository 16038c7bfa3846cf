#include "model/core/applicationbuilder.h"
#include "model/diagnosis/explanation.h"
#include "model/diagnosis/profile.h"
#include "model/report/textreport.h"
#include "tests/support/jsonreport.h"
#include "tests/support/sketchedrun.h"
#include "tests/support/suite.h"
#include "tests/support/syntheticrun.h"

#include <QTest>

using namespace skewscope;

namespace {

std::optional<IdleTail> idleTailOf(const StageProfile& stage)
{
    return stage.idleTail ? std::optional(*stage.idleTail) : std::nullopt;
}

constexpr TimeMs startMs = 1'800'000'000'000;

/// An ordinary task, for a test to alter.
struct Task {
    int index = 0;
    int executor = 0;
    std::int64_t ms = 2000;
    std::int64_t cpuMs = 1900;
    std::int64_t gcMs = 0;
    std::int64_t fetchMs = 0;
    std::int64_t spilledBytes = 0;
    std::int64_t records = 100'000;
    TaskStatus status = TaskStatus::Success;
};

struct Shape {
    int tasks = 80;
    int executors = 4;
    int cores = 2;
    int taskCpus = 1;
    bool tellsCores = true;
    bool scans = false;
    std::int64_t executorAgeMs = 600'000;
    std::int64_t queuedMs = 0;
};

/// Schedules one stage of a job as Spark would. No real cluster can be told to have a slow disk or network.
void addStage(ApplicationBuilder& builder, int id, const Shape& shape, const std::function<void(Task&)>& alter)
{
    builder.setSetting("spark.task.cpus", std::to_string(shape.taskCpus));
    const StageKey key{id, 0};
    const int slotsEach = shape.cores / shape.taskCpus;
    std::vector<TimeMs> freeMs(shape.executors * slotsEach, startMs);
    MetricValues totals{};
    int succeeded = 0;
    bool isRunning = false;
    for (int index = 0; index < shape.tasks; ++index) {
        TimeMs& slot = *std::ranges::min_element(freeMs);
        Task task{index, static_cast<int>(&slot - freeMs.data()) / slotsEach};
        alter(task);
        const std::string executorId = std::to_string(task.executor);
        if (shape.tellsCores) {
            builder.executor(executorId).cores = shape.cores;
            builder.executor(executorId).addedMs = startMs - shape.executorAgeMs;
        }
        MetricValues metrics{};
        metrics[Metric::RunTime] = task.ms;
        metrics[Metric::CpuTime] = task.cpuMs * nsPerMs;
        metrics[Metric::GcTime] = task.gcMs;
        metrics[Metric::FetchWaitTime] = task.fetchMs;
        metrics[Metric::DiskSpilled] = task.spilledBytes;
        metrics[shape.scans ? Metric::InputRecords : Metric::ShuffleReadRecords] = task.records;
        metrics[shape.scans ? Metric::InputBytes : Metric::ShuffleReadBytes] = task.records * 100;
        const bool hasEnded = task.status == TaskStatus::Success;
        const std::string host = "node-" + executorId;
        builder.putTask(key,
                        {.taskId = id * shape.tasks + index,
                         .index = index,
                         .launchMs = slot,
                         .finishMs = hasEnded ? slot + task.ms : unknown,
                         .executorId = executorId,
                         .host = host,
                         .state = {task.status},
                         .metrics = hasEnded ? &metrics : nullptr});
        for (const Metric metric : allMetrics)
            totals[metric] += hasEnded ? metrics[metric] : 0;
        succeeded += hasEnded ? 1 : 0;
        isRunning |= task.status == TaskStatus::Running;
        slot += task.ms;
    }
    Stage& stage = builder.stage(key);
    stage.status = isRunning ? StageStatus::Active : StageStatus::Complete;
    stage.jobId = 0;
    stage.numTasks = shape.tasks;
    stage.numCompleteTasks = succeeded;
    stage.totals = totals;
    stage.submittedMs = startMs - shape.queuedMs;
    stage.completedMs = isRunning ? unknown : std::ranges::max(freeMs);
    builder.job(0).submittedMs = startMs;
    builder.observeTime(startMs);
    builder.observeTime(std::ranges::max(freeMs));
}

std::shared_ptr<const Profile> profileOf(const Shape& shape, const std::function<void(Task&)>& alter)
{
    ApplicationBuilder builder;
    addStage(builder, 0, shape, alter);
    return makeProfile(builder.publish({}));
}

/// The last task but a few takes a minute.
std::function<void(Task&)> straggler(const std::function<void(Task&)>& alter)
{
    return [alter](Task& task) {
        if (task.index == 75) {
            task.ms = 60'000;
            alter(task);
        }
    };
}

void readMore(Task& task)
{
    task.records *= 30;
}

/// Twenty tasks of a second, and one that reads as much more as it takes longer.
test::SketchedStage skewedStage(TimeMs submittedMs, std::int64_t hotMs)
{
    std::vector<std::int64_t> taskMs = test::evenTasks(20, 1000);
    taskMs.push_back(hotMs);
    return {.submittedMs = submittedMs, .taskMs = taskMs, .adjust = [](MetricValues& metrics) {
                metrics[Metric::InputBytes] = metrics[Metric::InputRecords] = 0;
                metrics[Metric::ShuffleReadRecords] = metrics[Metric::RunTime] * 100;
                metrics[Metric::ShuffleReadBytes] = metrics[Metric::RunTime] * 10'000;
            }};
}

QByteArray alarmOf(const Profile& profile)
{
    const bool alarms = !profile.findings.empty() && profile.findings.front().severity > Severity::Info;
    return alarms ? profile.findings.front().cause.name : "none";
}

} // namespace

class StragglersTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void tellsTheLookAlikesApart()
    {
        QCOMPARE(alarmOf(*profileOf({}, [](Task&) {})), "none");
        QCOMPARE(alarmOf(*profileOf({}, straggler(readMore))), "hot-key");
        QCOMPARE(alarmOf(*profileOf({}, straggler([](Task& task) { task.gcMs = 50'000; }))), "gc-pressure");
        QCOMPARE(alarmOf(*profileOf({}, straggler([](Task& task) { task.fetchMs = 50'000; }))), "slow-fetch");
        QCOMPARE(alarmOf(*profileOf({}, straggler([](Task& task) { task.cpuMs = 58'000; }))), "expensive-rows");
        QCOMPARE(alarmOf(*profileOf({}, straggler([](Task&) {}))), "unexplained");
    }

    void blamesAnExecutorThatIsOrBecomesSlow()
    {
        for (const int firstSlowTask : {0, 100}) {
            const auto profile = profileOf({.tasks = 400}, [&](Task& task) {
                task.ms *= task.executor == 2 && task.index >= firstSlowTask ? 8 : 1;
            });
            QCOMPARE(alarmOf(*profile), "slow-executor");
            QVERIFY(explainApplication(*profile).headline.startsWith("Executor 2 (node-2) took 8×"));
        }
    }

    void advisesNoSpeculationThatIsOn()
    {
        ApplicationBuilder builder;
        builder.setSetting("spark.speculation", "true");
        addStage(builder, 0, {.tasks = 400}, [](Task& task) { task.ms *= task.executor == 2 ? 8 : 1; });
        const Fix fix = explainApplication(*makeProfile(builder.publish({}))).fixes.at(0);
        QVERIFY(fix.settings.isEmpty() && fix.advice.contains("executor 2"));
    }

    void blamesNoExecutorWhereAllSlowDown()
    {
        QCOMPARE(alarmOf(*profileOf({}, [](Task& task) { task.ms = task.cpuMs = task.index >= 64 ? 20'000 : 2000; })),
                 "expensive-rows");
    }

    void excusesAFirstWaveThatWarmsUp()
    {
        const auto profile = profileOf({}, [](Task& task) { task.ms = task.index < 8 ? 25'000 : 2000; });
        QCOMPARE(alarmOf(*profile), "none");
        QCOMPARE(profile->findings.front().cause.name, "cold-start");
        QVERIFY(profile->stages.front()->stragglers.empty());
    }

    void holdsACommonWarmUpAgainstNoExecutor()
    {
        const auto profile = profileOf({.tasks = 16, .cores = 1}, [](Task& task) {
            task.ms = task.index < 4 ? 7000 : (task.index == 5 ? 40'000 : 2000);
        });
        QCOMPARE(alarmOf(*profile), "unexplained");
    }

    void saysWhenAWarmUpHeldAStage()
    {
        const auto profile = profileOf({.tasks = 24}, [](Task& task) { task.ms = task.index < 8 ? 25'000 : 2000; });
        const Explanation explanation = explainStage(*profile, *profile->stages.front());
        QVERIFY2(explanation.headline.contains("warmed up"), qPrintable(explanation.headline));
        QCOMPARE(explanation.steps[1].answer, "Only at first");
    }

    void excusesASmallTableOnANewExecutor()
    {
        const auto alarmAtAge = [](std::int64_t ageMs) {
            return alarmOf(*profileOf({.tasks = 1, .cores = 8, .scans = true, .executorAgeMs = ageMs}, [](Task& task) {
                task.ms = task.cpuMs = 8000;
                task.records = 3000;
            }));
        };
        QCOMPARE(alarmAtAge(3000), "none");
        QCOMPARE(alarmAtAge(600'000), "low-parallelism");
    }

    void needsDataThatSetsAMildlySlowTaskApart()
    {
        const auto alarmWith = [](int largeTasks) {
            return alarmOf(*profileOf({.tasks = 8}, [&](Task& task) {
                task.records *= task.index < largeTasks ? 2 : 1;
                task.ms = task.cpuMs = task.index == 0 ? 50'000 : 20'000;
            }));
        };
        QCOMPARE(alarmWith(1), "hot-key");
        QCOMPARE(alarmWith(3), "none");
    }

    void addsAStragglersGcToThatOfItsStage()
    {
        const auto profile = profileOf({.tasks = 24}, [](Task& task) {
            task.ms = task.index == 20 ? 8000 : 2000;
            task.gcMs = task.ms - 1000;
        });
        QCOMPARE(profile->findings.size(), 1U);
        QCOMPARE(profile->findings.front().cause.name, "gc-pressure");
        QCOMPARE(profile->findings.front().recoverableMs, 2000 + 6000);
    }

    void ignoresASpillOfCrumbs()
    {
        const auto alarmWith = [](std::int64_t spilledBytes) {
            return alarmOf(*profileOf({}, [&](Task& task) {
                task.records = 1000;
                task.spilledBytes = spilledBytes;
            }));
        };
        QCOMPARE(alarmWith(100'000), "none");
        QCOMPARE(alarmWith(10'000'000), "spill");
    }

    void findsTinyTasks()
    {
        const auto alarmWith = [](std::int64_t ms, std::int64_t records) {
            return alarmOf(*profileOf({.tasks = 4000}, [&](Task& task) {
                task.ms = task.cpuMs = ms;
                task.records = records;
            }));
        };
        QCOMPARE(alarmWith(30, 10), "tiny-tasks");
        QCOMPARE(alarmWith(30, 100'000), "none");
        QCOMPARE(alarmWith(900, 10), "none");
    }

    void listsNoSecondsFromARunOfHours()
    {
        const auto findingsWith = [](int tasks) {
            return profileOf({.tasks = tasks},
                             [&](Task& task) {
                                 if (task.index == tasks - 1) {
                                     task.ms = 7000;
                                     readMore(task);
                                 }
                             })
                ->findings.size();
        };
        QCOMPARE(findingsWith(400), 1U);
        QCOMPARE(findingsWith(40'000), 0U);
    }

    void opensOnTheStageThatWorkedLongest()
    {
        ApplicationBuilder builder;
        addStage(builder, 0, {.tasks = 16, .queuedMs = 60'000}, [](Task&) {});
        addStage(builder, 1, {}, [](Task&) {});
        Profile profile = *makeProfile(builder.publish({}));
        profile.findings.clear();
        QCOMPARE(profile.defaultStage()->stage->key.id, 1);
    }

    void winsWhatTheIdleSlotsCouldHaveDone()
    {
        // The hot task starts at 18 s and ends at 78 s. All tasks take 218 s.
        const auto profile = profileOf({}, straggler(readMore));
        QCOMPARE(profile->findings.front().recoverableMs, 78'000 - 218'000 / 8);
        const IdleTail tail = idleTailOf(*profile->stages.front()).value();
        QCOMPARE(tail.span, (TimeSpan{startMs + 20'000, startMs + 78'000}));
        QCOMPARE(tail.idleCores, 7);
    }

    void countsSlotsNotCores()
    {
        const auto profile = profileOf({.cores = 4, .taskCpus = 2}, straggler(readMore));
        QCOMPARE(profile->findings.front().recoverableMs, 78'000 - 218'000 / 8);
        QCOMPARE(idleTailOf(*profile->stages.front()).value().idleCores, 14);
    }

    void leavesUntoldCoresUnknown()
    {
        const auto profile = profileOf({.tellsCores = false}, straggler(readMore));
        QCOMPARE(profile->findings.front().recoverableMs, 78'000 - 218'000 / 8);
        QCOMPARE(idleTailOf(*profile->stages.front()).value().idleCores, unknown);
    }

    void trustsNoCoreCountThatLacksAnExecutor()
    {
        ApplicationBuilder builder;
        addStage(builder, 0, {}, straggler(readMore));
        builder.executor("1").cores = unknown;
        const auto profile = makeProfile(builder.publish({}));
        QCOMPARE(profile->findings.front().recoverableMs, 78'000 - 218'000 / 8);
        QCOMPARE(idleTailOf(*profile->stages.front()).value().idleCores, unknown);
    }

    void winsNothingBesideALongerStage()
    {
        test::SketchedRun run(8);
        run.addStage(skewedStage(0, 30'000));
        run.addStage({.taskMs = test::evenTasks(4, 60'000),
                      .adjust = [](MetricValues& task) { task[Metric::InputRecords] = 1; }});
        const auto profile = makeProfile(run.finish());
        QCOMPARE(alarmOf(*profile), "none");
        QCOMPARE(profile->recoverableMs({0, 0}), 0);
    }

    void slowingMoreTasksNeverLowersTheVerdict()
    {
        for (unsigned seed = 0; seed < 12; ++seed) {
            std::mt19937 random(seed);
            std::vector<unsigned> draws(120);
            std::ranges::generate(draws, [&] { return static_cast<unsigned>(random()); });
            bool hasWarned = false;
            for (unsigned percent = 1; percent <= 36; percent += 5) {
                const auto profile = profileOf({.tasks = 120}, [&](Task& task) {
                    const unsigned draw = draws[task.index];
                    if (draw % 100 >= percent || task.index < 8)
                        return;
                    task.ms = 30'000 + draw / 100 % 30'000;
                    std::array times{&task.gcMs, &task.cpuMs, &task.fetchMs, &task.spilledBytes};
                    *times[draw / 7 % times.size()] = task.ms - 2000;
                });
                const std::int64_t lostMs = profile->application->span().durationMs() - 30'000;
                QVERIFY2(!hasWarned || alarmOf(*profile) != "none",
                         qPrintable(QString("seed %1, %2%").arg(seed).arg(percent)));
                hasWarned = alarmOf(*profile) != "none";
                QCOMPARE_GE(profile->recoverableMs({0, 0}), lostMs * 9 / 10);
            }
            QVERIFY(hasWarned);
        }
    }

    void repeatingAFaultNeverLowersTheVerdict()
    {
        std::mt19937 random(5);
        for (int round = 0; round < 6; ++round) {
            const auto hotMs = static_cast<std::int64_t>(4000 + random() % 20'000);
            Severity worst = Severity::Info;
            std::int64_t eachMs = 0;
            for (const int tables : {1, 2, 3, 9, 28, 30, 120}) {
                test::SketchedRun run;
                TimeMs nowMs = 0;
                for (int table = 0; table < tables; ++table) {
                    nowMs = run.addStage(skewedStage(nowMs, hotMs));
                    run.builder().stage({table, 0}).name =
                        run.builder().intern("table " + std::to_string(table), TextKind::Name);
                }
                const auto profile = makeProfile(run.finish());
                QCOMPARE_GE(profile->findings.at(0).severity, worst);
                worst = profile->findings.front().severity;
                std::int64_t sumMs = 0;
                for (const Finding& finding : profile->findings)
                    sumMs += finding.recoverableMs;
                eachMs = tables == 1 ? sumMs : eachMs;
                QCOMPARE(sumMs, tables * eachMs);
                QVERIFY(profile->leadFinding());
            }
            QVERIFY(worst > Severity::Info);
        }
    }

    void pricesARunningTaskByWhatItHasLeft()
    {
        ApplicationBuilder builder;
        addStage(builder, 0, {}, straggler([](Task& task) { task.status = TaskStatus::Running; }));
        // The map stage wrote 130 times the usual rows beyond what the other tasks read.
        Stage& map = builder.stage({1, 0});
        map.status = StageStatus::Complete;
        map.submittedMs = map.completedMs = startMs;
        map.totals.set(Metric::ShuffleWriteRecords, std::int64_t{79 + 130} * 100'000);
        map.totals.set(Metric::ShuffleWriteBytes, map.totals[Metric::ShuffleWriteRecords] * 100);
        builder.stage({0, 0}).parentIds = {1};
        const auto profile = makeProfile(builder.publish({}));
        QCOMPARE(alarmOf(*profile), "hot-key");
        // It needs 260 s in all and has run for 60 s. Eight slots would share what is left.
        QCOMPARE(profile->findings.front().futureMs, 200'000 * 7 / 8);
        QCOMPARE_GT(profile->findings.front().recoverableMs, 200'000 * 7 / 8);
        QVERIFY(!explainApplication(*profile).win.contains("Twice the cores"));
    }

    void leadsWithTheLargestRowWhereNoFindingIsLarge()
    {
        test::SketchedRun run;
        run.addStage({.submittedMs = run.addStage(skewedStage(0, 30'000)),
                      .taskMs = test::evenTasks(40, 60'000),
                      .rddNames = {"FileScanRDD"}});
        run.builder().stage({1, 0}).name = run.builder().intern("save at big.py:9", TextKind::Name);
        const auto profile = makeProfile(run.finish());
        QCOMPARE(alarmOf(*profile), "hot-key");
        QVERIFY(!profile->leadFinding() && profile->firstPage() == Level::Run);
        const QString headline = explainApplication(*profile).headline;
        QVERIFY2(headline.contains("All 4 cores were busy") && headline.contains("Twice the cores would take 5 min"),
                 qPrintable(headline));
    }

    void aProfileBuiltInStepsEqualsOneBuiltAtOnce()
    {
        // Stages arrive in any order, as from a Spark UI, and each can take the cores that another left idle.
        std::mt19937 random(11);
        for (int round = 0; round < 10; ++round) {
            test::SketchedRun run(8);
            std::shared_ptr<const Profile> stepwise;
            for (int stage = 0; stage < 8; ++stage) {
                const auto atMs = static_cast<TimeMs>(random() % 8 * 45'000);
                const auto kind = random() % 3;
                run.addStage(kind == 0 ? skewedStage(atMs, 40'000)
                                       : test::SketchedStage{atMs, test::evenTasks(kind == 1 ? 1 : 7, 40'000), 7});
                const auto application = run.builder().publish({});
                stepwise = makeProfile(application, stepwise.get());
                const auto atOnce = makeProfile(application);
                QCOMPARE(jsonReport(*stepwise), jsonReport(*atOnce));
                for (std::size_t i = 0; i < atOnce->stages.size(); ++i)
                    QCOMPARE(idleTailOf(*stepwise->stages[i]).value_or(IdleTail()).idleCores,
                             idleTailOf(*atOnce->stages[i]).value_or(IdleTail()).idleCores);
            }
        }
    }

    void twoSkewedStagesDoNotExcuseEachOther()
    {
        ApplicationBuilder builder;
        addStage(builder, 0, {}, straggler(readMore));
        addStage(builder, 1, {}, straggler(readMore));
        QCOMPARE(alarmOf(*makeProfile(builder.publish({}))), "hot-key");
    }

    void flagsARunningTaskWithoutGuessingWhy()
    {
        const auto profile = profileOf({}, straggler([](Task& task) { task.status = TaskStatus::Running; }));
        QCOMPARE(alarmOf(*profile), "unexplained");
        QCOMPARE(profile->stages.front()->stragglers, std::vector<Row>{75});
        QVERIFY(explainApplication(*profile).headline.contains("so far"));
    }

    void seesThatATaskHasEndedOnceOthersFillItsSlot()
    {
        const auto profile = profileOf({}, [](Task& task) {
            if (task.index == 10)
                task.status = TaskStatus::Running;
        });
        QVERIFY(profile->stages.front()->stragglers.empty());
    }

    void comparesTheTasksOfAUnionWithinTheirBranch()
    {
        const auto stragglersOf = [](std::int64_t lastTaskMs) {
            ApplicationBuilder builder;
            addStage(builder, 0, {}, [&](Task& task) {
                task.ms = task.index == 79 ? lastTaskMs : (task.index >= 64 ? 20'000 : 2000);
                task.cpuMs = task.ms;
            });
            const TextId name = builder.intern("UnionRDD", TextKind::Label);
            builder.stage({0, 0}).rdds = {{.id = 4, .parentIds = {3}, .numPartitions = 80},
                                          {.id = 3, .name = name, .parentIds = {2, 1}, .numPartitions = 80},
                                          {.id = 1, .numPartitions = 16},
                                          {.id = 2, .numPartitions = 64}};
            return makeProfile(builder.publish({}))->stages.front()->stragglers;
        };
        QCOMPARE(stragglersOf(20'000), std::vector<Row>());
        QCOMPARE(stragglersOf(90'000), std::vector<Row>{79});
    }

    void judgesNothingThatHasNoEnd()
    {
        QCOMPARE(alarmOf(*profileOf({}, straggler([](Task& task) { task.status = TaskStatus::NoEnd; }))), "none");
        const auto profile = profileOf({}, [](Task& task) { task.status = TaskStatus::NoEnd; });
        QVERIFY(profile->findings.empty());
        QVERIFY(explainStage(*profile, *profile->stages.front()).headline.contains("cannot be judged"));
        QVERIFY(explainApplication(*profile).headline.contains("cannot be judged"));
        QVERIFY(textReport(*profileOf({.tasks = 0}, {})).startsWith("No task ran"));
        QVERIFY(textReport(*makeProfile(ApplicationBuilder().publish({}))).startsWith("No stage"));
    }

    void reusesTheStagesThatDidNotChange()
    {
        test::SyntheticRun run;
        run.addStage({});
        const auto first = makeProfile(run.publish());
        run.addStage({.hotTail = 4});
        const auto second = makeProfile(run.publish(), first.get());
        QCOMPARE(second->stages.front(), first->stages.front());
        QCOMPARE(second->defaultStage(), second->stages.back().get());
    }
};

SKEWSCOPE_SUITE(StragglersTest)
#include "tst_stragglers.moc"
