#include "widgets/diagnosis/diagnosisview.h"

#include "model/core/names.h"
#include "model/diagnosis/fixlist.h"
#include "model/diagnosis/profile.h"
#include "model/report/findingsection.h"
#include "model/report/formats.h"
#include "model/report/runningwords.h"

#include <QPainter>

#include <limits>

namespace skewscope {
namespace {

/// What a low picture gives up, in this order, so that the fix is still in it.
enum class Omission : std::uint8_t { Code, FurtherSentences, Advice, Evidence };

void omit(Omission omission, doc::Block& block)
{
    if (auto* fixes = std::get_if<doc::Fixes>(&block)) {
        Fix& fix = fixes->fixes.front();
        fix.pyspark = fix.scala = fix.sql = {};
        if (omission == Omission::Advice) {
            fix.advice.clear();
            fixes->fixes.resize(1);
        }
    } else if (auto* questions = std::get_if<doc::Questions>(&block); questions && omission == Omission::Evidence) {
        for (FlowStep& step : questions->steps)
            step.evidence.clear();
    }
}

/// With what it is about: "stage 4". Nothing where the stage page has no stage that ran.
std::optional<std::pair<QString, Explanation>> explanationOfPage(const ViewState& state)
{
    const Profile& profile = *state.profile();
    if (state.page() == Page::Query && profile.application->findQuery(state.queryId()))
        return {{"query " + QString::number(state.queryId()), explainQuery(profile, state.queryId())}};
    if (state.page() != Page::Stage) {
        const std::optional<std::size_t> picked = state.pickedFinding();
        const Explanation explanation =
            picked ? explainFinding(profile, profile.findings[*picked]) : explainApplication(profile);
        // Questions such as "Did tasks fail?" are answered for the finding's stage alone.
        const bool isOfStage = explanation.finding && explanation.finding->page() == Level::Stage;
        return {{isOfStage ? "stage " + formatStageKey(explanation.stage) : QString("the run"), explanation}};
    }
    if (const auto stage = state.stage())
        return {{"stage " + formatStageKey(stage->stage->key), explainStage(profile, *stage)}};
    return std::nullopt;
}

/// For a run whose headline is about no finding. The first fix of the list comes before the notes, to be in sight.
void addWithFirstFix(doc::Document& document, const Profile& profile, const Explanation& run)
{
    addExplanation(document, {.steps = run.steps});
    if (const std::vector<std::size_t> listed = listedFindings(profile); !listed.empty()) {
        const Explanation first = explainFinding(profile, profile.findings[listed.front()]);
        document.add(doc::Heading{"The first fix in the list", 2, first.headline});
        addExplanation(document,
                       {.severity = first.severity,
                        .win = first.win,
                        .fixes = first.fixes,
                        .notes = first.fixes.empty() ? first.notes + run.notes : run.notes});
    } else {
        addExplanation(document, {.notes = run.notes});
    }
}

} // namespace

doc::Document DiagnosisView::document(bool hasHeadline) const
{
    constexpr std::size_t mostListed = 5;
    doc::Document document;
    const Profile* profile = state().profile().get();
    if (!profile)
        return document;
    const auto told = explanationOfPage(state());
    const Finding* finding = told ? told->second.finding : nullptr;
    if (told) {
        const auto& [name, explanation] = *told;
        document.add(doc::Heading{"Diagnosis of " + name, 2, hasHeadline ? explanation.headline : QString()});
        if (!finding && state().page() == Page::Run)
            addWithFirstFix(document, *profile, explanation);
        else
            addExplanation(document, explanation);
        const bool isAboutStragglers = state().page() == Page::Stage && state().stage()->idleTail;
        if (explanation.taskTime.totalMs() > 0 && (!finding || (state().page() == Page::Stage && !isAboutStragglers)))
            document.add(doc::TimeShares{"Where the task time went", explanation.taskTime});
    } else {
        const bool isOver = profile->application->info.completed;
        document.add(doc::Heading{"Diagnosis", 2,
                                  isOver ? "With no task, there is nothing to diagnose."
                                         : "A stage is diagnosed as soon as it has tasks."});
    }
    for (const TaskDumps& task : dumpedTasks(*profile->application)) {
        if (state().page() == Page::Stage && task.stage == state().stageKey())
            document.add(doc::Paragraph{{task.reading}});
    }
    if (state().page() == Page::Run) // it has a list of its own
        return document;
    addFindingList(document, "Elsewhere in this run", *profile, mostListed, [&](const Finding& other) {
        return &other != finding && other.isWorthMentioning()
            && (state().page() != Page::Stage || state().stageKey() != other.stage);
    });
    return document;
}

void DiagnosisView::paint(QPainter& painter, const Canvas& canvas)
{
    doc::Document content = document();
    PanelChoices choices;
    std::optional<RichDocument> rich(std::in_place, content, canvas.theme, canvas.rect.width(), choices);
    for (const Omission omission : {Omission::Code, Omission::FurtherSentences, Omission::Advice, Omission::Evidence}) {
        if (rich->fixCard().bottom() <= canvas.rect.height())
            break;
        for (doc::Block& block : content.blocks)
            omit(omission, block);
        if (omission == Omission::FurtherSentences)
            choices.briefSteps = std::numeric_limits<int>::max();
        rich.emplace(content, canvas.theme, canvas.rect.width(), choices);
    }
    // Qt's SVG output would ignore a clip.
    while (!content.blocks.empty()
           && (rich->size().height() > canvas.rect.height() + 4
               || (content.blocks.size() > 1 && std::holds_alternative<doc::Heading>(content.blocks.back())))) {
        content.blocks.pop_back();
        rich.emplace(content, canvas.theme, canvas.rect.width(), choices);
    }
    painter.save();
    painter.translate(canvas.rect.topLeft());
    rich->paintShapes(painter);
    rich->drawContents(&painter);
    painter.restore();
}

int DiagnosisView::naturalHeight(int width) const
{
    PanelChoices choices;
    return qCeil(RichDocument(document(), Theme::light(), width, choices).size().height());
}

QString DiagnosisView::text() const
{
    return toPlainText(document(true));
}

std::unique_ptr<View> makeDiagnosisView(ViewState& state)
{
    return std::make_unique<DiagnosisView>(state);
}

} // namespace skewscope
