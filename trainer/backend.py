"""TensorFlow and Keras, imported without their chatter. The rest of the trainer takes them from here."""

import logging
import os

from gateway.noise import silenced

os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # its results vary with the order of threads
# Models this small train fastest on one CPU thread, which also makes a seed give the same model every time.
os.environ.setdefault("CUDA_VISIBLE_DEVICES", "-1")
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
os.environ.setdefault("TF_NUM_INTEROP_THREADS", "1")

with silenced():
    import keras
    import tensorflow as tf

__all__ = ["keras", "tf"]

for _name in ("absl", "tensorflow"):
    logging.getLogger(_name).setLevel(logging.ERROR)
