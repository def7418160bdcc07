"""Five processes share a few cores, and their arrays are small: thread pools would only fight."""

import os


def use_one_thread() -> None:
    """Cap the numeric libraries that this process and its children have yet to import."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ[name] = "1"
