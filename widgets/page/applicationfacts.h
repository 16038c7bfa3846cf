#pragma once

#include <QString>

namespace skewscope {

struct Application;

/// "Spark 3.5.5 · 14 min 12 s · 4 executors × 4 cores · succeeded", with only what the source tells.
QString applicationFacts(const Application& application, bool isLive = false);
/// Its id, user and start, on lines of their own.
QString applicationDetails(const Application& application);

} // namespace skewscope
