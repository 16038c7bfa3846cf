#pragma once

#include <QStringList>

namespace skewscope::test {

struct ProgramRun {
    int status = -1; ///< stays so after a crash or a minute's wait
    QByteArray output;
    QByteArray errors;
};

ProgramRun runProcess(const QString& program, const QStringList& arguments, const QByteArray& input = {});

/// Runs the skewscope that was built beside the tests, with no display.
ProgramRun runProgram(const QStringList& arguments, const QByteArray& input = {});

} // namespace skewscope::test
