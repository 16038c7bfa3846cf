#pragma once

#include <QTimer>
#include <QWidget>

class QProgressBar;

namespace skewscope {

class Label;
class PartialOverview;
class Session;

/// The progress of a load that takes long enough to be read, with an overview of what has been read, and the way to
/// cancel it. It floats over its parent: in the middle while nothing is open, else at the bottom, where the page stays
/// usable.
class LoadingCard : public QWidget {
    Q_OBJECT
public:
    LoadingCard(Session& session, QWidget& parent);

Q_SIGNALS:
    void appeared();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    void restart();
    void appear();
    void showProgress(qint64 done, qint64 total);
    void place();

    Session& m_session;
    Label* m_title;
    Label* m_detail;
    PartialOverview* m_overview;
    QProgressBar* m_bar;
    double m_shareRead = 1; ///< the whole where the total is unknown
    QTimer m_delay;
};

} // namespace skewscope
