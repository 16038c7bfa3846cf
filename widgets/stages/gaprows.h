#pragma once

#include "model/diagnosis/finding.h"

#include <QWidget>

namespace skewscope {

class ViewState;
struct Profile;
struct Theme;

inline constexpr int gapRowHeight = 54;

/// The warnings on time that was lost outside any stage, which head the stage list.
std::vector<Finding> gapWarnings(const Profile& profile);
void paintGapRow(QPainter& painter, const Theme& theme, const QRectF& rect, const Finding& gap);

/// A button for each of them.
class GapRows : public QWidget {
    Q_OBJECT
public:
    explicit GapRows(const ViewState& state);

Q_SIGNALS:
    void picked(skewscope::Cause cause);

private:
    class Button;

    void showGaps(const Profile* profile);

    std::vector<Button*> m_rows;
};

} // namespace skewscope
