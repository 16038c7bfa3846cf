#pragma once

#include "model/diagnosis/profile.h"
#include "widgets/charts/view.h"
#include "widgets/controls/latestjob.h"

namespace skewscope {

/// A result that a view needs for its profile and some of its findings, and that can take longer than a frame. On
/// screen, that of a large run is worked out on another thread, and the view is painted again when it is there.
template <typename T>
class Computed {
public:
    using Findings = std::vector<std::size_t>;

    /// Null until the first result for the application is there. The last one stands in for a pending one.
    const T* get(const View& view, Medium medium, const Findings& findings, T (*work)(const Profile&, const Findings&))
    {
        const std::shared_ptr<const Profile>& profile = view.state().profile();
        if (m_profile != profile || m_findings != findings) {
            if (m_profile && m_profile->application->span().startMs != profile->application->span().startMs)
                m_value.reset();
            m_profile = profile;
            m_findings = findings;
            if (medium == Medium::Picture || isSmall(*profile)) {
                m_job.reset();
                m_value = work(*profile, findings);
            } else {
                if (!m_job)
                    m_job.emplace();
                m_job->run([=] { return work(*profile, findings); },
                           [this, &view](T value) {
                               m_value = std::move(value);
                               view.repaint();
                           });
            }
        }
        return last();
    }

    const T* last() const { return m_value ? &*m_value : nullptr; }

private:
    static bool isSmall(const Profile& profile)
    {
        constexpr std::size_t costOfStage = 10;
        std::size_t cost = 0;
        for (const auto& stage : profile.stages)
            cost += stage->stage->tasks.size() + costOfStage;
        return cost < 10'000;
    }

    std::shared_ptr<const Profile> m_profile;
    Findings m_findings;
    std::optional<T> m_value;
    std::optional<LatestJob<T>> m_job;
};

} // namespace skewscope
