from portico.settings.section import Section


class Webhook(Section):
    """One receiver of events."""
