#include "model/report/findingsjson.h"

#include "model/report/jsonwriter.h"

namespace skewscope {

void writeFindings(JsonWriter& json, const Profile&)
{
    json.beginArray().endArray();
}

} // namespace skewscope
