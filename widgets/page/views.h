#pragma once

#include "widgets/charts/view.h"

namespace skewscope {

/// A view that pages, pictures and reports can name: one line of views.def.
struct ViewType {
    const char* name; ///< the word for --view, and in a doc::Figure
    std::unique_ptr<View> (*make)(ViewState&);
    std::optional<Page> page; ///< the page that it tells of; nothing for whichever is shown
    QSize size;               ///< of its picture; with a height of 0, as high as its content
    QSize leastSize;          ///< below this its picture is drawn smaller rather than crammed
    int figureHeight = 200;   ///< in a report, unless its content decides

    /// A whole page paints its own headline and caption.
    bool isWholePage() const;
};

/// Views side by side, below a page's headline.
struct ViewRow {
    Page page;
    int weight;
    bool (*isShown)(const ViewState&);
    QStringList views;
};

/// Those of all pages, from the top down.
const std::vector<ViewRow>& viewRows();

QStringList viewNames();
/// The name must be one of viewNames().
const ViewType& viewType(const QString& name);
std::unique_ptr<View> makeView(const QString& name, ViewState& state);
/// The name of the view that shows what this one does; "window" for a view that is in no list.
QString nameOfView(const View& view);

/// Paints the views side by side, at equal widths.
void paintViews(QPainter& painter, const Canvas& canvas, ViewState& state, const QStringList& names);

} // namespace skewscope
