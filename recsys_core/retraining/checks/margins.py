"""How far an export may differ from the old one by chance and by ordinary change."""

LEAST_SHARE_KEPT = 0.9  # of the old rows and pairs. Some go with deleted accounts
FAR = 1.5  # times as much, or as little
COLLAPSE = 5  # times rarer in the new rows than is usual
FEWEST_TO_DOUBT = 10


def has_collapsed(share: float, usual: float, count: int) -> bool:
    return usual * count >= FEWEST_TO_DOUBT and share < usual / COLLAPSE
