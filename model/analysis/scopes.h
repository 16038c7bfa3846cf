#pragma once

#include "model/core/types.h"

#include <vector>

namespace skewscope {

struct Application;
struct Stage;

/// What a user waits for: a query, or a job outside any query.
struct Scope {
    std::int64_t id = unknown;
    TimeSpan span;
};

class Scopes {
public:
    explicit Scopes(const Application& application);

    /// Null where the source tells of neither the stage's query nor its job.
    const Scope* of(const Stage& stage) const;
    /// The time in which any query, job or stage ran.
    std::int64_t busyMs() const { return m_busyMs; }

private:
    // Both are sorted by id, and leave out the queries that ran no job.
    std::vector<Scope> m_queries;
    std::vector<Scope> m_jobs;
    std::int64_t m_busyMs = 0;
};

} // namespace skewscope
