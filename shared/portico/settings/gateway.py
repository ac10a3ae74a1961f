from portico.settings.section import Section


class Gateway(Section):
    """The dashboard and API."""
