#pragma once

#include "widgets/theme.h"

#include <QWidget>

class QPushButton;

namespace skewscope {

class Label;

/// A strip across the window with a message in plain text. Hidden until it has one.
class Banner : public QWidget {
    Q_OBJECT
public:
    Banner(Tone Theme::*tone, const QString& name);

    /// With no text it hides. A message that the user dismissed stays hidden until clear() or another message.
    void setMessage(const QString& text);
    /// A button before the closing one, until it is withdrawn or clear().
    void offer(const QString& label, std::function<void()> action);
    void withdrawOffer();
    void clear();
    QString message() const;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Tone Theme::*m_tone;
    Label* m_label;
    QPushButton* m_offerButton;
    std::function<void()> m_offer;
};

} // namespace skewscope
