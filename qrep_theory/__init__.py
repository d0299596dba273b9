"""Exact answers about repeated games with finite recall, and q-replicator learning in them."""

import lazy_loader

# The names are listed in __init__.pyi and imported on first use, which keeps commands quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
