#include "model/core/jsonwriter.h"
#include "model/import/snapshot/schema.h"
#include "model/import/snapshot/snapshot.h"
#include "model/import/snapshot/snapshotjson.h"

namespace skewscope::snapshot {
namespace {

struct Writer {
    JsonWriter json;

    void writeFields(const auto& value)
    {
        describe(value, [this](std::string_view name, const auto& member) {
            json.key(name);
            write(member);
        });
    }

    template <typename T>
    void write(const T& value)
    {
        if constexpr (std::is_integral_v<T>) {
            json.integer(value);
        } else if constexpr (std::is_enum_v<T>) {
            json.text(wordsOf(value).at(static_cast<std::size_t>(value)));
        } else {
            json.beginObject();
            writeFields(value);
            json.endObject();
        }
    }

    template <typename T>
    void write(const std::vector<T>& values)
    {
        json.beginArray();
        for (const T& value : values)
            write(value);
        json.endArray();
    }

    template <typename T>
    void write(const SharedVector<T>& values)
    {
        write(values.items());
    }

    template <typename T>
    void write(const std::shared_ptr<const T>& value)
    {
        write(*value);
    }

    void write(bool value) { json.boolean(value); }
    void write(double value) { json.real(value); }
    void write(TextId id) { json.integer(static_cast<std::int64_t>(id)); }
    void write(TaskState state) { json.integer(stateCode(state)); }
    void write(const QStringList& texts) { json.texts(texts); }
    void write(const IntList& ids) { write(std::vector(ids.begin(), ids.end())); }
    void write(const StageTotals& totals) { write(MetricValues(totals)); }

    void write(const Plan& plan)
    {
        WholePlan whole{plan.nodes, plan.metrics};
        for (PlanMetric& metric : whole.metrics)
            metric.idOffset = plan.accumulatorId(metric);
        write(whole);
    }

    void write(const IntColumn& column)
    {
        if (column.size() > 0 && column.isConstant()) {
            json.integer(column[0]);
            return;
        }
        json.beginArray();
        column.forEach([this](std::size_t, std::int64_t value) { json.integer(value); });
        json.endArray();
    }

    void write(const TextPool& pool)
    {
        json.beginArray();
        for (std::size_t index = 0; index < pool.size(); ++index) {
            json.beginArray();
            write(pool.kind(static_cast<TextId>(index)));
            json.text(pool.view(static_cast<TextId>(index))).endArray();
        }
        json.endArray();
    }
};

} // namespace

QByteArray writeJson(const Application& application)
{
    Writer writer;
    writer.json.beginObject().key("format").text(formatName).key("version").integer(snapshotVersion).key("text");
    writer.write(application.text);
    writer.writeFields(application);
    return writer.json.endObject().finish();
}

} // namespace skewscope::snapshot
