"""What one camera's walkers have shown of one person's template: how far impostors outscore the prediction.

It is the regression's second level: residual = offset + slope · shared light, kept as running sums.
"""

from collections.abc import Mapping
from dataclasses import dataclass

_MEMORY = 50  # passages; older ones fade, so that a camera that was moved or relit is learned again


@dataclass(frozen=True, slots=True)
class Residual:
    light: float
    value: float


# What one passage shows of each person. None where the face may be their own.
Lesson = Mapping[str, Residual | None]


@dataclass(frozen=True, slots=True)
class Baseline:
    count: float = 0
    light: float = 0
    light_squared: float = 0
    residual: float = 0
    residual_by_light: float = 0

    def after(self, seen: Residual | None) -> "Baseline":
        """It fades with the person's own walks too, so the few that pass for an impostor's never add up."""
        kept = 1 - 1 / _MEMORY
        count, light, residual = (1, seen.light, seen.value) if seen else (0, 0, 0)
        return Baseline(
            kept * self.count + count,
            kept * self.light + light,
            kept * self.light_squared + light**2,
            kept * self.residual + residual,
            kept * self.residual_by_light + residual * light,
        )

    def excess(self, light: float, spreads: tuple[float, float]) -> float:
        """The posterior mean. It is never below 0: the walkers so far may all have been one or two people."""
        of_offset, of_slope = (
            self.count + spreads[0] ** -2,
            self.light_squared + spreads[1] ** -2,
        )  # precisions
        determinant = of_offset * of_slope - self.light**2
        offset = (of_slope * self.residual - self.light * self.residual_by_light) / determinant
        slope = (of_offset * self.residual_by_light - self.light * self.residual) / determinant
        return max(offset + slope * light, 0)


Baselines = Mapping[str, Baseline]  # by person


def taught(baselines: Baselines, lesson: Lesson) -> dict[str, Baseline]:
    """The baselines that a lesson changes."""
    return {
        person_id: baselines.get(person_id, Baseline()).after(seen)
        for person_id, seen in lesson.items()
        if seen or person_id in baselines
    }
