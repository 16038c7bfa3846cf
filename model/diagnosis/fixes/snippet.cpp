#include "model/diagnosis/fixes/snippet.h"

#include "model/diagnosis/fixes/sqltext.h"

#include <QRegularExpression>

namespace skewscope {
namespace {

constexpr int panelColumns = 46;
constexpr int stringColumns = panelColumns - 6; // less the indent and the quotes

using Language = QString Argument::*;

qsizetype lastLineLength(const QString& text)
{
    return text.size() - text.lastIndexOf(u'\n') - 1;
}

/// Python and Scala agree on these escapes.
QString stringLiteral(const QString& text)
{
    QString literal = "\"";
    for (const QChar c : text) {
        if (const qsizetype named = QStringView(u"\"\\\n\r").indexOf(c); named >= 0)
            literal += QString(u'\\') + QStringView(u"\"\\nr")[named];
        else if (c.isPrint() || c.isSurrogate())
            literal += c;
        else
            literal += QString("\\u%1").arg(static_cast<int>(c.unicode()), 4, 16, QChar(u'0'));
    }
    return literal + u'"';
}

/// Appends ".name(arguments)", filling lines. Breaks fall inside the parentheses, where both languages allow them.
void appendCall(QString& code, const MethodCall& call, Language language, const QString& indent)
{
    code += u'.' + call.name + u'(';
    for (qsizetype i = 0; i < call.arguments.size(); ++i) {
        QString argument = call.arguments[i].*language;
        if (i > 0)
            code += u',';
        if (argument.contains(u'\n') || lastLineLength(code) + (i > 0) + argument.size() + 1 > panelColumns)
            code += u'\n' + indent;
        else if (i > 0)
            code += u' ';
        code += argument.replace(u'\n', u'\n' + indent);
    }
    code += u')';
}

QString statement(const QString& start, const Step& step, Language language)
{
    QString code = "  " + start + step.source.variable;
    for (const MethodCall& call : step.calls) {
        if (lastLineLength(code) + call.name.size() + 2 > panelColumns && code.endsWith(u')'))
            code.insert(code.size() - 1, "\n  ");
        appendCall(code, call, language, "    ");
    }
    return code + u'\n';
}

QString select(const Step& step, const QString& indent)
{
    QString oneLine = indent + step.sqlClauses.join(u' ');
    if (oneLine.size() < panelColumns)
        return oneLine;
    QStringList lines;
    for (const QString& clause : step.sqlClauses) {
        QString hanging = indent;
        for (const QString& piece : sql::wrap(clause, stringColumns + 2)) {
            lines += hanging + piece.trimmed();
            hanging = indent + "  ";
        }
    }
    return lines.join(u'\n');
}

QString signature(const QString& name, const QStringList& parameters, const QString& end)
{
    const QString oneLine = "def " + name + u'(' + parameters.join(", ") + end;
    return (oneLine.size() <= panelColumns ? oneLine : "def " + name + "(\n    " + parameters.join(",\n    ") + end)
        + u'\n';
}

QString camelCase(const QString& snakeCase)
{
    QString name = snakeCase;
    for (qsizetype at = 0; (at = name.indexOf(u'_', at)) >= 0;)
        name.replace(at, 2, name[at + 1].toUpper());
    return name;
}

void prepend(QString& code, const QStringList& lines)
{
    code = lines.join(u'\n') + (code.isEmpty() ? "" : "\n\n") + code;
}

} // namespace

Argument Argument::string(const QString& text)
{
    QStringList pieces = sql::wrap(text, stringColumns);
    std::ranges::transform(pieces, pieces.begin(), stringLiteral);
    return {pieces.join(u'\n'), pieces.join(" +\n")};
}

QList<Argument> Argument::strings(const QStringList& texts)
{
    QList<Argument> arguments;
    std::ranges::transform(texts, std::back_inserter(arguments), string);
    return arguments;
}

Argument Argument::list(const QStringList& texts)
{
    QStringList items = texts;
    std::ranges::transform(items, items.begin(), stringLiteral);
    const QString joined = items.join(", ");
    return {u'[' + joined + u']', "Seq(" + joined + u')'};
}

Argument Argument::expression(const QString& sql)
{
    const Argument text = string(sql);
    return {"expr(" + text.pyspark + u')', "expr(" + text.scala + u')'};
}

Snippet::Snippet(const QString& name)
    : m_name(name)
    , m_takenNames{name, camelCase(name)}
{
}

QString Snippet::freeVariable(QString wish) const
{
    static const QStringList reserved = QStringLiteral("abstract and as assert async await break case catch class "
                                                       "continue def del do elif else except expr extends "
                                                       "false final finally for from global if implicit import in is "
                                                       "lambda lazy macro match new none nonlocal not "
                                                       "null object or override package pass private protected raise "
                                                       "return sealed spark super this throw trait true "
                                                       "try type val var while with yield")
                                            .split(u' ');
    static const QRegularExpression unusable("[^a-z0-9]+");
    wish = wish.toLower().split(unusable, Qt::SkipEmptyParts).join(u'_');
    if (wish.isEmpty() || wish.front().isDigit() || reserved.contains(wish))
        wish = wish.isEmpty() ? "df" : "df_" + wish;
    QString variable = wish;
    for (int number = 2; m_takenNames.contains(variable); ++number)
        variable = wish + QString::number(number);
    return variable;
}

Relation Snippet::addParameter(const QString& table, const QString& nameIfUnknown, ParameterType type)
{
    const QString view = table.isEmpty() ? nameIfUnknown : table;
    const QString variable = freeVariable(view.section(u'.', -1));
    m_parameters += variable;
    m_types += type;
    m_takenNames += variable;
    return {variable, sql::path(view)};
}

Relation Snippet::add(const QString& name, const Step& step)
{
    const QString variable = freeVariable(name);
    m_takenNames += variable;
    m_steps.append({variable, step});
    return {variable, variable};
}

void Snippet::addStatement(const Step& step)
{
    m_steps.append({QString(), step});
}

void Snippet::finish(const Step& result, Fix& fix) const
{
    static constexpr std::pair<const char*, const char*> scalaTypes[]{{"DataFrame", "sql.DataFrame"},
                                                                      {"RDD[T]", "rdd.RDD"},
                                                                      {"DataFrameReader", "sql.DataFrameReader"},
                                                                      {"String", nullptr}};
    QStringList typedParameters;
    QStringList scalaImports;
    for (qsizetype i = 0; i < m_parameters.size(); ++i) {
        const auto [name, path] = scalaTypes[static_cast<std::size_t>(m_types[i])];
        typedParameters += m_parameters[i] + ": " + name;
        if (path)
            scalaImports += QString("import org.apache.spark.") + path;
    }
    scalaImports.removeDuplicates();
    const bool isOfRdds = m_types.contains(ParameterType::Rdd);
    fix.pyspark = signature(m_name, m_parameters, "):");
    fix.scala = signature(camelCase(m_name) + (isOfRdds ? "[T]" : ""), typedParameters, ") = {");
    QStringList tableExpressions;
    for (const auto& [variable, step] : m_steps) {
        const bool isNamed = !variable.isEmpty();
        fix.pyspark += statement(isNamed ? variable + " = " : "", step, &Argument::pyspark);
        fix.scala += statement(isNamed ? "val " + variable + " = " : "", step, &Argument::scala);
        if (isNamed)
            tableExpressions += variable + " AS (\n" + select(step, "  ") + u')';
    }
    fix.pyspark += statement("return ", result, &Argument::pyspark).chopped(1);
    fix.scala += statement("", result, &Argument::scala) + u'}';
    fix.sql = (tableExpressions.isEmpty() ? "" : "WITH " + tableExpressions.join(",\n") + u'\n') + select(result, "");
    if (isOfRdds)
        fix.sql.clear();

    if (fix.pyspark.contains("expr(\"")) {
        prepend(fix.pyspark, {"from pyspark.sql.functions import expr"});
        scalaImports += "import org.apache.spark.sql.functions.expr";
    }
    prepend(fix.scala, scalaImports);
}

Step Snippet::filter(const Relation& source, const QString& condition)
{
    return {source, {{"where", {Argument::string(condition)}}}, {"SELECT * FROM " + source.view, "WHERE " + condition}};
}

Step Snippet::extend(const Relation& source, const QStringList& columns)
{
    const QStringList all = QStringList{"*"} + columns;
    return {source, {{"selectExpr", Argument::strings(all)}}, {"SELECT " + all.join(", "), "FROM " + source.view}};
}

Step Snippet::unite(const Relation& first, const Relation& second)
{
    return {first,
            {{"union", {Argument::code(second.variable)}}},
            {"SELECT * FROM " + first.view, "UNION ALL SELECT * FROM " + second.view}};
}

Fix withSettings(Fix fix, const SettingList& settings)
{
    fix.settings = settings;
    if (settings.isEmpty())
        return fix;
    // Only Spark SQL's own settings can change in a running application.
    const bool atRunTime =
        std::ranges::all_of(settings, [](const auto& setting) { return setting.first.startsWith(u"spark.sql."); });
    QStringList calls;
    QStringList statements;
    for (const auto& [key, value] : settings) {
        QString call = atRunTime ? "spark.conf" : "  ";
        appendCall(call, {atRunTime ? "set" : "config", Argument::strings({key, value})}, &Argument::scala,
                   atRunTime || key.size() >= stringColumns - 1 ? "  " : "    ");
        calls += call;
        statements += atRunTime ? "SET " + key + u'=' + value + u';' : "--   --conf " + key + u'=' + value;
    }
    if (atRunTime) {
        prepend(fix.pyspark, calls);
        prepend(fix.scala, calls);
        prepend(fix.sql, statements);
        return fix;
    }
    const QString session = "spark = (SparkSession.builder\n" + calls.join(u'\n') + "\n  .getOrCreate())";
    prepend(fix.pyspark, {"from pyspark.sql import SparkSession\n", session});
    prepend(fix.scala, {"import org.apache.spark.sql.SparkSession\n", "val " + session});
    prepend(fix.sql, QStringList{"-- Start the application with:"} + statements);
    return fix;
}

Fix withResize(Fix fix, const QString& table, const QString& method, int partitionCount, ParameterType type)
{
    const QString count = QString::number(partitionCount);
    Snippet snippet(method == u"coalesce" ? "merge_partitions" : "spread");
    const Relation rows = snippet.addParameter(table, type == ParameterType::Rdd ? "rdd" : "df", type);
    snippet.finish({rows,
                    {{method, {Argument::code(count)}}},
                    {"SELECT /*+ " + method.toUpper() + u'(' + count + ") */ *", "FROM " + rows.view}},
                   fix);
    return fix;
}

} // namespace skewscope
