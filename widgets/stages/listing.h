#pragma once

#include "widgets/charts/view.h"
#include "widgets/stages/stageentries.h"

namespace skewscope {

struct Tone;

/// One line of the list at the left, on screen and in pictures.
struct ListRow {
    struct Pill {
        QString label;
        const Tone* tone = nullptr;
    };

    QString title;
    QString value;
    QString callSite;
    QString figures;
    std::vector<Pill> pills;
    QString description; ///< all that the row says, unabridged

    static int heightOf(bool hasFigures, bool hasPills) { return 36 + (hasFigures ? 18 : 0) + (hasPills ? 22 : 0); }
    int height() const { return heightOf(!figures.isEmpty(), !pills.empty()); }
    QString pillsText() const;
    void paint(QPainter& painter, const Theme& theme, const QRectF& rect, bool isCurrent) const;
};

/// The stages or the queries that pass a filter. A row is worded only when it is shown.
struct Listing {
    /// A stage, or a query where the stage's id is unknown.
    struct Item {
        StageKey stage;
        std::int64_t queryId = unknown;
        bool hasPills = false;
        std::vector<std::int64_t> repeatIds; ///< the other queries that its row stands for

        bool isShownIn(const ViewState& state) const;
    };

    std::vector<Item> items;
    std::function<ListRow(std::size_t, const Theme&)> rowAt;
    QString emptyNote;
};

/// The state must hold a profile.
ListRow wholeRunRow(const ViewState& state, const Theme& theme);

// These two can run on any thread.
Listing stageListing(const std::shared_ptr<const Profile>& profile, bool isLive, const StageFilter& filter);
/// The longest first. Unless the filter narrows, runs of one plan from one line are one row. O(the plans' size).
Listing queryListing(const std::shared_ptr<const Profile>& profile, bool isLive, const StageFilter& filter);

QString orderName(StageOrder order);
QString orderMeaning(StageOrder order);

} // namespace skewscope
