#pragma once

#include "widgets/charts/overview/corechart.h"
#include "widgets/charts/overview/spantrack.h"
#include "widgets/controls/latestjob.h"

#include <QWidget>

namespace skewscope {

/// The overview's stages and busy cores for as much of a log as has been read. It shows facts alone: a diagnosis needs
/// the whole log. It is hidden until it has a stage to show.
class PartialOverview : public QWidget {
    Q_OBJECT
public:
    PartialOverview();

    /// The share is that of the log's bytes, and decides how much of the width is filled.
    void showOutline(const std::shared_ptr<const Application>& outline, double shareRead, bool showsNames);
    void clear();

Q_SIGNALS:
    void appeared();

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    struct Content {
        std::shared_ptr<const Application> outline;
        SpanTrack stages;
        CoreChart cores;
        QString heading;
        double shareRead = 1;
        bool showsNames = false;
    };

    static std::shared_ptr<Content> contentOf(const std::shared_ptr<const Application>& outline, double shareRead,
                                              bool showsNames);

    LatestJob<std::shared_ptr<Content>> m_job;
    std::shared_ptr<Content> m_content;
};

} // namespace skewscope
