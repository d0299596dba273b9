"""Questions about many profiles: a census of all pure ones, and a batch of given ones."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
