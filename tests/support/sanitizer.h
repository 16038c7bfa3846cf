#pragma once

namespace skewscope::test {

/// Debian's Qt is not built with ThreadSanitizer, which then takes each hand-over through Qt for a race. This tells
/// it of those that Skewscope uses. It does nothing in other builds.
void declareQtHandOvers();

} // namespace skewscope::test
