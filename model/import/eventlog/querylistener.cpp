#include "model/import/eventlog/querylistener.h"

namespace skewscope {

static constexpr std::size_t mostPlanVersions = 8;

/// "collect at revenue.py:58"
static bool isCallSite(std::string_view text)
{
    const std::size_t colon = text.find_last_not_of("0123456789");
    return colon < text.size() - 1 && text[colon] == ':' && text.find(" at ") == text.find(' ')
        && text.find(' ') < colon;
}

const SharedVector<Setting>& QueryListener::internSettings(const event::Properties& settings)
{
    const TextPool& text = m_builder.text();
    if (m_lastSettings.size() != settings.size())
        m_lastSettings.edit().resize(settings.size());
    for (std::size_t position = 0; position < settings.size(); ++position) {
        const auto& [key, value] = settings[position];
        const Setting last = m_lastSettings[position];
        if (text.view(last.key) == key && text.view(last.value) == value)
            continue;
        // A masked secret never equals its text.
        if (const Setting setting = m_builder.internSetting(key, value); setting != last)
            m_lastSettings.edit()[position] = setting;
    }
    return m_lastSettings;
}

void QueryListener::apply(event::QueryStart& start)
{
    if (!isKnown(start.plan.queryId))
        return;
    Query& query = m_builder.query(start.plan.queryId);
    query.rootId = start.rootId;
    const Description description = m_builder.internDescription(start.description);
    query.stream = description.stream;
    query.streamingBatchId = description.batchId;
    query.description = description.text;
    query.callSite = isCallSite(start.description) ? description.text : TextId::None;
    query.details = m_builder.intern(start.details, TextKind::Message);
    query.startMs = plausibleTime(start.timeMs);
    m_builder.observeTime(start.timeMs);
    if (start.settings)
        query.settings = internSettings(*start.settings);
    m_open[query.id].knowsSettings = start.settings.has_value();
    apply(start.plan);
}

void QueryListener::apply(event::PlanUpdate& update)
{
    if (!isKnown(update.queryId))
        return;
    // A plan grows as its stages are created. Only a replan that shrinks it can have dropped operators that ran.
    std::vector<std::string>& lines = m_open[update.queryId].planLines;
    if (!lines.empty() && (update.line.size() >= lines.back().size() || lines.size() == mostPlanVersions))
        lines.pop_back();
    lines.push_back(std::move(update.line));
}

void QueryListener::apply(const event::QueryEnd& end)
{
    const auto open = m_open.find(end.queryId);
    if (open == m_open.end())
        return;
    Query& query = m_builder.query(end.queryId);
    query.endMs = plausibleEnd(end.timeMs, query.startMs);
    query.error = m_builder.intern(end.error, TextKind::Message);
    m_builder.observeTime(query.endMs);
    parsePlans(end.queryId, open->second);
    m_open.erase(open);
}

void QueryListener::apply(const event::DriverUpdates& driver)
{
    if (!isKnown(driver.queryId) || driver.updates.empty())
        return;
    std::vector<Accumulable>& updates = m_builder.query(driver.queryId).driverUpdates.edit();
    updates.insert(updates.end(), driver.updates.begin(), driver.updates.end());
}

void QueryListener::noteJob(const event::JobStart& job)
{
    const auto open = m_open.find(job.queryId);
    if (open == m_open.end() || !isKnown(job.id))
        return;
    Query& query = m_builder.query(job.queryId);
    if (query.callSite == TextId::None)
        query.callSite = m_builder.intern(job.callSite, TextKind::Name);
    if (const Job& built = m_builder.job(job.id); isKnown(built.stream)) {
        query.stream = built.stream;
        query.streamingBatchId = built.streamingBatchId;
    }
    // Before Spark 3.3, only a job's properties tell of the settings that were changed at run time.
    if (job.sqlSettings.empty() || std::exchange(open->second.knowsSettings, true))
        return;
    for (const auto& [key, value] : job.sqlSettings) {
        const Setting setting = m_builder.internSetting(key, value);
        if (m_builder.settingValue(key) != setting.value)
            query.settings.push_back(setting);
    }
}

void QueryListener::noteCompletedStage(std::int64_t queryId, StageKey stage)
{
    if (const auto open = m_open.find(queryId); open != m_open.end())
        open->second.completedStages.push_back(stage);
}

void QueryListener::settle()
{
    for (auto& [queryId, open] : m_open)
        parsePlans(queryId, open);
}

bool QueryListener::explainsStages(const Query& query, const OpenQuery& open) const
{
    std::vector<std::int64_t> ids;
    const auto addIds = [&](const Plan& plan) {
        for (const PlanMetric& metric : plan.metrics)
            ids.push_back(plan.accumulatorId(metric));
    };
    addIds(query.plan);
    std::ranges::for_each(query.earlierPlans, addIds);
    std::ranges::sort(ids);
    return std::ranges::all_of(open.completedStages, [&](StageKey key) {
        const std::vector<Accumulable>& accumulables = m_builder.findStage(key)->accumulables;
        return accumulables.empty() || std::ranges::any_of(accumulables, [&](const Accumulable& one) {
                   return std::ranges::binary_search(ids, one.id);
               });
    });
}

void QueryListener::parsePlans(std::int64_t queryId, OpenQuery& open)
{
    if (open.planLines.empty())
        return;
    Query& query = m_builder.query(queryId);
    const auto parseLatest = [&] {
        std::optional<Plan> plan = m_plans.parse(std::move(open.planLines.back()), isKnown(query.stream));
        m_unreadablePlans += plan ? 0 : 1;
        open.planLines.pop_back();
        return std::move(plan).value_or(Plan());
    };
    Plan replaced = std::exchange(query.plan, parseLatest());
    if (!replaced.nodes.empty() && !explainsStages(query, open))
        query.earlierPlans.push_back(std::move(replaced));
    while (!open.planLines.empty() && !explainsStages(query, open))
        query.earlierPlans.push_back(parseLatest());
    open.planLines.clear();
}

} // namespace skewscope
