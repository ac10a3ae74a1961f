import re

from tests.support.needs import ROOT


def example(page, language):
    """The first block of code in that language on a page of the docs."""
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1]
