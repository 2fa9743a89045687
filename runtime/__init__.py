"""Text sentiment on a CPU, from one exported file and without TensorFlow."""

from runtime.classifier import Classifier, Prediction
from runtime.errors import SentimentError

__all__ = ["Classifier", "Prediction", "SentimentError"]
