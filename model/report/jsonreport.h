#pragma once

#include <QByteArray>

namespace skewscope {

class JsonWriter;
struct Profile;
struct Stage;

/// What `report --format json` prints; docs/command-line.md describes it.
QByteArray jsonReport(const Profile& profile);

// Its parts, each an object written as a value.
void writeApplication(JsonWriter& json, const Profile& profile);
void writeStage(JsonWriter& json, const Profile& profile, const Stage& stage);

} // namespace skewscope
