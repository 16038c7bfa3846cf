#pragma once

#include <QDeadlineTimer>
#include <QString>

namespace skewscope {

struct Application;

/// Keeps one attachment in a snapshot of its own, since a later one may find less on the server.
class Capture {
public:
    /// An empty folder keeps nothing.
    explicit Capture(QString folder);

    /// At first, and then seldom enough that saving takes a small share of the time.
    bool isDue() const { return m_due.hasExpired(); }
    void keep(const Application& application);

    QString file() const { return m_file; }
    QString problem() const { return m_problem; }

private:
    QString m_folder;
    QString m_file;
    QString m_problem;
    QDeadlineTimer m_due{0};
};

} // namespace skewscope
