from portico.settings.section import Section


class Camera(Section):
    """One camera."""
