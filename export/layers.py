"""The Keras layers of our own that checkpoints hold. Their names and settings are part of the format."""

from typing import Any

import keras
from keras import ops

_register = keras.saving.register_keras_serializable("edge_sentiment")


@_register
def keras2_hard_sigmoid(x: Any) -> Any:
    """Keras 3 gave `hard_sigmoid` another slope."""
    return ops.clip(0.2 * x + 0.5, 0.0, 1.0)


@_register
class Windowed(keras.layers.Layer):
    """Runs `encoder` on all windows as one batch: [batch, length] ids to [batch, windows, features].

    `length` is a multiple of a window's `size`. A window that begins with padding is masked.
    """

    def __init__(self, encoder: Any, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.encoder, self.size = encoder, size

    def build(self, input_shape: Any) -> None:
        if not self.encoder.built:
            self.encoder.build((None, self.size))

    def call(self, ids: Any, training: bool = False) -> Any:
        features = self.encoder(ops.reshape(ids, (-1, self.size)), training=training)
        return ops.reshape(features, (ops.shape(ids)[0], -1, features.shape[-1]))

    def compute_mask(self, ids: Any, previous_mask: Any = None) -> Any:
        return ops.not_equal(ids[:, :: self.size], 0)

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape[0], None, self.encoder.output_shape[-1]

    def get_config(self) -> dict[str, Any]:
        encoder = keras.saving.serialize_keras_object(self.encoder)
        return super().get_config() | {"encoder": encoder, "size": self.size}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Windowed":
        return cls(**config | {"encoder": keras.saving.deserialize_keras_object(config["encoder"])})


@_register
class Neighbours(keras.layers.Layer):
    """Each step's features between those of the steps before and after it, or zeros where there is none."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True

    def call(self, x: Any, mask: Any = None) -> Any:
        real = x if mask is None else x * ops.cast(mask, x.dtype)[..., None]
        padded = ops.pad(real, ((0, 0), (1, 1), (0, 0)))
        return ops.concatenate([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], axis=-1)


class _Pooling(keras.layers.Layer):
    """[batch, steps, features] to [batch, features], over the steps that are not masked."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True

    def compute_mask(self, x: Any, previous_mask: Any = None) -> None:
        return None

    def weights_of(self, x: Any, mask: Any) -> Any:
        return ops.ones_like(x[..., :1]) if mask is None else ops.cast(mask, x.dtype)[..., None]


@_register
class SumPooling(_Pooling):
    def call(self, x: Any, mask: Any = None) -> Any:
        return ops.sum(x * self.weights_of(x, mask), axis=1)


@_register
class AttentionPooling(_Pooling):
    """The mean under learned weights, beside the maximum. Features must be at least -1, as an LSTM's are."""

    EPSILON = 1e-3  # keeps an empty text's mean finite

    def build(self, input_shape: Any) -> None:
        self.kernel = self.add_weight(shape=(input_shape[-1], 1), name="kernel")
        self.bias = self.add_weight(shape=(1,), initializer="zeros", name="bias")

    def call(self, x: Any, mask: Any = None) -> Any:
        real = self.weights_of(x, mask)
        attention = ops.sigmoid(ops.matmul(x, self.kernel) + self.bias) * real
        mean = ops.sum(x * attention, axis=1) / (ops.sum(attention, axis=1) + self.EPSILON)
        return ops.concatenate([mean, ops.max((x + 1) * real, axis=1) - 1], axis=-1)
