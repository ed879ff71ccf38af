"""Error rates of matchers and fusion methods, on a folder of people or a file of scores."""

from multibio.pipeline.evaluation.figures import System
from multibio.pipeline.evaluation.run import Evaluation, evaluate

__all__ = ["Evaluation", "System", "evaluate"]
