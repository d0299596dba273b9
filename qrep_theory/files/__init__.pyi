from .loading import load as load
from .policies import from_policies as from_policies
from .policies import from_probabilities as from_probabilities
from .policies import from_q_tables as from_q_tables
