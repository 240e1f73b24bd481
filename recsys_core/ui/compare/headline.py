"""The sentence at the top of Compare: who is ahead, or what the last move did."""

from recsys_core.charts.markup import render
from recsys_core.charts.series import series_of
from recsys_core.experiments.curve_metrics import offered_metrics, uses_a_sample
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.knobs.headline import Headline, short_names, who_is_ahead
from recsys_core.metrics import describe, direction
from recsys_core.registry.models import model_class
from recsys_core.text.finding import Finding
from recsys_core.text.headline import Headline as Say
from recsys_core.text.phrases import with_and
from recsys_core.ui.compare.try_everything import is_trying
from recsys_core.ui.session import Session
from recsys_core.workers.progress import COMPILING


def chart_metric(session: Session, board: Leaderboard) -> str:
    offered, chosen = offered_metrics(board), session.setup.values.get("metric")
    return chosen if chosen in offered else offered[0]


def headline(session: Session, board: Leaderboard) -> str:
    trainings, change = session.trainings, session.trainings.change()
    stored = {run.id for run in board.runs}
    missing = [plan for plan in trainings.now if plan.id not in stored]
    clauses = change.clauses if len(missing) < len(trainings.now) else []
    said, advice = Headline(), ""
    if trainings.refusal:
        advice = trainings.refusal
    elif is_trying(session) and not (change.settings or board.verdict.standings):
        clauses, advice = [], "Every model that suits this data is being tried."
    elif missing and (change.settings or board.active or not board.verdict.standings):
        advice = f"Press Train to {'see what that does' if change.settings else 'start'}."
    elif board.active and session.pool.is_compiling:
        clauses, advice = [], COMPILING
    elif board.active:
        said = Headline(None if change.settings else Say.RACING())
    elif not change.settings and board.verdict.standings:
        said = who_is_ahead(board)
        sampled = [Say.SAMPLED()] if said.lead and uses_a_sample(board) else []
        small_print = [*said.small_print, *sampled, *_what_decides(session, board)]
        said = said._replace(small_print=small_print)
        said = said.renamed(short_names(board, trainings.request.models))
        how = "" if trainings.is_live else ", and press Train,"
        advice = f"Move a knob{how} to see what it does."
        if missing:
            titles = dict.fromkeys(model_class(plan.model).title for plan in missing)
            clauses, advice = [], f"Press Train to add {with_and(list(titles))}."
        elif not any(knob.values for knob in trainings.knobs):
            advice = "No knob affects these models. Choose another in the sidebar."
        finished = {run.plan.model for run in board.runs if run.finished}
        clauses = [clause for clause in clauses if clause.model not in finished]
    notes = [*trainings.request.skipped, *trainings.request.device_notes] if trainings.now else []
    shown = {"said": said, "clauses": clauses, "advice": " ".join(map(str, [*notes, advice]))}
    return render("change.html", change=change, **shown)


def _what_decides(session: Session, board: Leaderboard) -> list[Finding]:
    """The chart need not show the metric that chooses the leader."""
    metric = chart_metric(session, board)
    stars = {
        series.label: direction(metric) * point[metric]
        for series in series_of(board.entries)
        for point in series.points
        if point["epoch"] == series.best_epoch and metric in point
    }
    leader, about = board.verdict.standings[0].label, describe(board.metric)
    decides = Say.DECIDES(metric=about.label, about=about.help[0].lower() + about.help[1:])
    if leader in stars and stars[best := max(stars, key=stars.__getitem__)] > stars[leader]:
        is_same = metric == board.metric  # but drawn from a sample
        other = Say.OTHER_STAR(run=best, shown=describe(metric).label)
        return [Say.SAMPLED_STAR(run=best)] if is_same else [decides, other]
    return [] if metric == board.metric else [decides]
