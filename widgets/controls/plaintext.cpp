#include "widgets/controls/plaintext.h"

#include <QRegularExpression>
#include <QTextLayout>

namespace skewscope {

QString plainToolTip(const QString& text)
{
    constexpr qsizetype unwrappedLength = 70;
    if (text.isEmpty())
        return {};
    return QString("<p style='white-space:%1'>%2</p>")
        .arg(text.size() > unwrappedLength ? "pre-wrap" : "pre", shortened(text, 1200).toHtmlEscaped());
}

QString menuText(const QString& text)
{
    return shortened(oneLine(text), 80).replace('&', "&&");
}

QString oneLine(const QString& text)
{
    const auto isDirectionControl = [](QChar character) {
        const char16_t code = character.unicode();
        return (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    };
    return shortened(text, 400).simplified().removeIf(isDirectionControl);
}

QString withUnitsAttached(QString text)
{
    static const QRegularExpression spaceBeforeUnit("(?<=\\d) (?=(ms|s|min|h|K|M|B|.iB)\\b)| (?=÷)|(?<=÷) "
                                                    "|(?<=\\d min) (?=\\d+ s\\b)|(?<=\\d h) (?=\\d+ min\\b)");
    return text.replace(spaceBeforeUnit, QChar(QChar::Nbsp));
}

QStringList wrapLines(const QString& text, FontRole role, double width)
{
    QTextOption option;
    option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    QStringList lines;
    for (const QString& paragraph : text.split('\n', Qt::SkipEmptyParts)) {
        QTextLayout layout(withUnitsAttached(paragraph), themeFont(role));
        layout.setTextOption(option);
        layout.beginLayout();
        for (QTextLine line = layout.createLine(); line.isValid(); line = layout.createLine()) {
            line.setLineWidth(width);
            lines.append(paragraph.mid(line.textStart(), line.textLength()));
        }
        layout.endLayout();
    }
    return lines;
}

double lineHeight(FontRole role)
{
    return std::round(themeFont(role).pixelSize() * 1.38);
}

} // namespace skewscope
