from .api.compare import compare as compare
from .api.derive import derive as derive
from .api.experiments import experiments as experiments
from .api.explore import explore as explore
from .api.inspect import inspect as inspect
from .api.online import online as online
from .api.ship import ship as ship
from .api.split import split as split
from .api.stability import stability as stability
from .api.train import train as train
from .domain.errors import InputError as InputError
from .jobs.study import Study as Study
from .models.own import Recommender as Recommender
from .readers.options import ReadOptions as ReadOptions
from .workflows.compare.comparison import Comparison as Comparison

__version__: str
