#include "app/window/stagefollower.h"

#include "model/analysis/streams.h"
#include "model/diagnosis/profile.h"

#include <QScopedValueRollback>

namespace skewscope {
namespace {

/// Of the running stages, the one with the worst finding, else the one that began first. With none running, the
/// latest; but the stage that a log would open on, once the application has ended or idles with a warning.
const StageProfile* stageToFollow(const Profile& profile)
{
    if (profile.application->info.completed)
        return profile.defaultStage();
    const auto urgency = [&profile](const StageProfile& stage) {
        const auto findings = profile.findingsOf(stage.stage->key);
        return std::pair(findings.empty() ? Severity::Info : findings.front().severity, stage.stage->tasks.size() > 0);
    };
    const StageProfile* best = nullptr;
    for (const auto& stage : profile.stages) {
        if (stage->stage->isRunning() && (!best || urgency(*stage) > urgency(*best)))
            best = stage.get();
    }
    if (best || profile.stages.empty())
        return best;
    const bool isIdle = std::ranges::count(profile.application->jobs, JobStatus::Running, &Job::status) == 0;
    const bool hasWarning = !profile.findings.empty() && profile.findings.front().severity > Severity::Info;
    return isIdle && hasWarning ? profile.defaultStage() : profile.stages.back().get();
}

/// A stream's stages come and go with each batch, so its batches tell more, unless a stage has the leading finding.
bool followsBatches(const Profile& profile)
{
    if (const Finding* lead = profile.leadFinding())
        return lead->level == Level::Stream;
    return profile.analysis->isMostlyStreams;
}

} // namespace

StageFollower::StageFollower(ViewState& state)
    : m_state(state)
{
    connect(&state, &ViewState::changed, this, &StageFollower::observe);
}

void StageFollower::setFollowing(bool isFollowing)
{
    if (std::exchange(m_isFollowing, isFollowing) == isFollowing)
        return;
    follow();
    Q_EMIT followingChanged(isFollowing);
}

void StageFollower::observe(ViewState::Aspects aspects)
{
    if (m_isMoving)
        return;
    if (aspects.testFlag(ViewState::ProfileAspect)) {
        // Queued, so that every view has heard of the profile before the stage changes.
        QMetaObject::invokeMethod(this, &StageFollower::follow, Qt::QueuedConnection);
    } else if (aspects.testAnyFlags(ViewState::PageAspect | ViewState::StageAspect | ViewState::SelectionAspect
                                    | ViewState::TimelineAspect)) {
        setFollowing(false);
    }
}

void StageFollower::follow()
{
    const QScopedValueRollback moving(m_isMoving, true);
    if (!m_isFollowing || !m_state.profile())
        return;
    if (followsBatches(*m_state.profile()))
        m_state.setPage(Page::Run);
    else if (const StageProfile* stage = stageToFollow(*m_state.profile()))
        m_state.setStage(stage->stage->key);
}

} // namespace skewscope
