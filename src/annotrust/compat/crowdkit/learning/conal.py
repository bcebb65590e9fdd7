"""Chu, Ma and Wang (2021), Learning from Crowds by Modeling Common Confusions."""

import torch
from torch import Tensor, nn

from annotrust.core.arrays import Floats
from annotrust.core.errors import SettingError

START_LOG_ODDS = 2.0
"""The log odds of the true class against each other one, in every matrix at the start."""


class CoNAL(nn.Module):
    """Explain a label by a confusion matrix that all workers share, or by the worker's own.

    P(label) = classifier @ (w * common + (1 - w) * own), where each matrix is a softmax over the
    given label. The share w is the sigmoid of the cosine between two vectors of `com_emb_size`
    numbers, learned from the item's embedding and from the worker (or their `user_feature`).

    Train it with the classifier on the workers' labels with cross entropy, and then use the
    classifier alone.

    >>> layer = CoNAL(num_labels=3, n_workers=2)
    >>> log_probabilities = layer(torch.randn(4, 8), torch.randn(4, 3), torch.tensor([0, 1, 1, 0]))
    """

    def __init__(
        self,
        num_labels: int,
        n_workers: int,
        com_emb_size: int = 20,
        user_feature: Floats | None = None,
    ) -> None:
        super().__init__()
        self.n_workers = n_workers
        start = START_LOG_ODDS * torch.eye(num_labels)
        self.common_confusion_matrix = nn.Parameter(start)
        self.annotator_confusion_matrices = nn.Parameter(start.repeat(n_workers, 1, 1))
        self.item_vector = nn.LazyLinear(com_emb_size)
        self.worker_vector = _worker_vector(n_workers, com_emb_size, user_feature)

    def simple_common_module(self, input: Tensor, workers: Tensor) -> Tensor:
        """(n_labels, 1): the share of the common matrix."""
        cosine = torch.cosine_similarity(self.item_vector(input), self.worker_vector(workers))
        return cosine.sigmoid()[:, None]

    def forward(self, embeddings: Tensor, logits: Tensor, workers: Tensor) -> Tensor:
        """(n_labels, n_classes): log probabilities, from one row of each argument per label."""
        share = self.simple_common_module(embeddings.flatten(1), workers)[..., None]
        common = self.common_confusion_matrix.softmax(-1)
        own = self.annotator_confusion_matrices[workers].softmax(-1)
        return (logits.softmax(-1)[:, None] @ (share * common + (1 - share) * own))[:, 0].log()


def _worker_vector(n_workers: int, size: int, features: Floats | None) -> nn.Module:
    if features is None:  # A linear layer over one-hot workers, without their square matrix.
        vectors = nn.Embedding(n_workers, size)
        nn.init.normal_(vectors.weight, std=0.1)
        return vectors
    table = torch.tensor(features, dtype=torch.float32)
    if table.ndim != 2 or len(table) != n_workers:
        raise SettingError(
            f"user_feature must have one row for each of the {n_workers} workers, but its shape "
            f"is {tuple(table.shape)}."
        )
    return nn.Sequential(nn.Embedding.from_pretrained(table), nn.Linear(table.shape[1], size))
