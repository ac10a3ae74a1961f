from portico.settings.section import Section


class Retention(Section):
    """How long records and pictures are kept."""
