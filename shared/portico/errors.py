"""Errors that a user can act on. Each message is one line that names the cause, and holds no secret.

PorticoError             exit status 1
├── SettingsError        exit status 2: bad usage or settings
├── InputError           a file, photo, clip or value that cannot be used
│   └── LimitError       ... because it is past a stated limit
├── NotFoundError        no such person, passage, photo or token
├── ConflictError        ambiguous, or at odds with what is stored
├── ModelError           a model is missing or damaged, or differs between workers
└── UnavailableError     Redis, the database or a camera is away; trying later may work
"""


class PorticoError(Exception):
    exit_status = 1


class SettingsError(PorticoError):
    exit_status = 2


class InputError(PorticoError):
    pass


class LimitError(InputError):
    pass


class NotFoundError(PorticoError):
    pass


class ConflictError(PorticoError):
    pass


class ModelError(PorticoError):
    pass


class UnavailableError(PorticoError):
    pass
