import re
import tomllib
from pathlib import Path

from portico.settings import Settings, load_settings
from portico.settings.mistakes import section_of


def test_the_file_is_private_changes_no_setting_and_is_never_overwritten(portico):
    defaults = load_settings().model_dump(exclude={"config"})
    assert portico("init").status == 0
    assert load_settings().model_dump(exclude={"config"}) == defaults
    assert Path("portico.toml").stat().st_mode & 0o777 == 0o600
    Path("portico.toml").write_text("# mine")
    assert (portico("init").status, Path("portico.toml").read_text()) == (1, "# mine")


def test_every_setting_is_there_and_works_once_uncommented(portico):
    portico("init", "--config", "site.toml")
    text = re.sub(r"^# ", "", Path("site.toml").read_text(), flags=re.MULTILINE)
    values = tomllib.loads(text)
    assert values.keys() == Settings.model_fields.keys() - {"config"}
    values["cameras"], values["webhooks"] = values["cameras"]["door"], values["webhooks"]["office"]
    for name, field in Settings.model_fields.items():
        if section := section_of(field.annotation):
            assert values[name].keys() == section.model_fields.keys()
    Path("site.toml").write_text(text.replace('"..."', f'"{"a" * 44}"'))  # secrets have no example
    assert load_settings(config="site.toml").cameras["door"].source
