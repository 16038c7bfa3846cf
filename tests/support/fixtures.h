#pragma once

#include <QString>

#include <memory>

namespace skewscope {
struct Application;
}

namespace skewscope::test {

/// The absolute path of a file below tests/fixtures.
QString fixturePath(const QString& name);
QString samplePath();

/// Aborts the suite where the log does not load.
std::shared_ptr<const Application> loadLog(const QString& path);

} // namespace skewscope::test
