#include "widgets/page/headlineview.h"

#include "model/analysis/running/timeleft.h"
#include "model/analysis/volume.h"
#include "model/core/names.h"
#include "model/diagnosis/explanation.h"
#include "model/diagnosis/profile.h"
#include "model/plan/queryoperators.h"
#include "model/report/runningwords.h"
#include "model/text/format.h"
#include "widgets/charts/drawing.h"
#include "widgets/controls/plaintext.h"
#include "widgets/taskfacts.h"

#include <cmath>

namespace skewscope {
namespace {

constexpr qsizetype maxHeadlineLines = 2;
constexpr int subtitleHeight = 22;
constexpr int runLineHeight = 17;

double timeLeftHeight(const QString& words, double width)
{
    const qsizetype lines = std::min<qsizetype>(3, wrapLines(words, FontRole::Body, width - 16).size());
    return words.isEmpty() ? 0 : 10 + lineHeight(FontRole::Body) * static_cast<double>(lines);
}

/// A headline that is too long keeps its first sentence in large type, and has the others in a paragraph below.
struct HeadlineParts {
    HeadlineParts(const QString& headline, double width)
        : lead(headline)
    {
        if (const qsizetype end = headline.indexOf(". ");
            end > 0 && wrapLines(headline, FontRole::Headline, width).size() > maxHeadlineLines) {
            lead = headline.left(end + 1);
            rest = headline.mid(end + 2);
        }
        const auto heightOf = [&](const QString& text, FontRole role) {
            return lineHeight(role)
                * static_cast<double>(std::min(maxHeadlineLines, wrapLines(text, role, width).size()));
        };
        leadHeight = heightOf(lead, FontRole::Headline);
        restHeight = heightOf(rest, FontRole::Body);
    }

    QString lead, rest;
    double leadHeight = 0, restHeight = 0;
};

QString subtitleOf(const Application& application, const StageProfile& stage)
{
    const StageLabel& label = *stage.label;
    const Job* job = application.findJob(stage.stage->jobId);
    const QString description = job ? oneLine(jobTitle(application, *job)) : QString();
    return dotted({"Stage " + formatStageKey(stage.stage->key),
                   oneLine(label.subtitle.isEmpty() ? label.title : label.subtitle), oneLine(label.callSite),
                   job ? QString("job %1").arg(job->id) : QString(),
                   description.contains(label.callSite) && !label.callSite.isEmpty() ? QString() : description});
}

QString subtitleWithNoStage(const ViewState& state)
{
    if (!state.profile() || state.stageKey())
        return reasonForNoTasks(state);
    return state.profile()->application->info.completed ? "The application ended without running a task."
                                                        : "No job has started yet.";
}

QString subtitleOfRun(const Profile& profile)
{
    const Schedule& schedule = profile.analysis->schedule;
    const int cores = profile.analysis->simulator.cores();
    const std::optional<std::int64_t> meanCores = meanOfVaryingCores(*profile.analysis);
    const QString size = meanCores ? formatCounted(*meanCores, "core") + " on average" : formatCounted(cores, "core");
    return dotted({"Whole run", formatDuration(schedule.span.durationMs()),
                   isKnown(cores) && schedule.heldCoreMs > 0
                       ? size + ", " + formatPercent(ratioOf(schedule.usedCoreMs, schedule.heldCoreMs)) + " busy"
                       : QString()});
}

bool isFirstPage(const ViewState& state)
{
    const Finding* lead = state.profile()->leadFinding();
    const Level first = state.profile()->firstPage();
    return lead
        && (state.page() == Page::Stage
                ? first == Level::Stage && state.stageKey() == lead->stage
                : state.page() == Page::Query && first == Level::Query && state.queryId() == lead->queryId);
}

QString subtitleOfQuery(const Application& application, const Query& query, const StageProfile* longest)
{
    const QString title = queryTitle(application, query);
    const QString callSite = longest ? longest->label->callSite : QString();
    const TimeSpan span = querySpan(application, query, StagesByQuery(application).of(query.id));
    return oneLine(dotted({QString("Query %1").arg(query.id), formatDuration(span.durationMs()),
                           title.contains(callSite) ? QString() : callSite, title}));
}

/// The page's own stage or query if that is running, else whatever is.
QString timeLeftOfPage(const ViewState& state)
{
    const Profile& profile = *state.profile();
    const TimeLeft left = timeLeftOf(*profile.analysis);
    if (state.page() == Page::Stage && state.stageKey() && left.findStage(*state.stageKey()))
        return timeLeftOfStage(profile, left, *state.stageKey());
    if (state.page() == Page::Query && left.findQuery(state.queryId()))
        return timeLeftOfQuery(left, state.queryId());
    return left.stages.empty() ? "No stage is running." : timeLeftOfRun(profile, left);
}

} // namespace

HeadlineView::Link HeadlineView::linkTo(const StageProfile* stage, const QString& prefix) const
{
    if (!stage)
        return {};
    return {prefix + formatStageKey(stage->stage->key) + " ›",
            [this, key = stage->stage->key] { state().setStage(key); }};
}

HeadlineView::Link HeadlineView::linkTo(const Finding& finding) const
{
    const Profile& profile = *state().profile();
    const bool isOfPlan = finding.page() == Level::Query || !finding.hasStage();
    if (!isOfPlan || !profile.application->findQuery(finding.queryId))
        return linkTo(profile.findStage(finding.stage), "Show stage ");
    return {QString("Show query %1 ›").arg(finding.queryId), [this, id = finding.queryId] { state().setQuery(id); }};
}

const HeadlineView::Words& HeadlineView::words() const
{
    const ViewState& shown = state();
    const Key key(shown.profile(), shown.page(), shown.queryId(), shown.stageKey(), shown.pickedFinding(),
                  shown.isLive());
    if (m_words && m_words->key == key)
        return *m_words;
    Words& words = m_words.emplace(Words{key});
    const Profile* profile = shown.profile().get();
    const Query* query = profile ? profile->application->findQuery(shown.queryId()) : nullptr;
    const Link toRun{"Whole run", [this] { state().showRun(); }};
    if (profile && shown.page() == Page::Run) {
        const Finding* finding =
            shown.pickedFinding() ? &profile->findings[*shown.pickedFinding()] : profile->leadFinding();
        words.headline = shown.pickedFinding() ? headlineOf(*profile, *finding) : explainApplication(*profile).headline;
        words.subtitle = subtitleOfRun(*profile);
        words.links = {finding ? linkTo(*finding) : linkTo(profile->longestStage, "Longest stage: ")};
    } else if (query && shown.page() == Page::Query) {
        const StageProfile* longest = longestStageOfQuery(*profile, query->id);
        words.headline = explainQuery(*profile, query->id).headline;
        words.subtitle = subtitleOfQuery(*profile->application, *query, longest);
        words.links = {toRun, linkTo(longest, "Longest stage: ")};
    } else if (const auto stage = shown.stage()) {
        words.headline = explainStage(*profile, *stage).headline;
        words.subtitle = subtitleOf(*profile->application, *stage);
        words.links = {toRun, {}};
        if (query)
            words.links.insert(words.links.begin() + 1,
                               {QString("Query %1").arg(query->id), [this] { state().setPage(Page::Query); }});
    } else {
        words.headline = profile && !shown.stageKey() ? explainApplication(*profile).headline : QString();
        words.subtitle = subtitleWithNoStage(shown);
        words.links = {Link()};
    }
    words.headline = oneLine(words.headline);
    words.tellsOfRun = profile && !shown.isLive() && isFirstPage(shown);
    words.largestOtherPart = words.tellsOfRun ? oneLine(largestOtherPart(*profile)) : QString();
    words.timeLeft = profile && shown.isLive() ? timeLeftOfPage(shown) : QString();
    return words;
}

void HeadlineView::paint(QPainter& painter, const Canvas& canvas)
{
    QRectF rest = canvas.rect;
    const HeadlineParts parts(words().headline, rest.width());
    drawParagraph(painter, takeTop(rest, parts.leadHeight), parts.lead, {FontRole::Headline, canvas.theme.text});
    drawParagraph(painter, takeTop(rest, parts.restHeight), parts.rest, {FontRole::Body, canvas.theme.text});
    QRectF line = takeTop(rest, subtitleHeight);
    const bool isLinked = canvas.medium == Medium::Screen;
    const auto drawPart = [&](const QString& text, const QColor& colour) {
        const QRectF box(line.topLeft(),
                         QSizeF(std::min(line.width(), textWidth(text, FontRole::Body)), line.height()));
        drawText(painter, box, text, {FontRole::Body, colour});
        line.setLeft(box.right());
        return box;
    };
    std::vector<Link>& links = m_words->links;
    for (Link& link : std::span(links).first(links.size() - 1)) {
        link.rect = drawPart(link.text, isLinked ? canvas.theme.accent.text : canvas.theme.mutedText);
        drawText(painter, {line.topLeft(), QSizeF(16, line.height())}, "›",
                 {FontRole::Body, canvas.theme.mutedText, Qt::AlignHCenter});
        line.setLeft(line.left() + 16);
    }
    if (Link& below = links.back(); isLinked && below.follow) {
        below.rect = line.adjusted(line.width() - textWidth(below.text, FontRole::Body), 0, 0, 0);
        drawText(painter, below.rect, below.text, {FontRole::Body, canvas.theme.accent.text});
        line.setRight(below.rect.left() - 12);
    }
    drawPart(words().subtitle, canvas.theme.mutedText);
    if (!words().largestOtherPart.isEmpty())
        drawText(painter, takeTop(rest, runLineHeight), words().largestOtherPart, {FontRole::Small, canvas.theme.text});
    const auto work = [](const Profile& profile, const std::vector<std::size_t>&) { return useOfCores(profile); };
    if (const QString* use = words().tellsOfRun ? m_useOfCores.get(*this, canvas.medium, {}, work) : nullptr)
        drawText(painter, takeTop(rest, runLineHeight), *use, {FontRole::Small, canvas.theme.text});
    if (!words().timeLeft.isEmpty()) {
        const QRectF band = takeTop(rest, timeLeftHeight(words().timeLeft, rest.width())).adjusted(0, 2, 0, 0);
        fillRounded(painter, band, 5, canvas.theme.accent.tint);
        drawParagraph(painter, band.adjusted(8, 4, -8, 0), words().timeLeft, {FontRole::Body, canvas.theme.text});
    }
}

int HeadlineView::naturalHeight(int width) const
{
    const HeadlineParts parts(words().headline, width);
    return qRound(parts.leadHeight + parts.restHeight) + subtitleHeight
        + qRound(timeLeftHeight(words().timeLeft, width)) + (words().tellsOfRun ? runLineHeight : 0)
        + (words().largestOtherPart.isEmpty() ? 0 : runLineHeight);
}

QString HeadlineView::text() const
{
    const QString* use = words().tellsOfRun ? m_useOfCores.last() : nullptr;
    QStringList below{words().subtitle, words().largestOtherPart, use ? *use : QString(), words().timeLeft};
    below.removeAll(QString());
    return words().headline + '\n' + below.join('\n');
}

const HeadlineView::Link* HeadlineView::linkAt(QPointF position) const
{
    const auto found =
        std::ranges::find_if(words().links, [&](const Link& link) { return link.rect.contains(position); });
    return found != words().links.end() ? &*found : nullptr;
}

QRectF HeadlineView::rectOfLink(const QString& text) const
{
    const auto found =
        std::ranges::find_if(words().links, [&](const Link& link) { return link.text.startsWith(text); });
    return found != words().links.end() ? found->rect : QRectF();
}

Hint HeadlineView::hintAt(QPointF position) const
{
    return linkAt(position) ? Hint{.cursor = Qt::PointingHandCursor} : Hint{plainToolTip(text())};
}

void HeadlineView::click(QPointF position)
{
    // Following it replaces the links.
    if (const Link* link = linkAt(position))
        std::function(link->follow)();
}

} // namespace skewscope
