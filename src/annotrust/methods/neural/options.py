"""The options of the neural model, which its networks, inputs and training all read."""

from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal

from annotrust.core.errors import SettingError
from annotrust.features.encoders import check_prompt
from annotrust.methods.frames.base import Method
from annotrust.methods.frames.options import option


@dataclass(frozen=True, kw_only=True)
class NeuralOptions(Method):
    """The fields of `Neural`."""

    representation: Literal["tfidf", "mean", "lstm"] = "tfidf"
    """How texts are read: as TF-IDF, as their mean word vector, or by an LSTM."""
    word_vectors: str | PathLike[str] | None = None
    """A word2vec or GloVe file, or a model whose token table to use. None learns them."""
    encoder: str | PathLike[str] | None = None
    """A sentence-transformers model, to read texts in place of `representation`."""
    encoder_prompt: str | None = None
    """What the encoder reads before each text, such as `"query: "`."""
    module: Any = None
    """A `torch.nn.Module` to take the place of the classifier's hidden layers."""
    width: int = option(32, above=0)
    dropout: float = option(0.4, minimum=0, below=1)
    estimator_width: int = option(32, above=0)
    estimator_input: Literal["hidden", "features", "none"] = "features"
    """The classifier's hidden layer keeps what tells classes apart, and so forgets topics."""
    by_class: bool = True
    """Let reliability depend on the true class too, and not only on the content."""

    start: Any = "ibcc"
    """What to pre-train on: a method, its name, or a Series of labels by item."""
    mode: Literal["joint", "alternating", "em", "variational"] = "joint"
    folds: int = option(5, above=0)
    """Each item is judged by networks that learned from the other folds. 1 is the paper's way."""
    pretrain_steps: int = option(60, minimum=0)
    inner_steps: int = option(25, minimum=0)
    max_iter: int = option(20, minimum=0)
    tol: float = option(2e-3, minimum=0)
    """Stop when a round adds less than this to the log likelihood or bound per annotation."""
    learning_rate: float = option(0.01, above=0)
    weight_decay: float = option(0.001, minimum=0)
    batch_size: int = option(0, minimum=0)
    """Items per step. 0 takes 256, or a 32nd of the items if that is more."""
    device: str = "cpu"

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("word_vectors", "encoder"):
            if not isinstance(source := getattr(self, name), str | PathLike | None):
                raise SettingError(f"{name} must be a name or a path, not {source!r}.")
        check_prompt(self.encoder_prompt, self.encoder)
        if self.word_vectors is not None and self.representation == "tfidf":
            raise SettingError("word_vectors needs representation='mean' or 'lstm'.")
        if self.encoder is not None and self.representation != "tfidf":
            raise SettingError("An encoder reads texts by itself, so leave representation out.")
