#include "model/diagnosis/profile.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "tests/support/syntheticrun.h"
#include "tests/window/windowrig.h"
#include "widgets/stages/pagelist.h"

#include <QAbstractItemModelTester>
#include <QTest>

using namespace skewscope;
using namespace skewscope::test;

namespace {

QList<int> listedIds(const WindowRig& rig)
{
    const QAbstractItemModel& model = *rig.find<PageList>("Stages")->model();
    QList<int> ids;
    for (int row = 0; row < model.rowCount(); ++row)
        ids.append(model.index(row, 0).data().toString().section(' ', 1, 1).section('.', 0, 0).toInt());
    return ids;
}

} // namespace

class StageListTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void ranksByTimeToWinAndOpensWhatIsPicked()
    {
        WindowRig rig;
        rig.open(samplePath());
        auto* list = rig.find<PageList>("Stages");
        const QAbstractItemModelTester tester(list->model());
        const QList<int> ids = listedIds(rig);
        QCOMPARE(ids.size(), 5);
        QCOMPARE(ids.front(), rig.state().profile()->findings.front().stage.id);
        QCOMPARE(list->currentIndex().row(), 0);

        QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, list->visualRect(list->model()->index(2, 0)).center());
        QCOMPARE(rig.state().stageKey()->id, ids[2]);
        rig.press(Qt::Key_Down);
        rig.press(Qt::Key_J);
        rig.press(Qt::Key_J);
        QCOMPARE(rig.state().stageKey()->id, ids[4]);
        rig.state().setStage({ids[1]});
        QCOMPARE(list->currentIndex().row(), 1);
    }

    void saysWhereAStageMostlyQueued()
    {
        WindowRig rig;
        rig.open(samplePath());
        const QAbstractItemModel& model = *rig.find<PageList>("Stages")->model();
        QVERIFY(model.index(1, 0).data().toString().contains("48 tasks · 15 s"));
        QVERIFY(model.index(2, 0).data().toString().contains(QRegularExpression("16 tasks · \\d\\.\\d s of 19 s")));
    }

    void sortsWithoutChangingTheStage()
    {
        WindowRig rig;
        rig.open(samplePath());
        const auto shown = rig.state().stageKey();
        pickFromMenu(rig.find("Time to win"), {"Number"});
        QCOMPARE(listedIds(rig), QList<int>({0, 1, 4, 8, 13}));
        pickFromMenu(rig.find("Number"), {"Tasks"});
        QCOMPARE(listedIds(rig).sliced(2), QList<int>({0, 1, 13}));
        QVERIFY(rig.state().stageKey() == shown);
    }

    void filtersByText()
    {
        WindowRig rig;
        rig.open(samplePath());
        rig.press(Qt::Key_Slash);
        rig.type("13");
        QTRY_COMPARE(listedIds(rig), QList<int>{13});
        rig.press(Qt::Key_Return);
        QCOMPARE(rig.state().stageKey()->id, 13);

        rig.press(Qt::Key_Slash);
        rig.type("JOIN left");
        QTRY_COMPARE(listedIds(rig), QList<int>{4});
        rig.type("z");
        QTRY_VERIFY(listedIds(rig).isEmpty());
        rig.press(Qt::Key_Escape);
        QCOMPARE(listedIds(rig).size(), 5);
        QCOMPARE(rig.state().stageKey()->id, 13);
    }

    void filtersByTimeUntilAnotherSourceOpens()
    {
        WindowRig rig;
        rig.open(samplePath());
        const TimeMs during = rig.state().profile()->findStage({8})->stage->submittedMs + 5;
        rig.state().setTimeRange(TimeSpan{during, during + 1});
        QCOMPARE(listedIds(rig), QList<int>{8});
        rig.press(Qt::Key_Slash);
        rig.type("nothing");
        rig.open(samplePath());
        QCOMPARE(listedIds(rig).size(), 5);
    }

    void filtersByQuery()
    {
        WindowRig rig;
        rig.open(fixturePath("codecs/tiny.zstd"));
        const Profile& profile = *rig.state().profile();
        const std::int64_t query = profile.stages.back()->stage->queryId;
        pickFromMenu(rig.find(QString("%1 stages").arg(profile.stages.size())), {"Query", QString::number(query)});
        const QList<int> ids = listedIds(rig);
        QVERIFY(ids.size() < std::ssize(profile.stages));
        for (const auto& stage : profile.stages)
            QCOMPARE(ids.contains(stage->stage->key.id), stage->stage->queryId == query);
        rig.click(QString("query %1").arg(query));
        QCOMPARE(listedIds(rig).size(), std::ssize(profile.stages));
    }

    void filtersByJobGroup()
    {
        const auto profile = makeProfile(loadLog(fixturePath("planted/streaming-join.zstd")));
        const Application& application = *profile->application;
        const auto grouped =
            std::ranges::find_if(application.jobs, [](const Job& job) { return job.group != TextId::None; });
        const auto entries = listStages(*profile, {.jobGroup = grouped->group});
        QVERIFY(!entries.empty());
        for (const StageEntry& entry : entries)
            QVERIFY(application.findJob(entry.stage->stage->jobId)->group == grouped->group);
        QVERIFY(listStages(*profile, {.jobGroup = application.info.name}).empty());
    }

    void aJobGroupDoesNotOutliveItsApplication()
    {
        WindowRig rig;
        rig.open(fixturePath("planted/streaming-join.zstd"));
        const QString all = QString("%1 stages").arg(rig.state().profile()->stages.size());
        pickFromMenu(rig.find(all), {"Job group", ""});
        QVERIFY(!rig.find(all));
        rig.state().open(makeProfile(SyntheticRun().publish())); // it has no text under the group's id
        QVERIFY(rig.find("0 stages"));
    }

    void aLongListComesLaterAndOpensTheStageThatWasAskedFor()
    {
        SyntheticRun run;
        for (int stage = 0; stage < 2100; ++stage)
            run.addStage({.tasks = 1});
        WindowRig rig;
        rig.open(samplePath());
        rig.state().open(makeProfile(run.publish()));
        const QAbstractItemModel& stages = *rig.find<QAbstractItemView>("Stages")->model();
        QCOMPARE(stages.rowCount(), 0);
        QTRY_VERIFY(stages.rowCount() > 0);
        rig.press(Qt::Key_Slash);
        rig.type("1234");
        rig.press(Qt::Key_Return);
        QTRY_COMPARE(rig.state().stageKey()->id, 1234);
    }

    void showsRepeatsOnceWithTheirCountAndTotal()
    {
        const auto profile = makeProfile(loadLog(fixturePath("planted/looped-join.zstd")));
        const Finding& finding = profile->findings.front();
        QVERIFY(finding.count > 1);
        const auto folded = listStages(*profile, {});
        QVERIFY(folded.front().stage->stage->key == finding.stage);
        QCOMPARE(folded.front().repeatCount, finding.count);
        QCOMPARE(folded.front().value, finding.recoverableMs);
        for (const StageEntry& entry : folded)
            QVERIFY(!std::ranges::binary_search(finding.repeats, entry.stage->stage->key));
        QCOMPARE(listStages(*profile, {.foldsRepeats = false}).size(), profile->stages.size());
    }
};

SKEWSCOPE_SUITE(StageListTest)
#include "tst_stagelist.moc"
