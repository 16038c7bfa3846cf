#pragma once

#include "model/report/document.h"
#include "widgets/theme.h"

#include <QTextCursor>
#include <QTextDocument>

#include <functional>

namespace skewscope {

class ViewState;

/// What the user has picked within the diagnosis panel.
struct PanelChoices {
    QString language;
    std::size_t fix = 0;
    bool showsWholeCode = false;
    bool showsWholeEvidence = false; ///< even where that puts the fix out of sight
    int briefSteps = 0;              ///< so many of the first steps show one sentence of their evidence
    int bareSteps = 0;               ///< and so many none
    QString triedKey;
    QString copiedText; ///< for a moment after a copy
};

/// A Document as Qt's rich text, for a narrow column. It is written through a cursor and never parsed, so no text is
/// markup. Qt's text has no round corners: cards, pills and bars are shapes, to be painted below the text.
class RichDocument : public QTextDocument {
public:
    /// With a state it has links, which change the state and the choices. A picture has none.
    RichDocument(const doc::Document& document, const Theme& theme, double width, PanelChoices& choices,
                 ViewState* state = nullptr);

    void paintShapes(QPainter& painter) const;
    /// Does what the link with this address stands for.
    void follow(const QString& href) const { m_actions.at(href.toUInt())(); }

    /// Where the box for another key goes; empty for none.
    QRectF keyBox() const { return m_keyBox; }
    /// Of the first urgent fix, else of the first fix; empty for none.
    QRectF fixCard() const { return m_fixCard; }
    /// Where the advice on that card ends, and its code begins.
    double fixAdviceBottom() const { return m_fixAdviceBottom; }
    /// Empty unless the fix is urgent.
    QString fixTitle() const { return m_fixTitle; }

    /// A link that is drawn as a button.
    struct Button {
        QString label;
        QString href;
        QRect rect;
    };
    const std::vector<Button>& buttons() const { return m_buttons; }

private:
    void add(const doc::Heading& heading);
    void add(const doc::Paragraph& paragraph);
    void add(const doc::Bullets& bullets);
    void add(const doc::Questions& questions);
    void add(const doc::Fixes& fixes);
    void add(const doc::Findings& findings);
    void add(const doc::Chain& chain);
    void add(const doc::TimeShares& shares);
    void addQuestion(const FlowStep& step, StageKey stage);
    void addKeyTrial();
    void addCode(const std::vector<doc::Code>& all, const doc::Code& shown);
    void addCopyButton(const QString& label, const QString& text);

    /// Starts a paragraph this far below the last.
    void startLine(double gap, double height = 18, const QList<QTextOption::Tab>& tabs = {});
    void addParagraph(double gap, const QString& text, const QTextCharFormat& format);
    void write(const QString& text, const QTextCharFormat& format);
    /// Writes the text in one piece, on a rounded box of this height.
    void writeBoxed(const QString& text, const QTextCharFormat& format, double height, const QColor& fill,
                    const QColor& outline = {});
    void writePill(const QString& label, const Tone& tone);
    QTextCharFormat linked(QTextCharFormat format, const QString& toolTip, std::function<void()> action);
    /// Of the paragraph that is being written, between the margins.
    QRectF lineRect() const;

    const Theme& m_theme;
    PanelChoices& m_choices;
    ViewState* m_state;
    QTextCursor m_cursor;
    QMarginsF m_margins; ///< of the paragraphs to come
    std::vector<std::function<void(QPainter&)>> m_shapes;
    std::vector<std::function<void()>> m_actions;
    int m_shortenedSteps = 0;
    int m_baredSteps = 0;
    QRectF m_keyBox;
    QRectF m_fixCard;
    double m_fixAdviceBottom = 0;
    QString m_fixTitle;
    std::vector<Button> m_buttons;
};

} // namespace skewscope
