#include "widgets/controls/label.h"

#include "widgets/controls/plaintext.h"

#include <QHelpEvent>
#include <QStylePainter>
#include <QToolTip>

namespace skewscope {

Label::Label(const QString& text, FontRole font, Ink ink)
{
    setTextFormat(Qt::PlainText);
    setText(text);
    setFont(themeFont(font));
    setForegroundRole(ink == Ink::Muted ? QPalette::PlaceholderText : QPalette::WindowText);
}

Label* Label::wrapping(const QString& text, Ink ink)
{
    auto* label = new Label(text, FontRole::Body, ink);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setFocusPolicy(Qt::NoFocus);
    return label;
}

QSize Label::minimumSizeHint() const
{
    return {0, QLabel::minimumSizeHint().height()};
}

QString Label::visibleText() const
{
    // The size hint rounds down what eliding measures in fractions.
    return fontMetrics().elidedText(text(), Qt::ElideRight, contentsRect().width() + 1);
}

bool Label::event(QEvent* event)
{
    if (event->type() != QEvent::ToolTip || wordWrap() || visibleText() == text())
        return QLabel::event(event);
    QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(), plainToolTip(text()), this);
    return true;
}

void Label::paintEvent(QPaintEvent* event)
{
    if (wordWrap()) {
        QLabel::paintEvent(event);
        return;
    }
    QStylePainter(this).drawItemText(contentsRect(), static_cast<int>(alignment()), palette(), isEnabled(),
                                     visibleText(), foregroundRole());
}

} // namespace skewscope
