#include "model/analysis/scopes.h"

#include "model/analysis/timespans.h"
#include "model/core/application.h"
#include "model/core/idsearch.h"
#include "model/core/sorted.h"

namespace skewscope {
namespace {

/// Widens the last scope where the part belongs to it.
void include(std::vector<Scope>& scopes, const Scope& part)
{
    if (scopes.empty() || scopes.back().id != part.id)
        scopes.push_back(part);
    else
        scopes.back().span = hullOf(scopes.back().span, part.span);
}

void joinParts(std::vector<Scope>& parts)
{
    sortMostlySorted(parts, &Scope::id);
    std::vector<Scope> scopes;
    for (const Scope& part : parts)
        include(scopes, part);
    parts = std::move(scopes);
}

} // namespace

Scopes::Scopes(const Application& application)
{
    // An end that was never logged is no proof that the work went on, so a scope lasts as long as its parts are seen.
    const auto seen = [](TimeMs startMs, TimeMs endMs) { return TimeSpan{startMs, std::max(startMs, endMs)}; };
    std::vector<TimeSpan> busy;
    const auto addPart = [&](std::int64_t queryId, int jobId, TimeSpan span) {
        if (isKnown(queryId))
            include(m_queries, {queryId, span});
        else if (isKnown(jobId))
            include(m_jobs, {jobId, span});
        else
            busy.push_back(span);
    };
    for (const Job& job : application.jobs) {
        if (isKnown(job.submittedMs))
            addPart(job.queryId, job.id, seen(job.submittedMs, job.completedMs));
    }
    for (const auto& stage : application.stages) {
        if (stage->ran())
            addPart(stage->queryId, stage->jobId, stage->span(application.nowMs));
    }
    joinParts(m_queries);
    joinParts(m_jobs);

    auto scope = m_queries.begin();
    for (const auto& query : application.queries) {
        if (!isKnown(query->startMs))
            continue;
        while (scope != m_queries.end() && scope->id < query->id)
            ++scope;
        const TimeSpan span = seen(query->startMs, query->endMs);
        if (scope != m_queries.end() && scope->id == query->id)
            scope->span = hullOf(scope->span, span);
        else
            appendJoined(busy, span);
    }
    for (const std::vector<Scope>* scopes : {&m_queries, &m_jobs}) {
        for (const Scope& each : *scopes)
            appendJoined(busy, each.span);
    }
    m_busyMs = totalMs(united(std::move(busy)));
}

const Scope* Scopes::of(const Stage& stage) const
{
    return isKnown(stage.queryId) ? findById(m_queries, stage.queryId, &Scope::id)
                                  : findById(m_jobs, std::int64_t{stage.jobId}, &Scope::id);
}

} // namespace skewscope
