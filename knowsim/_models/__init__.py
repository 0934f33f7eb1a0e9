"""The one checked way to call a model."""

from knowsim._models.clients import close_clients
from knowsim._models.messages import as_messages
from knowsim._models.model import Model, price_of
from knowsim._models.specs import load_model
from knowsim._models.types import Message, ModelError, Reply

__all__ = [
    "Message",
    "Model",
    "ModelError",
    "Reply",
    "as_messages",
    "close_clients",
    "load_model",
    "price_of",
]
