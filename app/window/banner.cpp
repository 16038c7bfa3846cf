#include "app/window/banner.h"

#include "widgets/controls/label.h"
#include "widgets/controls/parts.h"
#include "widgets/controls/plaintext.h"

#include <QAccessible>
#include <QBoxLayout>
#include <QPainter>
#include <QPushButton>
#include <QToolButton>

namespace skewscope {

Banner::Banner(Tone Theme::*tone, const QString& name)
    : m_tone(tone)
    , m_label(Label::wrapping({}))
    , m_offerButton(new QPushButton)
{
    auto* closeButton = new QToolButton;
    closeButton->setText("Dismiss");
    QBoxLayout* row = newRow({m_label, m_offerButton, closeButton}, 10, {16, 5, 8, 6});
    row->setStretch(0, 1);
    setLayout(row);
    setAccessibleName(name);
    clear();
    connect(m_offerButton, &QPushButton::clicked, this, [this] { std::function{m_offer}(); });
    connect(closeButton, &QToolButton::clicked, this, &Banner::hide);
}

void Banner::setMessage(const QString& text)
{
    const QString shown = shortened(text, 900);
    if (shown == message())
        return;
    m_label->setText(shown);
    setAccessibleDescription(shown);
    setVisible(!shown.isEmpty());
    QAccessibleEvent alert(this, QAccessible::Alert);
    QAccessible::updateAccessibility(&alert);
}

void Banner::offer(const QString& label, std::function<void()> action)
{
    m_offer = std::move(action);
    m_offerButton->setText(menuText(label));
    m_offerButton->show();
}

void Banner::withdrawOffer()
{
    m_offer = nullptr;
    m_offerButton->hide();
}

void Banner::clear()
{
    m_label->clear();
    withdrawOffer();
    hide();
}

QString Banner::message() const
{
    return m_label->text();
}

void Banner::paintEvent(QPaintEvent* /*event*/)
{
    const Tone& tone = Theme::of(palette()).*m_tone;
    QPainter painter(this);
    painter.fillRect(rect(), tone.tint);
    painter.fillRect(0, height() - 1, width(), 1, mix(tone.tint, tone.fill, 0.3));
    painter.fillRect(0, 0, 3, height(), tone.fill);
}

} // namespace skewscope
