from pydantic import Field

from portico.settings.section import Section

CENTURY = 36_500  # days; longer would overflow date arithmetic for no gain


class Retention(Section):
    """How long records and pictures are kept, counted from when they were stored."""

    named_picture_days: float = Field(
        7, ge=0, le=CENTURY, description="Face pictures of a named passage. 0: never written."
    )
    unnamed_picture_days: float = Field(
        1, ge=0, le=CENTURY, description="Face pictures of a passage that was not named. 0: never written."
    )
    passage_days: float = Field(30, gt=0, le=CENTURY, description="Passages, events and camera outages.")
    audit_days: float = Field(365, gt=0, le=CENTURY, description="The audit log.")

    def picture_days(self, named: bool) -> float:
        return self.named_picture_days if named else self.unnamed_picture_days
