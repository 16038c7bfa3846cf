// REST replies, one on each line after a letter that tells its kind, through the recorder and the diagnosis.
#include "model/import/rest/recorder.h"
#include "tests/fuzz/analyse.h"
#include "tests/fuzz/jsonmutator.h"

using namespace skewscope;
using namespace skewscope::rest;

template <typename Reply>
static void put(Recorder& recorder, void (Recorder::*method)(const Reply&),
                const std::optional<std::vector<Reply>>& replies)
{
    for (const Reply& reply : replies.value_or(std::vector<Reply>()))
        (recorder.*method)(reply);
}

/// As dumps of the last stage, which is the one that runs.
static void putThreads(Recorder& recorder, const QByteArray& json)
{
    const auto application = recorder.publish({});
    if (application->stages.empty())
        return;
    for (const ThreadReply& thread : parseTaskThreads(json).value_or(std::vector<ThreadReply>()))
        recorder.putThreadDump(application->stages.back()->key, thread, application->nowMs);
}

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t capacity, unsigned seed)
{
    return test::mutateJson(data, size, capacity, seed);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size)
{
    Recorder recorder;
    for (const QByteArray& line : QByteArray(data, static_cast<qsizetype>(size)).split('\n')) {
        const QByteArray json = line.mid(1);
        const char kind = line.isEmpty() ? ' ' : line[0];
        if (kind == 'a')
            put(recorder, &Recorder::putAttempt, parseApplications(json));
        else if (kind == 'e')
            put(recorder, &Recorder::putEnvironment, parseEnvironment(json));
        else if (kind == 'x')
            put(recorder, &Recorder::putExecutor, parseExecutors(json));
        else if (kind == 'j')
            put(recorder, &Recorder::putJob, parseJobs(json));
        else if (kind == 's')
            put(recorder, &Recorder::putStage, parseStages(json));
        else if (kind == 'q')
            put(recorder, &Recorder::putQuery, parseQueries(json));
        else if (kind == 't')
            putThreads(recorder, json);
        else if (const StageKey key{kind - '0', 0}; recorder.findStage(key)) {
            recorder.putTasks(key, parseTasks(json).value_or(std::vector<TaskReply>()));
            recorder.concludeTasks(key);
        }
    }
    test::analyse(recorder.publish({}), size);
    return 0;
}
