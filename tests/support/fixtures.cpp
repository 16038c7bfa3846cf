#include "tests/support/fixtures.h"

#include "model/eventlog/eventlog.h"

namespace skewscope::test {

QString fixturePath(const QString& name)
{
    return SKEWSCOPE_SOURCE_DIR "/tests/fixtures/" + name;
}

QString samplePath()
{
    return SKEWSCOPE_SOURCE_DIR "/resources/sample.zstd";
}

std::shared_ptr<const Application> loadLog(const QString& path)
{
    const auto logs = findEventLogs(path);
    const auto application = logs ? EventLogReader(logs->front()).read() : logs.error();
    if (!application)
        qFatal("%s", qPrintable(application.error().message));
    return *application;
}

} // namespace skewscope::test
