from recsys_core.text.finding import Finding


def said(findings):
    """As sentences, whether they are findings or in their stored form."""
    return [str(f if isinstance(f, Finding) else Finding.from_stored(f)) for f in findings]
