#pragma once

#include <QString>

namespace skewscope {

struct Application;
struct Profile;

/// "Spark 3.5.5 · 14 min 12 s · 4 executors × 4 cores · finished", with only what the source tells.
QString applicationFacts(const Profile& profile, bool isLive = false);
/// Its id, user and start, on lines of their own.
QString applicationDetails(const Application& application);

} // namespace skewscope
