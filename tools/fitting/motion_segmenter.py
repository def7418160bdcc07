"""Fits the segmenter's two hidden Markov models to real clips, by Baum-Welch. It needs hmmlearn."""

from pathlib import Path

import numpy as np
from hmmlearn.hmm import GaussianHMM

from streamasym.face.movement.actions import distances_mm
from streamasym.face.movement.rest import find_rest
from streamasym.face.movement.segmenter import FITTED_FPS, Segmenter
from streamasym.face.movement.series import FaceSeries
from tools.fitting.motion_examples import clips, is_held_out

# Where Baum-Welch starts: each state's cues, and the changes of state that can happen. Rest, onset, hold and release.
PHASES = [(-1.0, 0.0), (0.5, 0.15), (0.9, 0.0), (0.5, -0.1)]
PHASE_CHANGES = [[1, 1, 1, 0], [1, 1, 1, 1], [1, 1, 1, 1], [1, 1, 1, 1]]
LEAST_SDS = (0.35, 0.04)
"""Most frames are plainly at rest, and would leave that state no room for a face that is a little less so."""
SPOKEN = slice(25, 60)
"""The frames of CREMA-D's clips that lie within the sentence."""


def cues_of(series: FaceSeries) -> np.ndarray | None:
    if not len(rest := find_rest(series).rows):
        return None
    segmenter, rest_mm = Segmenter(), series.rest_mm(rest)
    seen = np.column_stack([series.seen(region) for region in range(3)])
    segmenter.phases(series.times_s, series.places_mm, rest_mm, distances_mm(series.places_mm - rest_mm), seen)
    return segmenter.cues


def fit_segmenter(cache: Path) -> dict[str, np.ndarray]:
    """From half of `pedfe`'s people, who make faces in silence, and from CREMA-D's speaker."""
    silent = [
        cues_of(each) for name, each in clips(cache, "pedfe/*.avi").items() if not is_held_out(name.split("_")[0], 2)
    ]
    silent = [cues for cues in silent if cues is not None]
    spoken = [cues for cues in map(cues_of, clips(cache, "videos/cremad/*.flv").values()) if cues is not None]
    # Only the expressions that are made tell anything of the phases.
    chains = [
        chain
        for cues in silent
        for chain in cues[:, :-1].swapaxes(0, 1)
        if np.isfinite(chain).all() and chain[:, 0].max() > 0
    ]
    phases = _baum_welch(chains, np.array(PHASES), np.array(LEAST_SDS), np.array(PHASE_CHANGES), "tmc")
    # Speech is rare here, and would be lost to a state of noisy lips if its cue were free too.
    quiet, loud = (
        np.concatenate([cues[span, -1, 0] for cues in own]) for own, span in ((silent, slice(None)), (spoken, SPOKEN))
    )
    rhythms = [cues[:, -1, :1] for cues in silent + spoken if np.isfinite(cues[:, -1, 0]).all()]
    means, sds = (np.array([[summary(quiet)], [summary(loud)]]) for summary in (np.nanmean, np.nanstd))
    speech = _baum_welch(rhythms, means, sds, np.ones((2, 2)), "t")
    return dict(zip(("phase_rates", "phase_cues", "speech_rates", "speech_cues"), (*phases, *speech), strict=True))


def _baum_welch(chains: list, means: np.ndarray, least_sds: np.ndarray, changes: np.ndarray, free: str) -> tuple:
    """The rates of transition a second, and each state's means and SDs."""
    model = GaussianHMM(len(means), n_iter=1, params=free, init_params="")
    model.startprob_, model.means_ = np.full(len(means), 1 / len(means)), means
    steps, sds = changes + 20 * np.eye(len(means)), np.broadcast_to(least_sds, means.shape)
    model.transmat_ = steps / steps.sum(axis=1, keepdims=True)
    for _ in range(15):
        model.covars_ = sds**2
        model.fit(np.concatenate(chains), [len(chain) for chain in chains])
        sds = np.maximum(np.sqrt(np.diagonal(model.covars_, axis1=1, axis2=2)), least_sds)
    return (model.transmat_ - np.eye(len(means))) * FITTED_FPS, np.stack([model.means_, sds], axis=1)
