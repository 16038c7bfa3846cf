#include "tests/support/suite.h"

#include <QApplication>

int main(int argc, char** argv)
{
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    return skewscope::test::runSuites(QApplication::arguments());
}
