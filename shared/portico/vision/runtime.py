"""ONNX Runtime sessions that use one thread and never spin."""

import os

from portico.errors import ModelError, SettingsError

# Unless this is set before it loads, ONNX Runtime reports its use to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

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
