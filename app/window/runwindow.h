#pragma once

namespace skewscope {

struct SourceRequest;

/// Shows the main window until it is closed, and gives the exit status. Needs a QApplication. An empty location opens
/// the start page.
int runWindow(const SourceRequest& request);

} // namespace skewscope
