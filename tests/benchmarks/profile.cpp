// Times the diagnosis, the account and the what-if curve beside the load of the same log: profile_benchmark LOG...

#include "model/diagnosis/profile.h"

#include "model/analysis/account.h"
#include "model/analysis/sizing.h"
#include "model/diagnosis/explanation.h"
#include "tests/support/fixtures.h"

#include <QCoreApplication>
#include <QElapsedTimer>
#include <QTextStream>

using namespace skewscope;

namespace {

template <typename Work>
double fastestMs(int rounds, Work work)
{
    double bestMs = std::numeric_limits<double>::max();
    for (int round = 0; round < rounds; ++round) {
        QElapsedTimer timer;
        timer.start();
        work();
        bestMs = std::min(bestMs, static_cast<double>(timer.nsecsElapsed()) / nsPerMs);
    }
    return bestMs;
}

} // namespace

int main(int argc, char** argv)
{
    const QCoreApplication app(argc, argv);
    QTextStream out(stdout);
    for (const QString& path : QCoreApplication::arguments().mid(1)) {
        std::shared_ptr<const Application> application;
        std::shared_ptr<const Profile> profile;
        const double loadMs = fastestMs(1, [&] { application = test::loadLog(path); });
        const double profileMs = fastestMs(5, [&] { profile = makeProfile(application); });
        const double refreshMs = fastestMs(5, [&] { makeProfile(application, profile.get()); });
        const double explainMs = fastestMs(5, [&] { explainApplication(*profile); });
        const Analysis& analysis = *profile->analysis;
        const double accountMs = fastestMs(5, [&] {
            scheduleOf(*application, analysis.cluster);
            timeAccount(analysis, bestGrouping(analysis));
        });
        const double curveMs = fastestMs(5, [&] {
            const Simulator simulator(*application, analysis.cluster, analysis.schedule);
            sizingOf(analysis);
        });
        const auto withShare = [&](double ms) {
            return QString("%1 ms (%2%)").arg(ms, 0, 'f', 1).arg(qRound(100 * ms / loadMs));
        };
        out << path << ": " << profile->stages.size() << " stages, load " << qRound(loadMs) << " ms, whole diagnosis "
            << withShare(profileMs) << ", refresh " << withShare(refreshMs) << ", words " << withShare(explainMs)
            << ", account " << withShare(accountMs) << ", simulator and curve " << withShare(curveMs)
            << ", account and curve together " << withShare(accountMs + curveMs) << Qt::endl;
    }
}
