"""ONNX Runtime sessions that use one thread and never spin."""

import onnxruntime

from portico.errors import ModelError, SettingsError

DEFAULT_PROVIDER = "CPUExecutionProvider"


def open_session(model: bytes, name: str, provider: str = DEFAULT_PROVIDER) -> onnxruntime.InferenceSession:
    if provider not in (available := onnxruntime.get_available_providers()):
        raise SettingsError(f"this ONNX Runtime has no {provider}; it has {', '.join(available)}")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(model, options, providers=[provider])
    except Exception as error:  # its errors share no base class
        raise ModelError(f"{name} is not a model that ONNX Runtime can run") from error
