#include "model/report/formats.h"
#include "model/text/format.h"
#include "model/text/words.h"

#include <QRegularExpression>

namespace skewscope {
namespace {

using namespace doc;

/// Wraps at spaces. The lines after the first are indented as far as the lead is wide.
QString wrapped(const QString& text, const QString& lead = {})
{
    constexpr qsizetype lineWidth = 100;
    static const QRegularExpression spaceOutsideFigures(
        R"( (?!(?:[KMGT]i?B?|B|ms|s|min|h)\b|(?<=\d h |\d min )\d+ (?:min|s)\b))");
    QString lines;
    QString current = lead;
    for (const QString& word : text.simplified().split(spaceOutsideFigures, Qt::SkipEmptyParts)) {
        if (current.size() > lead.size() && current.size() + 1 + word.size() > lineWidth)
            lines += std::exchange(current, QString(lead.size(), u' ')) + u'\n';
        current += current.size() > lead.size() ? u' ' + word : word;
    }
    return current.size() > lead.size() ? lines + current + u'\n' : lines;
}

QString plain(const Heading& heading)
{
    return wrapped(heading.text) + (heading.level == 2 ? wrapped(QString(heading.text.size(), '-')) : QString())
        + wrapped(heading.subtitle);
}

QString plain(const Headline& headline)
{
    QString text = wrapped(headline.text.text);
    for (const QString& detail : headline.details)
        text += wrapped(detail);
    return text;
}

QString plain(const Paragraph& paragraph)
{
    return wrapped(paragraph.text.text);
}

QString plain(const Bullets& bullets)
{
    QString text = wrapped(bullets.label);
    for (const QString& item : bullets.items)
        text += wrapped(item, "- ");
    return text;
}

QString plain(const Table& table)
{
    std::vector<QStringList> rows(table.rows.size() + 1);
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
        const qsizetype widestCell = column + 1 < table.columns.size() ? 140 : 1000; // the last pushes none aside
        QStringList cells{table.columns[column].title};
        for (const std::vector<Text>& row : table.rows)
            cells += shortened(row[column].text, widestCell).simplified();
        const qsizetype width = std::ranges::max(cells, {}, &QString::size).size();
        const bool isNumber =
            table.columns[column].kind == Table::Kind::Number || table.columns[column].kind == Table::Kind::Share;
        for (qsizetype row = 0; row < cells.size(); ++row)
            rows[row] += isNumber ? cells[row].rightJustified(width) : cells[row].leftJustified(width);
    }
    QString text;
    for (const QStringList& row : rows)
        text += row.join("  ") + u'\n';
    return text + wrapped(table.footnote);
}

QString plain(const KeyFigures& figures)
{
    Bullets bullets;
    for (const KeyFigure& figure : figures)
        bullets.items += figure.label + ": " + figure.remark + " (" + figure.value.text + ')';
    return plain(bullets);
}

QString plain(const Questions& questions)
{
    Bullets bullets;
    for (const FlowStep& step : questions.steps) {
        if (step.needed && !step.evidence.isEmpty())
            bullets.items += stepText(step);
    }
    return plain(bullets);
}

QString plain(const Fixes& fixes)
{
    QStringList titles;
    for (const Fix& fix : fixes.fixes)
        titles += fix.title + (fix.changesResult ? " (changes the result)" : "");
    const Fix& fix = fixes.fixes.front();
    QString text = wrapped("Fix: " + titles.takeFirst() + ". " + fixes.win) + wrapped(fix.advice);
    if (const std::vector<Code> code = codeOf(fix); !code.empty())
        text += "\n    " + code.front().text.trimmed().replace(u'\n', "\n    ") + "\n\n";
    if (!titles.isEmpty())
        text += wrapped("Or: " + titles.join("; ") + u'.');
    return text + wrapped(fix.confirmQuery, "Confirm the key: ");
}

QString plain(const Findings& findings)
{
    Bullets bullets{{}, findings.label};
    for (const auto& [finding, position, headline, fix, win] : findings.items) {
        const QString figures =
            sentences({win.isEmpty() || finding.failedJob ? QString() : win + " to win",
                       finding.repeats.empty() ? QString() : "in " + formatCounted(finding.count, "stage")});
        bullets.items += sentences(
            {severityName(finding.severity) + (": " + headline), figures.isEmpty() ? QString() : '(' + figures + ')',
             fix.isEmpty() || (finding.severity == Severity::Info && !finding.hasFailures) ? QString()
                                                                                           : "Fix: " + fix + '.'});
    }
    return plain(bullets) + wrapped(findings.footnote);
}

QString plain(const Chain& chain)
{
    QStringList reached;
    for (const Text& link : chain.links) {
        if (link.mood != Mood::Muted)
            reached += link.text;
    }
    return reached.size() > 1 ? wrapped(chain.label + ": " + reached.join(" → ")) : QString();
}

QString plain(const TimeShares& shares)
{
    return wrapped(shares.sentence());
}

QString plain(const Figure& /*figure*/)
{
    return {};
}

} // namespace

QString toPlainText(const Document& document)
{
    static const QRegularExpression spareEmptyLines("^\n+|(?<=\n\n)\n+|(?<=\n)\n+$");
    static const QRegularExpression trailingSpaces("(?<! ) +(?=\n)");
    QString text = document.kind.isEmpty()
        ? QString()
        : plain(Headline{{document.kind + ": " + document.title}, document.subtitles});
    for (const Block& block : document.blocks)
        text += u'\n' + std::visit([](const auto& part) { return plain(part); }, block);
    return text.remove(trailingSpaces).remove(spareEmptyLines);
}

} // namespace skewscope
