#pragma once

#include "model/core/result.h"
#include "model/import/eventlog/eventbatch.h"
#include "model/import/eventlog/querylistener.h"
#include "model/import/eventlog/stagelistener.h"
#include "model/import/eventlog/storagelistener.h"

namespace skewscope {

/// Applies a log's events, in order, to an application.
class Listener {
public:
    /// The error is the cause alone, for a log that cannot be read on.
    std::optional<Error> apply(EventBatch& batch);

    std::int64_t sparkEvents() const { return m_sparkEvents; }
    std::int64_t brokenLines() const { return m_brokenLines; }
    bool hasEnded() { return m_builder.info().completed; }

    /// Adds what the events themselves show to be missing to the warnings.
    std::shared_ptr<const Application> publish(QStringList warnings);
    /// Unlike publish(), it changes nothing of what the log will load as.
    std::shared_ptr<const Application> publishOutline() { return m_builder.publishOutline(); }

private:
    void on(const event::LogStart& start);
    void on(const event::ApplicationStart& start);
    void on(const event::ApplicationEnd& end);
    void on(const event::Environment& environment);
    void on(const event::ExecutorAdded& added);
    void on(const event::ExecutorRemoved& removed);
    void on(const ResourceProfile& profile) { m_builder.resourceProfile(profile.id) = profile; }
    void on(const event::JobStart& start);
    void on(const event::JobEnd& end) { m_stages.apply(end); }
    void on(event::StageSubmitted& submitted) { m_stages.apply(submitted); }
    void on(event::StageCompleted& completed);
    void on(event::QueryStart& start) { m_queries.apply(start); }
    void on(event::PlanUpdate& update) { m_queries.apply(update); }
    void on(const event::QueryEnd& end) { m_queries.apply(end); }
    void on(const event::DriverUpdates& driver) { m_queries.apply(driver); }
    void on(const event::BlockManagerAdded& added);
    void on(const event::MemorySamples& memory);
    void on(const event::BlockUpdate& update) { m_storage.apply(update); }
    void on(const event::Unpersisted& unpersisted) { m_storage.apply(unpersisted); }
    void on(const event::StreamStart& start);
    void on(event::StreamProgress& progress);
    void on(const event::StreamEnd& end);
    void inferEnd();

    ApplicationBuilder m_builder;
    StageListener m_stages{m_builder};
    QueryListener m_queries{m_builder};
    StorageListener m_storage{m_builder};
    std::int64_t m_sparkEvents = 0;
    std::int64_t m_brokenLines = 0;
    bool m_hasStart = false;
    bool m_isDatabricks = false;
    bool m_hasSecondApplication = false;
};

} // namespace skewscope
