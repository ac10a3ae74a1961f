"""Libraries that the service does without, and that only some commands need."""

from importlib.util import find_spec

from portico.errors import SettingsError

# The modules that each extra of pyproject.toml brings.
EXTRAS = {
    "evaluate": ("matplotlib", "scipy"),
    "train-sift": ("scipy", "sklearn"),
    "train": ("torch",),
}


def require_extra(extra: str) -> None:
    """Call it before any long work, so that none is wasted."""
    if missing := [module for module in EXTRAS[extra] if find_spec(module) is None]:
        raise SettingsError(
            f'this command needs {" and ".join(missing)}: run pip install ".[{extra}]" in Portico\'s checkout'
        )
