#pragma once

#include "model/diagnosis/fixes/fix.h"

namespace skewscope {

/// A piece of code in both DataFrame languages.
struct Argument {
    QString pyspark;
    QString scala;

    static Argument code(const QString& both) { return {both, both}; }
    static Argument string(const QString& text);
    static QList<Argument> strings(const QStringList& texts);
    /// Strings, as one list.
    static Argument list(const QStringList& texts);
    /// A Column, from SQL.
    static Argument expression(const QString& sql);
};

struct MethodCall {
    QString name;
    QList<Argument> arguments;
};

/// A named DataFrame, which in SQL is a view or a table expression.
struct Relation {
    QString variable;
    QString view;
};

/// One transformation: calls on a DataFrame, and the SELECT that does the same.
struct Step {
    Relation source;
    QList<MethodCall> calls;
    QStringList sqlClauses;
};

/// What Scala has to be told of a parameter. SQL has no counterpart of an RDD.
enum class ParameterType : std::uint8_t { DataFrame, Rdd, Reader, String };

/// Builds a function of DataFrames step by step, and lays it out for a narrow panel as PySpark, Scala and SQL.
class Snippet {
public:
    /// `name` is in snake case.
    explicit Snippet(const QString& name);

    Relation addParameter(const QString& table, const QString& nameIfUnknown, ParameterType type = {});
    Relation add(const QString& name, const Step& step);
    /// A step that SQL has no need of, and whose result is not used.
    void addStatement(const Step& step);
    void finish(const Step& result, Fix& fix) const;

    static Step filter(const Relation& source, const QString& condition);
    static Step extend(const Relation& source, const QStringList& columns);
    static Step unite(const Relation& first, const Relation& second);

private:
    QString freeVariable(QString wish) const;

    QString m_name;
    QStringList m_parameters;
    QList<ParameterType> m_types; ///< of each of those
    QStringList m_takenNames;
    QList<std::pair<QString, Step>> m_steps;
};

/// Puts the lines that apply `settings` before whatever code the fix has.
Fix withSettings(Fix fix, const SettingList& settings);
/// Adds a function that calls "repartition" or "coalesce" on the table, which may be unnamed.
Fix withResize(Fix fix, const QString& table, const QString& method, int partitionCount, ParameterType type = {});

} // namespace skewscope
