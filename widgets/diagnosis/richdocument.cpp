#include "widgets/diagnosis/richdocument.h"

#include "model/core/names.h"
#include "model/diagnosis/profile.h"
#include "model/text/format.h"
#include "widgets/charts/drawing.h"
#include "widgets/charts/tooltip.h"
#include "widgets/controls/plaintext.h"
#include "widgets/controls/shapes.h"

#include <QAbstractTextDocumentLayout>
#include <QClipboard>
#include <QGuiApplication>
#include <QPainter>
#include <QRegularExpression>
#include <QTextBlock>

namespace skewscope {
namespace {

constexpr double buttonHeight = 26;

QTextCharFormat styled(FontRole role, const QColor& colour)
{
    QTextCharFormat format;
    format.setFont(themeFont(role));
    format.setForeground(colour);
    return format;
}

QTextOption::Tab rightTab(double x)
{
    return {x - 1, QTextOption::RightTab};
}

/// The steps that were not needed become one, at the end. Its evidence lists them.
std::vector<FlowStep> folded(std::vector<FlowStep> steps)
{
    QStringList questions;
    for (const FlowStep& step : steps) {
        if (!step.needed)
            questions += stepText(step);
    }
    if (questions.size() > 1) {
        std::erase_if(steps, [](const FlowStep& step) { return !step.needed; });
        steps.push_back({.question = formatCounted(questions.size(), "more question"),
                         .answer = "not needed",
                         .evidence = questions.join('\n'),
                         .needed = false});
    }
    return steps;
}

} // namespace

RichDocument::RichDocument(const doc::Document& document, const Theme& theme, double width, PanelChoices& choices,
                           ViewState* state)
    : m_theme(theme)
    , m_choices(choices)
    , m_state(state)
    , m_cursor(this)
{
    setUndoRedoEnabled(false);
    setDefaultFont(themeFont(FontRole::Body));
    setUseDesignMetrics(true);
    setDocumentMargin(state ? 16 : 0);
    QTextFrameFormat page = rootFrame()->frameFormat();
    page.setRightMargin(state ? 8 : 0); // the scroll bar adds to it
    rootFrame()->setFrameFormat(page);
    setTextWidth(width);
    // The panel's documents have no tables or figures.
    const auto addBlock = [this](const auto& block) {
        if constexpr (requires { this->add(block); })
            this->add(block);
    };
    for (const doc::Block& block : document.blocks)
        std::visit(addBlock, block);
}

void RichDocument::paintShapes(QPainter& painter) const
{
    // A box is added after the shapes inside it, so the last one is painted first.
    std::for_each(m_shapes.rbegin(), m_shapes.rend(), [&](const auto& paint) { paint(painter); });
}

void RichDocument::startLine(double gap, double height, const QList<QTextOption::Tab>& tabs)
{
    QTextBlockFormat format;
    format.setTopMargin(gap);
    format.setLeftMargin(m_margins.left());
    format.setRightMargin(m_margins.right());
    format.setLineHeight(height, QTextBlockFormat::FixedHeight);
    format.setTabPositions(tabs);
    if (isEmpty())
        m_cursor.setBlockFormat(format);
    else
        m_cursor.insertBlock(format, {});
}

void RichDocument::write(const QString& text, const QTextCharFormat& format)
{
    m_cursor.insertText(withUnitsAttached(shortened(text, 1500)).replace(u'\n', QChar::LineSeparator), format);
}

void RichDocument::addParagraph(double gap, const QString& text, const QTextCharFormat& format)
{
    if (text.isEmpty())
        return;
    startLine(gap);
    write(text, format);
}

QRectF RichDocument::lineRect() const
{
    const QTextFrameFormat page = rootFrame()->frameFormat();
    const QTextLayout& layout = *m_cursor.block().layout();
    const double top = documentLayout()->blockBoundingRect(m_cursor.block()).top();
    return QRectF(0, top, textWidth(), layout.lineCount() * m_cursor.blockFormat().lineHeight())
        - QMarginsF(page.leftMargin(), 0, page.rightMargin(), 0) - m_margins;
}

void RichDocument::writeBoxed(const QString& text, const QTextCharFormat& format, double height, const QColor& fill,
                              const QColor& outline)
{
    const QString padding(outline.isValid() ? 3 : 2, QChar::Nbsp);
    const int start = m_cursor.positionInBlock();
    write(padding + QString(text).replace(u' ', QChar::Nbsp) + padding, format);
    const QPointF origin = documentLayout()->blockBoundingRect(m_cursor.block()).topLeft();
    const QTextLine line = m_cursor.block().layout()->lineForTextPosition(start);
    const double middle = line.y() + line.ascent() - format.font().pixelSize() * 0.36;
    const QRectF box(QPointF(line.cursorToX(start), middle - height / 2),
                     QPointF(line.cursorToX(m_cursor.positionInBlock()), middle + height / 2));
    if (format.isAnchor())
        m_buttons.push_back({text, format.anchorHref(), box.translated(origin).toRect()});
    m_shapes.emplace_back([=, rect = box.translated(origin).toRect()](QPainter& painter) {
        drawBox(painter, rect, fill, outline, height == pillHeight ? height / 2 : cornerRadius);
    });
}

void RichDocument::writePill(const QString& label, const Tone& tone)
{
    writeBoxed(label, styled(FontRole::SmallStrong, tone.text), pillHeight, mix(tone.tint, tone.fill, 0.13));
}

QTextCharFormat RichDocument::linked(QTextCharFormat format, const QString& toolTip, std::function<void()> action)
{
    format.setAnchor(true);
    format.setAnchorHref(QString::number(m_actions.size()));
    format.setToolTip(plainToolTip(toolTip));
    m_actions.push_back(std::move(action));
    return format;
}

void RichDocument::add(const doc::Heading& heading)
{
    addParagraph(isEmpty() ? 0 : 18, heading.text, styled(FontRole::Strong, m_theme.text));
    addParagraph(8, heading.subtitle, styled(FontRole::Body, m_theme.mutedText));
}

void RichDocument::add(const doc::Paragraph& paragraph)
{
    const bool isMuted = paragraph.text.mood == doc::Mood::Muted;
    addParagraph(10, paragraph.text.text, styled(FontRole::Body, isMuted ? m_theme.mutedText : m_theme.text));
}

void RichDocument::add(const doc::Bullets& bullets)
{
    constexpr double bulletWidth = 12;
    add(doc::Heading{bullets.label});
    m_margins.setLeft(bulletWidth);
    for (const QString& item : bullets.items) {
        addParagraph(6, item, styled(FontRole::Body, m_theme.mutedText));
        m_shapes.emplace_back([this, dot = lineRect().topLeft() + QPointF(-bulletWidth + 1, 8)](QPainter& painter) {
            fillRounded(painter, {dot, QSizeF(4, 4)}, 2, m_theme.faintText);
        });
    }
    m_margins = {};
}

void RichDocument::add(const doc::Questions& questions)
{
    constexpr double railWidth = 24;
    m_margins.setLeft(railWidth);
    const FlowStep* previous = nullptr;
    QPointF previousDot;
    const std::vector<FlowStep> steps = folded(questions.steps);
    for (const FlowStep& step : steps) {
        startLine(previous ? 11 : 8);
        const QPointF dot = lineRect().topLeft() + QPointF(6 - railWidth, 10);
        addQuestion(step, questions.stage);
        const QColor colour = step.needed ? m_theme.accent.fill : m_theme.border;
        const QColor railColour = previous && previous->needed ? colour : m_theme.border;
        m_shapes.emplace_back([=, from = previous ? previousDot : dot](QPainter& painter) {
            painter.fillRect(QRectF(from - QPointF(1, 0), dot + QPointF(1, 0)), railColour);
            fillRounded(painter, {dot - QPointF(5, 5), QSizeF(10, 10)}, 5, colour);
        });
        if (step.offersKeyTrial && m_state && m_state->stage())
            addKeyTrial();
        previous = &step;
        previousDot = dot;
    }
    if (m_baredSteps > 0 && m_state) {
        addParagraph(6, "Show all the evidence",
                     linked(styled(FontRole::Body, m_theme.accent.text), {},
                            [&choices = m_choices] { choices.showsWholeEvidence = true; }));
    }
    m_margins = {};
}

void RichDocument::addQuestion(const FlowStep& step, StageKey stage)
{
    const FontRole role = step.needed ? FontRole::Strong : FontRole::Body;
    QTextCharFormat question = styled(role, step.needed ? m_theme.text : m_theme.faintText);
    if (m_state && !step.rows.empty() && m_state->stageKey() == stage) {
        const TaskSelection tasks(step.rows);
        question =
            linked(question, "Select the " + formatCounted(tasks.count(), "task") + " behind this answer",
                   [state = m_state, tasks] { state->select(state->selection() == tasks ? TaskSelection() : tasks); });
    }
    const bool isBare = step.needed && !step.evidence.isEmpty() && m_baredSteps < m_choices.bareSteps;
    m_baredSteps += isBare ? 1 : 0;
    if (!step.needed || isBare)
        question.setToolTip(plainToolTip(step.evidence));
    QTextCharFormat answer = question;
    answer.setForeground(step.needed ? m_theme.accent.text : m_theme.faintText);
    QTextBlockFormat line;
    line.setTabPositions({rightTab(lineRect().width())});
    m_cursor.mergeBlockFormat(line);
    const bool sharesLine = skewscope::textWidth(step.question + step.answer, role) + 10 <= lineRect().width();
    write(step.question + (sharesLine ? '\t' : '\n'), question);
    write(step.answer, answer);
    if (!step.needed || isBare)
        return;
    static const QRegularExpression sentenceEnd("(?<=\\.) (?=[A-Z])");
    const qsizetype end = m_shortenedSteps < m_choices.briefSteps ? step.evidence.indexOf(sentenceEnd) : -1;
    m_shortenedSteps += end >= 0 ? 1 : 0;
    addParagraph(2, step.evidence.left(end), styled(FontRole::Body, m_theme.mutedText));
    if (end >= 0 && m_state) {
        write(" ", styled(FontRole::Body, m_theme.text));
        write("More", linked(styled(FontRole::Body, m_theme.accent.text), step.evidence, [&choices = m_choices] {
                  choices.showsWholeEvidence = true;
              }));
    }
}

void RichDocument::addKeyTrial()
{
    startLine(6, buttonHeight);
    m_keyBox = lineRect();
    if (m_choices.triedKey.trimmed().isEmpty())
        return;
    const KeyTrial trial = tryKey(*m_state->stage(), m_choices.triedKey);
    const bool lands = trial.result == KeyTrial::Result::Lands;
    addParagraph(4, trial.sentence,
                 lands ? styled(FontRole::Strong, m_theme.hot.text) : styled(FontRole::Body, m_theme.text));
}

void RichDocument::add(const doc::Fixes& fixes)
{
    constexpr double padding = 12;
    const std::size_t shown = std::min(m_choices.fix, fixes.fixes.size() - 1);
    const Fix& fix = fixes.fixes[shown];
    m_margins = {padding, 0, padding, 0};
    addParagraph(14 + padding, fix.title, styled(FontRole::Heading, m_theme.text));
    QRectF card = lineRect();
    addParagraph(3, fixes.win, styled(FontRole::Body, m_theme.text));
    addParagraph(3, fix.advice, styled(FontRole::Body, m_theme.mutedText));
    const double adviceBottom = lineRect().bottom();
    if (fix.changesResult) {
        startLine(6);
        writePill("changes the result", m_theme.notice);
    }

    const std::vector<doc::Code> code = doc::codeOf(fix);
    auto chosen = std::ranges::find(code, m_choices.language, &doc::Code::title);
    chosen = chosen == code.end() ? code.begin() : chosen;
    if (!code.empty())
        addCode(code, *chosen);
    if (m_state && !(code.empty() && fix.confirmQuery.isEmpty())) {
        startLine(code.empty() ? 2 : 8, buttonHeight + 6);
        if (!code.empty())
            addCopyButton("Copy as " + chosen->title, chosen->text);
        if (!fix.confirmQuery.isEmpty())
            addCopyButton("Copy a query to confirm", fix.confirmQuery);
    }

    if (fixes.fixes.size() > 1)
        addParagraph(14, "Would also work", styled(FontRole::SmallStrong, m_theme.mutedText));
    for (std::size_t index = 0; index < fixes.fixes.size(); ++index) {
        if (index == shown)
            continue;
        const QTextCharFormat format = styled(FontRole::Body, m_state ? m_theme.accent.text : m_theme.text);
        addParagraph(3, fixes.fixes[index].title + (index == 0 ? " (try this first)" : ""),
                     linked(format, {}, [&choices = m_choices, index] { choices.fix = index; }));
    }
    card = card.united(lineRect()) + QMarginsF(padding, padding - 2, padding, padding + 2);
    m_margins = {};
    startLine(0, padding + 2);
    m_shapes.emplace_back([card, outline = fixes.isHighlighted ? m_theme.accent.fill : m_theme.border](
                              QPainter& painter) { drawBox(painter, card.toRect(), {}, outline, 7); });
    if (m_fixCard.isEmpty() || (fixes.isHighlighted && m_fixTitle.isEmpty())) {
        m_fixCard = card;
        m_fixAdviceBottom = adviceBottom;
        m_fixTitle = fixes.isHighlighted ? fix.title : QString();
    }
}

void RichDocument::addCode(const std::vector<doc::Code>& all, const doc::Code& shown)
{
    constexpr double padding = 8;
    constexpr double columnWidth = 6.6;
    constexpr qsizetype foldedLineCount = 7;
    m_margins += QMarginsF(padding, 0, padding, 0);
    startLine(8 + padding);
    const QRectF top = lineRect();
    for (const doc::Code& code : all) {
        const bool isShown = &code == &shown;
        if (!isShown && !m_state)
            continue;
        writeBoxed(code.title,
                   linked(styled(FontRole::SmallStrong, isShown ? m_theme.accent.text : m_theme.mutedText), {},
                          [&choices = m_choices, title = code.title] { choices.language = title; }),
                   20, isShown ? mix(m_theme.accent.tint, m_theme.accent.fill, 0.1) : QColor());
        write(" ", styled(FontRole::Body, m_theme.text));
    }

    QStringList lines = shortened(shown.text.trimmed(), 8000).split('\n');
    const bool canFold = m_state && lines.size() > foldedLineCount + 2;
    if (canFold && !m_choices.showsWholeCode)
        lines.resize(foldedLineCount);
    double gap = 8;
    for (const QString& line : std::as_const(lines)) {
        const QString trimmed = line.trimmed();
        const bool isComment = trimmed.startsWith('#') || trimmed.startsWith("//") || trimmed.startsWith("--");
        QTextCharFormat format = styled(FontRole::Code, isComment ? m_theme.mutedText : m_theme.text);
        format.setProperty(QTextFormat::FontPixelSize, 11);
        startLine(std::exchange(gap, 0), 15);
        const double hangingIndent =
            columnWidth * static_cast<double>(std::min<qsizetype>(line.indexOf(trimmed), 10) + 2);
        QTextBlockFormat hanging;
        hanging.setLeftMargin(m_margins.left() + hangingIndent);
        hanging.setTextIndent(-hangingIndent);
        m_cursor.mergeBlockFormat(hanging);
        m_cursor.insertText(line, format);
    }
    if (canFold) {
        addParagraph(2, m_choices.showsWholeCode ? "Show less" : "Show all of it",
                     linked(styled(FontRole::Body, m_theme.accent.text), {},
                            [&choices = m_choices] { choices.showsWholeCode = !choices.showsWholeCode; }));
    }
    const QRectF box = top.united(lineRect()) + QMarginsF(padding, padding - 2, padding, padding);
    m_shapes.emplace_back([this, box](QPainter& painter) { drawBox(painter, box.toRect(), m_theme.chrome); });
    m_margins -= QMarginsF(padding, 0, padding, 0);
    startLine(0, padding - 4);
}

void RichDocument::addCopyButton(const QString& label, const QString& text)
{
    const bool isCopied = m_choices.copiedText == text;
    const auto copy = [&choices = m_choices, text] {
        QGuiApplication::clipboard()->setText(text);
        choices.copiedText = text;
    };
    writeBoxed(isCopied ? "Copied" : label,
               linked(styled(FontRole::Body, isCopied ? m_theme.healthy.text : m_theme.text), {}, copy), buttonHeight,
               {}, isCopied ? m_theme.healthy.fill : mix(m_theme.border, m_theme.text, 0.08));
    write("  ", styled(FontRole::Body, m_theme.text));
}

void RichDocument::add(const doc::Findings& findings)
{
    add(doc::Heading{findings.label});
    for (const doc::Findings::Item& item : findings.items) {
        const Finding& finding = item.finding;
        startLine(12, pillHeight, {rightTab(lineRect().width())});
        writePill(finding.cause.label, severityTone(m_theme, finding.severity));
        write('\t' + dotted({finding.count > 1 ? formatCounted(finding.count, "time") : QString(), item.win}),
              styled(FontRole::Body, m_theme.text));
        addParagraph(5, item.headline + ' ', styled(FontRole::Body, m_theme.mutedText));
        if (!m_state)
            continue;
        const QString place = finding.page() == Level::Stage ? "stage " + formatStageKey(finding.stage)
            : finding.page() == Level::Query                 ? "query " + QString::number(finding.queryId)
                                                             : "the run";
        write(QString("Open " + place).replace(u' ', QChar::Nbsp),
              linked(styled(FontRole::Body, m_theme.accent.text), {}, [state = m_state, item] {
                  if (item.finding.page() == Level::Stage)
                      return state->setStage(item.finding.stage);
                  if (item.finding.page() == Level::Query)
                      return state->setQuery(item.finding.queryId);
                  state->showRun();
                  state->pickFinding(item.position);
              }));
    }
    addParagraph(10, findings.footnote, styled(FontRole::Body, m_theme.mutedText));
}

void RichDocument::add(const doc::Chain& chain)
{
    add(doc::Heading{chain.label});
    startLine(2, pillHeight + 5);
    for (const doc::Text& link : chain.links) {
        if (&link != &chain.links.front())
            write(" → ", styled(FontRole::Small, m_theme.faintText));
        writePill(link.text,
                  link.mood == doc::Mood::Muted ? Tone{m_theme.page, m_theme.faintText, m_theme.page} : m_theme.hot);
    }
}

void RichDocument::add(const doc::TimeShares& shares)
{
    constexpr double figuresWidth = 112;
    const TaskTime& time = shares.time;
    const auto total = static_cast<double>(time.totalMs());
    add(doc::Heading{shares.label});
    const double width = lineRect().width();
    std::vector<Phase> phases(allPhases.begin(), allPhases.end());
    std::erase_if(phases, [&](Phase phase) { return static_cast<double>(time[phase]) < total / 200; });
    std::ranges::stable_sort(phases, std::greater(), [&](Phase phase) { return time[phase]; });
    double labelWidth = 0;
    for (const Phase phase : phases)
        labelWidth = std::max(labelWidth, skewscope::textWidth(phaseLabel(phase, time), FontRole::Body) + 12);
    for (const Phase phase : phases) {
        const double share = static_cast<double>(time[phase]) / total;
        startLine(phase == phases.front() ? 8 : 3, 18, {rightTab(width - 72), rightTab(width)});
        QTextCharFormat label = styled(FontRole::Body, m_theme.mutedText);
        label.setToolTip(plainToolTip(phaseMeaning(phase)));
        write(phaseLabel(phase, time), label);
        write('\t' + formatPercent(share), styled(FontRole::Body, m_theme.text));
        write('\t' + formatDuration(time[phase]), styled(FontRole::Small, m_theme.mutedText));
        const QRectF track = lineRect() - QMarginsF(labelWidth, 6, figuresWidth, 4);
        m_shapes.emplace_back([this, track, share, phase](QPainter& painter) {
            fillRounded(painter, track, 2, m_theme.grid);
            fillRounded(painter, {track.topLeft(), QSizeF(std::max(2.0, track.width() * share), track.height())}, 2,
                        m_theme.phases.at(static_cast<std::size_t>(phase)));
        });
    }
}

} // namespace skewscope
