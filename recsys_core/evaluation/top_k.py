"""The highest scores in each row."""

import numpy as np
import torch

GROUP_SIZE = 32


def largest(scores: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """What `torch.topk` gives, several times sooner on wide rows.

    The k best lie in the k groups of columns with the highest maxima, and maxima are quick.
    """
    values, groups = torch.from_numpy(scores), scores.shape[1] // GROUP_SIZE
    if groups < 4 * k:
        best, top = values.topk(k)
        return best.numpy(), top.numpy()
    grouped = groups * GROUP_SIZE
    if len(scores) == 1:  # NumPy's calls cost less than PyTorch's, which for one row is most of it
        row = scores[0]
        highest = np.argpartition(row[:grouped].reshape(GROUP_SIZE, groups).max(0), -k)[-k:]
        near = (highest[:, None] + np.arange(0, grouped, groups)).ravel()
        near = np.concatenate([near, np.arange(grouped, len(row))])
        near = near[np.argsort(row[near])[: -k - 1 : -1]]
        return row[near][None], near[None]
    chosen = values[:, :grouped].unflatten(1, (GROUP_SIZE, groups)).amax(1).topk(k).indices
    members = (chosen[:, :, None] + torch.arange(0, grouped, groups)).flatten(1)
    rest = torch.arange(grouped, scores.shape[1]).expand(len(scores), -1)
    columns = torch.cat([members, rest], 1)
    best, places = values.gather(1, columns).topk(k)
    return best.numpy(), columns.gather(1, places).numpy()
