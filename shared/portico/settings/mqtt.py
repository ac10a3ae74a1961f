from portico.settings.section import Section


class Mqtt(Section):
    """Publishing to an MQTT broker."""
