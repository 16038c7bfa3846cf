#pragma once

#include <QByteArray>

// Tables as CSV. Figures are plain numbers in Spark's units, which the headers name.
namespace skewscope {

class TableModel;
struct Profile;
struct StageProfile;

QByteArray stagesCsv(const Profile& profile);
QByteArray tasksCsv(const Profile& profile, const StageProfile& stage);
QByteArray summaryCsv(const StageProfile& stage);
/// As it is sorted and filtered. For small tables, since a model belongs to the window's thread.
QByteArray tableCsv(const TableModel& table);

} // namespace skewscope
