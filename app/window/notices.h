#pragma once

#include "model/source/source.h"

#include <QTimer>
#include <QWidget>

class QProgressBar;

namespace skewscope {

class Banner;
class Session;

/// The banners above the page: a load's progress, why it failed, a lost contact, damage, and a kept capture.
class Notices : public QWidget {
    Q_OBJECT
public:
    explicit Notices(Session& session);

    void showError(const QString& message);

Q_SIGNALS:
    /// The user wants to try this again with other credentials or another certificate.
    void accessWanted(const skewscope::SourceRequest& request, skewscope::Remedy remedy);

private:
    void showLoading();
    void showFailure(const SourceRequest& request, const QString& message, const QUrl& offeredAddress, Remedy remedy);
    void showContact();
    void showDamage();

    Session& m_session;
    Banner* m_loading;
    Banner* m_failure;
    Banner* m_contact;
    Banner* m_damage;
    Banner* m_capture;
    QProgressBar* m_progress;
    QTimer m_loadingDelay;
    QString m_progressText;
};

} // namespace skewscope
