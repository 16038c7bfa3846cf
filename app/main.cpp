#include "app/cli/commandline.h"

#include <QCoreApplication>

int main(int argc, char** argv)
{
    QCoreApplication::setApplicationName("skewscope");
    QCoreApplication::setOrganizationName("skewscope");
    QCoreApplication::setApplicationVersion(SKEWSCOPE_VERSION);
    return skewscope::runCommandLine(argc, argv);
}
