#pragma once

#include "model/import/eventlog/events.h"
#include "model/import/eventlog/planparser.h"

#include <map>

namespace skewscope {

/// Builds queries from the SQL events.
class QueryListener {
public:
    explicit QueryListener(ApplicationBuilder& builder)
        : m_builder(builder)
        , m_plans(builder)
    {
    }

    void apply(event::QueryStart& start);
    void apply(event::PlanUpdate& update);
    void apply(const event::QueryEnd& end);
    void apply(const event::DriverUpdates& driver);
    void noteJob(const event::JobStart& job);
    void noteCompletedStage(std::int64_t queryId, StageKey stage);

    /// Parses the plans of the queries that have not ended.
    void settle();
    void forgetOldPlans() { m_plans.forgetShapes(); }
    int unreadablePlans() const { return m_unreadablePlans; }

private:
    struct OpenQuery {
        std::vector<std::string> planLines; ///< the last is the current one
        std::vector<StageKey> completedStages;
        bool knowsSettings = false;
    };

    /// Most queries have the settings of the one before.
    const SharedVector<Setting>& internSettings(const event::Properties& settings);
    void parsePlans(std::int64_t queryId, OpenQuery& open);
    bool explainsStages(const Query& query, const OpenQuery& open) const;

    ApplicationBuilder& m_builder;
    PlanParser m_plans;
    std::map<std::int64_t, OpenQuery> m_open;
    SharedVector<Setting> m_lastSettings;
    int m_unreadablePlans = 0;
};

} // namespace skewscope
