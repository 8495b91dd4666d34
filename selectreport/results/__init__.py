"""The results file: every number and sentence that a report shows, and no rows."""

from selectreport.results.base import *
from selectreport.results.evidence import *
from selectreport.results.features import *
from selectreport.results.multivariate import *
from selectreport.results.run import *
from selectreport.results.validation import *
