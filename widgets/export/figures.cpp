#include "widgets/export/figures.h"

#include "model/core/parallel.h"
#include "model/diagnosis/profile.h"
#include "model/report/runfacts.h"
#include "widgets/charts/plot/plot.h"
#include "widgets/export/viewpicture.h"
#include "widgets/page/views.h"
#include "widgets/theme.h"

#include <QtConcurrentRun>

namespace skewscope {
namespace {

constexpr int figureWidth = 920; // that of the text in resources/report.css

void draw(doc::Figure& figure, const FigureOptions& options)
{
    ViewState state;
    state.open(figure.profile);
    state.setStage(figure.stage);
    if (isKnown(figure.queryId))
        state.setQuery(figure.queryId);
    const ViewType& type = viewType(figure.views.front());
    state.setPage(type.page.value_or(state.page()));
    state.setFixedDurationMs(figure.fixedDurationMs);
    state.setOverlay({figure.earlier, "before", "after"});
    state.setNotes(options.notes);

    const Application& application = *figure.profile->application;
    const QMargins margins = options.standAlone
        ? QMarginsF(pictureMargin, pictureMargin, pictureMargin, captionHeight).toMargins()
        : QMargins();
    const auto paint = [&](QPainter& painter, const Canvas& canvas) {
        Canvas inner = canvas;
        inner.isInReport = true;
        if (options.standAlone)
            inner.rect = paintCaption(painter, canvas, applicationName(application),
                                      type.page ? captionOf(state) : applicationOrigin(application));
        paintViews(painter, inner, state, figure.views);
    };
    constexpr int thirdOfAPage = 420;
    const int contentHeight = type.make(state)->pictureHeight(figureWidth, thirdOfAPage);
    const QSize size(figureWidth, contentHeight > 0 ? contentHeight : type.figureHeight);
    figure.svg = toSvg({figure.caption, size.grownBy(margins), paint}, Theme::light());
}

} // namespace

void drawFigures(doc::Document& document, const FigureOptions& options)
{
    std::vector<doc::Figure*> figures;
    for (doc::Block& block : document.blocks) {
        if (auto* figure = std::get_if<doc::Figure>(&block); figure && figure->profile)
            figures.push_back(figure);
    }
    constexpr std::size_t pixelsEach = 1'000'000;
    waitForPlots(QtConcurrent::run([&] {
        forEachInParallel(figures, figures.size() * pixelsEach, [&](doc::Figure* figure) { draw(*figure, options); });
    }));
}

} // namespace skewscope
