"""The one exception that users see."""

from collections.abc import Iterable


class XcheckError(Exception):
    """xcheck could not do the job. The message is one line: the cause, then the remedy."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """' Did you mean X?' if one of the choices is close to the word, else ''."""
    from difflib import get_close_matches

    by_lower_case = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word.lower()[:200], by_lower_case, n=1)
    return f" Did you mean {by_lower_case[close[0]]}?" if close else ""
