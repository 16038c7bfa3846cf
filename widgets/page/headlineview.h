#pragma once

#include "widgets/charts/computed.h"
#include "widgets/charts/view.h"

namespace skewscope {

struct Finding;

/// The one sentence on what the page shows, over a line with links to the levels above and below it.
class HeadlineView : public View {
public:
    using View::View;

    QString title() const override { return "Headline"; }
    void paint(QPainter& painter, const Canvas& canvas) override;
    int naturalHeight(int width) const override;
    QString text() const override;
    Hint hintAt(QPointF position) const override;
    void click(QPointF position) override;

    /// Where the link that starts with this text is drawn; empty where there is none.
    QRectF rectOfLink(const QString& text) const;

private:
    struct Link {
        QString text;
        std::function<void()> follow;
        QRectF rect;
    };
    /// All that the words depend on.
    using Key = std::tuple<std::shared_ptr<const Profile>, Page, std::int64_t, std::optional<StageKey>,
                           std::optional<std::size_t>, bool>;
    struct Words {
        Key key;
        QString headline;
        QString subtitle;
        bool tellsOfRun = false; ///< on the stage or query that a log opens on, where the run page is out of sight
        QString largestOtherPart;
        QString timeLeft;        ///< while the source is live
        std::vector<Link> links; ///< to the levels above, and last to the one below, which may have no text
    };

    const Words& words() const;
    Link linkTo(const Finding& finding) const;
    Link linkTo(const StageProfile* stage, const QString& prefix) const;
    const Link* linkAt(QPointF position) const;

    mutable std::optional<Words> m_words;
    Computed<QString> m_useOfCores;
};

} // namespace skewscope
