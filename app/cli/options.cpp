#include "app/cli/options.h"

#include "model/core/resource.h"
#include "widgets/export/picture.h"
#include "widgets/page/views.h"

#include <QCommandLineParser>
#include <QFileInfo>
#include <QRegularExpression>

namespace skewscope {

namespace {

constexpr int mostCores = 1'000'000;
constexpr int largestPictureSide = 16384;
constexpr int smallestPictureSide = 200;

struct CommandSpec {
    Command command;
    const char* name;
    int sourceCount;
    const char* options; ///< beyond those of every source
};

constexpr CommandSpec windowSpec{Command::Window, "the window", 1, ""};
constexpr std::array commandSpecs{
    CommandSpec{Command::Report, "report", 1, "operators cores output format redact fail-on"},
    CommandSpec{Command::Shot, "shot", 1, "output stage query view size theme redact"},
    CommandSpec{Command::Compare, "compare", 2, "output format redact fail-on"},
    CommandSpec{Command::Save, "save", 1, "output redact"},
    CommandSpec{Command::History, "history", 1, "output format redact"},
};

QByteArray helpText()
{
    const QRegularExpression line("(.{1,48})(?: |$)");
    const QString views = viewNames().join(", ").replace(line, QString(31, ' ') + "\\1\n");
    return readResource("help.txt").replace("@views@\n", views.toUtf8());
}

class OptionReader {
public:
    Result<Options> read(const QStringList& arguments)
    {
        for (const QStringList& names : {QStringList{"h", "help"}, QStringList{"v", "version"}, QStringList("sample"),
                                         QStringList("redact"), QStringList("operators")})
            m_parser.addOption(QCommandLineOption(names));
        m_parser.addOption({QStringList{"o", "output"}, {}, "value"});
        for (const char* name :
             {"format", "fail-on", "stage", "query", "view", "size", "theme", "app", "header", "ca-cert", "cores"})
            m_parser.addOption({name, {}, "value"});
        if (!m_parser.parse(arguments))
            return Error{m_parser.errorText()};
        if (m_parser.isSet("help") || m_parser.positionalArguments() == QStringList("help"))
            return Options{.command = Command::PrintText, .text = helpText()};
        if (m_parser.isSet("version"))
            return Options{.command = Command::PrintText,
                           .text = "skewscope " + QCoreApplication::applicationVersion() + '\n'};

        QStringList locations = m_parser.positionalArguments();
        const auto* named = std::ranges::find_if(
            commandSpecs, [&](const CommandSpec& spec) { return locations.value(0) == spec.name; });
        const CommandSpec& spec = named == commandSpecs.end() ? windowSpec : *named;
        if (spec.command != Command::Window)
            locations.removeFirst();
        m_options.command = spec.command;
        refuseOthersOptions(spec);
        readSources(spec, locations);
        readOutput();
        readPicture();
        return m_error ? Result<Options>(*m_error) : m_options;
    }

private:
    void fail(const QString& message) { m_error = m_error.value_or(Error{message}); }

    /// The position of the option's value among the words.
    std::optional<int> choice(const QString& name, const QStringList& words)
    {
        const qsizetype position = m_parser.isSet(name) ? words.indexOf(m_parser.value(name)) : -1;
        if (m_parser.isSet(name) && position < 0)
            fail("--" + name + " takes one of " + words.join(", ") + ", not \"" + m_parser.value(name) + "\".");
        return position < 0 ? std::nullopt : std::optional(static_cast<int>(position));
    }

    void refuseOthersOptions(const CommandSpec& spec)
    {
        const QStringList allowed = ("sample app header ca-cert " + QString(spec.options)).split(' ');
        for (const QString& given : m_parser.optionNames()) {
            if (const QString name = given == "o" ? "output" : given; !allowed.contains(name))
                fail("--" + name + " does not apply to " + spec.name + '.');
        }
    }

    QStringList readHeaders()
    {
        QStringList headers;
        for (const QString& value : m_parser.values("header")) {
            QFile file(value.mid(1));
            if (!value.startsWith('@'))
                headers += value;
            else if (file.open(QIODevice::ReadOnly | QIODevice::Text))
                headers += QTextStream(&file).readAll().split('\n', Qt::SkipEmptyParts);
            else
                fail("Cannot read the headers in " + file.fileName() + ": " + file.errorString() + '.');
        }
        // The message leaves the header out, since it is likely to be a secret.
        if (std::ranges::any_of(headers, [](const QString& header) { return header.indexOf(':') < 1; }))
            fail("--header takes 'Name: value', or @FILE with one of those on each line.");
        return headers;
    }

    void readSources(const CommandSpec& spec, QStringList locations)
    {
        if (m_parser.isSet("sample"))
            locations.prepend(":/sample.zstd");
        if (spec.command == Command::Window && locations.size() > 1)
            fail('"' + locations.first() + "\" is no command, and the window opens one source.");
        else if (spec.command != Command::Window
                 && (locations.size() != spec.sourceCount || locations.contains(QString())))
            fail(spec.name
                 + QString(spec.sourceCount == 1 ? " takes one source." : " takes two sources: BEFORE and AFTER."));
        if (locations.count("-") > 1)
            fail("Standard input can be only one of the sources.");

        const QStringList headers = readHeaders();
        const QStringList applications = m_parser.values("app");
        if (applications.size() > spec.sourceCount)
            fail("--app is given more often than there are sources.");
        for (const QString& location : locations) {
            const QString application = applications.value(applications.size() > 1 ? std::ssize(m_options.sources) : 0);
            m_options.sources.push_back({.location = location,
                                         .application = application,
                                         .headers = headers,
                                         .caCertificateFile = m_parser.value("ca-cert")});
        }
    }

    void readOutput()
    {
        m_options.output = m_parser.value("output") == "-" ? QString() : m_parser.value("output");
        if (m_options.output.isEmpty() && (m_options.command == Command::Shot || m_options.command == Command::Save))
            fail("Name the file to write with -o.");
        m_options.redact = m_parser.isSet("redact");
        if (m_parser.isSet("cores")) {
            m_options.cores = m_parser.value("cores").toInt();
            if (m_options.cores < 1 || m_options.cores > mostCores)
                fail("--cores takes a whole number from 1 to " + QString::number(mostCores) + '.');
        }
        if (const auto severity = choice("fail-on", {"warning", "critical"}))
            m_options.failOn = *severity == 0 ? Severity::Warning : Severity::Critical;

        if (m_options.command == Command::Report || m_options.command == Command::Compare
            || m_options.command == Command::History)
            readFormat();
        m_options.operators = m_parser.isSet("operators");
        if (m_options.operators && m_options.format != ReportFormat::Json)
            fail("--operators needs --format json.");
    }

    void readFormat()
    {
        using enum ReportFormat;
        static const QHash<QString, ReportFormat> bySuffix{
            {"json", Json}, {"md", Markdown}, {"markdown", Markdown}, {"html", Html}, {"htm", Html}};
        const std::optional<int> named = choice("format", {"text", "json", "markdown", "html"});
        m_options.format = named ? static_cast<ReportFormat>(*named)
                                 : bySuffix.value(QFileInfo(m_options.output).suffix().toLower(), Text);
        if (pictureFormatOf(m_options.output))
            fail("A report is text, JSON, Markdown or HTML. For a PDF, print the HTML; for a picture, use shot.");
    }

    /// "4.1" or "1600x900". A number that is missing or malformed is unknown.
    std::pair<int, int> twoNumbers(const QString& name, QChar separator, const QString& defaultSecond = {})
    {
        const QStringList parts = m_parser.value(name).split(separator);
        const auto number = [&](const QString& digits) {
            bool isNumber = false;
            const int value = digits.toInt(&isNumber);
            return isNumber && parts.size() <= 2 ? value : unknown;
        };
        return {number(parts.first()), number(parts.value(1, defaultSecond))};
    }

    void readPicture()
    {
        m_options.view = viewNames().at(choice("view", viewNames()).value_or(0));
        if (const auto format = pictureFormatOf(m_options.output); !format && m_options.command == Command::Shot)
            fail(format.error().message);
        m_options.darkTheme = choice("theme", {"light", "dark"}) == 1;
        if (m_parser.isSet("stage")) {
            const auto [id, attempt] = twoNumbers("stage", '.', "0");
            if (!isKnown(id) || !isKnown(attempt))
                fail("--stage takes ID or ID.ATTEMPT, such as 4 or 4.1.");
            m_options.stage = {id, attempt};
        }
        if (m_parser.isSet("query")) {
            bool isNumber = false;
            m_options.queryId = m_parser.value("query").toLongLong(&isNumber);
            if (!isNumber || !isKnown(m_options.queryId))
                fail("--query takes the id of a SQL query, such as 2.");
            else if (m_options.stage)
                fail("Give --stage or --query, not both.");
        }
        if (m_parser.isSet("size")) {
            const auto [width, height] = twoNumbers("size", 'x');
            if (std::min(width, height) < smallestPictureSide || std::max(width, height) > largestPictureSide)
                fail(QString("--size takes WIDTHxHEIGHT, such as 1600x900, each from %1 to the limit of %2.")
                         .arg(smallestPictureSide)
                         .arg(largestPictureSide));
            m_options.size = {width, height};
        }
    }

    QCommandLineParser m_parser;
    Options m_options;
    std::optional<Error> m_error;
};

} // namespace

Result<Options> parseOptions(const QStringList& arguments)
{
    return OptionReader().read(arguments);
}

} // namespace skewscope
