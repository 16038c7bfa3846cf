#pragma once

namespace skewscope {

class JsonWriter;
struct Finding;
struct Profile;

/// Writes one object, as a value.
void writeFinding(JsonWriter& json, const Profile& profile, const Finding& finding);
/// Writes Profile::findings as an array, as a value: the caller writes its key.
void writeFindings(JsonWriter& json, const Profile& profile);

} // namespace skewscope
