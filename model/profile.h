#pragma once

#include "model/analysis/tasksummary.h"
#include "model/core/application.h"

namespace skewscope {

/// What is worked out once for each stage attempt that ran.
struct StageProfile {
    std::shared_ptr<const Stage> stage;
    TaskSummary summary;
    std::vector<Row> stragglers; ///< sorted
};

/// An application with its analysis and diagnosis: what every view and report shows. Immutable.
struct Profile {
    std::shared_ptr<const Application> application;
    std::vector<std::shared_ptr<const StageProfile>> stages; ///< those that ran, sorted by key

    const StageProfile* findStage(StageKey key) const;
    /// The first finding's stage, else the longest; null where none ran.
    const StageProfile* defaultStage() const;
};

/// Uses all cores. Work on stages that have not changed is taken over from the previous profile.
std::shared_ptr<const Profile> makeProfile(std::shared_ptr<const Application> application,
                                           const Profile* previous = nullptr);

} // namespace skewscope
