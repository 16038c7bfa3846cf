#pragma once

namespace skewscope {

class SourceWorker;
struct SourceRequest;

/// Loads the event log at the request's location, and follows it while it grows.
void runLogSource(const SourceRequest& request, SourceWorker& worker);

} // namespace skewscope
