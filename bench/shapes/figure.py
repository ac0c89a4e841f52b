"""One line of the results."""

from dataclasses import dataclass

from ..table import number


@dataclass(frozen=True)
class Figure:
    title: str
    value: float
    at_most: float | None = None

    @property
    def is_missed(self) -> bool:
        return self.at_most is not None and self.value > self.at_most

    def __str__(self) -> str:
        verdict = "MISSED" if self.is_missed else "met"
        target = "" if self.at_most is None else f"at most {self.at_most:<4}  {verdict}"
        return f"{number(self.value):>7}  {target:20}  {self.title}"
