"""The simulated user: code picks each move, and a model only words it."""

from knowsim._learner.personas.checks import utterance_fault, voiced_belief
from knowsim._learner.personas.loading import builtin_personas, load_persona, load_personas
from knowsim._learner.personas.moves import Move, choose_move, leaves_now
from knowsim._learner.personas.profile import Persona, persona
from knowsim._learner.personas.view import LearnerView, learner_view

__all__ = [
    "LearnerView",
    "Move",
    "Persona",
    "builtin_personas",
    "choose_move",
    "learner_view",
    "leaves_now",
    "load_persona",
    "load_personas",
    "persona",
    "utterance_fault",
    "voiced_belief",
]
