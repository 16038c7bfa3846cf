#include "model/diagnosis/scopes.h"

#include "model/core/application.h"

#include <map>

namespace skewscope {
namespace {

using ScopeKey = std::pair<std::int64_t, int>;

ScopeKey keyOf(std::int64_t queryId, int jobId)
{
    return {queryId, isKnown(queryId) ? unknown : jobId};
}

ScopeKey keyOfScope(const Scope& scope)
{
    return {scope.queryId, scope.jobId};
}

} // namespace

Scopes::Scopes(const Application& application)
{
    // An end that was never logged is no proof that the work went on, so a scope lasts as long as its parts are seen.
    std::map<ScopeKey, TimeSpan> spans;
    const auto include = [&](ScopeKey key, TimeMs startMs, TimeMs endMs) {
        if (!isKnown(startMs))
            return;
        TimeSpan& span = spans.try_emplace(spans.end(), key, TimeSpan{startMs, startMs})->second;
        span = {std::min(span.startMs, startMs), std::max(span.endMs, endMs)};
    };
    for (const auto& query : application.queries)
        include(keyOf(query->id, unknown), query->startMs, query->endMs);
    for (const Job& job : application.jobs)
        include(keyOf(job.queryId, job.id), job.submittedMs, job.completedMs);
    std::vector<TimeSpan> busy;
    for (const auto& stage : application.stages) {
        if (!stage->ran())
            continue;
        const TimeSpan span = stage->span(application.nowMs);
        if (isKnown(stage->queryId) || isKnown(stage->jobId))
            include(keyOf(stage->queryId, stage->jobId), span.startMs, span.endMs);
        else
            busy.push_back(span);
    }

    for (const auto& [key, span] : spans) {
        m_scopes.push_back({key.first, key.second, span});
        busy.push_back(span);
    }
    m_busy = united(std::move(busy));

    std::vector<const Scope*> byStart;
    byStart.reserve(m_scopes.size());
    for (const Scope& scope : m_scopes)
        byStart.push_back(&scope);
    std::ranges::stable_sort(byStart, {}, [](const Scope* scope) { return scope->span.startMs; });
    for (const Scope* scope : byStart) {
        if (m_outermost.empty() || scope->span.endMs > m_outermost.back()->span.endMs)
            m_outermost.push_back(scope);
    }
}

const Scope* Scopes::of(const Stage& stage) const
{
    const ScopeKey key = keyOf(stage.queryId, stage.jobId);
    const auto found = std::ranges::lower_bound(m_scopes, key, {}, keyOfScope);
    return found != m_scopes.end() && keyOfScope(*found) == key ? &*found : nullptr;
}

const Scope* Scopes::at(TimeMs timeMs) const
{
    const auto next =
        std::ranges::upper_bound(m_outermost, timeMs, {}, [](const Scope* scope) { return scope->span.startMs; });
    return next != m_outermost.begin() && (*std::prev(next))->span.endMs >= timeMs ? *std::prev(next) : nullptr;
}

} // namespace skewscope
