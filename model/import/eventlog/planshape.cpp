#include "model/import/eventlog/planshape.h"

#include "model/text/ascii.h"

#include <QVarLengthArray>

#include <cstring>

namespace skewscope {

namespace {

std::size_t commonPrefixLength(std::string_view first, std::string_view second)
{
    constexpr std::size_t stride = 16;
    const std::size_t most = std::min(first.size(), second.size());
    std::size_t length = 0;
    while (length + stride <= most && std::memcmp(first.data() + length, second.data() + length, stride) == 0)
        length += stride;
    while (length < most && first[length] == second[length])
        ++length;
    return length;
}

/// The string that the text begins with, in its quotes. One with escapes or other than ASCII is left to the JSON
/// parser, and gives the empty text.
std::string_view leadingPlainString(std::string_view text)
{
    const std::size_t closing = text.find('"', 1);
    if (!text.starts_with('"') || closing == std::string_view::npos)
        return {};
    int oddCharacters = 0;
    for (const char c : text.substr(0, closing))
        oddCharacters += int{c == '\\'} | int{static_cast<signed char>(c) < ' '};
    return text.substr(0, oddCharacters == 0 ? closing + 1 : 0);
}

std::string_view leadingId(std::string_view text)
{
    constexpr std::size_t safeDigits = 18;
    return text.substr(0, ascii::countWhile(text.substr(0, safeDigits), ascii::isDigit));
}

} // namespace

PlanShape::PlanShape(std::string_view json, std::span<const PlanValuePlace> places, WholePlan plan)
    : m_json(json)
    , m_plan(std::move(plan))
{
    m_steps.reserve(places.size());
    for (const PlanValuePlace& place : places) {
        const auto start = static_cast<std::size_t>(place.token.data() - json.data());
        m_steps.push_back({start, start + place.token.size(), place.position, place.field});
    }
}

bool PlanShape::match(std::string_view json, const Interner& intern, WholePlan& plan) const
{
    // Nothing is copied or interned until the whole text has matched.
    QVarLengthArray<std::pair<const Step*, std::string_view>, 256> changes;
    auto step = m_steps.begin();
    for (std::size_t done = 0;; done = step++->end) {
        const std::size_t same = commonPrefixLength(json, std::string_view(m_json).substr(done));
        if (done + same == m_json.size() && same == json.size())
            break;
        // A number that has gained a digit differs just past its end.
        while (step != m_steps.end() && step->end < done + same)
            ++step;
        if (step == m_steps.end() || step->start > done + same)
            return false;
        json.remove_prefix(step->start - done);
        const std::string_view token = step->field ? leadingPlainString(json) : leadingId(json);
        if (token.empty())
            return false;
        changes.emplace_back(&*step, token);
        json.remove_prefix(token.size());
    }

    plan = m_plan;
    for (const auto& [changed, token] : changes) {
        if (changed->field) {
            plan.nodes[changed->position].*changed->field = intern(token.substr(1, token.size() - 2), changed->field);
            continue;
        }
        std::int64_t id = 0;
        for (const char digit : token)
            id = 10 * id + (digit - '0');
        plan.metrics[changed->position].idOffset = id;
    }
    return true;
}

} // namespace skewscope
