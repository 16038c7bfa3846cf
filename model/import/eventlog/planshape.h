#pragma once

#include "model/core/query.h"

#include <functional>
#include <string>

namespace skewscope {

/// Where the value of one of a plan's fields stood in its JSON.
struct PlanValuePlace {
    std::string_view token;            ///< a number, or a string with its quotes
    int position = 0;                  ///< of the node, or of the metric
    TextId PlanNode::*field = nullptr; ///< null for a metric's accumulator id
};

/// The fast way to read the plans of a stream's batches and of queries in a loop. These differ only in accumulator ids
/// and in some descriptions, so one plan's JSON is compared with the next, and only what differs is read.
class PlanShape {
public:
    using Interner = std::function<TextId(std::string_view text, TextId PlanNode::*field)>;

    /// The places lie in the JSON, in its order.
    PlanShape(std::string_view json, std::span<const PlanValuePlace> places, WholePlan plan);

    /// False, with the plan left as it was, where the JSON has another shape.
    bool match(std::string_view json, const Interner& intern, WholePlan& plan) const;

private:
    struct Step {
        std::size_t start = 0; ///< of the value, in m_json
        std::size_t end = 0;
        int position = 0;
        TextId PlanNode::*field = nullptr;
    };

    std::string m_json;
    std::vector<Step> m_steps;
    WholePlan m_plan;
};

} // namespace skewscope
