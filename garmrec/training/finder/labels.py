"""Model-labelled masks for phone photos that come with none."""

import cv2
import numpy as np
import torch
from torch.nn import functional as F

from garmrec.vision import dinov2, finder
from garmrec.vision.backdrop import border_mask, disc, solid


def first_guess(photos: list[np.ndarray], device: torch.device) -> list[np.ndarray]:
    """Learn 'middle or border' from all photos' patches, then let GrabCut find the edges."""
    seen = dinov2.tokens(finder.squashed(photos), device).patches
    patches = seen[:, -dinov2.WIDTH :].permute(0, 2, 3, 1).cpu()
    grid = patches.shape[1]
    target = torch.zeros(len(photos), grid, grid)
    target[:, torch.from_numpy(border_mask((grid, grid), 0.08))] = -1
    target[:, 4:-4, 3:-3] = 1
    for _ in range(3):
        known = F.pad(patches[target != 0], (0, 1), value=1)
        ridge = known.T @ known + 3000 * torch.eye(known.shape[1])
        weights = torch.linalg.solve(ridge, known.T @ target[target != 0])
        score = F.pad(patches, (0, 1), value=1) @ weights
        target = score.sign() * (score.abs() > 0.3)
    return [refine(rgb, guess.numpy() + 0.1) for rgb, guess in zip(photos, score, strict=True)]


def refine(rgb: np.ndarray, score: np.ndarray) -> np.ndarray:
    """A mask from a coarse map that is positive on the garment."""
    guess = solid((cv2.resize(score, rgb.shape[1::-1]) > 0).astype(np.uint8), fill=False)
    marks = np.full(guess.shape, cv2.GC_BGD, np.uint8)
    marks[cv2.dilate(guess, disc(36)) > 0] = cv2.GC_PR_BGD
    marks[guess > 0] = cv2.GC_PR_FGD
    marks[cv2.erode(guess, disc(46), borderValue=0) > 0] = cv2.GC_FGD
    marks[border_mask(guess.shape, 0.005)] = cv2.GC_BGD
    cv2.setRNGSeed(0)
    cv2.grabCut(rgb, marks, None, np.zeros((1, 65)), np.zeros((1, 65)), 3, cv2.GC_INIT_WITH_MASK)
    return solid(cv2.morphologyEx(marks % 2, cv2.MORPH_OPEN, disc(2)))
