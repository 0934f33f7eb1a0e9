"""The main job: simulated learners, each talking to every assistant."""

from knowsim._suites.tutoring.api import arun, run
from knowsim._suites.tutoring.suite import TutoringSuite

__all__ = ["TutoringSuite", "arun", "run"]
