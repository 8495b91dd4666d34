"""Errors meant for the user. Each message names the cause and the remedy."""


class SelectReportError(Exception):
    """The base of every error that selectreport raises on purpose."""

    exit_status = 2


class SpecError(SelectReportError, ValueError):
    """The spec, or the way that the command was called, is wrong."""


class DataError(SelectReportError, ValueError):
    """The data or a results file cannot be read without guessing."""


class SetupError(SelectReportError):
    """The environment failed: a missing library, an unreachable server, a full disk."""

    exit_status = 3
