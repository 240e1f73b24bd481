"""What the service says of the files that it follows."""

from recsys_core.text.finding import Kind


class Trouble(Kind):
    """Anyone may read these in /health, so they hold no ids and no paths. The log has the rest."""

    MODEL_UNREADABLE = "The model file cannot be read: {why}."
    MODEL_UNUSABLE = (
        "The model file is cut short or damaged, or holds no model that this service can load."
    )
    OTHER_KIND = (
        "Of the model in the file and the one that serves, one scores a click table's rows and the "
        "other lists items. Only a restart changes between them."
    )
    NO_ANSWER = "The model in the file failed a trial request."
    WITHOUT_UNREADABLE = "The file of items to leave out cannot be read: {why}."
    WITHOUT_UNUSABLE = "The file of items to leave out is no list of ids."
    WITHOUT_UNKNOWN = "The model knows none of the ids in the file of items to leave out."
