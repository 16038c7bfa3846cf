#include "model/import/rest/plantext.h"
#include "model/import/rest/recorder.h"
#include "model/import/rest/shownmetric.h"
#include "model/import/snapshot/snapshotjson.h"
#include "tests/support/recordedserver.h"
#include "tests/support/suite.h"

#include <QJsonDocument>
#include <QTest>

#include <random>

using namespace skewscope;
using namespace skewscope::rest;

class RepliesTest : public QObject {
    Q_OBJECT

    static QByteArray bytesOf(const QJsonArray& list) { return QJsonDocument(list).toJson(QJsonDocument::Compact); }

private Q_SLOTS:
    void readsShownMetrics()
    {
        QCOMPARE(readShownMetric("1,234,567").total, 1'234'567);
        QCOMPARE(readShownMetric("1063.5 KiB").total, 1'089'024);
        const ShownMetric timing =
            readShownMetric("total (min, med, max (stageId: taskId))\n1.5 m (2 ms, 5 ms, 2.9 s (stage 6.1: task 9))");
        QCOMPARE(timing.total, 90'000);
        QCOMPARE(timing.stage, (StageKey{6, 1}));
        QCOMPARE(readShownMetric("(min, med, max (stageId: taskId)):\n(1, 1, 1 (stage 6.0: task 65))").total, unknown);
    }

    void readsAPlanInTheSimpleExplainMode()
    {
        const auto operators = readPlanText("== Physical Plan ==\n"
                                            "*(3) SortMergeJoin [a#1], [b#2], Inner\n"
                                            ":- Exchange hashpartitioning(a#1, 200)\n"
                                            ":  +- *(1) Range (0, 9, step=1)\n"
                                            "+- ReusedExchange [b#2]\n");
        QCOMPARE(operators.size(), 4);
        QCOMPARE(operators[0].description, "SortMergeJoin [a#1], [b#2], Inner");
        QCOMPARE(operators[0].children, (std::vector{1, 3}));
    }

    void recoversWhyATaskFailed()
    {
        const std::pair<const char*, TaskStatus> ends[]{
            {"ExecutorLostFailure (executor 2 exited unrelated to the running tasks) Reason: preempted",
             TaskStatus::Failed},
            {"FetchFailed(BlockManagerId(7, host, 7337, None), shuffleId=0, mapId=1, reduceId=2, message=\nreset\n)",
             TaskStatus::Failed},
            {"another attempt succeeded", TaskStatus::Killed},
            {"Resubmitted (resubmitted due to lost executor)", TaskStatus::Success},
        };
        std::vector<TaskReply> tasks;
        for (const auto& [error, status] : ends)
            tasks.push_back(
                {{.taskId = std::ssize(tasks), .launchMs = 1, .finishMs = 2, .state = {status}}, "1", "host", error});
        Recorder recorder;
        recorder.putStage({.key = {0}, .status = StageStatus::Active});
        recorder.putTasks({0}, tasks);
        recorder.putTasks({0}, tasks);

        const auto application = recorder.publish({});
        const std::vector<TaskFailure>& failures = application->stages.front()->failures;
        QCOMPARE(failures.size(), 4);
        QVERIFY(failures[0].kind == FailureKind::ExecutorLost && !failures[0].causedByApplication);
        QCOMPARE(application->text[failures[0].message], "preempted");
        QCOMPARE(application->text[failures[1].message], "reset");
        QCOMPARE(application->text[application->executors.at(failures[1].fetchedFrom).id], "7");
        QCOMPARE(failures[2].kind, FailureKind::Killed);
        QCOMPARE(failures[3].kind, FailureKind::Resubmitted);
    }

    void takesNoPartOfAReply()
    {
        const QByteArray whole = bytesOf(test::RecordedServer("4.1/idle").taskLists["2/0"]);
        QCOMPARE(parseTasks(whole).value().size(), 1);
        for (qsizetype size = 0; size < whole.size(); ++size)
            QVERIFY2(!parseTasks(whole.left(size)), whole.left(size));
    }

    void buildsAConsistentApplicationFromChangedReplies()
    {
        const test::RecordedServer server("4.1/straggling");
        std::mt19937 random(1);
        const auto changed = [&](const QJsonArray& list) {
            QByteArray bytes = bytesOf(list);
            for (char& c : bytes)
                c = c >= '1' && c <= '9' && random() % 20 == 0 ? static_cast<char>('1' + random() % 9) : c;
            return bytes;
        };
        for (int round = 0; round < 40; ++round) {
            Recorder recorder;
            const auto jobs = parseJobs(changed(server.lists["jobs"])).value();
            const auto stages = parseStages(changed(server.lists["stages"])).value();
            const auto queries = parseQueries(changed(server.lists["sql"])).value();
            for (const JobReply& job : jobs)
                recorder.putJob(job);
            for (const StageReply& stage : stages)
                recorder.putStage(stage);
            recorder.putTasks(stages.back().key, parseTasks(changed(server.taskLists["0/0"])).value());
            for (const QueryReply& query : queries)
                recorder.putQuery(query);
            QVERIFY(snapshot::isConsistent(*recorder.publish({})));
        }
    }
};

SKEWSCOPE_SUITE(RepliesTest)
#include "tst_replies.moc"
