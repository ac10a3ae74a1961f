import re

from tests.support.needs import ROOT


def example(page, language, position=0):
    """A block of code in that language on a page of the docs."""
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[position]
