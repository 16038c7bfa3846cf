#include "app/cli/commandline.h"

#include <QCoreApplication>

#ifdef __GLIBC__
#include <malloc.h>
#endif

int main(int argc, char** argv)
{
#ifdef __GLIBC__
    // By default glibc hands each large buffer back to the kernel, and a load spends a third of its time in page
    // faults.
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    mallopt(M_TOP_PAD, 4 << 20);
#endif
    QCoreApplication::setApplicationName("skewscope");
    QCoreApplication::setOrganizationName("skewscope");
    QCoreApplication::setApplicationVersion(SKEWSCOPE_VERSION);
    return skewscope::runCommandLine(argc, argv);
}
