#include "widgets/page/views.h"

#include "widgets/page/pagelayout.h"

#include <QPainter>

namespace skewscope {

#define APART(make, ...) std::unique_ptr<View> make(ViewState&);
#define BESIDE APART
#define ROW(make, name, page, weight, isShown, ...) APART(make, name) bool isShown(const ViewState&);
#include "widgets/page/views.def"
#undef APART
#undef BESIDE
#undef ROW

bool always(const ViewState& /*state*/)
{
    return true;
}

namespace {

struct ListedViews {
    ListedViews()
    {
#define APART(make, name, page, ...) types.push_back({name, make, page, __VA_ARGS__});
#define BESIDE(make, name, ...) APART(make, name, rows.back().page, __VA_ARGS__) rows.back().views.append(name);
#define ROW(make, name, page, weight, isShown, ...)                                                                    \
    rows.push_back({page, weight, isShown});                                                                           \
    BESIDE(make, name, __VA_ARGS__)
#include "widgets/page/views.def"
#undef APART
#undef BESIDE
#undef ROW
    }

    std::vector<ViewType> types;
    std::vector<ViewRow> rows;
};

const ListedViews& listedViews()
{
    static const ListedViews listed;
    return listed;
}

} // namespace

bool ViewType::isWholePage() const
{
    return make == makePageView;
}

const std::vector<ViewRow>& viewRows()
{
    return listedViews().rows;
}

QStringList viewNames()
{
    QStringList names;
    for (const ViewType& type : listedViews().types)
        names += type.name;
    return names;
}

const ViewType& viewType(const QString& name)
{
    for (const ViewType& type : listedViews().types) {
        if (name == QLatin1String(type.name))
            return type;
    }
    qFatal("No view is named %s.", qPrintable(name));
}

std::unique_ptr<View> makeView(const QString& name, ViewState& state)
{
    return viewType(name).make(state);
}

QString nameOfView(const View& view)
{
    for (const ViewType& type : listedViews().types) {
        if (type.make(view.state())->title() == view.title())
            return type.name;
    }
    return "window";
}

void paintViews(QPainter& painter, const Canvas& canvas, ViewState& state, const QStringList& names)
{
    QRectF cell = canvas.rect;
    cell.setWidth(std::floor((cell.width() + page::margin) / static_cast<double>(names.size())) - page::margin);
    for (const QString& name : names) {
        painter.save();
        makeView(name, state)->paint(painter, {canvas.theme, cell, canvas.medium, canvas.isInReport});
        painter.restore();
        cell.moveLeft(cell.right() + page::margin);
    }
}

} // namespace skewscope
