"""Progress on standard error."""

import sys
import time
from collections.abc import Callable

# Takes the activity, how much of it is done, its total, and a line worth keeping or None.
Progress = Callable[[str, int, int, str | None], object]


class ProgressLines:
    """Notes as they come, and a line every few seconds of a long activity."""

    SECONDS_APART = 5

    def __init__(self) -> None:
        self._activity, self._first, self._started, self._shown = "", 0, 0.0, 0.0

    def __call__(self, activity: str, done: int, total: int, note: str | None) -> None:
        now = time.monotonic()
        if note is not None:
            print(note, file=sys.stderr)
        elif activity != self._activity or done <= self._first:
            self._activity, self._first, self._started, self._shown = activity, done, now, now
        elif now - self._shown > self.SECONDS_APART:
            left = (total - done) * (now - self._started) / (done - self._first)
            print(f"{activity} {done / total:.0%}, {left:.0f} s left", file=sys.stderr)
            self._shown = now
