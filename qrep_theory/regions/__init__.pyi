from .claims import Comparison as Comparison
from .conditions import SymbolicRegion as SymbolicRegion
from .conditions import to_latex as to_latex
from .intervals import Region as Region
from .patience import LimitValue as LimitValue
from .patience import limit_value as limit_value
from .question import region as region
