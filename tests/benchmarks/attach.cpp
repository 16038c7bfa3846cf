// With the URL of attach_job.py's driver: the time to attach, beside curl fetching the same task pages.
// Without: the requests and memory of an hour's polls, on recorded replies.

#include "model/import/rest/api.h"
#include "model/import/rest/crawler.h"
#include "tests/support/openedsource.h"
#include "tests/support/recordedserver.h"

#include <QCoreApplication>
#include <QElapsedTimer>
#include <QProcess>

#include <sys/resource.h>

using namespace skewscope;

namespace {

struct Attaching {
    qint64 firstMs = 0;
    qint64 completeMs = 0;
    QStringList pages;
};

Attaching attach(const QString& url)
{
    QElapsedTimer timer;
    timer.start();
    test::OpenedSource opened({.location = url, .follow = true});
    const auto waitForRows = [&](int rows) {
        const auto hasThem = [&] {
            return opened.profile && std::cmp_greater_equal(opened.application().stages.at(0)->tasks.size(), rows);
        };
        if (!test::OpenedSource::waitUntil(hasThem))
            qFatal("Too few tasks. %s", qPrintable(opened.error));
        return timer.elapsed();
    };
    Attaching attaching{.firstMs = waitForRows(1)};
    const int taskCount = opened.application().stages.at(0)->numTasks;
    attaching.completeMs = waitForRows(taskCount);

    const QString list = QString("%1/api/v1/applications/%2/stages/0/0/taskList")
                             .arg(url, opened.application().text[opened.application().info.id]);
    for (std::int64_t offset = 0, length = rest::taskPaging.firstPage; offset < taskCount;
         offset += length - 1, length = rest::taskPaging.page)
        attaching.pages.append(list + QString("?offset=%1&length=%2").arg(offset).arg(length));
    return attaching;
}

qint64 timeCurl(const QStringList& pages)
{
    QProcess curl;
    curl.setStandardOutputFile(QProcess::nullDevice());
    QElapsedTimer timer;
    timer.start();
    curl.start("curl", QStringList{"--silent", "--fail", "--compressed"} + pages);
    if (!curl.waitForFinished(-1) || curl.exitCode() != 0)
        qFatal("curl failed.");
    return timer.elapsed();
}

void compareWithCurl(const QString& url)
{
    for (int round = 0; round < 4; ++round) {
        const Attaching attaching = attach(url);
        const qint64 curlMs = timeCurl(attaching.pages);
        qInfo("first tasks %lld ms, all %lld ms, curl %lld ms: %.2fx%s", attaching.firstMs, attaching.completeMs,
              curlMs, static_cast<double>(attaching.completeMs) / static_cast<double>(curlMs),
              round == 0 ? " (warms the driver up)" : "");
    }
}

/// In KiB on Linux, and bytes on macOS.
long peakMemory()
{
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

void pollForAnHour(int extraStages)
{
    test::RecordedServer server("4.1/straggling");
    QJsonObject stage = server.lists["stages"].last().toObject();
    for (int i = 0; i < extraStages; ++i) {
        stage["stageId"] = 1000 + i;
        server.taskLists[QString("%1/0").arg(1000 + i)] = server.taskLists["0/0"];
        server.lists["stages"].append(stage);
    }
    rest::HttpClient client({}, [] { return false; });
    client.setRoot(server.url());
    rest::Api api(client, rest::parsed(rest::parseApplications, client.get("/applications"), client).front());
    rest::Crawler crawler(api);

    constexpr int polls = 3600;
    constexpr int warmUpPolls = 100;
    std::shared_ptr<const Profile> profile;
    qsizetype mostRequests = 0;
    long warmMemory = 0;
    for (int poll = 0; poll < polls; ++poll) {
        server.requests.clear();
        crawler.poll();
        while (!crawler.backlog().isEmpty())
            crawler.backlog().fetchSome(3, {});
        profile = makeProfile(crawler.publish(), profile.get());
        mostRequests = poll == 0 ? 0 : std::max(mostRequests, server.requests.size());
        warmMemory = poll == warmUpPolls ? peakMemory() : warmMemory;
    }
    qInfo("%zu stages, one running: at most %lld requests a poll; peak memory %ld after %d polls, %ld after %d",
          profile->application->stages.size(), static_cast<long long>(mostRequests), warmMemory, warmUpPolls,
          peakMemory(), polls);
}

} // namespace

int main(int argc, char** argv)
{
    const QCoreApplication application(argc, argv);
    if (argc > 1) {
        compareWithCurl(argv[1]);
        return 0;
    }
    pollForAnHour(0);
    pollForAnHour(1000);
}
