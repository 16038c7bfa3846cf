#include "model/core/application.h"

#include "model/core/idsearch.h"
#include "model/core/sorted.h"

#include <charconv>

namespace skewscope {

TimeSpan Application::span() const
{
    return {isKnown(firstEventMs) ? std::min(firstEventMs, nowMs) : nowMs, nowMs};
}

const Stage* Application::findStage(StageKey key) const
{
    const auto* found = findById(stages, key, [](const auto& stage) { return stage->key; });
    return found ? found->get() : nullptr;
}

const Query* Application::findQuery(std::int64_t id) const
{
    const auto* found = findById(queries, id, [](const auto& query) { return query->id; });
    return found ? found->get() : nullptr;
}

const Job* Application::findJob(int id) const
{
    return findById(jobs, id, &Job::id);
}

const Jvm& Application::jvmOf(const Executor& executor) const
{
    return isDriver(executor) ? driver : executor.jvm;
}

std::optional<std::string_view> Application::setting(std::string_view key, const Query* query) const
{
    if (query) {
        for (const Setting& changed : query->settings) {
            if (text.view(changed.key) == key)
                return text.view(changed.value);
        }
    }
    if (const Setting* found =
            findSorted(settings, key, [this](const Setting& setting) { return text.view(setting.key); }))
        return text.view(found->value);
    return std::nullopt;
}

int Application::taskCpus(const Stage& stage) const
{
    for (const ResourceProfile& profile : resourceProfiles) {
        if (profile.id == stage.resourceProfileId && isPlausibleCoreCount(profile.taskCpus))
            return profile.taskCpus;
    }
    int cpus = 1;
    if (const auto value = setting("spark.task.cpus"))
        std::from_chars(value->data(), value->data() + value->size(), cpus);
    return isPlausibleCoreCount(cpus) ? cpus : 1;
}

} // namespace skewscope
