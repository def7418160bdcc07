"""Jobs that a worker's process can import."""

import os
import time


def die_on_poison(number, path):
    time.sleep(0.05)
    if path == "poison.png":
        os._exit(1)
    return number


def large_result(number, path):
    return bytes(30 << 20)
