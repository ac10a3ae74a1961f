from portico.settings.section import Section


class Workers(Section):
    """The worker processes and their streams."""
