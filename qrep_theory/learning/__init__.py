"""Learning in floating point: the q-replicator, its flow, REINFORCE, Q-learning and basins."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
