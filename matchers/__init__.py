"""Samples to templates to raw scores. Each trait is a subpackage."""

from multibio.matchers.contract import Found, Matcher, ModelUnavailable, State
from multibio.matchers.panels import Panel
from multibio.matchers.registry import (
    StandInWarning,
    catalogue,
    default_matcher,
    get_matcher,
    load_matcher,
    register,
)
from multibio.matchers.templates import Groups, Template, Templates

__all__ = [
    "Found",
    "Groups",
    "Matcher",
    "ModelUnavailable",
    "Panel",
    "StandInWarning",
    "State",
    "Template",
    "Templates",
    "catalogue",
    "default_matcher",
    "get_matcher",
    "load_matcher",
    "register",
]
