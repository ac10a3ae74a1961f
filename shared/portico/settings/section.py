from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A table of `portico.toml`. Each field's description becomes its comment in `portico init`."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)
