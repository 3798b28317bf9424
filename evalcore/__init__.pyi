from .domain.errors import InputError as InputError
from .features.compare.comparison import Comparison as Comparison
from .features.compare.verb import compare as compare
from .features.derive.verb import derive as derive
from .features.experiments.online.verb import online as online
from .features.experiments.verb import experiments as experiments
from .features.split.verb import split as split
from .features.stability.inspect import inspect as inspect
from .features.stability.verbs import explore as explore
from .features.stability.verbs import ship as ship
from .features.stability.verbs import stability as stability
from .features.train.verb import train as train
from .jobs.study import Study as Study
from .models.own import Recommender as Recommender
from .readers.options import ReadOptions as ReadOptions

__version__: str
