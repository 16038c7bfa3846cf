#include "model/report/formats.h"

namespace skewscope {
namespace {

using namespace doc;

constexpr qsizetype widestCell = 140;

QString lines(QStringList parts)
{
    parts.removeAll(QString());
    return parts.join('\n');
}

QString plain(const Heading& heading)
{
    return heading.level > 2 ? heading.text
                             : lines({heading.text, QString(heading.text.size(), '-'), heading.subtitle});
}

QString plain(const Verdict& verdict)
{
    return lines({verdict.headline.text, verdict.detail});
}

QString plain(const Paragraph& paragraph)
{
    return paragraph.text.text;
}

QString plain(const Bullets& bullets)
{
    return "- " + bullets.items.join("\n- ");
}

QString plain(const Table& table)
{
    std::vector<QStringList> rows(table.rows.size() + 1);
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
        QStringList cells{table.columns[column].title};
        for (const std::vector<Text>& row : table.rows) {
            const QString text = row[column].text.simplified();
            cells += text.size() > widestCell ? text.left(widestCell - 1) + u'…' : text;
        }
        const qsizetype width = std::ranges::max(cells, {}, &QString::size).size();
        const bool isNumber = table.columns[column].kind == Table::Kind::Number;
        for (qsizetype row = 0; row < cells.size(); ++row)
            rows[row] += isNumber ? cells[row].rightJustified(width) : cells[row].leftJustified(width);
    }
    QStringList result;
    for (const QStringList& row : rows) {
        QString line = row.join("  ");
        while (line.endsWith(' '))
            line.chop(1);
        result += line;
    }
    return lines(result << table.footnote);
}

QString plain(const KeyFigures& figures)
{
    Bullets bullets;
    for (const KeyFigure& figure : figures)
        bullets.items += figure.label + ": " + figure.value.text + " (" + figure.remark + ')';
    return plain(bullets);
}

QString plain(const Questions& questions)
{
    Bullets bullets;
    for (const Question& question : questions)
        bullets.items += question.question + ' ' + question.answer + ". " + question.evidence;
    return plain(bullets);
}

QString plain(const Remedy& remedy)
{
    const QString code =
        remedy.code.empty() ? QString() : "    " + remedy.code.front().text.trimmed().replace('\n', "\n    ");
    return lines({remedy.title + (remedy.changesResult ? " (changes the result)" : ""), remedy.advice, code});
}

} // namespace

QString toPlainText(const Document& document)
{
    QStringList parts{lines(QStringList(document.kind + ": " + document.title) + document.subtitles)};
    for (const Block& block : document.blocks) {
        std::visit(
            [&](const auto& part) {
                if constexpr (requires { plain(part); })
                    parts += plain(part);
            },
            block);
    }
    return parts.join("\n\n") + '\n';
}

} // namespace skewscope
