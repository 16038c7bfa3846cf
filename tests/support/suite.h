#pragma once

#include <QObject>

#include <functional>
#include <memory>

namespace skewscope::test {

bool registerSuite(const char* sourceFile, std::function<std::unique_ptr<QObject>()> create);

/// Runs the suite that the first argument names (tst_NAME.cpp is NAME), or all. Further arguments go to Qt Test.
int runSuites(QStringList arguments);

} // namespace skewscope::test

#define SKEWSCOPE_SUITE(Class)                                                                                         \
    static const bool registered##Class =                                                                              \
        skewscope::test::registerSuite(__FILE__, [] { return std::make_unique<Class>(); });
