"""Choose between pre-trained item embeddings without retraining a model on each.

``__init__.pyi`` lists the public names. Each loads on first use, which keeps commands quick to start.
"""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
