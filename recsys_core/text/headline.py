"""Who is ahead, for a room that knows no machine learning."""

from recsys_core.text.finding import Kind


class Headline(Kind):
    RACING = "The race is on:"
    AHEAD = "{leader} is ahead:"
    RULE_AHEAD = "A simple rule, {rule}, is ahead:"
    BEST_MODEL = "the best model, {run}"
    BY = "{quality}."
    HITS = "for {own} of {user}s, its top {k} holds {an_item} that they {did}"
    RULE = "{title}, which {plainly}"
    TOO_CLOSE = "{names} {runs:is|are} too close to call."
    HIGHER = "It puts such {item}s clearly higher than any other run does."
    ON_TEST = "On the final test it is {own} against {theirs}."
    DECIDES = "{metric} picks the winner: {about}"
    OTHER_STAR = "The chart shows {shown}, in which {run} has the best star."
    SAMPLED = "The charts use a sample, so their figures differ a little."
    SAMPLED_STAR = "The star of {run} looks better on the chart's sample, but all rows decide."
