#include "model/core/applicationbuilder.h"

#include "model/core/limits.h"
#include "model/core/stream.h"
#include "model/core/taskwriter.h"
#include "model/text/format.h"
#include "model/text/secrets.h"

#include <QHash>

#include <charconv>
#include <cmath>
#include <deque>
#include <map>
#include <memory_resource>
#include <unordered_map>

namespace skewscope {

/// A value that is copied on the first change after each publication.
template <typename T>
class CopyOnWrite {
public:
    const T& read() const { return *m_value; }

    T& write()
    {
        if (std::exchange(m_shared, false))
            m_value = std::make_shared<T>(*m_value);
        return *m_value;
    }

    std::shared_ptr<const T> share()
    {
        m_shared = true;
        return m_value;
    }

private:
    std::shared_ptr<T> m_value = std::make_shared<T>();
    bool m_shared = false;
};

/// As map[key]. Spark's ids ascend, and most events are about the latest, which this finds with no search.
template <typename Map>
static auto& entryOf(Map& map, const typename Map::key_type& key)
{
    if (const auto last = map.rbegin(); last != map.rend() && last->first == key)
        return last->second;
    return map.try_emplace(map.end(), key)->second;
}

struct BuiltStage {
    CopyOnWrite<Stage> stage;
    TaskWriter writer;
};

struct BuiltJvm {
    Jvm jvm;
    std::array<std::int64_t, 16> recentHeaps{}; ///< all tasks that ran at a heartbeat report its sample
};

struct ApplicationBuilder::State {
    Application application; // all but what the maps below hold
    /// Keeps the maps' nodes apart from what is published, so that their memory comes free in whole pages.
    std::pmr::unsynchronized_pool_resource nodePool;
    std::pmr::map<StageKey, BuiltStage> stages{&nodePool};
    std::pmr::map<std::int64_t, CopyOnWrite<Query>> queries{&nodePool};
    std::pmr::map<int, Job> jobs{&nodePool};
    std::map<int, CachedRdd> cachedRdds;
    std::map<std::string, BuiltJvm, std::less<>> jvms;
    std::map<std::string, int, std::less<>> streamIndices;
    std::vector<CopyOnWrite<Stream>> streams;
    std::map<std::string, Setting, std::less<>> settings;

    // The keys view the pool, or unmaskedTexts where the pool holds something else.
    std::array<QHash<QByteArrayView, TextId>, static_cast<std::size_t>(TextKind::Setting) + 1> textIds;
    std::unordered_map<TextId, std::string> unmaskedTexts;
    std::vector<TextId> freeTextIds;
    std::deque<std::string> executorIds;
    std::unordered_map<std::string_view, int> executorIndices;

    std::int64_t taskCount = 0;
    BuiltStage* recentStage = nullptr;
    std::int64_t keptItems = unknown;
    TimeMs forgottenBeforeMs = unknown;

    void forgetBefore(TimeMs cutMs);
    std::vector<bool> planTextsInUse() const;
    void freeText(TextId id);

    BuiltJvm& builtJvm(std::string_view executorId)
    {
        const auto found = jvms.find(executorId);
        return found != jvms.end() ? found->second : jvms[std::string(executorId)];
    }

    BuiltStage& entry(StageKey key)
    {
        if (!recentStage || recentStage->stage.read().key != key) {
            recentStage = &entryOf(stages, key);
            if (recentStage->stage.read().key != key)
                recentStage->stage.write().key = key;
        }
        return *recentStage;
    }
};

/// Plans and RDDs have new texts in every batch: ids, epochs and the names of files.
std::vector<bool> ApplicationBuilder::State::planTextsInUse() const
{
    std::vector<bool> isUsed(application.text.size());
    const auto mark = [&](std::initializer_list<TextId> ids) {
        for (const TextId id : ids)
            isUsed[static_cast<std::size_t>(id)] = true;
    };
    const auto markPlan = [&](const Plan& plan) {
        for (const PlanNode& node : plan.nodes)
            mark({node.name, node.description, node.location, node.readSchema, node.format, node.partitionFilters,
                  node.pushedFilters, node.dataFilters});
    };
    for (const auto& [id, query] : queries) {
        markPlan(query.read().plan);
        std::ranges::for_each(query.read().earlierPlans, markPlan);
    }
    for (const auto& [key, built] : stages) {
        for (const RddInfo& rdd : built.stage.read().rdds)
            mark({rdd.name, rdd.scope});
    }
    for (const auto& [id, built] : jvms) {
        for (const LogLink& log : built.jvm.logs)
            mark({log.url});
    }
    return isUsed;
}

void ApplicationBuilder::State::freeText(TextId id)
{
    TextPool& pool = application.text;
    const auto unmasked = unmaskedTexts.find(id);
    const std::string_view key = unmasked == unmaskedTexts.end() ? pool.view(id) : unmasked->second;
    textIds[static_cast<std::size_t>(pool.kind(id))].remove(QByteArrayView(key));
    unmaskedTexts.erase(id);
    pool.m_entries[static_cast<qsizetype>(id)] = {};
    freeTextIds.push_back(id);
}

void ApplicationBuilder::State::forgetBefore(TimeMs cutMs)
{
    const auto isOld = [cutMs](TimeMs endMs) { return isKnown(endMs) && endMs < cutMs; };
    const std::vector<bool> wasUsed = planTextsInUse();
    std::erase_if(queries, [&](const auto& entry) { return isOld(entry.second.read().endMs); });
    std::erase_if(jobs, [&](const auto& entry) {
        return isOld(entry.second.completedMs) && !queries.contains(entry.second.queryId);
    });
    recentStage = nullptr;
    std::erase_if(stages, [&](const auto& entry) {
        const Stage& stage = entry.second.stage.read();
        const bool hasEnded =
            stage.status == StageStatus::Skipped || (stage.ran() && isOld(stage.span(application.nowMs).endMs));
        const bool isForgotten = hasEnded && !jobs.contains(stage.jobId) && !queries.contains(stage.queryId);
        taskCount -= isForgotten ? stage.tasks.size() : 0;
        return isForgotten;
    });
    for (const Unpersist& unpersist : application.unpersists) {
        if (isOld(unpersist.timeMs))
            cachedRdds.erase(unpersist.rddId);
    }
    std::erase_if(application.unpersists, [&](const Unpersist& unpersist) { return isOld(unpersist.timeMs); });

    const std::vector<bool> isUsed = planTextsInUse();
    for (std::uint32_t position = 1; position < isUsed.size(); ++position) {
        const TextKind kind = application.text.kind(TextId{position});
        if (!isUsed[position] && (kind == TextKind::Plan || (kind == TextKind::Path && wasUsed[position])))
            freeText(TextId{position});
    }
    // The known time begins with the oldest work that ended after the cut, so that all which is kept lies within it.
    application.firstEventMs = cutMs;
    for (const auto& [id, query] : queries) {
        if (isKnown(query.read().startMs) && isKnown(query.read().endMs))
            application.firstEventMs = std::min(application.firstEventMs, query.read().startMs);
    }
    forgottenBeforeMs = cutMs;
}

ApplicationBuilder::ApplicationBuilder()
    : m_state(std::make_unique<State>())
{
}

ApplicationBuilder::~ApplicationBuilder() = default;

TextId ApplicationBuilder::intern(std::string_view text, TextKind kind)
{
    if (text.empty())
        return TextId::None;
    auto& ids = m_state->textIds[static_cast<std::size_t>(kind)];
    if (const TextId known = ids.value(QByteArrayView(text)); known != TextId::None)
        return known;

    TextPool& pool = m_state->application.text;
    auto id = static_cast<TextId>(pool.size());
    if (m_state->freeTextIds.empty()) {
        pool.m_entries.append({maskSecrets(text), kind});
    } else {
        id = m_state->freeTextIds.back();
        m_state->freeTextIds.pop_back();
        pool.m_entries[static_cast<qsizetype>(id)] = {maskSecrets(text), kind};
    }
    const std::string_view key =
        pool.view(id) == text ? pool.view(id) : std::string_view(m_state->unmaskedTexts[id] = text);
    ids.insert(QByteArrayView(key), id);
    return id;
}

Setting ApplicationBuilder::internSetting(std::string_view key, std::string_view value)
{
    const bool isSecret = isSecretSetting(key, value);
    return {intern(key, TextKind::Label), intern(isSecret ? secretMask : value, TextKind::Setting)};
}

Description ApplicationBuilder::internDescription(std::string_view description)
{
    std::string_view rest = description;
    const auto takeLast = [&](std::string_view label) -> std::optional<std::string_view> {
        std::size_t at = rest.find(label);
        if (at == std::string_view::npos)
            return std::nullopt;
        // Searching on from the front is many times as quick as rfind.
        for (std::size_t next = at; (next = rest.find(label, next + 1)) != std::string_view::npos;)
            at = next;
        const std::string_view value = rest.substr(at + label.size());
        rest = rest.substr(0, at);
        for (const std::string_view separator : {"\n", "<br/>"}) // the second before Spark 3
            rest.remove_suffix(rest.ends_with(separator) ? separator.size() : 0);
        return value;
    };
    const auto batch = takeLast("batch = ");
    const auto id = batch && takeLast("runId = ") ? takeLast("id = ") : std::nullopt;
    if (!id || id->empty())
        return {intern(description, TextKind::Name)};

    Description result{.stream = streamIndex(*id)};
    const char* end = std::from_chars(batch->data(), batch->data() + batch->size(), result.batchId).ptr;
    result.batchId = std::max<std::int64_t>(result.batchId, unknown);
    // Delta wraps the description in its own: "Delta: …batch = 7: Compute snapshot".
    std::string_view suffix(end, batch->data() + batch->size());
    if (suffix.starts_with(": ")) {
        result.text = intern(suffix.substr(2), TextKind::Name);
    } else {
        result.text = intern(rest, TextKind::Name);
        if (result.text != TextId::None && m_state->streams[result.stream].read().name == TextId::None)
            stream(result.stream).name = result.text;
    }
    return result;
}

const TextPool& ApplicationBuilder::text() const
{
    return m_state->application.text;
}

ApplicationInfo& ApplicationBuilder::info()
{
    return m_state->application.info;
}

void ApplicationBuilder::setSetting(std::string_view key, std::string_view value)
{
    const Setting setting = internSetting(key, value);
    m_state->settings.insert_or_assign(std::string(text().view(setting.key)), setting);
}

TextId ApplicationBuilder::settingValue(std::string_view key) const
{
    const auto found = m_state->settings.find(key);
    return found == m_state->settings.end() ? TextId::None : found->second.value;
}

Stage& ApplicationBuilder::stage(StageKey key)
{
    return m_state->entry(key).stage.write();
}

Query& ApplicationBuilder::query(std::int64_t id)
{
    Query& query = entryOf(m_state->queries, id).write();
    query.id = id;
    return query;
}

Job& ApplicationBuilder::job(int id)
{
    Job& job = entryOf(m_state->jobs, id);
    job.id = id;
    return job;
}

ResourceProfile& ApplicationBuilder::resourceProfile(int id)
{
    auto& profiles = m_state->application.resourceProfiles;
    const auto found = std::ranges::find(profiles, id, &ResourceProfile::id);
    return found != profiles.end() ? *found : profiles.emplace_back(ResourceProfile{.id = id});
}

int ApplicationBuilder::executorIndex(std::string_view id)
{
    if (const auto found = m_state->executorIndices.find(id); found != m_state->executorIndices.end())
        return found->second;
    auto& executors = m_state->application.executors;
    const auto index = static_cast<int>(executors.size());
    executors.push_back({.id = intern(id, TextKind::Label)});
    m_state->executorIndices.emplace(m_state->executorIds.emplace_back(id), index);
    return index;
}

Executor& ApplicationBuilder::executor(std::string_view id)
{
    const int index = executorIndex(id);
    return m_state->application.executors[index];
}

Jvm& ApplicationBuilder::jvm(std::string_view executorId)
{
    return m_state->builtJvm(executorId).jvm;
}

int ApplicationBuilder::streamIndex(std::string_view id)
{
    if (const auto found = m_state->streamIndices.find(id); found != m_state->streamIndices.end())
        return found->second;
    const auto index = static_cast<int>(m_state->streams.size());
    m_state->streams.emplace_back().write().id = intern(id, TextKind::Label);
    m_state->streamIndices.emplace(id, index);
    return index;
}

Stream& ApplicationBuilder::stream(int index)
{
    return m_state->streams[index].write();
}

CachedRdd& ApplicationBuilder::cachedRdd(int id)
{
    return m_state->cachedRdds.try_emplace(id, CachedRdd{.id = id}).first->second;
}

void ApplicationBuilder::addMemorySample(std::string_view executorId, const ExecutorMetrics& sample)
{
    if (!sample.isSampled())
        return;
    auto& [jvm, recentHeaps] = m_state->builtJvm(executorId);
    for (std::size_t metric = 0; metric < executorMetricCount; ++metric)
        jvm.peaks.values[metric] = std::max(jvm.peaks.values[metric], plausibleMetric(sample.values[metric]));
    if (std::ranges::count(recentHeaps, sample[ExecutorMetric::Heap]) > 0)
        return;
    jvm.sampleCount = std::max(jvm.sampleCount, 0) + 1;
    recentHeaps[static_cast<std::size_t>(jvm.sampleCount) % recentHeaps.size()] = sample[ExecutorMetric::Heap];
}

void ApplicationBuilder::setLogLinks(std::string_view executorId,
                                     std::span<const std::pair<std::string_view, std::string_view>> links)
{
    if (links.empty())
        return;
    std::vector<LogLink>& logs = jvm(executorId).logs;
    logs.clear();
    for (const auto& [name, url] : links)
        logs.push_back({intern(name, TextKind::Name), intern(url, TextKind::Path)});
}

void ApplicationBuilder::addUnpersist(int rddId)
{
    m_state->application.unpersists.push_back({rddId, plausibleTime(nowMs())});
}

void ApplicationBuilder::addThreadDump(const ThreadDump& dump)
{
    m_state->application.threadDumps.push_back(dump);
}

const Stage* ApplicationBuilder::findStage(StageKey key) const
{
    if (const BuiltStage* recent = m_state->recentStage; recent && recent->stage.read().key == key)
        return &recent->stage.read();
    if (m_state->stages.empty() || m_state->stages.rbegin()->first < key)
        return nullptr;
    const auto found = m_state->stages.find(key);
    return found == m_state->stages.end() ? nullptr : &found->second.stage.read();
}

std::optional<Row> ApplicationBuilder::findTask(StageKey key, std::int64_t taskId)
{
    const BuiltStage& entry = m_state->entry(key);
    return entry.writer.find(entry.stage.read().tasks, taskId);
}

Row ApplicationBuilder::putTask(StageKey key, const TaskRecord& task)
{
    if (!isKnown(plausibleTime(task.launchMs))) {
        // A bar needs a place, though its wall time stays unknown.
        const Application& application = m_state->application;
        const TimeMs endMs = isKnown(plausibleTime(task.finishMs)) ? task.finishMs : application.nowMs;
        const std::int64_t runMs = task.metrics ? std::max<std::int64_t>(0, (*task.metrics)[Metric::RunTime]) : 0;
        TaskRecord placed = task;
        placed.launchMs = std::max({endMs - runMs, application.firstEventMs, TimeMs{1}});
        placed.finishMs = unknown;
        return putTask(key, placed);
    }
    const int index = executorIndex(task.executorId);
    if (TextId& host = m_state->application.executors[index].host; host == TextId::None)
        host = intern(task.host, TextKind::Host);
    observeTime(task.launchMs);
    if (task.finishMs > task.launchMs)
        observeTime(task.finishMs);

    BuiltStage& entry = m_state->entry(key);
    Stage& stage = entry.stage.write();
    const Row rowsBefore = stage.tasks.size();
    const Row row = entry.writer.put(stage, task, index);
    m_state->taskCount += row == rowsBefore ? 1 : 0;
    return row;
}

void ApplicationBuilder::abandonRunningTasks(StageKey key)
{
    for (TaskState& state : stage(key).tasks.state) {
        if (state.status == TaskStatus::Running)
            state.status = TaskStatus::NoEnd;
    }
}

void ApplicationBuilder::observeTime(TimeMs timeMs)
{
    if (!isKnown(plausibleTime(timeMs)) || isForgotten(timeMs))
        return;
    Application& application = m_state->application;
    application.firstEventMs = isKnown(application.firstEventMs) ? std::min(application.firstEventMs, timeMs) : timeMs;
    application.nowMs = std::max(application.nowMs, timeMs);
}

TimeMs ApplicationBuilder::nowMs() const
{
    return m_state->application.nowMs;
}

bool ApplicationBuilder::forgetOldBatches()
{
    constexpr std::int64_t tasksPerItem = 20;
    // Tasks can report for a while after their stage has ended.
    constexpr std::int64_t leastKeptMs = 300'000;
    State& state = *m_state;
    const std::int64_t items =
        std::ssize(state.jobs) + std::ssize(state.queries) + std::ssize(state.stages) + state.taskCount / tasksPerItem;
    if (!isKnown(state.keptItems))
        state.keptItems = std::max(items, limits::followedStreamItems);
    if (state.streams.empty() || 2 * items <= 3 * state.keptItems)
        return false;
    const TimeSpan known = state.application.span();
    const double keptShare = static_cast<double>(state.keptItems) / static_cast<double>(items);
    const TimeMs cutMs = known.endMs
        - std::max<std::int64_t>(leastKeptMs, std::llround(static_cast<double>(known.durationMs()) * keptShare));
    if (cutMs <= known.startMs)
        return false;
    state.forgetBefore(cutMs);
    for (CopyOnWrite<Stream>& stream : state.streams) {
        if (const std::int64_t excess = std::ssize(stream.read().batches) - limits::followedStreamBatches; excess > 0) {
            std::vector<Batch>& batches = stream.write().batches;
            batches.erase(batches.begin(), batches.begin() + excess);
        }
    }
    return true;
}

bool ApplicationBuilder::isForgotten(TimeMs endMs) const
{
    return isKnown(endMs) && endMs < m_state->forgottenBeforeMs;
}

bool ApplicationBuilder::hasJob(int id) const
{
    return m_state->jobs.contains(id);
}

bool ApplicationBuilder::hasQuery(std::int64_t id) const
{
    return m_state->queries.contains(id);
}

std::optional<Error> ApplicationBuilder::checkLimits() const
{
    const State& state = *m_state;
    const std::tuple<const char*, std::int64_t, std::int64_t> counts[]{
        {"tasks", state.taskCount, limits::tasks},
        {"stages", std::ssize(state.stages), limits::itemsOfAKind},
        {"stages without tasks", std::ssize(state.stages) - state.taskCount, limits::stagesBeyondTasks},
        {"jobs", std::ssize(state.jobs), limits::itemsOfAKind},
        {"queries", std::ssize(state.queries), limits::itemsOfAKind},
        {"executors", std::max(std::ssize(state.application.executors), std::ssize(state.jvms)), limits::itemsOfAKind},
        {"streams", std::ssize(state.streams), limits::itemsOfAKind},
        {"resource profiles", std::ssize(state.application.resourceProfiles), limits::resourceProfiles}};
    for (const auto& [kind, count, limit] : counts) {
        if (count > limit)
            return Error{QString("it holds more %1 than the limit of %2").arg(kind, formatCount(limit))};
    }
    return std::nullopt;
}

std::shared_ptr<const Application> ApplicationBuilder::publishOutline()
{
    auto application = std::make_shared<Application>(m_state->application);
    application->stages.reserve(m_state->stages.size());
    for (auto& [key, entry] : m_state->stages)
        application->stages.push_back(entry.stage.share());
    for (const auto& [key, setting] : m_state->settings)
        application->settings.push_back(setting);
    return application;
}

std::shared_ptr<const Application> ApplicationBuilder::publish(const QStringList& warnings)
{
    auto application = std::make_shared<Application>(m_state->application);
    application->warnings = warnings;
    if (isKnown(m_state->forgottenBeforeMs))
        application->warnings += "To bound the memory of a followed stream, the jobs, queries and stages before "
            + formatTimestamp(m_state->forgottenBeforeMs) + " are no longer kept.";
    application->stages.reserve(m_state->stages.size());
    for (auto& [key, entry] : m_state->stages) {
        if (!entry.writer.isSettled())
            entry.writer.settle(entry.stage.write());
        application->stages.push_back(entry.stage.share());
    }
    application->queries.reserve(m_state->queries.size());
    for (auto& [id, query] : m_state->queries)
        application->queries.push_back(query.share());
    application->jobs.reserve(m_state->jobs.size());
    for (const auto& [id, job] : m_state->jobs)
        application->jobs.push_back(job);
    for (const auto& [key, setting] : m_state->settings)
        application->settings.push_back(setting);
    for (CopyOnWrite<Stream>& stream : m_state->streams)
        application->streams.push_back(stream.share());
    for (const auto& [id, rdd] : m_state->cachedRdds)
        application->cachedRdds.push_back(rdd);
    for (const auto& [id, built] : m_state->jvms) {
        if (id == "driver")
            application->driver = built.jvm;
        else if (const auto index = m_state->executorIndices.find(id); index != m_state->executorIndices.end())
            application->executors[index->second].jvm = built.jvm;
    }
    return application;
}

} // namespace skewscope
