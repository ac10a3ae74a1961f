import re

from tests.support.needs import ROOT


def example(page, language, position=0, under=""):
    """A block of code in that language on a page of the docs, counting from the heading `under`."""
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"```{language}\n(.*?)```", text[text.index(under) :], re.DOTALL)[position]
