#pragma once

#include "widgets/theme.h"

#include <QLabel>

namespace skewscope {

/// A label that never reads its text as markup. Unless it wraps, it elides, with the whole text as its tooltip.
class Label : public QLabel {
public:
    enum class Ink : std::uint8_t { Normal, Muted };

    explicit Label(const QString& text = {}, FontRole font = FontRole::Body, Ink ink = Ink::Normal);
    static Label* wrapping(const QString& text, Ink ink = Ink::Normal);

    QSize minimumSizeHint() const override;

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    QString visibleText() const;
};

} // namespace skewscope
