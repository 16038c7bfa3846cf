#pragma once

#include "widgets/viewstate.h"

namespace skewscope {

/// Keeps a view state on the stage that is running, until the user picks a stage, selects or zooms.
class StageFollower : public QObject {
    Q_OBJECT
public:
    explicit StageFollower(ViewState& state);

    bool isFollowing() const { return m_isFollowing; }
    void setFollowing(bool isFollowing);

Q_SIGNALS:
    void followingChanged(bool isFollowing);

private:
    void observe(ViewState::Aspects aspects);
    void follow();

    ViewState& m_state;
    bool m_isFollowing = false;
    bool m_isMoving = false;
};

} // namespace skewscope
