"""Every job's settings, declared once. Flags, config keys and Python keywords are all made from them."""

from knowsim._runner.settings.base import FORMAT_VERSION, Settings

__all__ = ["FORMAT_VERSION", "Settings"]
