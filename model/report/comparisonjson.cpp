#include "model/compare/accountchanges.h"
#include "model/core/jsonwriter.h"
#include "model/diagnosis/explanation.h"
#include "model/diagnosis/profile.h"
#include "model/report/findingsjson.h"
#include "model/report/jsonreport.h"
#include "model/report/runfacts.h"
#include "model/report/verdict.h"

namespace skewscope {
namespace {

void writeWorkload(JsonWriter& json, const Workload& work)
{
    json.key("durationMs").integer(work.durationMs).key("numTasks").integer(work.taskCount);
    json.key("numFailedTasks").integer(work.failedTaskCount).key("slowestTaskMs").known(work.slowestTaskMs);
    for (const Metric metric : {Metric::RunTime, Metric::InputBytes, Metric::InputRecords, Metric::ShuffleReadBytes,
                                Metric::ShuffleWriteBytes, Metric::DiskSpilled})
        json.key(metricInfo(metric).totalField).known(work.totals[metric]);
}

void writeRun(JsonWriter& json, const Profile& profile, const Workload& work)
{
    writeApplication(json.beginObject().key("application"), profile);
    json.key("warnings").texts(profile.application->warnings);
    writeWorkload(json, work);
    json.endObject();
}

void writeSide(JsonWriter& json, const Profile& profile, const StageProfile* stage)
{
    if (!stage) {
        json.null();
        return;
    }
    json.beginObject().key("stageId").integer(stage->stage->key.id).key("attemptId").integer(stage->stage->key.attempt);
    json.key("title").text(stage->label->title);
    writeWorkload(json, workloadOf(profile, *stage));
    json.endObject();
}

void writePair(JsonWriter& json, const Comparison& comparison, const StagePair& pair)
{
    constexpr std::array matchNames{"same", "changed", "broadcast", "removed", "added"};
    json.beginObject().key("match").text(matchNames.at(static_cast<std::size_t>(pair.match)));
    writeSide(json.key("before"), *comparison.before, pair.before);
    writeSide(json.key("after"), *comparison.after, pair.after);
    json.key("workAlsoInStageId").known(pair.alsoIn ? pair.alsoIn->stage->key.id : unknown).endObject();
}

void writeOptional(JsonWriter& json, const std::optional<QString>& text)
{
    if (text)
        json.text(*text);
    else
        json.null();
}

void writeSpike(JsonWriter& json, const Comparison& comparison, const TaskSpike& spike)
{
    writeFindingFields(json.beginObject(), findingOf(spike), explainSpike(comparison, spike));
    json.key("tasksBefore").integer(spike.tasksBefore).key("tasksAfter").integer(spike.tasksAfter).endObject();
}

/// Leaves the array open.
void beginFindings(JsonWriter& json, const char* key, const Profile& profile,
                   const std::vector<const Finding*>& findings)
{
    json.key(key).beginArray();
    for (const Finding* finding : findings)
        writeFinding(json, profile, *finding);
}

} // namespace

void writeReport(JsonWriter& json, const Comparison& comparison)
{
    json.beginObject().key("schema").integer(1).key("verdict").text(verdictOf(comparison).text);
    json.key("sameJob").boolean(comparison.isSameJob);
    writeRun(json.key("before"), *comparison.before, comparison.workBefore);
    writeRun(json.key("after"), *comparison.after, comparison.workAfter);
    json.key("inputGrowth").real(comparison.inputGrowth.value_or(std::nan("")));

    beginFindings(json, "resolved", *comparison.before, comparison.resolved);
    beginFindings(json.endArray(), "unverified", *comparison.before, comparison.unverified);
    beginFindings(json.endArray(), "remaining", *comparison.after, comparison.remaining);
    beginFindings(json.endArray(), "introduced", *comparison.after, comparison.introduced);
    for (const TaskSpike& spike : comparison.spikes)
        writeSpike(json, comparison, spike);

    json.endArray().key("configChanges").beginArray();
    for (const SettingChange& change : comparison.settings) {
        const SettingTexts texts = textsOf(comparison, change);
        writeOptional(json.beginObject().key("key").text(texts.key).key("before"), texts.before);
        writeOptional(json.key("after"), texts.after);
        json.endObject();
    }
    json.endArray().key("account").beginArray();
    for (const AccountChange& change : accountChanges(comparison)) {
        json.beginObject().key("title").text(change.title);
        json.key("beforeMs").integer(change.beforeMs).key("afterMs").integer(change.afterMs).endObject();
    }
    json.endArray().key("stages").beginArray();
    for (const StagePair& pair : comparison.stages)
        writePair(json, comparison, pair);
    json.endArray().endObject();
}

} // namespace skewscope
