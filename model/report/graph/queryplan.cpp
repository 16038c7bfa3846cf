#include "model/report/graph/queryplan.h"

#include "model/analysis/volume.h"
#include "model/core/applicationbuilder.h"
#include "model/core/names.h"
#include "model/diagnosis/profile.h"
#include "model/text/words.h"

namespace skewscope {

bool isSubquery(const PlanReader& reader, int node)
{
    return contains(reader.name(node), "Subquery");
}

QueryPlan::QueryPlan(std::shared_ptr<const Profile> profile, const Query& query)
    : m_profile(std::move(profile))
    , m_query(query)
    , m_operators(*m_profile->application, query)
{
    for (const auto& stage : m_profile->stages) {
        if (stage->stage->queryId != query.id)
            continue;
        m_stages.push_back(stage.get());
        m_taskMs = std::min(m_taskMs + taskMs(stage->stage->key), totalLimit);
        m_wallMs += wallMs(stage->stage->key);
    }
    m_isShadedByWallTime = std::ranges::any_of(m_stages, [this](const StageProfile* stage) {
        const StageKey key = stage->stage->key;
        return ratioOf(wallMs(key), m_wallMs) > shareOf(taskMs(key)) + 0.25;
    });
    chooseOriginals();
    markFindings();
    m_elsewhere = findElsewhere();
}

std::int64_t QueryPlan::taskMs(StageKey stage) const
{
    const StageProfile* found = m_profile->findStage(stage);
    return found ? std::clamp<std::int64_t>(taskTimeOf(found->stage->totals).totalMs(), 0, totalLimit) : 0;
}

std::int64_t QueryPlan::wallMs(StageKey stage) const
{
    const StageActivity* activity = m_profile->analysis->schedule.findStage(stage);
    return activity ? activity->wallMs : 0;
}

double QueryPlan::shadeOf(const std::vector<StageKey>& stages) const
{
    if (!m_isShadedByWallTime)
        return shareOf(stages);
    double share = 0;
    for (const StageKey stage : stages)
        share += ratioOf(wallMs(stage), m_wallMs);
    return share;
}

double QueryPlan::shareOf(std::int64_t taskMs) const
{
    return m_taskMs > 0 && taskMs > 0 ? ratioOf(taskMs, m_taskMs) : 0;
}

double QueryPlan::shareOf(const std::vector<StageKey>& stages) const
{
    double share = 0;
    for (const StageKey stage : stages)
        share += shareOf(taskMs(stage));
    return share;
}

double QueryPlan::ownShare(int node) const
{
    const Operator& op = m_operators[node];
    const bool isOnDriver = op.kind == OperatorKind::Broadcast || op.kind == OperatorKind::Write;
    return op.timeIncludesInput || isOnDriver ? 0 : std::min(1.0, shareOf(op.ownTimeMs));
}

/// The first copy, but rather one that feeds a join than one in a subquery, which is mostly folded away.
void QueryPlan::chooseOriginals()
{
    const PlanReader& reader = m_operators.reader();
    const int count = m_operators.size();
    std::vector<bool> isInSubquery(count);
    for (int node = 1; node < count; ++node)
        isInSubquery[node] =
            isSubquery(reader, node) || (isKnown(reader[node].parent) && isInSubquery[reader[node].parent]);
    m_originals.assign(count, unknown);
    for (const bool inSubquery : {false, true}) {
        for (int node = 0; node < count; ++node) {
            int& chosen = m_originals[isKnown(m_operators[node].repeats) ? m_operators[node].repeats : node];
            if (!isKnown(chosen) && isInSubquery[node] == inSubquery)
                chosen = node;
        }
    }
    for (int node = 0; node < count; ++node)
        m_listedCount += isListed(node) ? 1 : 0;
}

int QueryPlan::original(int node) const
{
    return m_originals[isKnown(m_operators[node].repeats) ? m_operators[node].repeats : node];
}

bool QueryPlan::isListed(int node) const
{
    return m_operators[node].kind != OperatorKind::Wrapper && !isCopy(node);
}

std::vector<int> QueryPlan::timedOrListed() const
{
    std::vector<int> nodes;
    for (int node = m_operators.size() - 1; node >= 0; --node) {
        if (isListed(node) || (!isCopy(node) && isKnown(m_operators[node].metric("duration"))))
            nodes.push_back(node);
    }
    return nodes;
}

std::optional<StageKey> QueryPlan::stageOf(int node) const
{
    const std::vector<StageKey>& stages = m_operators[node].stages;
    if (stages.empty())
        return std::nullopt;
    return std::ranges::max(stages, {}, [this](StageKey stage) { return taskMs(stage); });
}

int QueryPlan::mainOperatorOf(const StageProfile& stage) const
{
    using Kind = OperatorKind;
    if (stage.plan.plan != &m_query.plan)
        return unknown;
    for (const Kind kind : {Kind::ShuffleJoin, Kind::GroupedMap, Kind::Window, Kind::Python, Kind::Scan,
                            Kind::CacheScan, Kind::Aggregate, Kind::Write, Kind::Sort, Kind::BroadcastJoin}) {
        if (const int node = findOperator(m_operators.reader(), stage.plan.nodes, kind); isKnown(node))
            return original(node);
    }
    return unknown;
}

void QueryPlan::markFindings()
{
    const auto mark = [this](const Finding& finding) {
        if (!finding.isWorthMentioning() || finding.cause.isHarmless)
            return;
        const StageProfile* stage = m_profile->findStage(finding.stage);
        const bool isInLastPlan = !stage || !stage->plan.plan || stage->plan.plan == &m_query.plan;
        const bool namesNode = isInLastPlan && isKnown(finding.node) && finding.node < m_operators.size();
        const int node = namesNode ? original(finding.node) : stage ? mainOperatorOf(*stage) : unknown;
        if (!isKnown(node))
            return;
        m_marks.try_emplace(node, Mark{{finding.cause.label, finding.severity}, !namesNode});
        m_focus = isKnown(m_focus) ? m_focus : node;
    };
    for (const Finding& finding : m_profile->findings) {
        if (finding.queryId == m_query.id)
            mark(finding);
    }
    for (const StageProfile* stage : m_stages)
        std::ranges::for_each(m_profile->findingsOf(stage->stage->key), mark);
    if (!isKnown(m_focus) && !m_stages.empty()) {
        m_focus = mainOperatorOf(
            *std::ranges::max(m_stages, {}, [this](const StageProfile* stage) { return taskMs(stage->stage->key); }));
    }
}

std::optional<QueryPlan::Elsewhere> QueryPlan::findElsewhere() const
{
    const Application& application = *m_profile->application;
    const auto durationMs = [&](const Query& query) {
        return isKnown(query.startMs) ? (isKnown(query.endMs) ? query.endMs : application.nowMs) - query.startMs : 0;
    };
    for (const auto& other : application.queries) {
        if (other->rootId == m_query.id && other->id != m_query.id && 2 * durationMs(*other) > durationMs(m_query))
            return Elsewhere{"This query started query " + QString::number(other->id) + ", which took "
                                 + formatDuration(durationMs(*other)) + " and has a plan of its own.",
                             other->id};
    }
    std::set<StageKey> drawn;
    for (int node = 0; node < m_operators.size(); ++node)
        drawn.insert(m_operators[node].stages.begin(), m_operators[node].stages.end());
    std::vector<StageKey> others;
    for (const StageProfile* stage : m_stages) {
        if (!drawn.contains(stage->stage->key))
            others.push_back(stage->stage->key);
    }
    if (shareOf(others) < 0.5)
        return std::nullopt;
    const StageKey costliest = std::ranges::max(others, {}, [this](StageKey stage) { return taskMs(stage); });
    return Elsewhere{formatPercent(shareOf(others))
                         + " of the task time went to stages that this plan does not show, "
                           "above all to stage "
                         + formatStageKey(costliest) + '.',
                     unknown, costliest};
}

const Tag* QueryPlan::tagOf(int node) const
{
    const auto found = m_marks.find(node);
    return found == m_marks.end() || found->second.isAboutStage ? nullptr : &found->second.tag;
}

bool QueryPlan::leftRowsUnread(int node) const
{
    using enum OperatorKind;
    const PlanReader& reader = m_operators.reader();
    const auto isCountedApart = [&](int input) {
        const int source = firstBelow(reader, input, {Wrapper, Project, Sort, ShuffleRead});
        return isKnown(source) && (reader.kind(source) == Shuffle || reader.kind(source) == Broadcast);
    };
    if (std::ranges::none_of(m_operators.inputsOf(node), isCountedApart))
        return false;
    const std::vector<StageKey>& stages = m_operators[node].stages;
    const StageProfile* last = stages.empty() ? nullptr : m_profile->findStage(stages.back());
    if (last && last->stage->status != StageStatus::Complete)
        return true;
    constexpr std::array takesAllRows{Shuffle, Broadcast, Sort, Aggregate};
    constexpr int mostSteps = 64;
    int above = reader[node].parent;
    for (int step = 0; step < mostSteps && isKnown(above); ++step, above = reader[above].parent) {
        if (std::ranges::count(takesAllRows, reader.kind(above)) > 0)
            break;
        if (reader.name(above).ends_with("Limit"))
            return true;
    }
    return false;
}

std::optional<double> QueryPlan::rowFactor(int node) const
{
    if (!m_operators[node].countsRows || !isKnown(m_operators[node].rowsIn))
        return std::nullopt;
    std::int64_t largest = 0;
    for (const int input : m_operators.inputsOf(node))
        largest = std::max(largest, m_operators[input].rowsOut);
    const double factor = ratioOf(m_operators[node].rowsOut, largest);
    return largest > 0 && (factor >= 1 || !leftRowsUnread(node)) ? std::optional(factor) : std::nullopt;
}

QString QueryPlan::title(int node) const
{
    const PlanReader& reader = m_operators.reader();
    std::vector<int> fused;
    for (int member = node + 1; member < reader[node].subtreeEnd;) {
        const bool isFused = m_operators[member].fusedInto == node;
        if (isFused && isListed(member) && m_operators[member].kind != OperatorKind::Project)
            fused.push_back(member);
        member = isFused ? member + 1 : reader[member].subtreeEnd;
    }
    if (fused.empty())
        return operatorTitle(reader, node);
    // A columnar scan lies just outside the code that reads it, and tells best what that is about.
    const int input = firstBelow(reader, reader.inputOf(fused.back()), {OperatorKind::Wrapper});
    if (isKnown(input) && m_operators[input].kind == OperatorKind::Scan)
        fused.push_back(input);
    return "Generated code: " + operatorTitle(reader, fused.back())
        + (fused.size() > 1 ? " and " + formatCount(std::ssize(fused) - 1) + " more" : QString());
}

QString QueryPlan::timingNote(int node) const
{
    const Operator& op = m_operators[node];
    if (isKnown(op.ownTimeMs)) {
        return "Its own timers add up to " + formatDuration(op.ownTimeMs) + " over all tasks"
            + (op.timeIncludesInput ? ", which includes the time to produce its input." : ".");
    }
    const int group = isKnown(op.metric("duration")) ? node : op.fusedInto;
    if (!isKnown(group) || !isKnown(m_operators[group].metric("duration")))
        return "Spark reported no time for this operator.";
    return "Spark times the operators of " + toQString(m_operators.reader().name(group))
        + " together: " + formatDuration(m_operators[group].metric("duration"))
        + " over all tasks, which can include the groups before and after it.";
}

QString QueryPlan::details(int node) const
{
    constexpr int figureWidth = 14;
    const PlanReader& reader = m_operators.reader();
    QStringList metrics;
    for (const OperatorMetric& metric : m_operators[node].metrics) {
        const QString figure =
            metric.unit == Unit::Count ? formatCount(metric.value) : formatValue(metric.value, metric.unit);
        metrics += figure.rightJustified(figureWidth) + ' ' + toQString(metric.name);
    }
    QStringList parts{metrics.join('\n'), shortened(toQString(reader.description(node)), 20'000),
                      reader.text()[reader[node].location], timingNote(node)};
    parts.removeAll(QString());
    return parts.join("\n\n");
}

QString QueryPlan::text() const
{
    constexpr int deepestIndent = 60;
    constexpr std::size_t longestLine = 2000;
    const PlanReader& reader = m_operators.reader();
    std::vector<int> depths(m_operators.size());
    QString text;
    for (int node = 0; node < m_operators.size(); ++node) {
        const int depth = isKnown(reader[node].parent) ? depths[reader[node].parent] : 0;
        const bool isSkipped = reader.name(node) == "InputAdapter";
        depths[node] = isSkipped ? depth : depth + 1;
        if (isSkipped)
            continue;
        const std::string_view line = reader.description(node).empty() ? reader.name(node) : reader.description(node);
        text += QString(std::min(depth, deepestIndent), ' ') + (depth > 0 ? "+- " : "")
            + toQString(line.substr(0, longestLine)).simplified() + (line.size() > longestLine ? "…\n" : "\n");
    }
    return text;
}

std::vector<int> QueryPlan::search(const QString& words) const
{
    const PlanReader& reader = m_operators.reader();
    const auto holds = [&](const QString& text) { return text.contains(words, Qt::CaseInsensitive); };
    std::vector<int> found;
    for (int node = m_operators.size() - 1; node >= 0; --node) {
        if (isListed(node)
            && (holds(toQString(reader.name(node))) || holds(toQString(reader.description(node)))
                || holds(operatorTitle(reader, node))))
            found.push_back(node);
    }
    return found;
}

} // namespace skewscope
