#pragma once

#include "model/core/applicationbuilder.h"

namespace skewscope {

namespace json {
class Parser;
}

/// The plan in the line of a query's start or update. Nothing where it is broken, or deeper than limits::planDepth.
std::optional<Plan> readPlan(json::Parser& parser, std::string& line, ApplicationBuilder& builder);

} // namespace skewscope
