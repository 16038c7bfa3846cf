#include "tests/support/program.h"

#include <QCoreApplication>
#include <QProcess>

namespace skewscope::test {

ProgramRun runProcess(const QString& program, const QStringList& arguments, const QByteArray& input)
{
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
        environment.remove(name);
    QProcess process;
    process.setProcessEnvironment(environment);
    process.start(program, arguments);
    process.write(input);
    process.closeWriteChannel();
    const bool exited = process.waitForFinished(60'000) && process.exitStatus() == QProcess::NormalExit;
    return {exited ? process.exitCode() : -1, process.readAllStandardOutput(), process.readAllStandardError()};
}

ProgramRun runProgram(const QStringList& arguments, const QByteArray& input)
{
    return runProcess(QCoreApplication::applicationDirPath() + "/skewscope", arguments, input);
}

} // namespace skewscope::test
