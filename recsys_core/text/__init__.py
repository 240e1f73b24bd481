"""Findings, and the sentences that they become. Each file is imported here, so that any stored
code is known."""

from recsys_core.text import reading, runs, search, serving, verdict  # noqa: F401
