#pragma once

#include "model/diagnosis/explanation.h"

#include <QStringList>

#include <variant>

// What a report or the diagnosis panel says, before it has a format. All its text is plain, and may quote the source:
// each format escapes it.
namespace skewscope {

namespace doc {

enum class Mood : std::uint8_t { Neutral, Muted, Good, Notice, Hot, Bad };

Mood moodOf(Severity severity);

struct Text {
    QString text;
    Mood mood = Mood::Neutral;
};

struct Heading {
    QString text;
    int level = 2;
    QString subtitle;
    std::vector<Text> tags;
};

/// The sentence that the reader came for.
struct Headline {
    Text text;
    QStringList details;
};

struct Paragraph {
    Text text;
};

struct Bullets {
    QStringList items;
    QString label;
};

struct KeyFigure {
    QString label;
    Text value;
    QString remark;
};
using KeyFigures = std::vector<KeyFigure>;

struct Questions {
    std::vector<FlowStep> steps;
    StageKey stage; ///< that the steps' rows are in
};

/// Steps that lead to one another. Those that were not reached are muted.
struct Chain {
    QString label;
    std::vector<Text> links;
};

struct TimeShares {
    QString label;
    TaskTime time;

    /// "compute 81%" for each of allPhases; empty for those that took next to no time.
    QStringList parts() const;
    /// "Task time: compute 81%, GC 19%."
    QString sentence() const;
};

struct Table {
    enum class Kind : std::uint8_t { Text, Number, Code, Share }; ///< a share is a percentage, which HTML also draws
    struct Column {
        QString title;
        Kind kind = Kind::Text;
    };
    std::vector<Column> columns;
    std::vector<std::vector<Text>> rows;
    QString footnote;

    /// Says below the table that it holds only the first of this many rows, if so.
    void noteRowsLeftOut(std::size_t wholeCount);
};

struct Code {
    QString title;    ///< "PySpark"
    QString language; ///< "python"
    QString text;
};

/// The fix in each language that it has code in.
std::vector<Code> codeOf(const Fix& fix);
/// The same, and then the query that confirms the diagnosis, if there is one.
std::vector<Code> codeWithQueryOf(const Fix& fix);

struct Fixes {
    std::vector<Fix> fixes; ///< the one to try first, then the others that would work; never empty
    QString win;
    bool isHighlighted = false;
};

/// Findings in brief.
struct Findings {
    struct Item {
        Finding finding;
        std::size_t position = 0; ///< in Profile::findings
        QString headline;
        QString fix; ///< the title of the first; may be empty
        QString win; ///< "7.1 s"; empty where there is nothing to win
    };
    QString label;
    std::vector<Item> items;
    QString footnote;

    Table table() const;
};

/// What to draw, and once widgets/export/figures.h has drawn it, the drawing.
struct Figure {
    QStringList views; ///< words that --view takes, drawn side by side
    QString name;      ///< part of a file name, unique in the document
    QString caption;
    std::shared_ptr<const Profile> profile;
    StageKey stage;
    std::int64_t fixedDurationMs = 0;            ///< so that two timelines share a scale
    std::shared_ptr<const StageProfile> earlier; ///< drawn in outline over the histograms
    QString heading;                             ///< may be empty
    std::int64_t queryId = unknown;
    QByteArray svg;
};

using Block = std::variant<Heading, Headline, Paragraph, Bullets, KeyFigures, Questions, Fixes, Findings, Chain,
                           TimeShares, Table, Figure>;

struct Document {
    QString kind; ///< "Spark postmortem"; empty for a document with no title
    QString title;
    QStringList subtitles;
    std::vector<Block> blocks;

    void add(Block block) { blocks.push_back(std::move(block)); }
};

} // namespace doc
} // namespace skewscope
