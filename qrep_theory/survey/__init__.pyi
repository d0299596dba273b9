from .batches import Batch as Batch
from .batches import BatchRow as BatchRow
from .batches import verify_batch as verify_batch
from .censuses import census as census
from .classes import Census as Census
from .classes import CensusClass as CensusClass
from .classes import Member as Member
