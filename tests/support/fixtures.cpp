#include "tests/support/fixtures.h"

#include "tests/support/logfiles.h"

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
    const Loaded application = tryLoadLog(path);
    if (!application)
        qFatal("%s", qPrintable(application.error().message));
    return *application;
}

} // namespace skewscope::test
