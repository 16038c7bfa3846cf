#include "model/report/findingsjson.h"

#include "model/core/jsonwriter.h"
#include "model/diagnosis/rule.h"

namespace skewscope {
namespace {

void writeStageKey(JsonWriter& json, StageKey key)
{
    json.key("stageId").known(key.id).key("attemptId").known(isKnown(key.id) ? key.attempt : unknown);
}

void writeFixObject(JsonWriter& json, const Fix& fix)
{
    json.beginObject().key("fix").text(fix.name);
    json.key("title").text(fix.title).key("advice").text(fix.advice);
    json.key("changesResult").boolean(fix.changesResult).key("settings").beginObject();
    for (const auto& [key, value] : fix.settings)
        json.key(key.toStdString()).text(value);
    json.endObject();
    json.key("pyspark").textOrNull(fix.pyspark);
    json.key("scala").textOrNull(fix.scala);
    json.key("sql").textOrNull(fix.sql);
    json.endObject();
}

} // namespace

void writeFindingFields(JsonWriter& json, const Finding& finding, const Explanation& explanation)
{
    writeStageKey(json, finding.stage);
    json.key("queryId").known(finding.queryId);
    json.key("severity").text(severityName(finding.severity)).key("cause").text(finding.cause.name);
    json.key("fix").text(explanation.fixes.empty() ? nullptr : explanation.fixes.front().name);
    json.key("recoverableMs").known(finding.recoverableMs).key("isUpperBound").boolean(finding.isUpperBound);
    json.key("twiceCoresMs").known(finding.twiceCoresMs);
    json.key("summary").text(explanation.headline);

    QStringList evidence;
    for (const FlowStep& step : explanation.steps) {
        if (step.needed)
            evidence += stepText(step);
    }
    json.key("evidence").texts(evidence + explanation.notes);
    if (finding.evidence)
        finding.evidence->writeFields(json);

    json.key("count").integer(finding.count).key("repeats").beginArray();
    for (const StageKey repeat : finding.repeats) {
        writeStageKey(json.beginObject(), repeat);
        json.endObject();
    }
    json.endArray().key("fixes").beginArray();
    for (const Fix& fix : explanation.fixes)
        writeFixObject(json, fix);
    json.endArray();
    json.key("confirmQuery").textOrNull(explanation.fixes.empty() ? QString() : explanation.fixes.front().confirmQuery);
}

void writeFinding(JsonWriter& json, const Profile& profile, const Finding& finding)
{
    writeFindingFields(json.beginObject(), finding, explainFinding(profile, finding));
    if (const Application& application = *profile.application; isKnown(finding.executor))
        json.key("executorId").text(application.text[application.executors[finding.executor].id]);
    json.endObject();
}

void writeFindings(JsonWriter& json, const Profile& profile)
{
    json.beginArray();
    for (const Finding& finding : profile.findings)
        writeFinding(json, profile, finding);
    json.endArray();
}

} // namespace skewscope
