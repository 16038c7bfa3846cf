#include "model/import/eventlog/planparser.h"

#include "model/core/json.h"
#include "model/core/limits.h"
#include "model/core/planstore.h"
#include "model/import/eventlog/planshape.h"
#include "model/text/ascii.h"

namespace skewscope {

static PlanMetricType metricType(std::string_view name)
{
    static constexpr std::array<std::string_view, 5> names{"sum", "size", "timing", "nsTiming", "average"};
    return static_cast<PlanMetricType>(std::ranges::find(names, name) - names.begin());
}

/// Writes "…" for what Spark counts up or makes up anew in each batch: the ids of the plan, the epoch, the version of
/// the state, the watermark and the addresses of objects.
static std::string_view withoutBatchCounters(std::string_view description, std::string& buffer)
{
    constexpr std::size_t timestampDigits = 13;
    const bool isOfState = description.find("state info [") != std::string_view::npos;
    const bool isOfSink = description.find("MicroBatchWrite[") != std::string_view::npos
        && description.find("://") == std::string_view::npos;
    const auto isOfCounter = [](char c) { return ascii::isDigit(c) || (c >= 'a' && c <= 'f') || c == '-'; };
    buffer.clear();
    std::size_t copied = 0;
    for (std::size_t at = 1; at < description.size(); ++at) {
        const char sign = description[at - 1];
        if ((sign != '=' && sign != ' ' && sign != '#' && sign != '@') || !isOfCounter(description[at]))
            continue;
        const std::string_view before = description.substr(0, at);
        const std::string_view rest = description.substr(at);
        const bool isTime = isOfState && sign == ' ' && ascii::countWhile(rest, ascii::isDigit) >= timestampDigits;
        if (isTime || before.ends_with("[plan_id=") || before.ends_with("[id=#") || before.ends_with("[epoch: ")
            || (isOfSink && sign == '@')
            || (isOfState && (before.ends_with(", ver = ") || before.ends_with(", runId = ")))) {
            buffer.append(before.substr(copied)).append("…");
            copied = at += ascii::countWhile(rest, isOfCounter);
        }
    }
    return copied == 0 ? description : buffer.append(description.substr(copied));
}

/// Walks the tree with a stack of its own, since plans outgrow that of a thread.
class PlanParser::Walk {
public:
    explicit Walk(ApplicationBuilder& builder)
        : m_builder(builder)
    {
    }

    std::optional<Plan> read(std::string paddedLine, bool isOfBatch)
    {
        // A batch has two queries with one plan.
        if (paddedLine == m_lastLine)
            return m_lastPlan;
        m_leavesOutCounters = isOfBatch && ++m_batchPlanCount > batchPlansKeptWhole;
        const bool mayRepeat = paddedLine.size() <= longestShapedLine && paddedLine.starts_with("{\"sparkPlanInfo\":");
        if (!mayRepeat || !matchShape(paddedLine)) {
            if (!parse(paddedLine))
                return std::nullopt;
            if (mayRepeat)
                learnShape(paddedLine);
        }
        m_lastLine = std::move(paddedLine);
        return m_lastPlan = m_store.planOf(m_plan);
    }

    void forgetShapes()
    {
        m_shapes.clear();
        m_lastLine.clear();
    }

private:
    static constexpr std::size_t longestShapedLine = 256 << 10;
    static constexpr std::size_t mostShapes = 16;
    /// Later batches give up their counters, so that a week of them shares one plan.
    static constexpr std::int64_t batchPlansKeptWhole = 1000;

    TextId intern(std::string_view text, TextId PlanNode::*field)
    {
        if (m_leavesOutCounters && field == &PlanNode::description)
            text = withoutBatchCounters(text, m_description);
        return m_builder.intern(text, field == &PlanNode::location ? TextKind::Path : TextKind::Plan);
    }

    bool matchShape(std::string_view json)
    {
        const PlanShape::Interner interner = std::bind_front(&Walk::intern, this);
        const auto found =
            std::ranges::find_if(m_shapes, [&](const PlanShape& shape) { return shape.match(json, interner, m_plan); });
        if (found == m_shapes.end())
            return false;
        std::rotate(m_shapes.begin(), found, found + 1);
        return true;
    }

    void learnShape(std::string_view json)
    {
        // The places lie elsewhere where the parser had to repair the line's UTF-8 in a copy.
        const auto isWithin = [&](std::string_view token) {
            return std::less_equal()(json.data(), token.data())
                && std::less()(token.data() + token.size(), json.data() + json.size());
        };
        if (m_places.empty() || !isWithin(m_places.front().token) || !isWithin(m_places.back().token))
            return;
        if (m_shapes.size() == mostShapes)
            m_shapes.pop_back();
        m_shapes.emplace(m_shapes.begin(), json, m_places, m_plan);
    }

    bool parse(std::string_view paddedLine)
    {
        m_places.clear();
        m_open.clear();
        m_plan.nodes.clear();
        m_plan.metrics.clear();
        json::Value root;
        const simdjson::error_code error = m_parser.parsePadded(paddedLine)["sparkPlanInfo"].get(root);
        if (error == simdjson::NO_SUCH_FIELD || (!error && root.type() == json::Type::null))
            return true;
        if (error)
            return false;

        for (enter(root); !m_open.empty(); step()) {
            if (std::ssize(m_open) > limits::planDepth)
                return false;
        }
        return true;
    }

    struct OpenNode {
        int node = 0;
        simdjson::ondemand::object_iterator field;
        std::optional<simdjson::ondemand::array_iterator> child;
    };

    void enter(json::Value value)
    {
        const int parent = m_open.empty() ? unknown : m_open.back().node;
        m_open.push_back({static_cast<int>(m_plan.nodes.size()), value.get_object().begin()});
        m_plan.nodes.push_back({.parent = parent});
    }

    void leave()
    {
        m_plan.nodes[m_open.back().node].subtreeEnd = static_cast<int>(m_plan.nodes.size());
        m_open.pop_back();
        if (!m_open.empty())
            ++*m_open.back().child;
    }

    // On-Demand iterators know their own end: what they are compared with does not matter.
    void step()
    {
        OpenNode& open = m_open.back();
        if (open.child) {
            if (*open.child != simdjson::ondemand::array_iterator())
                return enter(**open.child);
            open.child.reset();
        } else if (open.field != simdjson::ondemand::object_iterator()) {
            simdjson::ondemand::field field = *open.field;
            const std::string_view key = field.unescaped_key();
            if (key == "children" && field.value().type() == json::Type::array) {
                open.child = field.value().get_array().begin().value();
                return;
            }
            readField(open.node, key, field.value());
        } else {
            return leave();
        }
        ++open.field;
    }

    static std::string_view tokenOf(json::Value value)
    {
        const std::string_view token = value.raw_json_token();
        return token.substr(0, token.find_last_not_of(" \t\r") + 1);
    }

    void readText(int node, TextId PlanNode::*field, json::Value value)
    {
        if (value.type() == json::Type::string)
            m_places.push_back({tokenOf(value), node, field});
        m_plan.nodes[node].*field = intern(json::toText(value), field);
    }

    void readField(int position, std::string_view key, json::Value value)
    {
        PlanNode& node = m_plan.nodes[position];
        if (key == "nodeName") {
            readText(position, &PlanNode::name, value);
        } else if (key == "simpleString") {
            readText(position, &PlanNode::description, value);
        } else if (key == "metadata") {
            const auto keep = [&](json::Value text, TextId PlanNode::*field) { readText(position, field, text); };
            json::forEachField(value, [&](std::string_view name, json::Value text) {
                json::bindField(name, text, keep, "Location", &PlanNode::location, "ReadSchema", &PlanNode::readSchema,
                                "Format", &PlanNode::format, "PartitionFilters", &PlanNode::partitionFilters,
                                "PushedFilters", &PlanNode::pushedFilters, "DataFilters", &PlanNode::dataFilters);
            });
        } else if (key == "metrics") {
            node.firstMetric = static_cast<int>(m_plan.metrics.size());
            json::forEachElement(value, [&](json::Value metric) { readMetric(metric); });
            node.metricCount = static_cast<int>(m_plan.metrics.size()) - node.firstMetric;
        }
    }

    std::int64_t readAccumulatorId(json::Value value)
    {
        if (value.type() == json::Type::number)
            m_places.push_back({tokenOf(value), static_cast<int>(m_plan.metrics.size()) - 1});
        return json::toInt64(value);
    }

    void readMetric(json::Value object)
    {
        PlanMetric& metric = m_plan.metrics.emplace_back();
        json::forEachField(object, [&](std::string_view key, json::Value value) {
            if (key == "name")
                metric.name = m_builder.intern(json::toText(value), TextKind::Label);
            else if (key == "accumulatorId")
                metric.idOffset = readAccumulatorId(value);
            else if (key == "metricType")
                metric.type = metricType(json::toText(value));
        });
    }

    ApplicationBuilder& m_builder;
    json::Parser m_parser;
    PlanStore m_store;
    WholePlan m_plan;
    std::string m_lastLine;
    Plan m_lastPlan;
    std::int64_t m_batchPlanCount = 0;
    bool m_leavesOutCounters = false;
    std::string m_description;
    std::vector<OpenNode> m_open;
    std::vector<PlanValuePlace> m_places;
    std::vector<PlanShape> m_shapes; ///< the latest to match first
};

PlanParser::PlanParser(ApplicationBuilder& builder)
    : m_walk(std::make_unique<Walk>(builder))
{
}

PlanParser::~PlanParser() = default;

void PlanParser::forgetShapes()
{
    m_walk->forgetShapes();
}

std::optional<Plan> PlanParser::parse(std::string line, bool isOfBatch)
{
    line.reserve(line.size() + json::padding);
    try {
        return m_walk->read(std::move(line), isOfBatch);
    } catch (const json::Malformed&) {
        return std::nullopt;
    }
}

} // namespace skewscope
