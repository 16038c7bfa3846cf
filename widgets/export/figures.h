#pragma once

#include "model/report/document.h"
#include "widgets/viewstate.h"

namespace skewscope {

struct FigureOptions {
    bool standAlone = false; ///< as files of their own they need margins and a caption
    std::vector<Note> notes; ///< for the timelines
};

/// Draws each figure of the document as SVG in the light theme, on all cores.
void drawFigures(doc::Document& document, const FigureOptions& options);

} // namespace skewscope
