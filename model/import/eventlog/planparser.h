#pragma once

#include "model/core/applicationbuilder.h"

namespace skewscope {

/// Reads the plans in the lines of queries' starts and updates.
class PlanParser {
public:
    explicit PlanParser(ApplicationBuilder& builder);
    ~PlanParser();

    /// Nothing where the plan is broken, or deeper than limits::planDepth.
    std::optional<Plan> parse(std::string line, bool isOfBatch);
    /// The plans that it remembers hold text ids, which the builder may have freed.
    void forgetShapes();

private:
    class Walk;
    std::unique_ptr<Walk> m_walk;
};

} // namespace skewscope
