"""The verdict, for people who do not know the metrics."""

from recsys_core.text.finding import Kind


class Verdict(Kind):
    """`names` is one of `Name`, `runs` is their number, and `quality` is one of `Quality`."""

    NOTHING_FINISHED = "No run has finished yet."
    SO_FAR = "So far, with {waiting} of {runs} runs to go:"
    BASELINE_UNTRAINED = "The baseline is not trained yet, and may be just as good."
    RULE_UNTRAINED = "A simple rule is not trained yet, and may be just as good."
    NO_LEADER = "No run can be named the leader."
    UNVALIDATED = (
        "{names} {runs:has|have} no validation rows, so {runs:it|they} cannot be the leader."
    )
    DOUBTED = "{names} {runs:is|are} too good to be true and cannot lead: {doubt}."
    DOUBTED_BASELINE = "Nothing is measured from the baseline, {baseline}, as {doubt}."
    NOTHING_HELD_OUT = (
        "{leader} fits the training rows best. Nothing was held out, so this does not say which "
        "model predicts well."
    )
    TOO_FEW = (
        "{units:# test {unit}} {units:is|are} too few to tell any model from another or from the "
        "baseline."
    )
    FIRST_OF_TOO_FEW = (
        "{leader} comes first on validation, but {units:# test {unit}} {units:is|are} too few to "
        "tell any model from another or from the baseline. Use more data."
    )
    RESTS_ON_FEW = "This rests on only {units:# test {unit}}."

    ONLY_FINISHED = "Only {run} has finished: {quality}. Train another model to compare."
    ONLY_TRUSTED = "Only {run} can be trusted: {quality}. Train another model to compare."
    ONLY_RULES_FINISHED = "Only simple rules have finished, so there is no advice."
    ONLY_RULES_TRUSTED = "Only simple rules can be trusted, so there is no advice."
    BASELINE_ALONE = "The baseline is {rule}: {quality}. Train a model to compare."
    BEST_RULE_ALONE = "The best on validation is {rule}: {quality}. Train a model to compare."

    LEADS = "{leader} leads: {quality}."
    AHEAD_OF_ALL = "It is clearly ahead of every other run."
    AHEAD_OF_TRUSTED = "It is clearly ahead of every other run that can be trusted."
    TIED = "{names} cannot be told apart from it."
    TIED_AND_FASTER = (
        "{names} cannot be told apart from it; {run} trains {others:faster|fastest} ({time})."
    )
    BEATEN_ON_TEST = (
        "There is no clear winner. {leader} leads on validation, but {run} is clearly better on "
        "test: {quality}."
    )
    OTHERS_BEAT = (
        "There is no clear winner. {leader} leads on validation, but on test only {names} clearly "
        "{runs:beats|beat} {beaten}."
    )
    WORSE_THAN_BASELINE = "{names} {runs:is|are} clearly worse than the baseline."

    BASELINE_HOLDS = "Nothing clearly beats the baseline, {baseline}: {quality}."
    AVERAGE_HOLDS = (
        "Nothing clearly beats both the plain average and the baseline, {baseline}: {quality}."
    )
    BEST_RULE_HOLDS = (
        "No model clearly beats the baseline, {baseline}, the best of {rules} simple rules on "
        "validation: {quality}."
    )
    RULES_HOLD = (
        "No model clearly beats each of the {rules} simple rules. The baseline is {baseline}: "
        "{quality}."
    )
    LEADER_TOO_CLOSE = "The best run on validation, {leader}, is too close to call."
    LEADER_WORSE = "The best run on validation, {leader}, is worse on test."
    LEADER_NOT_OVER_RULE = (
        "The best run on validation, {leader}, beats it on test, but not another rule."
    )
    LEADER_NOT_OVER_AVERAGE = (
        "The best run on validation, {leader}, beats it on test, but not the average."
    )
    USE_BASELINE = "Use {baseline}."

    # Of predictions that have no validation rows.
    ON_TEST = "{run} on test: {quality}."
    NO_BETTER_ON_TEST = "{run} does not clearly beat the baseline, {baseline}: {quality}."
    WORSE_ON_TEST = "{run} is clearly worse than the baseline, {baseline}: {quality}."
    NOT_OVER_RULES_ON_TEST = "{run} does not clearly beat every simple rule: {quality}."


class NewItems(Kind):
    """Of the items that had no training rows. `own` and `theirs` are figures on test."""

    SHARE = (
        "{items:# {item}} {items:was|were} new in the test period: {share} of what {user}s {chose}."
    )
    SHARE_BESIDE_REPEATS = (
        "{items:# {item}} {items:was|were} new in the test period: {share} of what {user}s "
        "{chose}, repeats aside."
    )
    NO_KNOWN_USER = "No known {user} {chose} one, so no run is judged on them."
    NONE_CAN = "No run here can score new items."
    USE_FEATURES = "The content model can, as can two-tower or FM with the item features."
    ADD_FEATURES = (
        "That takes their titles or an item table, and a model that uses them, such as content."
    )
    ONLY = (
        "The one run that can score them is {run}. Ranking them among themselves, it gets {own} "
        "out of 1, against {theirs} for a random order."
    )
    BEST = (
        "{run} serves them best. Ranking them among themselves, it gets {own} out of 1, against "
        "{theirs} for a random order."
    )
    TIED = "On new items, {names} cannot be told apart from it."
    LIKE_RANDOM = (
        "{run} can score them, but is not clearly better than a random order: {own} out of 1, "
        "against {theirs}."
    )
    FIRST_LIKE_RANDOM = (
        "{run} comes first on them, but is not clearly better than a random order: {own} out of 1, "
        "against {theirs}."
    )
    BEATEN_ON_TEST = (
        "No run clearly serves them best. {leader} does on validation, but {run} is clearly better "
        "on test: {own} out of 1, against {theirs}."
    )
    CHOSEN_ON_TEST = "No run has a figure for new items on validation, so that choice is on test."
    RESTS_ON_FEW = "Only {users:# known user} took a new item."
    UNMEASURED = (
        "{names} {runs:was|were} stored before new items were measured. Delete {runs:it|them} and "
        "train again for that figure."
    )


class NoNewItemFigure(Kind):
    """Why a run has none."""

    NO_FEATURES = "cannot score new items: trained with no item features"
    NO_SCORES = "cannot score new items: no score for any of them"
    NO_ITEMS = "no known user took a new item in the test period"
    UNMEASURED = "stored before new items were measured"


class OverTime(Kind):
    NO_MODEL = "None of the {periods} periods has a model to judge, so there is no advice."
    NO_WINNER = "None of the {periods} periods has a clear winner."
    UNKNOWN = "It is not known whether a winner holds. Of {periods} periods: {shares}."
    BASELINE_HOLDS = (
        "In none of the {periods} periods does a model clearly beat the baseline, which is "
        "{shares}."
    )
    HOLDS = "The winner holds over time: {winner}, in all {periods} periods."
    CHANGES = "The winner changes over time. Of {periods} periods: {shares}."


class Name(Kind):
    LISTED = "{labels:and}"
    RUNS = "{runs} runs"
    OTHER_RUNS = "{runs} other runs"
    BASELINE = "the baseline, {label}"
    BASELINE_WITHIN = "the baseline, {label},"  # where the sentence goes on
    EVERY_RULE = "every simple rule"


class Quality(Kind):
    """What a run's figures mean."""

    RATINGS = "its ratings are typically off by {own}"
    LIKES = "it puts a liked item above a disliked one {own} of the time"
    CLICKS = "it scores a yes above a no {own} of the time"
    HITS = "{own} of its top-{k} lists hold an item the user really chose"
    SAMPLED_HITS = "{own} of its sampled top-{k} lists hold an item the user really chose"
    ORDER = "it lists users' choices nearer the top, scoring {own} out of 1"
    AGAINST = "{quality}, against {theirs} for {rival}"
    LESS_THAN = "{quality}, {saved} less than with {rival} ({theirs})"


class Doubt(Kind):
    """Why a run is too good to be true."""

    LEAKS = "the {names:feature|features} {names:and} {names:gives|give} the answer away"
    SAW_ANSWERS = "the predictions seem to have been made from the held-out rows"
    FAR_ABOVE = (
        "its {part} {metric} of {own:.3f} is far better than that of every model and rule here "
        "({run}: {theirs:.3f}), as if it had seen the held-out rows. To check, bring its model "
        "file, which records where its data ended, or race a stronger model"
    )
