#include "model/analysis/streams.h"
#include "model/core/names.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "tests/window/chartrig.h"
#include "widgets/stages/listing.h"

#include <QTest>

using namespace skewscope;
using namespace skewscope::test;

class BatchesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aClickOnABatchOpensItsQuery()
    {
        ViewState state;
        state.open(makeProfile(loadLog(fixturePath("streams/behind.zstd"))));
        ChartRig rig("batches", state);
        rig.click(pointWithToolTip(rig.view<View>(), "Batch 3", {0, 200, 400, 1}).value());
        const Application& application = *state.profile()->application;
        QCOMPARE(state.page(), Page::Query);
        QCOMPARE(queryTitle(application, *application.findQuery(state.queryId())), "alerts, batch 3");
        const auto isMarked = [&](const Listing::Item& item) { return item.isShownIn(state); };
        QCOMPARE(std::ranges::count_if(queryListing(state.profile(), false, {}).items, isMarked), 1);
    }

    void theTitleChoosesTheStream()
    {
        ViewState state;
        state.open(makeProfile(loadLog(fixturePath("streams/state.zstd"))));
        ChartRig rig("batches", state);
        rig.picture();
        rig.click({40, 14});
        QVERIFY(rig.choose("few-keys"));
        QVERIFY(rig.view<View>().text().startsWith("few-keys: Of 14 batches"));
        QVERIFY(textsOf("batches", state).contains("State rows"));
    }

    void oneSlowBatchOfAWeekStaysInSight()
    {
        constexpr std::int64_t count = 100'000;
        constexpr std::int64_t slow = 61'234;
        ApplicationBuilder builder;
        Stream& stream = builder.stream(builder.streamIndex("id"));
        for (std::int64_t id = 0; id < count; ++id)
            stream.batches.push_back({.id = id,
                                      .startMs = 1'800'000'000'000 + id * 6000,
                                      .durationMs = id == slow ? 5000 : 700,
                                      .inputRows = 60});
        ViewState state;
        state.open(makeProfile(builder.publish({})));
        ChartRig rig("batches", state);
        const View& view = rig.view<View>();
        QVERIFY(pointWithToolTip(view, "Batch 61234", {0, 200, 800, 1}));
        QVERIFY(view.text().contains("The trigger is 6 s"));
        QCOMPARE_LT(svgOf("batches", state).size(), 400'000);
    }
};

SKEWSCOPE_SUITE(BatchesTest)
#include "tst_batches.moc"
