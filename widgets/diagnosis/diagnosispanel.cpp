#include "widgets/diagnosis/diagnosispanel.h"

#include "widgets/charts/drawing.h"
#include "widgets/controls/barebutton.h"
#include "widgets/controls/parts.h"
#include "widgets/controls/shapes.h"

#include <QLineEdit>
#include <QMenu>
#include <QPainter>
#include <QScrollBar>

namespace skewscope {
namespace {

class FixBar : public BareButton {
public:
    using BareButton::BareButton;

protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        const Theme& theme = Theme::of(palette());
        QPainter painter(this);
        painter.fillRect(rect(), mix(theme.accent.tint, theme.accent.fill, underMouse() ? 0.1 : 0));
        painter.fillRect(0, 0, width(), 1, theme.accent.fill);
        drawText(painter, rect().adjusted(16, 1, -32, 0), accessibleName(), {FontRole::Strong, theme.accent.text});
        drawChevron(painter, {width() - 20.0, height() / 2.0 + 1}, Qt::DownArrow, theme.accent.text);
    }
};

/// Lies over a link that is drawn as a button, so that a screen reader finds a button there. The link itself takes the
/// mouse and the keys.
class UnseenButton : public QAbstractButton {
public:
    explicit UnseenButton(QWidget* parent)
        : QAbstractButton(parent)
    {
        setAttribute(Qt::WA_TransparentForMouseEvents);
        setFocusPolicy(Qt::NoFocus);
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override { }
};

/// Whether an urgent fix's title and win lie below this line.
bool isFixBelow(const RichDocument& document, int y)
{
    constexpr double cardHeadHeight = 56;
    return !document.fixTitle().isEmpty() && document.fixCard().top() + cardHeadHeight > y;
}

} // namespace

DiagnosisPanel::DiagnosisPanel(ViewState& state)
    : m_view(state)
    , m_keyBox(new QLineEdit(viewport()))
    , m_fixBar(new FixBar(this))
{
    setAccessibleName(m_view.title());
    setFrameShape(QFrame::NoFrame);
    setMinimumWidth(300);
    setOpenLinks(false);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    // The scroll bar is blank until it is needed, so that text does not wrap anew when it is.
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    connect(verticalScrollBar(), &QScrollBar::valueChanged, this, &DiagnosisPanel::placeControls);
    connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& link) {
        m_document->follow(link.toString());
        if (!m_choices.copiedText.isEmpty())
            m_copiedTimer.start();
        rewrite();
    });

    m_fixBar->setFocusPolicy(Qt::NoFocus); // Tab scrolls to the card's own links
    m_fixBar->hide();
    connect(m_fixBar, &QAbstractButton::clicked, this,
            [this] { verticalScrollBar()->setValue(qRound(m_document->fixCard().top()) - 16); });

    m_keyBox->setPlaceholderText("Try another key: 'ES', -1, 2024-01-31");
    m_keyBox->setAccessibleName("Try another key");
    m_keyBox->hide();
    connect(m_keyBox, &QLineEdit::textEdited, this, [this](const QString& key) {
        m_choices.triedKey = key;
        rewrite();
    });

    m_copiedTimer.setSingleShot(true);
    m_copiedTimer.setInterval(1500);
    connect(&m_copiedTimer, &QTimer::timeout, this, [this] {
        m_choices.copiedText.clear();
        rewrite();
    });
    connect(&state, &ViewState::changed, this, [this](ViewState::Aspects aspects) {
        if (aspects.testFlag(ViewState::ApplicationAspect))
            m_choices.language.clear();
        if (aspects.testAnyFlags(ViewState::StageAspect | ViewState::PageAspect)) {
            m_choices = {.language = m_choices.language};
            m_keyBox->clear();
            moveCursor(QTextCursor::Start);
            verticalScrollBar()->setValue(0);
        }
        if (aspects.testAnyFlags(ViewState::ProfileAspect | ViewState::StageAspect | ViewState::PageAspect))
            rewrite();
    });
}

/// Keeps the place and the selection, which is also the link that has the keyboard.
void DiagnosisPanel::rewrite()
{
    if (!isVisible())
        return;
    const int scrolled = verticalScrollBar()->value();
    const int anchor = textCursor().anchor();
    const int position = textCursor().position();
    if (m_document)
        m_document->deleteLater(); // one of its links may be at work
    const doc::Document content = m_view.document();
    // The evidence gives way to the fix's advice: first each step's further sentences, and then each step's first.
    constexpr int mostSteps = 8;
    const auto written = [&](int cuts) {
        m_choices.briefSteps = cuts;
        m_choices.bareSteps = std::max(0, cuts - mostSteps);
        return std::make_unique<RichDocument>(content, Theme::of(palette()), viewport()->width(), m_choices,
                                              &m_view.state());
    };
    const auto fits = [&](const RichDocument& document) { return document.fixAdviceBottom() <= height(); };
    auto rich = written(0);
    if (!m_choices.showsWholeEvidence && !fits(*rich)) {
        int enough = 2 * mostSteps;
        if (auto barest = written(enough); !isFixBelow(*barest, height())) {
            rich = std::move(barest);
            for (int tooFew = 0; tooFew + 1 < enough;) {
                const int cuts = (tooFew + enough) / 2;
                auto tried = written(cuts);
                (fits(*tried) ? enough : tooFew) = cuts;
                if (enough == cuts)
                    rich = std::move(tried);
            }
        }
    }
    m_document = rich.release();
    m_document->setParent(this);
    setDocument(m_document);

    QTextCursor selection(m_document);
    selection.setPosition(std::min(anchor, m_document->characterCount() - 1));
    selection.setPosition(std::min(position, m_document->characterCount() - 1), QTextCursor::KeepAnchor);
    setTextCursor(selection);
    verticalScrollBar()->setValue(scrolled);
    placeControls();
}

void DiagnosisPanel::placeControls()
{
    constexpr int barHeight = 38;
    if (!m_document)
        return;
    const int scrolled = verticalScrollBar()->value();
    m_keyBox->setGeometry(m_document->keyBox().toRect().translated(0, -scrolled));
    m_keyBox->setVisible(!m_document->keyBox().isEmpty());
    const std::vector<RichDocument::Button>& buttons = m_document->buttons();
    for (std::size_t place = m_buttons.size(); place < buttons.size(); ++place) {
        connect(m_buttons.emplace_back(new UnseenButton(viewport())), &QAbstractButton::clicked, this,
                [this, place] { Q_EMIT anchorClicked(QUrl(m_document->buttons().at(place).href)); });
    }
    for (std::size_t place = 0; place < m_buttons.size(); ++place) {
        m_buttons[place]->setVisible(place < buttons.size());
        m_buttons[place]->setEnabled(place < buttons.size());
        if (place < buttons.size()) {
            m_buttons[place]->setAccessibleName(buttons[place].label);
            m_buttons[place]->setGeometry(buttons[place].rect.translated(0, -scrolled));
        }
    }
    m_fixBar->setAccessibleName("Fix: " + m_document->fixTitle());
    m_fixBar->setGeometry(0, height() - barHeight, width(), barHeight);
    m_fixBar->setVisible(isFixBelow(*m_document, scrolled + height()));
    m_fixBar->raise();
    m_fixBar->update();
}

bool DiagnosisPanel::event(QEvent* event)
{
    const bool isUsed = QTextBrowser::event(event);
    if (event->type() == QEvent::Show || event->type() == QEvent::PaletteChange)
        rewrite();
    return isUsed;
}

void DiagnosisPanel::resizeEvent(QResizeEvent* event)
{
    QTextBrowser::resizeEvent(event);
    rewrite();
}

void DiagnosisPanel::paintEvent(QPaintEvent* event)
{
    if (m_document) {
        QPainter painter(viewport());
        if (hasKeyboardFocus(*this))
            painter.fillRect(0, 0, 2, height(), Theme::of(palette()).accent.fill);
        painter.translate(0, -verticalScrollBar()->value());
        m_document->paintShapes(painter);
    }
    QTextBrowser::paintEvent(event);
}

void DiagnosisPanel::keyPressEvent(QKeyEvent* event)
{
    if (event->matches(QKeySequence::Copy) && !textCursor().hasSelection())
        copyAsText(*this, m_view.text());
    else
        QTextBrowser::keyPressEvent(event);
}

void DiagnosisPanel::contextMenuEvent(QContextMenuEvent* event)
{
    QMenu* menu = newPopupMenu(this);
    if (textCursor().hasSelection())
        menu->addAction("Copy the selected text", this, &QTextBrowser::copy);
    menu->addAction("Copy as text", this, [this] { copyAsText(*this, m_view.text()); });
    Q_EMIT menuOpening(menu);
    menu->popup(event->globalPos());
}

} // namespace skewscope
