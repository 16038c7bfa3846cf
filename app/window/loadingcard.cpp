#include "app/window/loadingcard.h"

#include "app/window/partialoverview.h"
#include "app/window/session.h"
#include "app/window/sourcenames.h"
#include "model/import/source/location.h"
#include "model/text/format.h"
#include "widgets/controls/label.h"
#include "widgets/controls/parts.h"
#include "widgets/controls/shapes.h"

#include <QBoxLayout>
#include <QEvent>
#include <QPainter>
#include <QProgressBar>
#include <QPushButton>

namespace skewscope {
namespace {

constexpr int progressSteps = 1000;
constexpr int cardWidth = 480;
constexpr int overviewCardWidth = 1200;
constexpr int shadowWidth = 6;

} // namespace

LoadingCard::LoadingCard(Session& session, QWidget& parent)
    : QWidget(&parent)
    , m_session(session)
    , m_title(new Label({}, FontRole::Heading))
    , m_detail(new Label({}, FontRole::Body, Label::Ink::Muted))
    , m_overview(new PartialOverview)
    , m_bar(new QProgressBar)
{
    setAccessibleName("Loading");
    m_bar->setAccessibleName("Progress");
    m_bar->setMaximum(progressSteps);
    m_bar->setFixedHeight(10);
    auto* cancelButton = new QPushButton("Cancel");
    QBoxLayout* foot = newRow({m_detail, cancelButton}, 12);
    foot->setStretch(0, 1);
    QBoxLayout* layout = newColumn({m_title, m_overview, m_bar}, 10, QMargins(20, 16, 20, 14) + shadowWidth);
    layout->addLayout(foot);
    setLayout(layout);
    parent.installEventFilter(this);

    m_delay.setSingleShot(true);
    m_delay.setInterval(250);
    connect(&m_delay, &QTimer::timeout, this, &LoadingCard::appear);
    connect(cancelButton, &QPushButton::clicked, &session, &Session::cancelLoading);
    connect(&session, &Session::loadingChanged, this, &LoadingCard::restart);
    connect(&session, &Session::progressed, this, &LoadingCard::showProgress);
    connect(&session, &Session::outlined, this, [this](const std::shared_ptr<const Application>& outline) {
        m_overview->showOutline(outline, m_shareRead, !m_session.isFiltered());
    });
    connect(m_overview, &PartialOverview::appeared, this, &LoadingCard::place);
    connect(&session, &Session::filterChanged, this, &LoadingCard::restart);
    connect(&session, &Session::waiting, this, [this](const QString& reason) {
        m_detail->setText(m_session.isFiltered() ? withoutPlaces(reason, m_session.loadingRequest().location) : reason);
    });
    restart();
}

void LoadingCard::restart()
{
    hide();
    m_delay.stop();
    m_overview->clear();
    if (!m_session.isLoading())
        return;
    const QString& location = m_session.loadingRequest().location;
    const bool isServer = isServerLocation(location);
    m_title->setText((isServer ? "Attaching to " : "Opening ")
                     + (m_session.isFiltered() ? "the source" : shortSourceName(location)));
    m_detail->setText(isServer ? "Waiting for the server" : "Reading");
    m_bar->reset();
    m_delay.start();
}

void LoadingCard::appear()
{
    Q_EMIT appeared();
    place();
    show();
    raise();
}

void LoadingCard::showProgress(qint64 done, qint64 total)
{
    const double share = total > 0 ? std::min(1.0, static_cast<double>(done) / static_cast<double>(total)) : 0;
    m_shareRead = total > 0 ? share : 1;
    m_bar->setValue(static_cast<int>(share * progressSteps));
    m_detail->setText(total > 0 ? formatPercent(share) : formatBytes(done) + " so far");
}

void LoadingCard::place()
{
    const QSize room = parentWidget()->size();
    layout()->activate();
    resize(m_overview->isHidden() ? cardWidth : std::clamp(room.width() - 48, cardWidth, overviewCardWidth),
           sizeHint().height());
    move((room.width() - width()) / 2,
         m_session.isOpen() ? room.height() - height() - 16 : (room.height() - height()) * 2 / 5);
}

bool LoadingCard::eventFilter(QObject* /*watched*/, QEvent* event)
{
    if (event->type() == QEvent::Resize && isVisible())
        place();
    return false;
}

void LoadingCard::paintEvent(QPaintEvent* /*event*/)
{
    const Theme& theme = Theme::of(palette());
    QPainter painter(this);
    for (int inset = 1; inset < shadowWidth; ++inset)
        drawBox(painter, rect().adjusted(inset, inset + 1, -inset, 1 - inset), QColor(0, 0, 0, 5), {}, 15 - inset);
    drawBox(painter, rect() - (QMargins() + shadowWidth), theme.isDark ? theme.chrome : theme.page, theme.border, 9);
}

} // namespace skewscope
